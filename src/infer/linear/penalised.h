/* Ridge regression on moments with a pattern. Its spectrum would be dense, so each value of the
 * penalty has a least-squares fit of its own, which is linear in the levels. */
#ifndef CR_INFER_LINEAR_PENALISED_H
#define CR_INFER_LINEAR_PENALISED_H

#include "infer/linear/spectrum.h"

struct cr_penalised {
    const cr_regression *regression;
    double *variances;                  /* Of the columns; the penalty is 1 / t times these. */
    size_t varying;                     /* How many are not zero. */
    double log_variances;               /* The sum of their logs. */
    double trace, least, length2;       /* Bounds for cr_scaling_range(). */
    double t, log_determinant, squares; /* At the last t asked for. */
    /* It stays at the first failure. CREDO_ESINGULAR says that only the spectrum will do. */
    credo_status status;
};

/* Stands in for cr_spectrum_standardised(), or leaves out->penalised NULL if that is the better. */
credo_status cr_penalised_spectrum(cr_regression *regression, cr_arena *arena, cr_spectrum *out,
                                   credo_error *err);

/* Sets the log of the product of 1 + t precision, and the squares that shrinking adds to the
 * residual. They are NaN after a failure. */
const cr_penalised *cr_penalised_at(cr_penalised *self, double t);

/* NULL after a failure. */
const cr_least_squares *cr_penalised_fit(cr_penalised *self, double penalty, cr_arena *arena);

#endif
