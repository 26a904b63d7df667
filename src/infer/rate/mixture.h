/* One arm's rate as a weighted sum of Betas. A known prior gives one; `pooled` gives one for each
 * Beta that the arms might share. */
#ifndef CR_INFER_RATE_MIXTURE_H
#define CR_INFER_RATE_MIXTURE_H

#include "infer/rate/distribution.h"
#include "math/beta.h"

typedef struct {
    double a, b, weight;
} cr_blend_part;

/* A mixture before an arm's counts are added. The weights sum to 1. */
typedef struct {
    const cr_blend_part *parts;
    size_t count;
} cr_beta_blend;

typedef struct {
    cr_beta_blend prior;
    const cr_beta *betas; /* One for each part. */
    double mean, complement, variance;
} cr_rate_mixture;

/* `betas` is room for one of each part, and must outlive the result. */
cr_rate_mixture cr_rate_mixture_after(cr_beta_blend prior, credo_arm arm, cr_beta *betas);

/* The Beta with the mixture's mean and variance: exactly its part, if it has only one. */
cr_blend_part cr_rate_mixture_as_beta(const cr_rate_mixture *mixture);

cr_distribution cr_rate_mixture_logit(const cr_rate_mixture *mixture);
cr_spread cr_rate_mixture_spread(const cr_rate_mixture *mixture, double tail);

/* The log evidence for the arm under Beta(a, b), less its largest log likelihood. */
double cr_beta_log_occam(double a, double b, credo_arm arm);

/* The mean of `beta` less that of `other`, without cancellation. */
double cr_mean_gap(const cr_beta *beta, const cr_beta *other);

#endif
