/* Zellner's prior: slopes ~ N(0, g variance (X'X)^-1), with g the rows unless it is given. */
#include "infer/linear/bayes_factor.h"
#include "infer/linear/student.h"

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    const cr_moments *moments = regression->moments;
    double g = isnan(values[0]) ? moments->rows : values[0],
           df = moments->rows - regression->intercept;
    cr_noise_prior noise = {.sd = regression->prior->noise_sd};
    if (noise.sd == 0) CR_TRY(cr_require_df(moments, df, err));
    CR_TRY(cr_regression_least_squares(regression, arena, err));
    const cr_least_squares *fit = regression->least_squares;
    double k = (double)fit->rank, kept = g / (1 + g), total = fit->residual + fit->explained;
    out->log_bayes_factor = noise.sd > 0
                                ? (kept * fit->explained / (noise.sd * noise.sd) - k * log1p(g)) / 2
                                : cr_g_log_bayes_factor(g, df, k, fit->residual / total);
    out->log_evidence = out->log_bayes_factor + cr_noise_log_evidence(noise, df, total) +
                        cr_rows_log_evidence(moments, regression->intercept);
    cr_posterior_show(out, "g", g);
    cr_student student = {fit, kept, noise, df, fit->residual + fit->explained / (1 + g)};
    return cr_student_posterior(&student, arena, out, err);
}

const cr_prior_kind cr_g_prior = {
    .name = "g", .parameters = {"g"}, .takes_noise_sd = true, .solve = solve};
