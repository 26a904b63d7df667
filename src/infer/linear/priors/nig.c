/* Normal-inverse-gamma: w ~ N(mean, variance / precision), variance ~ InvGamma(shape, rate). */
#include "infer/linear/conjugate.h"

enum { MEAN, PRECISION, SHAPE, RATE };

static credo_status check(const credo_prior *prior, const double *values, credo_error *err) {
    (void)prior;
    if (!isnan(values[SHAPE]) == !isnan(values[RATE])) return CREDO_OK;
    return cr_fail(
        err, CREDO_EARG,
        "the prior 'nig' needs both shape and rate, or neither for the prior 1/variance");
}

static double or_default(double value, double fallback) { return isnan(value) ? fallback : value; }

static credo_status solve_moments(const cr_regression *regression, const cr_moments *moments,
                                  const double *values, cr_arena *arena, cr_posterior *out,
                                  credo_error *err) {
    bool alone = regression->moments->p == 0; /* Then the prior can only be about the intercept. */
    cr_conjugate prior = {
        .mean = or_default(values[MEAN], 0),
        .penalty = or_default(values[PRECISION], 0.01),
        .noise = {.shape = or_default(values[SHAPE], 0), .rate = or_default(values[RATE], 0)},
        .intercept = regression->intercept,
        .shrink_intercept = regression->intercept && (alone || regression->prior->shrink_intercept),
    };
    cr_posterior_show(out, "mean", prior.mean);
    cr_posterior_show(out, "precision", prior.penalty);
    cr_posterior_show(out, "shape", prior.noise.shape);
    cr_posterior_show(out, "rate", prior.noise.rate);
    return cr_conjugate_posterior(moments, &prior, arena, out, err);
}

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    CR_TRY(solve_moments(regression, regression->moments, values, arena, out, err));
    return cr_compare_with_null(solve_moments, regression, values, out, err);
}

const cr_prior_kind cr_nig_prior = {.name = "nig",
                                    .parameters = {"mean", "precision", "shape", "rate"},
                                    .takes_shrink_intercept = true,
                                    .check = check,
                                    .solve = solve};
