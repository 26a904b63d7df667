#include "infer/rate/contrast.h"

#include "base/error.h"
#include "infer/rate/best.h"
#include "infer/rate/pair.h"
#include "math/special.h"

#include <math.h>

typedef struct {
    const cr_rate_mixture *arm, *first;
    cr_pair_cdf *cdf;
} pairing;

static double pair_tail(const void *context, double x, int side, double least) {
    const pairing *pair = context;
    cr_beta_blend prior = pair->arm->prior;
    cr_accuracy accuracy = {cr_blend_tolerance(prior), least};
    double sum = 0;
    for (size_t k = 0; k < prior.count; k++) {
        const cr_beta *arm = &pair->arm->betas[k], *first = &pair->first->betas[k];
        sum += prior.parts[k].weight * (side == CR_BELOW ? pair->cdf(arm, first, x, accuracy)
                                                         : pair->cdf(first, arm, -x, accuracy));
    }
    return sum;
}

typedef struct {
    double mean, variance;
} moments;
typedef moments part_moments(const cr_beta *arm, const cr_beta *first);

static moments difference_moments(const cr_beta *arm, const cr_beta *first) {
    return (moments){cr_mean_gap(arm, first), cr_beta_variance(arm) + cr_beta_variance(first)};
}

/* The log of the ratio of the means stands in for the mean, which may be thousands away. */
static moments log_ratio_likeness(const cr_beta *arm, const cr_beta *first) {
    double variance = arm->b / (arm->a + arm->b + 1) * cr_trigamma(arm->a) +
                      first->b / (first->a + first->b + 1) * cr_trigamma(first->a);
    return (moments){log(cr_beta_mean(arm) / cr_beta_mean(first)), variance};
}

/* 1 / first is 1 plus a beta-prime variable, which has a mean only if a > 1 and a variance only if
 * a > 2. */
static moments lift_moments(const cr_beta *arm, const cr_beta *first) {
    double a = first->a, b = first->b, mean = cr_beta_mean(arm), variance = cr_beta_variance(arm);
    if (a <= 1) return (moments){NAN, NAN};
    double odds = b / (a - 1), odds_variance = a > 2 ? odds * (1 + odds) / (a - 2) : NAN;
    return (moments){(cr_mean_gap(arm, first) * (a + b) + (1 - mean)) / (a - 1),
                     variance * (1 + odds) * (1 + odds) + odds_variance * (variance + mean * mean)};
}

static cr_spread mix_moments(const pairing *pair, part_moments *of) {
    cr_beta_blend prior = pair->arm->prior;
    double mean = 0, variance = 0;
    for (size_t k = 0; k < prior.count; k++)
        mean += prior.parts[k].weight * of(&pair->arm->betas[k], &pair->first->betas[k]).mean;
    for (size_t k = 0; k < prior.count; k++) {
        moments part = of(&pair->arm->betas[k], &pair->first->betas[k]);
        variance += prior.parts[k].weight * (part.variance + pow(part.mean - mean, 2));
    }
    return (cr_spread){mean, sqrt(variance), NAN, NAN};
}

static cr_distribution distribution_of(const pairing *pair, cr_spread like) {
    return (cr_distribution){pair_tail, pair, like.mean, like.sd,
                             pair->arm->prior.count == 1 ? 1e-7 : 1e-3};
}

static credo_status find_signs(const pairing *pair, cr_contrast *out, credo_error *err) {
    cr_beta_blend prior = pair->arm->prior;
    out->p_positive = out->p_negative = 0;
    for (size_t k = 0; k < prior.count; k++) {
        cr_beta both[] = {pair->arm->betas[k], pair->first->betas[k]};
        double p_best[2];
        CR_TRY(cr_find_best(both, 2, cr_blend_tolerance(prior), p_best, NULL, err));
        out->p_positive = fmin(out->p_positive + prior.parts[k].weight * p_best[0], 1);
        out->p_negative = fmin(out->p_negative + prior.parts[k].weight * p_best[1], 1);
    }
    return CREDO_OK;
}

credo_status cr_contrast_mixtures(const cr_rate_mixture *arm, const cr_rate_mixture *first,
                                  double tail, cr_contrast *out, credo_error *err) {
    pairing by_difference = {arm, first, cr_difference_cdf};
    out->difference = mix_moments(&by_difference, difference_moments);
    cr_distribution difference = distribution_of(&by_difference, out->difference);
    out->difference.lower = cr_quantile(&difference, tail, CR_BELOW);
    out->difference.upper = cr_quantile(&difference, tail, CR_ABOVE);
    if (out->density) cr_draw_density(&difference, false, out->density);

    pairing by_ratio = {arm, first, cr_log_ratio_cdf};
    out->lift = mix_moments(&by_ratio, lift_moments);
    cr_distribution log_ratio =
        distribution_of(&by_ratio, mix_moments(&by_ratio, log_ratio_likeness));
    out->lift.lower = expm1(cr_quantile(&log_ratio, tail, CR_BELOW));
    out->lift.upper = expm1(cr_quantile(&log_ratio, tail, CR_ABOVE));
    return find_signs(&by_difference, out, err);
}
