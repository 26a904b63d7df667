/* Slopes of standardised columns ~ N(0, variance tau^2), with tau ~ half-Cauchy(1 / sqrt(p)). */
#include "infer/linear/mixture.h"

static double log_half_cauchy(double offset) {
    return -fabs(offset) / 2 - log1p(exp(-fabs(offset))) - log(M_PI);
}

static credo_status integrate(const cr_regression *regression, const cr_spectrum *spectrum,
                              cr_arena *arena, cr_posterior *out, credo_error *err) {
    cr_mixture_prior prior = {log_half_cauchy, -log(fmax((double)spectrum->shrunk, 1)),
                              regression->prior->noise_sd};
    if (prior.noise_sd == 0) CR_TRY(cr_require_df(regression->moments, spectrum->df, err));
    double tau2;
    CR_TRY(cr_mixture_posterior(spectrum, &prior, arena, out, &tau2, err));
    if (spectrum->informed) cr_posterior_show(out, "tau", sqrt(tau2));
    return CREDO_OK;
}

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    (void)values;
    cr_spectrum spectrum;
    CR_TRY(cr_penalised_spectrum(regression, arena, &spectrum, err));
    if (spectrum.penalised) {
        credo_status status = integrate(regression, &spectrum, arena, out, err);
        if (spectrum.penalised->status == CREDO_ENOMEM) return cr_no_memory(err);
        if (spectrum.penalised->status == CREDO_OK) return status;
    }
    CR_TRY(cr_spectrum_standardised(regression->moments, regression->intercept, arena, &spectrum,
                                    err));
    if (!regression->least_squares) regression->least_squares = spectrum.least_squares;
    return integrate(regression, &spectrum, arena, out, err);
}

const cr_prior_kind cr_ridge_prior = {.name = "ridge", .takes_noise_sd = true, .solve = solve};
