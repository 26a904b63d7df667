#include "design/formula/syntax.h"

#include "base/error.h"
#include "base/text.h"
#include "math/special.h"

#include <math.h>
#include <string.h>

enum { OR = 1, AND, NOT, COMPARISON, SUM, PRODUCT, SPECIAL, COLON, SIGN, POWER };
enum { SHOWN_BEFORE = 50, SHOWN_AFTER = 25 };

static const struct {
    const char *text;
    int precedence;
    bool spaced;
} operators[] = {
    [CR_AT_MOST] = {"<=", COMPARISON, true},
    [CR_AT_LEAST] = {">=", COMPARISON, true},
    [CR_EQUAL] = {"==", COMPARISON, true},
    [CR_UNEQUAL] = {"!=", COMPARISON, true},
    [CR_BELOW] = {"<", COMPARISON, true},
    [CR_ABOVE] = {">", COMPARISON, true},
    [CR_OR] = {"|", OR, true},
    [CR_AND] = {"&", AND, true},
    [CR_NOT] = {"!", 0, false},
    [CR_PLUS] = {"+", SUM, true},
    [CR_MINUS] = {"-", SUM, true},
    [CR_TIMES] = {"*", PRODUCT, true},
    [CR_OVER] = {"/", PRODUCT, false},
    [CR_WITHIN] = {"%in%", SPECIAL, true},
    [CR_MODULO] = {"%%", SPECIAL, false},
    [CR_COLON] = {":", COLON, false},
    [CR_POWER] = {"^", POWER, false},
    [CR_NO_OPERATOR] = {"", 0, false},
};

typedef struct {
    const char *text;
    size_t size, at;
    int depth;
    cr_arena *arena;
    credo_error *err;
} parser;

static bool is_continuation(char c) { return ((unsigned char)c & 0xC0) == 0x80; }
static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static bool in_name(char c) {
    bool letter = ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (unsigned char)c >= 0x80;
    return letter || cr_is_digit(c) || c == '.' || c == '_';
}

/* Terminal columns: East Asian scripts take two a character. */
static int shown_width(const char *text, size_t size) {
    int width = 0;
    for (size_t at = 0, length; at < size; at += length ? length : 1) {
        uint32_t code = 0;
        length = cr_utf8_next(text + at, size - at, &code);
        bool wide = (code >= 0x2E80 && code < 0xD7A4) || (code >= 0xFF01 && code < 0xFF61);
        width += wide ? 2 : 1;
    }
    return width;
}

void cr_point_at(const cr_node *node, credo_error *err) {
    if (!err || !node->formula) return;
    const char *text = node->formula;
    size_t from = node->at > SHOWN_BEFORE ? node->at - SHOWN_BEFORE : 0;
    size_t to = node->at + strnlen(text + node->at, SHOWN_AFTER);
    while (from < node->at && is_continuation(text[from])) from++;
    while (to > node->at && is_continuation(text[to])) to--;
    char shown[SHOWN_BEFORE + SHOWN_AFTER + 1] = "";
    for (size_t i = from; i < to; i++) shown[i - from] = is_space(text[i]) ? ' ' : text[i];
    int indent = (from ? 3 : 0) + shown_width(shown, node->at - from);
    credo_fail(err, CREDO_EARG, "%s\n  %s%s%s\n  %*s^", err->message, from ? "..." : "", shown,
               text[to] ? "..." : "", indent, "");
}

static credo_status fail_here(const parser *p, const char *message) {
    cr_node here = {.formula = p->text, .at = p->at};
    return cr_fail_at(&here, p->err, "%s", message);
}

static credo_status too_deep(const parser *p) {
    cr_node here = {.formula = p->text, .at = p->at};
    return cr_fail_at(&here, p->err, "the formula is nested more than %d deep, which is the limit",
                      CR_DEEPEST_NESTING);
}

static char peek(parser *p) {
    while (is_space(p->text[p->at])) p->at++;
    return p->text[p->at];
}

static bool accept(parser *p, char c) {
    if (peek(p) != c) return false;
    p->at++;
    return true;
}

static cr_operator peek_operator(parser *p) {
    char c = peek(p);
    if (c == '*' && p->text[p->at + 1] == '*') return CR_POWER; /* As in R and Python. */
    for (cr_operator op = 0; op < CR_NO_OPERATOR; op++) {
        const char *text = operators[op].text;
        if (c == text[0] && !strncmp(p->text + p->at, text, strlen(text))) return op;
    }
    return CR_NO_OPERATOR;
}

