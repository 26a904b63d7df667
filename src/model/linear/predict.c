/* The columns that report a linear regression's predictive distribution. */
#include "base/error.h"
#include "math/special.h"
#include "model/linear/gaussian.h"

#include <string.h>

typedef enum { MEAN, SD, LOWER, UPPER, SD_NOISE, SD_MODEL } quantity;

static const cr_field FIELDS[] = {{"mean", false},  {"sd", false},       {"lower", false},
                                  {"upper", false}, {"sd_noise", false}, {"sd_model", false}};
static const quantity QUANTITIES[] = {MEAN, SD, LOWER, UPPER, SD_NOISE, SD_MODEL};

/* Quantiles pass through an increasing function, and means do not. */
static const cr_field ORIGINAL_FIELDS[] = {{"median", false}, {"lower", false}, {"upper", false}};
static const quantity ORIGINAL_QUANTITIES[] = {MEAN, LOWER, UPPER};

typedef struct {
    const cr_gaussian_fit *fit;
    const cr_forecaster *forecaster;
    const quantity *quantities;
    size_t n_quantities;
    bool scales, of_mean;
    double quantile, spread;
    double (*undo)(double);
} prediction;

static credo_status choose_interval(const char *choice, bool *of_mean, credo_error *err) {
    static const char *const choices[] = {"observation", "mean"};
    size_t index;
    credo_status status =
        cr_choose("interval", choice, (credo_strings){choices, CR_COUNT(choices)}, &index, err);
    *of_mean = index == 1;
    return status;
}

static credo_status fields(const credo_model *model, const credo_predict_options *opts,
                           cr_arena *arena, const cr_field **out, size_t *count, credo_error *err) {
    (void)arena;
    const cr_design_info *about = cr_design_about(model->design);
    if (opts->original_scale && !about->response_is_column && !about->undo_response)
        return cr_fail(
            err, CREDO_EARG,
            "--original-scale undoes log, log1p, log2, log10 or sqrt of a column, not %s",
            about->response);
    *out = opts->original_scale ? ORIGINAL_FIELDS : FIELDS;
    *count = opts->original_scale ? CR_COUNT(ORIGINAL_FIELDS) : CR_COUNT(FIELDS);
    return CREDO_OK;
}

static credo_status prepare(const credo_model *model, const cr_group *group,
                            const credo_predict_options *opts, const bool *wanted, cr_arena *arena,
                            const void **prepared, size_t *scratch, credo_error *err) {
    prediction *self = CR_NEW(arena, prediction, 1);
    if (!self) return cr_no_memory(err);
    self->fit = group->fit;
    double df = self->fit->posterior->df;
    self->quantities = opts->original_scale ? ORIGINAL_QUANTITIES : QUANTITIES;
    self->n_quantities =
        opts->original_scale ? CR_COUNT(ORIGINAL_QUANTITIES) : CR_COUNT(QUANTITIES);
    for (size_t i = 1; i < self->n_quantities; i++) self->scales |= wanted[i];
    if (opts->original_scale) self->undo = cr_design_about(model->design)->undo_response;
    if (self->scales) self->quantile = -cr_t_quantile(df, (1 - opts->level) / 2);
    self->spread = cr_t_spread(df);
    *prepared = self;
    CR_TRY(choose_interval(opts->interval, &self->of_mean, err));
    return cr_forecaster_create(group, self->scales, arena, &self->forecaster, scratch, err);
}

/* Every column is centre * mean + reach * sqrt(noise * noise_scale2 + model * scale2). */
typedef struct {
    double centre, reach, noise, model;
} recipe;

static recipe recipe_for(const prediction *self, quantity wanted) {
    switch (wanted) {
    case SD: return (recipe){0, self->spread, 1, 1};
    case LOWER: return (recipe){1, -self->quantile, !self->of_mean, 1};
    case UPPER: return (recipe){1, self->quantile, !self->of_mean, 1};
    case SD_NOISE: return (recipe){0, self->spread, 1, 0};
    case SD_MODEL: return (recipe){0, self->spread, 0, 1};
    default: return (recipe){1, 0, 0, 0};
    }
}

static void fill_column(const prediction *self, recipe how, const cr_rows *rows, const double *mean,
                        const double *scale2, double *restrict out) {
    const cr_gaussian_fit *fit = self->fit;
    double noise2 = how.noise * fit->posterior->noise_scale2;
    bool plain = !rows->source_rows && !rows->weights && !self->undo && isfinite(how.reach);
    if (plain && how.reach == 0 && how.centre == 1) {
        memcpy(out, mean, rows->rows * sizeof *out);
    } else if (plain) { /* The same as below, in a form that vectorises. */
        for (size_t row = 0; row < rows->rows; row++)
            out[row] = how.centre * mean[row] + how.reach * sqrt(noise2 + how.model * scale2[row]);
    } else {
        for (size_t row = 0; row < rows->rows; row++) {
            double stretch = rows->weights ? fit->moments.mean_weight / rows->weights[row] : 1;
            double total2 = how.reach == 0 ? 0 : stretch * noise2 + how.model * scale2[row];
            double value = how.centre * mean[row] + (total2 == 0 ? 0 : how.reach * sqrt(total2));
            out[cr_output_row(rows, row)] = self->undo ? self->undo(value) : value;
        }
    }
}

static void run(const void *prepared, const cr_rows *rows, double *scratch, cr_outputs *out) {
    const prediction *self = prepared;
    double *mean = scratch, *scale2 = scratch + rows->rows;
    cr_forecast(self->forecaster, rows, scale2 + rows->rows, mean, self->scales ? scale2 : NULL);
    out->not_finite = !cr_all_finite(rows->rows, mean);
    for (size_t i = 0; i < self->n_quantities; i++)
        if (out->numbers[i])
            fill_column(self, recipe_for(self, self->quantities[i]), rows, mean, scale2,
                        out->numbers[i]);
}

const cr_prediction cr_gaussian_prediction = {fields, prepare, run};
