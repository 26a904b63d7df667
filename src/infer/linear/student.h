/* Posteriors that are one multivariate t, or one normal. */
#ifndef CR_INFER_LINEAR_STUDENT_H
#define CR_INFER_LINEAR_STUDENT_H

#include "infer/linear/prior.h"

/* Given the noise variance v, the slopes are normal about `shrinkage` times those of a fit, with
 * `shrinkage` times v times its scale matrix. */
typedef struct {
    const cr_least_squares *fit;
    double shrinkage;
    cr_noise_prior noise;
    double df, squares; /* What the rows say of the noise. */
} cr_student;

/* Sets all of the posterior but its evidence and values. The fit's arrays must live in `arena`. */
credo_status cr_student_posterior(const cr_student *student, cr_arena *arena, cr_posterior *out,
                                  credo_error *err);

/* The mean of the sd whose square is scale2 * df / chi-squared(df). */
double cr_mean_noise_sd(double df, double scale2);

/* Likewise its mean and the interval that leaves `tail` on each side. */
cr_estimate cr_noise_estimate(double df, double scale2, double tail);

#endif
