#include "infer/linear/penalised.h"

#include "infer/linear/mixture.h"

/* Some two hundred fits must cost less than one eigendecomposition. */
enum { LEAST_RANK = 512, COLUMNS_A_BORDER_COLUMN = 64 };

/* Leaving out aliases only lowers the least precision and lengthens the slopes. */
static void measure(cr_penalised *self) {
    const cr_regression *regression = self->regression;
    const cr_curve *curve = &regression->least_squares->curve;
    double inverse_trace = 0;
    for (size_t j = 0; j < curve->p; j++) {
        double scale = cr_column_scale(regression->moments, j, regression->intercept);
        self->variances[j] = scale * scale;
        if (scale == 0) continue;
        self->varying++;
        self->log_variances += 2 * log(scale);
        self->length2 += pow(scale * curve->slopes[j], 2);
        inverse_trace += scale * scale * cr_curve_slope_scale2(curve, j);
    }
    self->trace = regression->moments->rows * (double)self->varying;
    self->least = 1 / inverse_trace;
}

credo_status cr_penalised_spectrum(cr_regression *regression, cr_arena *arena, cr_spectrum *out,
                                   credo_error *err) {
    const cr_moments *moments = regression->moments;
    *out = (cr_spectrum){0};
    if (!moments->pattern || COLUMNS_A_BORDER_COLUMN * moments->pattern->border > moments->p)
        return CREDO_OK;
    CR_TRY(cr_regression_least_squares(regression, arena, err));
    const cr_least_squares *fit = regression->least_squares;
    if (fit->rank < LEAST_RANK || fit->residual == 0) return CREDO_OK;
    cr_penalised *self = CR_NEW(arena, cr_penalised, 1);
    double *variances = CR_NEW(arena, double, moments->p);
    if (arena->failed) return cr_no_memory(err);
    *self = (cr_penalised){regression, variances, .t = NAN};
    measure(self);
    *out = cr_spectrum_without_directions(moments, regression->intercept, fit);
    out->penalised = self;
    out->shrunk = self->varying;
    out->count = self->varying + regression->intercept;
    return CREDO_OK;
}

const cr_least_squares *cr_penalised_fit(cr_penalised *self, double penalty, cr_arena *arena) {
    if (self->status != CREDO_OK) return NULL;
    bool intercept = self->regression->intercept;
    cr_arena scratch = {0};
    cr_moments moments;
    cr_least_squares *fit = CR_NEW(arena, cr_least_squares, 1);
    credo_status status =
        fit ? cr_moments_copy(self->regression->moments, false, &scratch, &moments, NULL)
            : CREDO_ENOMEM;
    for (size_t j = 0; status == CREDO_OK && j < moments.p; j++) {
        cr_dd *squares = cr_scatter_at(&moments, j, j);
        *squares = cr_dd_add(*squares, cr_dd_of(penalty * self->variances[j]));
    }
    if (status == CREDO_OK) status = cr_least_squares_solve(&moments, intercept, arena, fit, NULL);
    cr_arena_free(&scratch);
    /* A penalty can be lost in rounding, or overflow. All the fits must have the same bands. */
    if (status == CREDO_OK && fit->rank == self->varying &&
        cr_curve_width(&fit->curve) == moments.pattern->border + intercept)
        return fit;
    self->status = status == CREDO_ENOMEM ? status : CREDO_ESINGULAR;
    return NULL;
}

const cr_penalised *cr_penalised_at(cr_penalised *self, double t) {
    const cr_least_squares *plain = self->regression->least_squares;
    if (t == self->t) return self;
    self->t = t;
    self->log_determinant = 0;
    self->squares = plain->explained;
    if (t == 0) return self;
    cr_arena scratch = {0};
    const cr_least_squares *fit = cr_penalised_fit(self, 1 / t, &scratch);
    self->squares = fit ? fit->residual - plain->residual : NAN;
    self->log_determinant =
        fit ? fit->log_determinant - self->log_variances + (double)self->varying * log(t) : NAN;
    cr_arena_free(&scratch);
    return self;
}
