#include "design/function.h"

#include "base/error.h"
#include "design/formula/arithmetic.h"

#include <math.h>
#include <string.h>

extern const cr_basis cr_scale, cr_poly, cr_ns, cr_bs, cr_rbf, cr_fourier;

static double square_unless_negative(double value) { return value < 0 ? 0 : value * value; }
static double ten_to(double value) { return pow(10, value); }

static const cr_formula_function functions[] = {
    {"I", .kind = CR_AS_IS},
    {"factor", .kind = CR_FACTOR},
    {"C", .kind = CR_FACTOR},
    {"offset", .kind = CR_OFFSET},
    {"scale", CR_BASIS, .basis = &cr_scale},
    {"poly", CR_BASIS, .basis = &cr_poly},
    {"ns", CR_BASIS, .basis = &cr_ns},
    {"bs", CR_BASIS, .basis = &cr_bs},
    {"rbf", CR_BASIS, .basis = &cr_rbf},
    {"fourier", CR_BASIS, .basis = &cr_fourier},
    {"log", .scalar = log, .inverse = exp},
    {"sqrt", .scalar = sqrt, .inverse = square_unless_negative},
    {"log1p", .scalar = log1p, .inverse = expm1},
    {"log2", .scalar = log2, .inverse = exp2},
    {"log10", .scalar = log10, .inverse = ten_to},
    {"exp", .scalar = exp},
    {"abs", .scalar = fabs},
    {"sin", .scalar = sin},
    {"cos", .scalar = cos},
    {"floor", .scalar = floor},
};

static const char *const summaries[] = {"mean", "median", "sd", "var", "min", "max", "sum"};

static credo_status unknown_function(const cr_node *call, credo_error *err) {
    for (size_t i = 0; i < CR_COUNT(summaries); i++)
        if (!strcmp(call->name, summaries[i]))
            return cr_fail_at(call, err,
                              "%s() would change with the rows being read, so predictions would "
                              "be wrong; use scale(x), or write the number itself",
                              call->name);
    const char *names[CR_COUNT(functions)];
    for (size_t i = 0; i < CR_COUNT(functions); i++) names[i] = functions[i].name;
    cr_fail_unknown(err, "function", call->name, (credo_strings){names, CR_COUNT(names)});
    cr_point_at(call, err);
    return CREDO_EARG;
}

credo_status cr_function_of(const cr_node *call, const cr_formula_function **out,
                            credo_error *err) {
    const cr_formula_function *function = functions;
    while (strcmp(function->name, call->name) != 0)
        if (++function == functions + CR_COUNT(functions)) return unknown_function(call, err);
    *out = function;
    const cr_node *x = call->first;
    if (!x || (x->keyword && strcmp(x->keyword, "x") != 0))
        return cr_fail_at(call, err, "%s() needs a column first", call->name);
    if (x->next && !function->basis)
        return cr_fail_at(x->next, err, "%s() takes one argument", call->name);
    return CREDO_OK;
}

cr_scalar *cr_inverse_of(cr_scalar *scalar) {
    for (size_t i = 0; i < CR_COUNT(functions); i++)
        if (functions[i].scalar == scalar) return functions[i].inverse;
    return NULL;
}

static credo_status read_parameter(const cr_parameter *parameter, cr_node *node, double *value,
                                   credo_error *err) {
    CR_TRY(cr_constant(node, value, err));
    if (!parameter->most) {
        if (*value > 0 && isfinite(*value)) return CREDO_OK;
        return cr_fail_at(node, err, "%s must be a positive number", parameter->name);
    }
    if (*value == rint(*value) && *value >= parameter->least && *value <= parameter->most)
        return CREDO_OK;
    if (parameter->most == 1)
        return cr_fail_at(node, err, "%s must be TRUE or FALSE", parameter->name);
    return cr_fail_at(node, err, "%s must be a whole number from %g to %g", parameter->name,
                      parameter->least, parameter->most);
}

/* As in R, named arguments take their places first and the rest fill those that are left. */
static credo_status match_arguments(const cr_node *call, credo_strings names, cr_node **given,
                                    credo_error *err) {
    for (int named = 1; named >= 0; named--)
        for (cr_node *node = call->first->next; node; node = node->next) {
            if (named != (node->keyword != NULL)) continue;
            size_t i = 0;
            if (named && names.count && cr_choose("argument", node->keyword, names, &i, err)) {
                cr_point_at(node, err);
                return CREDO_EARG;
            }
            while (!named && i < names.count && given[i]) i++;
            if (i >= names.count || given[i])
                return cr_fail_at(node, err, "%s() has an argument too many", call->name);
            given[i] = node;
        }
    return CREDO_OK;
}

credo_status cr_call_create(const cr_basis *basis, cr_node *node, cr_call *out, credo_error *err) {
    const char *names[CR_MOST_PARAMETERS] = {0};
    cr_node *given[CR_MOST_PARAMETERS] = {0};
    size_t count = 0;
    for (; count < CR_MOST_PARAMETERS && basis->parameters[count].name; count++)
        names[count] = basis->parameters[count].name;
    CR_TRY(match_arguments(node, (credo_strings){names, count}, given, err));
    *out = (cr_call){.basis = basis};
    for (size_t i = 0; i < count; i++) {
        double *value = &out->parameters[i];
        *value = basis->parameters[i].fallback;
        if (given[i]) CR_TRY(read_parameter(&basis->parameters[i], given[i], value, err));
        if (isnan(*value)) return cr_fail_at(node, err, "%s() needs its %s", node->name, names[i]);
    }
    const char *fault = basis->prepare(out);
    return fault ? cr_fail_at(node, err, "%s", fault) : CREDO_OK;
}
