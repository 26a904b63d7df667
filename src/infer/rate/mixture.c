#include "infer/rate/mixture.h"

#include "base/double_double.h"
#include "math/special.h"

double cr_beta_log_occam(double a, double b, credo_arm arm) {
    return cr_log_rising(a, arm.successes) + cr_log_rising(b, arm.trials - arm.successes) -
           cr_log_rising(a + b, arm.trials);
}

double cr_mean_gap(const cr_beta *beta, const cr_beta *other) {
    cr_dd cross = cr_dd_sub(cr_two_product(beta->a, other->b), cr_two_product(beta->b, other->a));
    return cross.hi / (beta->a + beta->b) / (other->a + other->b);
}

cr_rate_mixture cr_rate_mixture_after(cr_beta_blend prior, credo_arm arm, cr_beta *betas) {
    cr_rate_mixture mixture = {.prior = prior, .betas = betas};
    for (size_t k = 0; k < prior.count; k++) {
        cr_blend_part part = prior.parts[k];
        double a = part.a + arm.successes, b = part.b + (arm.trials - arm.successes);
        cr_beta_init(&betas[k], a, b);
        mixture.mean += part.weight * (a / (a + b));
        mixture.complement += part.weight * (b / (a + b));
    }
    for (size_t k = 0; k < prior.count; k++) {
        double gap = cr_beta_mean(&betas[k]) - mixture.mean;
        mixture.variance += prior.parts[k].weight * (cr_beta_variance(&betas[k]) + gap * gap);
    }
    return mixture;
}

cr_blend_part cr_rate_mixture_as_beta(const cr_rate_mixture *mixture) {
    if (mixture->prior.count == 1) return (cr_blend_part){mixture->betas->a, mixture->betas->b, 1};
    double total = mixture->mean * mixture->complement / mixture->variance - 1;
    return (cr_blend_part){total * mixture->mean, total * mixture->complement, 1};
}

static double logit_tail(const void *context, double logit, int side, double least) {
    (void)least;
    const cr_rate_mixture *mixture = context;
    cr_unit at = cr_unit_at(logit);
    double sum = 0;
    for (size_t k = 0; k < mixture->prior.count; k++) {
        cr_log_tails tails = cr_beta_tails(&mixture->betas[k], at);
        sum += mixture->prior.parts[k].weight * exp(side == CR_BELOW ? tails.below : tails.above);
    }
    return sum;
}

cr_distribution cr_rate_mixture_logit(const cr_rate_mixture *mixture) {
    cr_blend_part like = cr_rate_mixture_as_beta(mixture);
    return (cr_distribution){.tail = logit_tail,
                             .context = mixture,
                             .centre = cr_digamma(like.a) - cr_digamma(like.b),
                             .scale = sqrt(cr_trigamma(like.a) + cr_trigamma(like.b)),
                             .tolerance = mixture->prior.count == 1 ? 1e-9 : 1e-4};
}

cr_spread cr_rate_mixture_spread(const cr_rate_mixture *mixture, double tail) {
    cr_distribution logit = cr_rate_mixture_logit(mixture);
    return (cr_spread){mixture->mean, sqrt(mixture->variance),
                       cr_unit_at(cr_quantile(&logit, tail, CR_BELOW)).x,
                       cr_unit_at(cr_quantile(&logit, tail, CR_ABOVE)).x};
}