/* Explains why what stands here cannot, or else says what was `expected`. */
static credo_status unexpected(parser *p, const char *expected) {
    char c = peek(p);
    if (c == '?') return fail_here(p, "a ? stands for a number only in compare, with --degrees");
    if (c == '"' || c == '\'')
        return fail_here(p, "a formula takes no quoted text; put an odd name in `backticks`");
    if (c == '~') return fail_here(p, "a formula has one ~, between the response and the terms");
    if (c == '`' || in_name(c))
        return fail_here(p, "expected an operator such as +; a name with spaces, or one that "
                            "starts with a digit, goes in `backticks`");
    return fail_here(p, expected);
}

static credo_status new_node(parser *p, cr_node_kind kind, cr_node **out) {
    *out = CR_NEW(p->arena, cr_node, 1);
    if (!*out) return cr_no_memory(p->err);
    **out = (cr_node){.kind = kind, .formula = p->text, .at = p->at};
    return CREDO_OK;
}

static credo_status adopt(parser *p, cr_node *parent, const cr_node *child) {
    if (parent->height <= child->height) parent->height = child->height + 1;
    return parent->height > CR_DEEPEST_NESTING ? too_deep(p) : CREDO_OK;
}

static credo_status parse(parser *p, int weakest, cr_node **out);

static credo_status parse_name(parser *p, const char **name) {
    bool quoted = accept(p, '`');
    size_t start = p->at;
    while (quoted ? p->text[p->at] && p->text[p->at] != '`' : in_name(p->text[p->at])) p->at++;
    size_t size = p->at - start;
    if (quoted && (!size || !accept(p, '`'))) {
        p->at = start - 1;
        return fail_here(p, size ? "this backtick is never closed"
                                 : "expected a name in the backticks");
    }
    char *copy = CR_NEW(p->arena, char, size + 1);
    if (!copy) return cr_no_memory(p->err);
    *name = memcpy(copy, p->text + start, size);
    return CREDO_OK;
}

static credo_status parse_argument(parser *p, cr_node **out) {
    CR_TRY(parse(p, OR, out));
    if ((*out)->kind != CR_NODE_NAME || !accept(p, '=')) return CREDO_OK;
    const char *keyword = (*out)->name;
    CR_TRY(parse(p, OR, out));
    (*out)->keyword = keyword;
    return CREDO_OK;
}

static credo_status parse_arguments(parser *p, cr_node *call) {
    call->kind = CR_NODE_CALL;
    if (accept(p, ')')) return CREDO_OK;
    for (cr_node **link = &call->first;; link = &(*link)->next) {
        CR_TRY(parse_argument(p, link));
        CR_TRY(adopt(p, call, *link));
        if (accept(p, ')')) return CREDO_OK;
        if (!accept(p, ',')) return unexpected(p, "expected , or )");
    }
}

static credo_status parse_word(parser *p, cr_node *node) {
    bool quoted = peek(p) == '`';
    node->kind = CR_NODE_NAME;
    CR_TRY(parse_name(p, &node->name));
    if (accept(p, '(')) return parse_arguments(p, node);
    if (quoted) return CREDO_OK;
    if (!strcmp(node->name, ".")) node->kind = CR_NODE_DOT;
    node->number = !strcmp(node->name, "TRUE");
    if (node->number || !strcmp(node->name, "FALSE")) node->kind = CR_NODE_NUMBER;
    return CREDO_OK;
}

static credo_status parse_operand(parser *p, cr_node **out) {
    cr_operator op = peek_operator(p);
    const char *here = p->text + p->at;
    CR_TRY(new_node(p, CR_NODE_NUMBER, out));
    cr_node *node = *out;
    if (cr_is_digit(here[0]) || (here[0] == '.' && cr_is_digit(here[1]))) {
        const char *end = cr_parse_double(here, p->text + p->size, &node->number);
        if (!isfinite(node->number)) return fail_here(p, "this number is too large");
        p->at += (size_t)(end - here);
        return CREDO_OK;
    }
    if (*here == '`' || in_name(*here)) return parse_word(p, node);
    if (op == CR_PLUS || op == CR_MINUS || op == CR_NOT) {
        node->kind = CR_NODE_PREFIX;
        node->prefix = op;
        p->at++;
        CR_TRY(parse(p, op == CR_NOT ? NOT : SIGN, &node->first));
    } else if (accept(p, '(')) {
        node->kind = CR_NODE_BRACKETS;
        CR_TRY(parse(p, OR, &node->first));
        if (!accept(p, ')')) return unexpected(p, "expected )");
    } else {
        return unexpected(p,
                          *here ? "expected a column, a number or (" : "the formula ends too soon");
    }
    return adopt(p, node, node->first);
}

