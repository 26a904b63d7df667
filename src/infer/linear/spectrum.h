/* A regression with normal priors, in coordinates where prior and data are both diagonal:
 * coefficients = origin + sum of z[k] * direction k. Given the noise variance v, and a prior
 * variance of t v for each z[k], the z[k] are independent and normal. */
#ifndef CR_INFER_LINEAR_SPECTRUM_H
#define CR_INFER_LINEAR_SPECTRUM_H

#include "infer/linear/posterior.h"

typedef struct cr_penalised cr_penalised;

typedef struct {
    size_t p;
    int workers; /* As in the moments. */
    /* Directions below `informed` have a prior and data. Those below `shrunk` have a prior alone.
     * The rest are flat, with mean 0 and variance v; a flat intercept is the last of them. */
    size_t informed, shrunk, count;
    double *precision;  /* Of z[k] from the data, for v = 1; zero from `informed` on. */
    double *projection; /* Of the response: least squares has z = projection / sqrt(precision). */

    /* Vectors of p + 2: the intercept, the slopes, and the curve's value at `centre`. */
    double *origin, *directions;
    double *centre;
    const cr_least_squares *fit;           /* If set, those three are not; see mixture_fits.c. */
    cr_penalised *penalised;               /* If set too, nor are the precision and projection. */
    const cr_least_squares *least_squares; /* Of the moments, if it was found on the way. */
    bool flat_intercept;
    cr_aliases aliases; /* Among the flat columns. */

    double residual, explained; /* Sums of squares; the second is that of the projections. */
    double df;                  /* The rows less the flat directions. */
    double log_constant;        /* The evidence's factor from weights and a flat intercept. */
} cr_spectrum;

/* `beliefs` are for the p + 1 coefficients at t v = 1. Without `vectors`, the origin, directions
 * and aliases are left out. */
credo_status cr_spectrum_solve(const cr_moments *moments, bool intercept, const cr_belief *beliefs,
                               bool vectors, cr_arena *arena, cr_spectrum *out, credo_error *err);

/* For a prior sd of 1 on the slope of each standardised column, and a flat intercept. */
credo_status cr_spectrum_standardised(const cr_moments *moments, bool intercept, cr_arena *arena,
                                      cr_spectrum *out, credo_error *err);

#endif
