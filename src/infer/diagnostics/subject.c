#include "infer/diagnostics/subject.h"

#include "base/error.h"
#include "base/sizes.h"
#include "math/special.h"

#include <float.h>

const double CR_CALIBRATION_LEVELS[] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99};

/* A leverage closer than the first to 1 cannot be told from it. Rounding may widen that, up to the
 * second. */
static const double LEAST_SLACK = 1e-10, MOST_SLACK = 1e-3;

/* A posterior that only resembles a t can seem to owe more than all it knows to one row. */
static const double LEAST_APPROXIMATE_SLACK = 0.2, LEAST_APPROXIMATE_NOISE = 0.25;

static double log_t_peak(double df) {
    if (isinf(df)) return -log(2 * M_PI) / 2;
    return -log(cr_gamma_ratio(df / 2, 0.5)) - log(df * M_PI) / 2;
}

static void set_downdate(cr_subject *self, double level, const cr_subject *previous) {
    cr_downdate *d = &self->downdate;
    double df = self->posterior.df - self->leave_out;
    self->exact_fit = self->posterior.noise_scale2 == 0;
    self->has_density = !self->exact_fit && df > 0;
    if (!self->has_density) df = INFINITY;
    bool known = previous && previous->downdate.df == df + self->leave_out;
    if (known) *d = previous->downdate;
    d->left_out = self->leave_out;
    d->noise_scale = self->exact_fit ? 1 : sqrt(self->posterior.noise_scale2);
    d->df = df + self->leave_out;
    d->least_slack = self->approximate ? LEAST_APPROXIMATE_SLACK : LEAST_SLACK;
    d->least_noise = self->approximate ? LEAST_APPROXIMATE_NOISE : DBL_EPSILON;
    if (known) return;
    d->constant = log_t_peak(df);
    for (size_t k = 0; k < CR_CHECK_LEVELS; k++) {
        double quantile = cr_t_quantile(df, (1 - (k ? CR_CALIBRATION_LEVELS[k - 1] : level)) / 2);
        d->quantile2[k] = quantile * quantile;
    }
}

static cr_residual_probe probe_of(const cr_moments *moments, size_t column) {
    double scale = cr_column_scale(moments, column, true);
    return (cr_residual_probe){moments->mean[column].hi, scale > 0 ? 1 / scale : 0};
}

static void measure_slopes(cr_subject *self) {
    const cr_curve *curve = &self->posterior.curve;
    for (size_t j = 0; j < curve->p; j++) {
        self->slope_scales[j] = sqrt(cr_curve_slope_scale2(curve, j));
        if (self->layout->columns[j].segment != 0)
            self->centre_terms += fabs(curve->centre[j]) * self->slope_scales[j];
    }
    self->centre_terms *= sqrt((double)curve->p); /* So long a sum rounds that much more. */
}

credo_status cr_subject_create(const cr_posterior *posterior, const cr_moments *moments,
                               const cr_layout *layout, bool leave_out, double level,
                               const cr_subject *previous, cr_arena *arena, cr_subject *out,
                               credo_error *err) {
    *out = (cr_subject){.layout = layout,
                        .moments = moments,
                        .kernels = CR_PICK(cr_residual, cr_isa_in_use()),
                        .posterior = *posterior,
                        .leave_out = leave_out,
                        .approximate = leave_out && !posterior->methods->conditional,
                        .rank = (double)(layout->intercept + layout->p - posterior->aliases.count),
                        .probes = CR_NEW(arena, cr_residual_probe, layout->n_dense + 2),
                        .n_probes = layout->n_dense + 2,
                        .slope_scales = CR_NEW(arena, double, layout->p)};
    if (arena->failed) return cr_no_memory(err);
    if (leave_out && posterior->methods->conditional)
        CR_TRY(posterior->methods->conditional(&out->posterior, arena, &out->held_fixed, err));
    if (leave_out) out->posterior.aliases.count = 0; /* The fitted rows break none. */
    for (size_t i = 0; i < out->n_probes; i++)
        out->probes[i] = probe_of(moments, i < layout->n_dense ? layout->dense[i] : moments->p);
    if (leave_out) measure_slopes(out);
    set_downdate(out, level, previous);
    return CREDO_OK;
}

/* Taking out part of a row leaves more degrees of freedom than the kernel's constants are for. */
static void correct_fractions(const cr_downdate *d, cr_check_slice *slice) {
    for (size_t i = 0; i < slice->rows; i++) {
        if (slice->count[i] >= 1) continue;
        double df = d->df - slice->count[i], tail = cr_t_cdf(df, -sqrt(slice->t2[i]));
        double as_rare = cr_t_quantile(d->df - 1, fmax(tail, DBL_MIN));
        slice->t2[i] = as_rare * as_rare;
        slice->log_score[i] += log_t_peak(df) - d->constant;
    }
}

/* The curve's scale at a row is the length of a sum of terms, and rounds as they do. */
static double size_of_terms(const cr_subject *self, const cr_rows *rows, size_t row) {
    const cr_layout *layout = self->layout;
    double size = self->centre_terms;
    for (size_t i = 0; i < layout->n_dense; i++) {
        size_t j = layout->dense[i];
        size += fabs(cr_at(rows->dense[i], row) - self->posterior.curve.centre[j]) *
                self->slope_scales[j];
    }
    for (const cr_sparse_entry *entry = rows->sparse; entry < rows->sparse + layout->n_sparse;
         entry++)
        if (entry->columns[row] != CR_GAP)
            size += fabs(cr_at(entry->values, row)) * self->slope_scales[entry->columns[row]];
    return size;
}

/* A leverage that is within its rounding of 1 becomes 1, so that the row is not scored. */
static void round_leverages(const cr_subject *self, const cr_rows *rows, size_t first,
                            cr_check_slice *slice) {
    double noise2 = self->posterior.noise_scale2;
    for (size_t i = 0; i < slice->rows; i++) {
        if (!(slice->precision[i] * slice->scale2[i] > (1 - MOST_SLACK) * noise2)) continue;
        double whole = noise2 / (slice->precision[i] * fmin(slice->count[i], 1));
        double rounding = self->posterior.curve.rounding +
                          DBL_EPSILON * size_of_terms(self, rows, first + i) / sqrt(whole);
        if (1 - slice->scale2[i] / whole < fmin(4 * rounding, MOST_SLACK)) slice->scale2[i] = whole;
    }
}

static void fill(double *column, size_t from, size_t to, double value) {
    for (size_t i = from; i < to; i++) column[i] = value;
}

void cr_subject_predict(const cr_subject *subject, const cr_rows *rows, size_t first,
                        cr_check_slice *slice) {
    size_t n = slice->rows, end = cr_round_up(n, CR_CHECK_STEP);
    for (size_t i = 0; i < n; i++) slice->response[i] = cr_at(rows->response, first + i);
    fill(slice->count, 0, n, 1);
    fill(slice->count, n, end, 0);
    fill(slice->precision, 0, end, 1);
    fill(slice->scale2, n, end, 0);
    if (rows->counts) memcpy(slice->count, rows->counts + first, n * sizeof(double));
    for (size_t i = 0; rows->weights && i < n; i++)
        slice->precision[i] = rows->weights[first + i] / subject->moments->mean_weight;
    if (subject->leave_out) round_leverages(subject, rows, first, slice);
    subject->kernels->predict(&subject->downdate, slice);
    if (rows->counts && subject->leave_out && isfinite(subject->downdate.df))
        correct_fractions(&subject->downdate, slice);
}
