/* Normal priors on single coefficients, in their own units and independent of the noise. */
#ifndef CR_INFER_LINEAR_PRIORS_COEF_H
#define CR_INFER_LINEAR_PRIORS_COEF_H

#include "infer/linear/prior.h"

/* Refuses an entry that is not NAME=normal(MEAN, SD). */
credo_status cr_coef_check(credo_strings coef, credo_error *err);

credo_status cr_coef_posterior(const cr_regression *regression, cr_arena *arena, cr_posterior *out,
                               credo_error *err);

#endif
