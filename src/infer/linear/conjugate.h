/* The prior w ~ N(mean, variance / penalty) on the columns as given. It acts as extra rows, so
 * the posterior is a least-squares fit and is as accurate as one. */
#ifndef CR_INFER_LINEAR_CONJUGATE_H
#define CR_INFER_LINEAR_CONJUGATE_H

#include "infer/linear/prior.h"

typedef struct {
    double mean, penalty;
    cr_noise_prior noise;
    bool intercept, shrink_intercept; /* The second only with the first. */
} cr_conjugate;

/* Sets all of the posterior but its values and Bayes factor. */
credo_status cr_conjugate_posterior(const cr_moments *moments, const cr_conjugate *prior,
                                    cr_arena *arena, cr_posterior *out, credo_error *err);

#endif
