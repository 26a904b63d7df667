/* p(w, variance) proportional to 1 / variance, and the default that prefers it. */
#include "infer/linear/student.h"

static credo_status solve_flat(cr_regression *regression, const double *values, cr_arena *arena,
                               cr_posterior *out, credo_error *err) {
    (void)values;
    CR_TRY(cr_regression_least_squares(regression, arena, err));
    const cr_least_squares *fit = regression->least_squares;
    cr_noise_prior noise = {.sd = regression->prior->noise_sd};
    if (noise.sd == 0) CR_TRY(cr_require_df(regression->moments, fit->df, err));
    return cr_student_posterior(&(cr_student){fit, 1, noise, fit->df, fit->residual}, arena, out,
                                err);
}

static credo_status solve_auto(cr_regression *regression, const double *values, cr_arena *arena,
                               cr_posterior *out, credo_error *err) {
    out->prior = cr_flat_prior.name;
    return solve_flat(regression, values, arena, out, err);
}

const cr_prior_kind cr_flat_prior = {.name = "flat", .takes_noise_sd = true, .solve = solve_flat};
const cr_prior_kind cr_auto_prior = {.name = "auto", .takes_noise_sd = true, .solve = solve_auto};
