/* Expressions that give one number a row: what stands in I(), log() or a basis. */
#ifndef CR_DESIGN_FORMULA_ARITHMETIC_H
#define CR_DESIGN_FORMULA_ARITHMETIC_H

#include "base/view.h"
#include "design/formula/syntax.h"

/* Gives a name its `input`, or turns it into a number. */
typedef struct {
    credo_status (*bind)(void *context, cr_node *name, credo_error *err);
    void *context;
} cr_scope;

/* Refuses what is not arithmetic, and readies the rest for cr_evaluate(). */
credo_status cr_bind(cr_node *node, cr_scope scope, credo_error *err);

/* A NaN among the inputs gives NaN, in comparisons too. */
void cr_evaluate(const cr_node *node, const cr_view *inputs, size_t first, size_t rows,
                 double *out);

/* The value of an expression that may name no column. */
credo_status cr_constant(cr_node *node, double *value, credo_error *err);

/* Whether a bound expression is a comparison, or logic. */
bool cr_is_condition(const cr_node *node);

/* Correctly rounded for small whole exponents, which pow() does not promise. */
double cr_power(double base, double exponent);

#endif
