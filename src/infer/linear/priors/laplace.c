/* The Bayesian lasso: slopes of columns of unit length are Laplace with rate lambda / noise sd. */
#include "infer/linear/spectrum.h"
#include "infer/linear/student.h"
#include "infer/sparse/sampled.h"

enum { LAMBDA, SHAPE, RATE };

static credo_status check(const credo_prior *prior, const double *values, credo_error *err) {
    (void)prior;
    if (isnan(values[SHAPE]) != isnan(values[RATE]) ||
        (!isnan(values[SHAPE]) && !isnan(values[LAMBDA])))
        return cr_fail(
            err, CREDO_EARG,
            "the prior 'laplace' takes lambda, or both the shape and the rate of a gamma "
            "prior on its square, or nothing");
    return CREDO_OK;
}

static credo_status find_axes(const cr_standard *standard, cr_arena *scratch, cr_arena *arena,
                              cr_lasso_model *model, cr_aliases *aliases, credo_error *err) {
    cr_spectrum spectrum;
    CR_TRY(
        cr_spectrum_standardised(standard->moments, standard->intercept, scratch, &spectrum, err));
    size_t p = standard->p, k = model->p = spectrum.shrunk;
    model->axes = CR_NEW(arena, double, k *k);
    model->transposed = CR_NEW(arena, double, k *k);
    model->precision = CR_NEW(arena, double, k);
    model->peak = CR_NEW(arena, double, k);
    *aliases = cr_aliases_copy(&spectrum.aliases, spectrum.aliases.count, arena);
    if (arena->failed) return cr_no_memory(err);
    /* The spectrum's columns have a mean square of 1, and ours a sum of squares of 1. */
    double rows = standard->moments->rows, root_rows = sqrt(rows);
    for (size_t axis = 0; axis < k; axis++) {
        const double *slopes = spectrum.directions + axis * (p + 2) + 1;
        for (size_t j = 0, to = 0; j < p; j++) {
            if (standard->norms[j] == 0) continue;
            model->axes[axis * k + to] = slopes[j] * standard->norms[j] / root_rows;
            model->transposed[to * k + axis] = model->axes[axis * k + to];
            to++;
        }
        if (axis >= spectrum.informed) continue;
        model->precision[axis] = spectrum.precision[axis] / rows;
        model->peak[axis] = spectrum.projection[axis] / sqrt(model->precision[axis]);
    }
    return CREDO_OK;
}

/* With no slope to shrink, or all the posterior at zero noise, there is nothing to sample. */
static bool is_least_squares(const cr_standard *standard, const cr_lasso_model *model) {
    bool exact = standard->residual == 0 && (double)standard->rank < standard->df;
    return standard->varying == 0 ||
           (model->noise_sd == 0 && (standard->total == 0 || (exact && model->learn)));
}

static credo_status solve_in(cr_regression *regression, const double *values, cr_arena *scratch,
                             cr_arena *arena, cr_posterior *out, credo_error *err) {
    const cr_moments *moments = regression->moments;
    cr_standard standard;
    CR_TRY(cr_standardise(moments, regression->intercept, scratch, &standard, err));
    cr_lasso_model model = {.kernels = CR_PICK(cr_direction, cr_isa_in_use()),
                            .residual = standard.residual,
                            .df = standard.df,
                            .noise_sd = regression->prior->noise_sd,
                            .lambda = values[LAMBDA],
                            .shape = values[SHAPE],
                            .rate = values[RATE],
                            .learn = isnan(values[LAMBDA])};
    if (model.noise_sd == 0) CR_TRY(cr_require_df(moments, standard.df, err));
    if (model.shape > 0) {
        model.lambda = sqrt(model.shape / model.rate);
        cr_posterior_show(out, "shape", model.shape);
        cr_posterior_show(out, "rate", model.rate);
    } else if (model.learn) { /* The slopes' prior sd is then half-Cauchy, just as under ridge. */
        model.lambda = sqrt(2 * (double)standard.varying / moments->rows);
    }
    if (is_least_squares(&standard, &model)) {
        CR_TRY(cr_regression_least_squares(regression, arena, err));
        const cr_least_squares *fit = regression->least_squares;
        double df = fit->df > 0 ? fit->df : standard.df;
        return cr_student_posterior(
            &(cr_student){fit, 1, {.sd = model.noise_sd}, df, fit->residual}, arena, out, err);
    }
    CR_TRY(find_axes(&standard, scratch, arena, &model, &out->aliases, err));
    return cr_sampled_posterior(regression, &standard, &model, arena, out, err);
}

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    cr_arena scratch = {0};
    credo_status status = solve_in(regression, values, &scratch, arena, out, err);
    cr_arena_free(&scratch);
    return status;
}

const cr_prior_kind cr_laplace_prior = {.name = "laplace",
                                        .parameters = {"lambda", "shape", "rate"},
                                        .takes_noise_sd = true,
                                        .check = check,
                                        .solve = solve};
