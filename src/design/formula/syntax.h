/* A formula's text as a tree, by R's rules of precedence. */
#ifndef CR_DESIGN_FORMULA_SYNTAX_H
#define CR_DESIGN_FORMULA_SYNTAX_H

#include "base/buffer.h"
#include "base/memory.h"

enum { CR_LONGEST_FORMULA = 1000 * 1000, CR_DEEPEST_NESTING = 100 };

/* Those before CR_PLUS give a truth value. One that is the start of another comes after it. */
typedef enum {
    CR_AT_MOST,
    CR_AT_LEAST,
    CR_EQUAL,
    CR_UNEQUAL,
    CR_BELOW,
    CR_ABOVE,
    CR_OR,
    CR_AND,
    CR_NOT,
    CR_PLUS,
    CR_MINUS,
    CR_TIMES,
    CR_OVER,
    CR_WITHIN,
    CR_MODULO,
    CR_COLON,
    CR_POWER,
    CR_NO_OPERATOR
} cr_operator;

typedef enum {
    CR_NODE_NUMBER,
    CR_NODE_NAME,
    CR_NODE_DOT,
    CR_NODE_CALL,
    CR_NODE_BRACKETS,
    CR_NODE_PREFIX,
    CR_NODE_CHAIN /* Operands of one precedence, left to right: a long sum is wide, not deep. */
} cr_node_kind;

typedef struct cr_node cr_node;
struct cr_node {
    cr_node_kind kind;
    cr_operator prefix;
    cr_operator joint;   /* In a chain, what joins it to the operands before it. */
    const char *name;    /* Of a column, a function or a named constant. */
    const char *keyword; /* As an argument: the `raw` of raw=TRUE. */
    double number;
    cr_node *first, *next; /* Its first operand or argument, and its own next sibling. */
    const char *formula;   /* The text that it came from, and its place there. */
    size_t at;
    int height;

    /* Set when arithmetic is bound to columns. */
    int32_t input;
    double (*scalar)(double);
};

/* `formula` must outlive the trees. */
credo_status cr_parse_formula(const char *formula, cr_arena *arena, cr_node **response,
                              cr_node **predictors, credo_error *err);

/* Spaced as R prints it. With `quoted`, names are in backticks, so different trees differ. */
void cr_print_node(cr_buffer *out, const cr_node *node, bool quoted);

/* Adds the formula, with a caret under the node, to the message in `err`. */
void cr_point_at(const cr_node *node, credo_error *err);
#define cr_fail_at(node, err, ...)                                                                 \
    (credo_fail(err, CREDO_EARG, __VA_ARGS__), cr_point_at(node, err), CREDO_EARG)

static inline cr_node *cr_unbracket(cr_node *node) {
    while (node->kind == CR_NODE_BRACKETS) node = node->first;
    return node;
}

#endif
