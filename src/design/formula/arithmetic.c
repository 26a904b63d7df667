#include "design/formula/arithmetic.h"

#include "base/double_double.h"
#include "base/error.h"
#include "base/sizes.h"
#include "design/function.h"

#include <string.h>

enum { PIECE = 128, LARGEST_EXACT_EXPONENT = 64 };

credo_status cr_bind(cr_node *node, cr_scope scope, credo_error *err) {
    if (node->kind == CR_NODE_NAME) return scope.bind(scope.context, node, err);
    if (node->kind == CR_NODE_DOT)
        return cr_fail_at(node, err, ". stands for the other columns only among the terms");
    if (node->kind == CR_NODE_CALL) {
        const cr_formula_function *function;
        CR_TRY(cr_function_of(node, &function, err));
        if (function->kind != CR_SCALAR && function->kind != CR_AS_IS)
            return cr_fail_at(node, err,
                              "%s() cannot stand inside arithmetic or another function; write it "
                              "as a term of its own, and use : to multiply terms",
                              node->name);
        node->scalar = function->scalar;
    }
    for (cr_node *child = node->first; child; child = child->next) {
        if (child->joint == CR_COLON || child->joint == CR_WITHIN)
            return cr_fail_at(node, err, ": and %%in%% join terms, and are not arithmetic");
        CR_TRY(cr_bind(child, scope, err));
    }
    return CREDO_OK;
}

double cr_power(double base, double exponent) {
    if (exponent == 2) return base * base;
    if (isnan(base) || isnan(exponent)) return NAN;
    if (!(fabs(exponent) <= LARGEST_EXACT_EXPONENT) || exponent != (int)exponent)
        return pow(base, exponent);
    cr_dd result = cr_dd_of(1), square = cr_dd_of(base);
    for (unsigned bits = (unsigned)fabs(exponent); bits; bits >>= 1) {
        if (bits & 1) result = cr_dd_mul(result, square);
        if (bits > 1) square = cr_dd_mul(square, square);
    }
    /* Near the ends of the range the low word is lost. */
    if (!(fabs(result.hi) > 0x1p-900 && fabs(result.hi) < 0x1p900)) return pow(base, exponent);
    return exponent < 0 ? cr_dd_div(cr_dd_of(1), result).hi : result.hi;
}

/* With the sign of the divisor, as in R. */
static double modulo(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static void combine(cr_operator op, double *restrict a, const double *restrict b, size_t rows) {
#define EACH(value)                                                                                \
    for (size_t i = 0; i < rows; i++) a[i] = (value);                                              \
    return
#define EACH_TRUTH(holds) EACH(isunordered(a[i], b[i]) ? NAN : (double)(holds))
    switch (op) {
    case CR_PLUS: EACH(a[i] + b[i]);
    case CR_MINUS: EACH(a[i] - b[i]);
    case CR_TIMES: EACH(a[i] * b[i]);
    case CR_OVER: EACH(a[i] / b[i]);
    case CR_MODULO: EACH(modulo(a[i], b[i]));
    case CR_POWER: EACH(cr_power(a[i], b[i]));
    case CR_AT_MOST: EACH_TRUTH(a[i] <= b[i]);
    case CR_AT_LEAST: EACH_TRUTH(a[i] >= b[i]);
    case CR_EQUAL: EACH_TRUTH(a[i] == b[i]);
    case CR_UNEQUAL: EACH_TRUTH(a[i] != b[i]);
    case CR_BELOW: EACH_TRUTH(a[i] < b[i]);
    case CR_ABOVE: EACH_TRUTH(a[i] > b[i]);
    case CR_OR: EACH_TRUTH(a[i] != 0 || b[i] != 0);
    case CR_AND: EACH_TRUTH(a[i] != 0 && b[i] != 0);
    default: return;
    }
}

static void evaluate_piece(const cr_node *node, const cr_view *inputs, size_t first, size_t rows,
                           double *out) {
    if (node->kind == CR_NODE_NUMBER) {
        for (size_t i = 0; i < rows; i++) out[i] = node->number;
        return;
    }
    if (node->kind == CR_NODE_NAME) {
        cr_view input = inputs[node->input];
        for (size_t i = 0; i < rows; i++) out[i] = cr_at(input, first + i);
        return;
    }
    evaluate_piece(node->first, inputs, first, rows, out);
    for (const cr_node *operand = node->first->next; operand; operand = operand->next) {
        double right[PIECE];
        evaluate_piece(operand, inputs, first, rows, right);
        combine(operand->joint, out, right, rows);
    }
    if (node->scalar)
        for (size_t i = 0; i < rows; i++) out[i] = node->scalar(out[i]);
    if (node->kind == CR_NODE_PREFIX && node->prefix == CR_MINUS)
        for (size_t i = 0; i < rows; i++) out[i] = -out[i];
    if (node->kind == CR_NODE_PREFIX && node->prefix == CR_NOT)
        for (size_t i = 0; i < rows; i++) out[i] = isnan(out[i]) ? NAN : (double)(out[i] == 0);
}

void cr_evaluate(const cr_node *node, const cr_view *inputs, size_t first, size_t rows,
                 double *out) {
    for (size_t at = 0; at < rows; at += PIECE)
        evaluate_piece(node, inputs, first + at, cr_smaller(rows - at, PIECE), out + at);
}

static credo_status bind_constant(void *context, cr_node *node, credo_error *err) {
    (void)context;
    bool pi = !strcmp(node->name, "pi"), yes = !strcmp(node->name, "T");
    if (!pi && !yes && strcmp(node->name, "F") != 0)
        return cr_fail_at(node, err, "expected a number here, not a column");
    node->kind = CR_NODE_NUMBER;
    node->number = pi ? M_PI : yes;
    return CREDO_OK;
}

credo_status cr_constant(cr_node *node, double *value, credo_error *err) {
    CR_TRY(cr_bind(node, (cr_scope){bind_constant, NULL}, err));
    cr_evaluate(node, &(cr_view){0}, 0, 1, value);
    return CREDO_OK;
}

bool cr_is_condition(const cr_node *node) {
    while (node->kind == CR_NODE_BRACKETS || (node->kind == CR_NODE_CALL && !node->scalar))
        node = node->first;
    if (node->kind == CR_NODE_PREFIX) return node->prefix == CR_NOT;
    return node->kind == CR_NODE_CHAIN && node->first->next->joint < CR_NOT;
}
