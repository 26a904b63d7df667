/* The algebra of terms (Wilkinson and Rogers 1973), in the order that R gives them. */
#include "base/error.h"
#include "design/plan.h"

#include <math.h>
#include <stdlib.h>

/* In the units of cr_spend(). */
enum { STEPS_A_UNION = 40, STEPS_A_TERM = 500 };

typedef struct {
    int32_t *items; /* Numbers in term_keys. */
    size_t count, capacity;
} term_list;

typedef struct {
    cr_design *design;
    cr_formula *formula;
    cr_buffer *key;
    credo_error *err;
    bool removing;
    uint32_t *marks, mark; /* By term. */
    uint32_t *ranks, rank; /* By variable: when this formula first named it, from 1. */
    size_t mark_capacity, rank_capacity;
} algebra;

typedef struct {
    int32_t items[2 * CR_MOST_ORDER];
    size_t count;
} variable_set;

static credo_status spend(algebra *a, size_t steps) { return cr_spend(a->design, steps, a->err); }

/* Keeps the first of each term in `list`, unless `unwanted` has it. */
static credo_status trim(algebra *a, term_list *list, term_list unwanted) {
    if (!CR_RESERVE(a->marks, a->mark_capacity, a->design->term_keys.count))
        return cr_no_memory(a->err);
    CR_TRY(spend(a, list->count + unwanted.count));
    a->mark++;
    for (size_t i = 0; i < unwanted.count; i++) a->marks[unwanted.items[i]] = a->mark;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        int32_t term = list->items[i];
        if (a->marks[term] != a->mark) list->items[kept++] = term;
        a->marks[term] = a->mark;
    }
    list->count = kept;
    return kept > CR_MOST_COLUMNS ? cr_too_many_columns("the formula", a->err) : CREDO_OK;
}

static credo_status push(algebra *a, term_list *list, int32_t term) {
    if (term == CR_GAP || !CR_RESERVE(list->items, list->capacity, list->count + 1))
        return cr_no_memory(a->err);
    list->items[list->count++] = term;
    return list->count > 2 * CR_MOST_COLUMNS ? trim(a, list, (term_list){0}) : CREDO_OK;
}

static credo_status append(algebra *a, term_list *list, term_list more) {
    for (size_t i = 0; i < more.count; i++) CR_TRY(push(a, list, more.items[i]));
    return spend(a, more.count);
}

static bool has(cr_ids set, int32_t item) {
    for (size_t i = 0; i < set.count; i++)
        if (set.items[i] == item) return true;
    return false;
}

/* The term that has the variables of all of `terms`. */
static credo_status unite(algebra *a, const int32_t *terms, size_t count, int32_t *out) {
    variable_set set = {.count = 0};
    for (size_t t = 0; t < count; t++) {
        cr_ids term = cr_keys_ids(&a->design->term_keys, (size_t)terms[t]);
        for (size_t i = 0; i < term.count; i++)
            if (!has((cr_ids){set.items, set.count}, term.items[i]))
                set.items[set.count++] = term.items[i];
        if (set.count > CR_MOST_ORDER)
            return cr_fail(a->err, CREDO_EARG,
                           "an interaction has more than %d variables, which is the limit",
                           CR_MOST_ORDER);
    }
    cr_sort_ids(set.items, set.count);
    *out = cr_keys_add(&a->design->term_keys, set.items, set.count * sizeof *set.items);
    return *out == CR_GAP ? cr_no_memory(a->err) : spend(a, STEPS_A_UNION * count);
}

/* Adds the interaction of each term of `left` with each of `right`. */
static credo_status interact(algebra *a, term_list left, term_list right, term_list *out) {
    for (size_t i = 0; i < left.count; i++)
        for (size_t j = 0; j < right.count; j++) {
            int32_t term;
            CR_TRY(unite(a, (int32_t[]){left.items[i], right.items[j]}, 2, &term));
            CR_TRY(push(a, out, term));
        }
    return trim(a, out, (term_list){0});
}

static credo_status nest(algebra *a, term_list inner, term_list outer, term_list *out) {
    int32_t whole;
    if (!outer.count) return append(a, out, inner);
    CR_TRY(unite(a, outer.items, outer.count, &whole));
    return interact(a, inner, (term_list){&whole, 1, 1}, out);
}

