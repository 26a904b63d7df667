#include "infer/classify/wishart.h"

#include "math/special.h"

cr_column_prior cr_column_prior_of(const cr_class_sample *classes, size_t count) {
    cr_dd mean = {0};
    double rows = 0, within = 0, between = 0, spent = 0;
    for (size_t k = 0; k < count; k++) {
        if (classes[k].rows == 0) continue;
        cr_dd gap = cr_dd_sub(classes[k].mean, mean);
        double share = classes[k].rows / (rows + classes[k].rows);
        mean = cr_dd_add(mean, cr_dd_mul(gap, cr_dd_of(share)));
        between += rows * share * gap.hi * gap.hi;
        within += classes[k].scatter;
        rows += classes[k].rows;
        spent += fmin(classes[k].rows, 1);
    }
    if (rows == 0) return (cr_column_prior){0};
    return (cr_column_prior){mean, (within + (within + between) / rows) / (rows - spent + 1)};
}

cr_shrunk cr_shrink(const cr_class_sample *sample, const cr_column_prior *prior) {
    cr_dd gap = cr_dd_sub(sample->mean, prior->mean);
    double share = sample->rows / (sample->rows + CR_PRIOR_ROWS);
    return (cr_shrunk){cr_dd_add(prior->mean, cr_dd_mul(gap, cr_dd_of(share))).hi,
                       sqrt(CR_PRIOR_ROWS * share) * gap.hi};
}

static double stirling_remainder(double x) { return (1 - 1 / (30 * x * x)) / (12 * x); }

/* log Gamma(x + rise) - log Gamma(x), without the cancellation of two huge terms. */
static double log_gamma_rise(double x, double rise) {
    if (x < 200) return cr_log_gamma(x + rise) - cr_log_gamma(x);
    return (x + rise - 0.5) * log1p(rise / x) + rise * (log(x) - 1) +
           (stirling_remainder(x + rise) - stirling_remainder(x));
}

cr_t_density cr_wishart_density(const cr_wishart *posterior) {
    double d = posterior->columns, df = posterior->covariance_rows + 3;
    double certainty = posterior->mean_rows + CR_PRIOR_ROWS, gain = certainty / (certainty + 1);
    return (cr_t_density){.constant = log_gamma_rise(df / 2, d / 2) + d / 2 * log(gain / M_PI) -
                                      posterior->log_determinant / 2,
                          .power = (df + d) / 2,
                          .gain = gain};
}

double cr_log_t(const cr_t_density *density, double distance2) {
    return density->constant - density->power * log1p(fmin(density->gain * distance2, 1e300));
}

cr_left_out cr_wishart_without(const cr_wishart *posterior, double weight, double distance2) {
    weight = fmin(weight, posterior->mean_rows);
    cr_left_out out = {.posterior = *posterior};
    out.posterior.mean_rows -= weight;
    out.posterior.covariance_rows -= weight;
    out.inflation =
        (posterior->mean_rows + CR_PRIOR_ROWS) / (out.posterior.mean_rows + CR_PRIOR_ROWS);
    out.leverage = fmin(weight * out.inflation * distance2, 1 - 1e-15);
    out.posterior.log_determinant += log1p(-out.leverage);
    out.distance2 = out.inflation * out.inflation * distance2 / (1 - out.leverage);
    return out;
}
