/* Linear and quadratic discriminant analysis: classes that are multivariate normal, with one
 * covariance for all or one each. */
#ifndef CR_INFER_CLASSIFY_DISCRIMINANT_H
#define CR_INFER_CLASSIFY_DISCRIMINANT_H

#include "infer/classify/wishart.h"
#include "infer/curve.h"
#include "summary/moments.h"

typedef struct {
    cr_wishart posterior;
    double *mean;    /* p. */
    double *scatter; /* The diagonal of the scale matrix. */
    /* With its own covariance, the curve's squared scale is a row's squared distance from the
     * mean. With a shared one, that is the curve's value plus the squared scale of `common`. */
    cr_curve distance;
} cr_normal_class;

typedef struct {
    size_t p, n_classes;
    bool shared;
    cr_column_prior *priors; /* Constant columns, whose variance is zero, play no part. */
    cr_normal_class *classes;
    cr_curve common;
} cr_discriminant;

credo_status cr_discriminant_solve(const cr_moments *classes, size_t count, bool shared,
                                   cr_arena *arena, cr_discriminant *out, credo_error *err);

/* Each class's log density at a row of class `own`, had the fit not seen it. `values` holds the
 * row's squared distances, `stride` apart, and is overwritten. */
void cr_discriminant_leave_out(const cr_discriminant *fit, size_t own, double weight,
                               double *values, size_t stride);

#endif
