/* Shrinking biases a lone effect, so the default shrinks only where rows are scarce. */
#include "infer/linear/prior.h"

static const cr_prior_kind *pick(const cr_regression *regression) {
    const cr_moments *moments = regression->moments;
    double coefficients = (double)moments->p + regression->intercept;
    bool plenty = moments->rows >= 2 * coefficients;
    return plenty || regression->prior->coef.count ? &cr_flat_prior : &cr_ridge_prior;
}

static credo_status check(const credo_prior *prior, const double *values, credo_error *err) {
    return cr_flat_prior.check(prior, values, err);
}

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    const cr_prior_kind *kind = pick(regression);
    out->prior = kind->name;
    return kind->solve(regression, values, arena, out, err);
}

const cr_prior_kind cr_auto_prior = {
    .name = "auto", .takes_coef = true, .takes_noise_sd = true, .check = check, .solve = solve};