static credo_status join(algebra *a, cr_operator op, term_list left, term_list right,
                         term_list *out) {
    if (op == CR_TIMES || op == CR_OVER) CR_TRY(append(a, out, left));
    if (op == CR_TIMES) CR_TRY(append(a, out, right));
    if (op == CR_OVER) return nest(a, right, left, out);
    if (op == CR_WITHIN) return nest(a, left, right, out);
    return interact(a, left, right, out);
}

static credo_status raise_to(algebra *a, const cr_node *power, term_list *list) {
    if (power->kind != CR_NODE_NUMBER || power->number < 1 || power->number != rint(power->number))
        return cr_fail_at(power, a->err,
                          "^ crosses terms, and needs a whole number; for a power write I(x^0.5)");
    a->design->idle_power |= list->count == 1 && power->number > 1;
    term_list base = {0};
    credo_status status = append(a, &base, *list);
    for (int order = 1; status == CREDO_OK && order < fmin(power->number, CR_MOST_ORDER + 1);
         order++) {
        term_list next = {0};
        status = interact(a, base, *list, &next);
        free(list->items);
        *list = next;
    }
    free(base.items);
    return status;
}

static credo_status add_variable(algebra *a, cr_node *node, term_list *out) {
    int32_t id;
    CR_TRY(cr_add_variable(a->design, node, CR_ROLE_TERM, a->key, &id, a->err));
    if (!CR_RESERVE(a->ranks, a->rank_capacity, (size_t)id + 1)) return cr_no_memory(a->err);
    if (!a->ranks[id]) a->ranks[id] = ++a->rank;
    CR_TRY(spend(a, STEPS_A_UNION));
    return push(a, out, cr_keys_add(&a->design->term_keys, &id, sizeof id));
}

static credo_status add_dot(algebra *a, term_list *out) {
    credo_strings names = a->design->dot;
    if (!a->design->dot_nodes)
        a->design->dot_nodes = CR_NEW(&a->design->arena, cr_node, names.count);
    if (!a->design->dot_nodes) return cr_no_memory(a->err);
    for (size_t i = 0; i < names.count; i++) {
        a->design->dot_nodes[i] = (cr_node){.kind = CR_NODE_NAME, .name = names.items[i]};
        CR_TRY(add_variable(a, &a->design->dot_nodes[i], out));
    }
    return CREDO_OK;
}

static credo_status expand(algebra *a, cr_node *node, term_list *out);

/* Applies an operator and its right operand to the terms so far. */
static credo_status apply(algebra *a, cr_operator op, cr_node *operand, term_list *list) {
    if (op == CR_POWER) return raise_to(a, operand, list);
    term_list right = {0}, joined = {0};
    a->removing ^= op == CR_MINUS;
    credo_status status = expand(a, operand, &right);
    a->removing ^= op == CR_MINUS;
    if (status != CREDO_OK) goto done;
    if (op == CR_PLUS) {
        status = append(a, list, right);
    } else if (op == CR_MINUS) {
        status = trim(a, list, right);
    } else {
        status = join(a, op, *list, right, &joined);
        free(list->items);
        *list = joined;
    }
done:
    free(right.items);
    return status;
}

static credo_status not_for_terms(algebra *a, const cr_node *node, cr_operator op) {
    if (op == CR_OR)
        return cr_fail_at(node, a->err,
                          "random effects are not supported; --by fits a model for each group");
    return cr_fail_at(node, a->err, "this is arithmetic, which goes inside I(), as in I(x > 0)");
}