/* Extends `*left` with all the operands that follow it at one precedence. */
static credo_status parse_chain(parser *p, int precedence, cr_node **left) {
    cr_node *last = *left, *chain;
    CR_TRY(new_node(p, CR_NODE_CHAIN, &chain));
    chain->first = last;
    *left = chain;
    CR_TRY(adopt(p, chain, last));
    for (cr_operator op; operators[op = peek_operator(p)].precedence == precedence;) {
        p->at += op == CR_POWER && peek(p) == '*' ? 2 : strlen(operators[op].text);
        CR_TRY(parse(p, op == CR_POWER ? POWER : precedence + 1, &last->next));
        last = last->next;
        last->joint = op;
        CR_TRY(adopt(p, chain, last));
    }
    return CREDO_OK;
}

static credo_status parse(parser *p, int weakest, cr_node **out) {
    if (++p->depth > CR_DEEPEST_NESTING + 1) return too_deep(p);
    CR_TRY(parse_operand(p, out));
    for (int precedence; (precedence = operators[peek_operator(p)].precedence) >= weakest;)
        CR_TRY(parse_chain(p, precedence, out));
    p->depth--;
    return CREDO_OK;
}

credo_status cr_parse_formula(const char *formula, cr_arena *arena, cr_node **response,
                              cr_node **predictors, credo_error *err) {
    static const char shape[] = "a formula is a response, ~ and terms, as in 'y ~ x + g'";
    parser p = {formula, strnlen(formula, CR_LONGEST_FORMULA + 1), 0, 0, arena, err};
    if (p.size > CR_LONGEST_FORMULA)
        return cr_fail(err, CREDO_EARG, "the formula is longer than %d bytes, which is the limit",
                       CR_LONGEST_FORMULA);
    if (!cr_is_utf8(formula, p.size)) return cr_fail(err, CREDO_EARG, "the formula is not UTF-8");
    if (peek(&p) == '~' || !strchr(formula, '~')) return fail_here(&p, shape);
    CR_TRY(parse(&p, OR, response));
    if (!accept(&p, '~')) return unexpected(&p, shape);
    CR_TRY(parse(&p, OR, predictors));
    if (peek(&p) == ')') return fail_here(&p, "this ) closes nothing");
    return peek(&p) ? unexpected(&p, "expected an operator such as +") : CREDO_OK;
}

static void print_operands(cr_buffer *out, const cr_node *node, bool quoted) {
    for (const cr_node *child = node->first; child; child = child->next) {
        if (child != node->first && node->kind == CR_NODE_CALL) {
            cr_buffer_puts(out, ", ");
        } else if (child != node->first) {
            cr_buffer_repeat(out, " ", operators[child->joint].spaced);
            cr_buffer_puts(out, operators[child->joint].text);
            cr_buffer_repeat(out, " ", operators[child->joint].spaced);
        }
        if (child->keyword) cr_buffer_printf(out, "%s = ", child->keyword);
        cr_print_node(out, child, quoted);
    }
}

void cr_print_node(cr_buffer *out, const cr_node *node, bool quoted) {
    bool ticks = quoted && node->kind == CR_NODE_NAME;
    bool brackets = node->kind == CR_NODE_CALL || node->kind == CR_NODE_BRACKETS;
    char digits[CR_DOUBLE_CHARS];
    cr_buffer_repeat(out, "`", ticks);
    if (node->name)
        cr_buffer_puts(out, node->name);
    else if (node->kind == CR_NODE_NUMBER)
        cr_buffer_add(out, digits, cr_print_double(digits, node->number));
    else if (node->kind == CR_NODE_PREFIX)
        cr_buffer_puts(out, operators[node->prefix].text);
    cr_buffer_repeat(out, "`", ticks);
    cr_buffer_repeat(out, "(", brackets);
    print_operands(out, node, quoted);
    cr_buffer_repeat(out, ")", brackets);
}
