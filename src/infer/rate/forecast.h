/* The number of successes in the next trials. */
#ifndef CR_INFER_RATE_FORECAST_H
#define CR_INFER_RATE_FORECAST_H

#include "infer/rate/mixture.h"

/* A mixture of beta-binomials. */
void cr_forecast_mixture(const cr_rate_mixture *mixture, const cr_rate_question *question,
                         cr_rate_forecast *out);

/* A mixture of binomials, for an arm whose `rate` and `posterior` are known. */
void cr_forecast_grid(const double *values, size_t count, const cr_rate_question *question,
                      cr_rate_arm *arm);

#endif