/* `out` starts empty. */
static credo_status expand(algebra *a, cr_node *node, term_list *out) {
    switch (node->kind) {
    case CR_NODE_NUMBER:
        if (node->number != 0 && node->number != 1)
            return cr_fail_at(node, a->err,
                              "the only numbers among terms are 0 and 1, for the intercept; "
                              "arithmetic goes inside I(), as in I(2 * x)");
        a->formula->intercept = (node->number == 1) != a->removing;
        return CREDO_OK;
    case CR_NODE_DOT: return add_dot(a, out);
    case CR_NODE_BRACKETS: return expand(a, node->first, out);
    case CR_NODE_PREFIX:
        if (node->prefix == CR_NOT) return not_for_terms(a, node, CR_NOT);
        return apply(a, node->prefix, node->first, out);
    case CR_NODE_CHAIN:
        CR_TRY(expand(a, node->first, out));
        for (cr_node *operand = node->first->next; operand; operand = operand->next) {
            if (operand->joint < CR_PLUS || operand->joint == CR_MODULO)
                return not_for_terms(a, node, operand->joint);
            CR_TRY(apply(a, operand->joint, operand, out));
        }
        return CREDO_OK;
    default: return add_variable(a, node, out);
    }
}

/* Moves the offsets out of `list`. */
static credo_status take_offsets(algebra *a, term_list *list) {
    const cr_design *design = a->design;
    int32_t offsets[CR_MOST_ORDER];
    size_t kept = 0, count = 0;
    for (size_t t = 0; t < list->count; t++) {
        cr_ids term = cr_keys_ids(&design->term_keys, (size_t)list->items[t]);
        const cr_variable *offset = NULL;
        for (size_t i = 0; i < term.count; i++)
            if (design->variables[term.items[i]].role == CR_ROLE_OFFSET)
                offset = &design->variables[term.items[i]];
        if (!offset)
            list->items[kept++] = list->items[t];
        else if (term.count > 1)
            return cr_fail_at(offset->node, a->err, "an offset cannot be in an interaction");
        else if (count == CR_MOST_ORDER)
            return cr_fail_at(offset->node, a->err, "too many offsets; add them up in one");
        else
            offsets[count++] = term.items[0];
    }
    list->count = kept;
    if (!count) return CREDO_OK;
    cr_sort_ids(offsets, count);
    a->formula->offsets =
        (cr_ids){cr_arena_copy(&a->design->arena, offsets, count, sizeof *offsets), count};
    return a->formula->offsets.items ? CREDO_OK : cr_no_memory(a->err);
}

static void order_by_rank(const algebra *a, cr_ids sorted, int32_t *out) {
    for (size_t i = 0; i < sorted.count; i++) {
        size_t place = 0;
        for (size_t j = 0; j < sorted.count; j++)
            place += a->ranks[sorted.items[j]] < a->ranks[sorted.items[i]];
        out[place] = sorted.items[i];
    }
}

/* Main effects come first, then pairs, and so on. */
static credo_status keep_terms(algebra *a, term_list list) {
    cr_formula *formula = a->formula;
    const cr_keys *keys = &a->design->term_keys;
    CR_TRY(spend(a, STEPS_A_TERM * list.count));
    size_t total = 0;
    for (size_t t = 0; t < list.count; t++) total += cr_keys_ids(keys, (size_t)list.items[t]).count;
    formula->terms = CR_NEW(&a->design->arena, cr_term, list.count);
    int32_t *variables = CR_NEW(&a->design->arena, int32_t, total);
    if (!formula->terms || !variables) return cr_no_memory(a->err);
    for (size_t order = 1; formula->n_terms < list.count; order++)
        for (size_t t = 0; t < list.count; t++) {
            cr_ids term = cr_keys_ids(keys, (size_t)list.items[t]);
            if (term.count != order) continue;
            order_by_rank(a, term, variables);
            formula->terms[formula->n_terms++] =
                (cr_term){.key = list.items[t], .variables = {variables, order}};
            variables += order;
        }
    return CREDO_OK;
}

credo_status cr_expand_terms(cr_design *design, cr_formula *formula, cr_buffer *key,
                             credo_error *err) {
    algebra a = {.design = design, .formula = formula, .key = key, .err = err};
    term_list list = {0};
    formula->intercept = true;
    credo_status status = expand(&a, formula->predictors, &list);
    if (status == CREDO_OK) status = trim(&a, &list, (term_list){0});
    if (status == CREDO_OK) status = take_offsets(&a, &list);
    if (status == CREDO_OK) status = keep_terms(&a, list);
    free(list.items);
    free(a.marks);
    free(a.ranks);
    return status;
}
