/* Zellner and Siow's prior: the g-prior with g ~ InvGamma(1/2, rows r^2 / 2). */
#include "infer/linear/mixture.h"

static double log_inverse_gamma(double offset) {
    return -(offset + exp(-offset) + log(2 * M_PI)) / 2;
}

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    const cr_moments *moments = regression->moments;
    double r = isnan(values[0]) ? 1 : values[0], g;
    cr_mixture_prior prior = {log_inverse_gamma, log(moments->rows) + 2 * log(r),
                              regression->prior->noise_sd};
    CR_TRY(cr_regression_least_squares(regression, arena, err));
    cr_spectrum spectrum =
        cr_spectrum_without_directions(moments, regression->intercept, regression->least_squares);
    spectrum.precision = CR_NEW(arena, double, spectrum.informed + 1);
    spectrum.projection = CR_NEW(arena, double, spectrum.informed + 1);
    if (arena->failed) return cr_no_memory(err);
    /* All directions shrink alike, so the first may as well lie along the fit. */
    for (size_t k = 0; k < spectrum.informed; k++) spectrum.precision[k] = 1;
    spectrum.projection[0] = sqrt(spectrum.explained);
    if (prior.noise_sd == 0) CR_TRY(cr_require_df(moments, spectrum.df, err));
    cr_posterior_show(out, "r", r);
    return cr_mixture_posterior(&spectrum, &prior, arena, out, &g, err);
}

const cr_prior_kind cr_jzs_prior = {
    .name = "jzs", .parameters = {"r"}, .takes_noise_sd = true, .solve = solve};
