/* Which of several independent Betas is the largest. */
#ifndef CR_INFER_RATE_BEST_H
#define CR_INFER_RATE_BEST_H

#include "math/beta.h"

#include <credo/base.h>

/* For each, the probability that it is the largest and the expected shortfall from the largest.
 * Both are right in relative terms until they underflow. `losses` may be NULL. */
credo_status cr_find_best(const cr_beta *betas, size_t count, double tolerance, double *p_best,
                          double *losses, credo_error *err);

#endif
