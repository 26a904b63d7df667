/* p(w, variance) proportional to 1 / variance, but for what --coef and --noise-sd say. */
#include "infer/linear/priors/coef.h"
#include "infer/linear/student.h"

static credo_status check(const credo_prior *prior, const double *values, credo_error *err) {
    (void)values;
    return cr_coef_check(prior->coef, err);
}

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    (void)values;
    if (regression->prior->coef.count) return cr_coef_posterior(regression, arena, out, err);
    CR_TRY(cr_regression_least_squares(regression, arena, err));
    const cr_least_squares *fit = regression->least_squares;
    cr_noise_prior noise = {.sd = regression->prior->noise_sd};
    if (noise.sd == 0) CR_TRY(cr_require_df(regression->moments, fit->df, err));
    return cr_student_posterior(&(cr_student){fit, 1, noise, fit->df, fit->residual}, arena, out,
                                err);
}

const cr_prior_kind cr_flat_prior = {
    .name = "flat", .takes_coef = true, .takes_noise_sd = true, .check = check, .solve = solve};
