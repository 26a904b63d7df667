/* Integrals of functions of one variable. */
#ifndef CR_MATH_QUADRATURE_H
#define CR_MATH_QUADRATURE_H

#include <credo/base.h>

/* Positive functions, each with a single peak, that are cheaper to evaluate together. */
typedef struct {
    void (*logs)(double x, const void *context, double *out); /* The log of each at x. */
    const void *context;
    size_t count;
    double low, high;
    double centre, scale; /* The first panels start here, about this wide, and grow outwards. */
    double finest;        /* No feature is narrower, so what looks so is rounding error. */
    double tolerance;     /* Relative; the true error is usually a hundred times smaller. */
} cr_integrand;

enum { CR_PANEL_NODES = 17, CR_MOST_PANELS = 512 };
#define CR_INTEGRAL_SCRATCH(count) ((CR_PANEL_NODES + 2 * CR_MOST_PANELS) * (count))

/* The log of each integral, right in relative terms however small it is; NaN if they do not
 * settle. `scratch` holds CR_INTEGRAL_SCRATCH(count) doubles. */
void cr_log_integrals(const cr_integrand *integrand, double *scratch, double *out);

/* log(exp(x[0]) + exp(x[stride]) + ...) */
double cr_log_total(const double *x, size_t count, size_t stride);

enum { CR_MOST_GAUSS_NODES = 24 };
typedef struct {
    size_t count;
    double nodes[CR_MOST_GAUSS_NODES];
    double weights[CR_MOST_GAUSS_NODES]; /* They sum to 1. */
} cr_gauss_rule;

/* The rule of at most `wanted` nodes that shares the most moments with `count` weighted points. */
credo_status cr_gauss_rule_for(const double *points, const double *weights, size_t count,
                               size_t wanted, cr_gauss_rule *out, credo_error *err);

#endif
