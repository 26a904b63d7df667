/* Slopes of standardised columns ~ N(0, variance tau^2), with tau ~ half-Cauchy(1 / sqrt(p)). */
#include "infer/linear/mixture.h"

static double log_half_cauchy(double offset) {
    return -fabs(offset) / 2 - log1p(exp(-fabs(offset))) - log(M_PI);
}

/* A constant column cannot be standardised; left flat, it is found to be an alias. */
static credo_status standardised_spectrum(const cr_regression *regression, cr_arena *arena,
                                          cr_spectrum *out, credo_error *err) {
    const cr_moments *moments = regression->moments;
    cr_arena scratch = {0};
    cr_belief *beliefs = CR_NEW(&scratch, cr_belief, moments->p + 1);
    if (!beliefs) return cr_no_memory(err);
    beliefs[0].sd = INFINITY;
    for (size_t j = 0; j < moments->p; j++)
        beliefs[j + 1].sd = 1 / cr_column_scale(moments, j, regression->intercept);
    credo_status status =
        cr_spectrum_solve(moments, regression->intercept, beliefs, true, arena, out, err);
    cr_arena_free(&scratch);
    return status;
}

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    (void)values;
    cr_spectrum spectrum;
    CR_TRY(standardised_spectrum(regression, arena, &spectrum, err));
    cr_mixture_prior prior = {log_half_cauchy, -log(fmax((double)spectrum.shrunk, 1)),
                              regression->prior->noise_sd};
    if (prior.noise_sd == 0) CR_TRY(cr_require_df(regression->moments, spectrum.df, err));
    double tau2;
    CR_TRY(cr_mixture_posterior(&spectrum, &prior, arena, out, &tau2, err));
    if (spectrum.informed) cr_posterior_show(out, "tau", sqrt(tau2));
    return CREDO_OK;
}

const cr_prior_kind cr_ridge_prior = {.name = "ridge", .takes_noise_sd = true, .solve = solve};
