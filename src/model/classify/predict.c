/* A classifier's output columns: class, p_<class>... and, for logistic regression, an interval. */
#include "base/error.h"
#include "math/special.h"
#include "model/classify/classifier.h"

#include <math.h>
#include <string.h>

typedef struct {
    cr_judge judge;
    cr_text *names;   /* Of the group's classes. */
    size_t n_classes; /* Of the model. */
    size_t index;     /* The column class_index if it is wanted, else 0. */
    bool order_only;
    double quantile;
} prediction;

static bool has_interval(const credo_model *model) { return model->family == &cr_logistic_family; }

/* The last column, class_index, is given only to those who name it. */
static size_t index_column(const credo_model *model) {
    return cr_levels_count(cr_design_about(model->design)->classes) + (has_interval(model) ? 3 : 1);
}

static credo_status fields(const credo_model *model, const credo_predict_options *opts,
                           cr_arena *arena, const cr_field **out, size_t *count, credo_error *err) {
    if (opts->original_scale)
        return cr_fail(err, CREDO_EARG, "--original-scale is for a numeric response, not a class");
    if (opts->interval && !(has_interval(model) && strcmp(opts->interval, "mean") == 0))
        return cr_fail(err, CREDO_EARG, "--interval %.40s does not apply: %s", opts->interval,
                       has_interval(model)
                           ? "a logistic model's interval is that of the probability"
                           : "this classifier gives probabilities alone");
    const cr_levels *classes = cr_design_about(model->design)->classes;
    size_t n_classes = cr_levels_count(classes);
    cr_field *list = CR_NEW(arena, cr_field, n_classes + 4);
    if (!list) return cr_no_memory(err);
    list[0] = (cr_field){"class", true};
    for (size_t k = 0; k < n_classes; k++)
        list[1 + k].name = cr_arena_printf(arena, "p_%s", cr_levels_name(classes, (int32_t)k).data);
    list[n_classes + 1].name = "lower";
    list[n_classes + 2].name = "upper";
    *out = list;
    *count = index_column(model);
    list[*count].name = "class_index";
    *count += opts->only.count > 0;
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status prepare(const credo_model *model, const cr_group *group,
                            const credo_predict_options *opts, const bool *wanted, cr_arena *arena,
                            const void **prepared, size_t *scratch, credo_error *err) {
    const cr_levels *levels = cr_design_about(model->design)->classes;
    const cr_classes *classes = &((const cr_classifier *)group->fit)->classes;
    prediction *self = CR_NEW(arena, prediction, 1);
    cr_text *names = CR_NEW(arena, cr_text, classes->count);
    if (arena->failed) return cr_no_memory(err);
    for (size_t k = 0; k < classes->count; k++)
        names[k] = cr_levels_name(levels, classes->codes[k]);
    *self = (prediction){.names = names, .n_classes = cr_levels_count(levels)};
    size_t last = index_column(model);
    if (opts->only.count && wanted[last]) self->index = last;
    self->order_only = true;
    for (size_t i = 1; i < last; i++) self->order_only &= !wanted[i];
    if (has_interval(model) && (wanted[self->n_classes + 1] || wanted[self->n_classes + 2]))
        self->quantile = -cr_normal_quantile((1 - opts->level) / 2);
    CR_TRY(cr_judge_create(group, arena, &self->judge, err));
    *prepared = self;
    *scratch = self->judge.scratch;
    return CREDO_OK;
}

static void put_column(const cr_rows *rows, size_t first, size_t count, const double *values,
                       double factor, double *column) {
    for (size_t i = 0; column && i < count; i++)
        column[cr_output_row(rows, first + i)] = factor * values[i];
}

static void put_classes(const prediction *self, const cr_rows *rows, size_t first, size_t count,
                        const cr_slice *slice, cr_outputs *out) {
    const cr_classes *classes = &self->judge.fit->classes;
    double best[CR_SLICE_ROWS];
    slice->kernels->likeliest(count, classes->count, CR_SLICE_ROWS, slice->scores, best);
    for (size_t i = 0; i < count; i++) {
        if (isnan(slice->scores[i])) continue;
        size_t row = cr_output_row(rows, first + i);
        if (out->texts[0]) out->texts[0][row] = self->names[(int)best[i]];
        if (self->index) out->numbers[self->index][row] = classes->codes[(int)best[i]];
    }
}

static void put_slice(const prediction *self, const cr_rows *rows, size_t first, size_t count,
                      const cr_slice *slice, cr_outputs *out) {
    const cr_classes *classes = &self->judge.fit->classes;
    /* A class that the group never had has probability 0, unless the row has none at all. */
    for (size_t code = 0, k = 0; code < self->n_classes; code++) {
        bool present = k < classes->count && (size_t)classes->codes[k] == code;
        put_column(rows, first, count, slice->scores + (present ? k++ : 0) * CR_SLICE_ROWS, present,
                   out->numbers[1 + code]);
    }
    for (size_t end = 0; self->quantile && end < 2; end++)
        put_column(rows, first, count, slice->scores + (classes->count + end) * CR_SLICE_ROWS, 1,
                   out->numbers[1 + self->n_classes + end]);
    out->not_finite |= !cr_all_finite(count, slice->scores);
    if (out->texts[0] || self->index) put_classes(self, rows, first, count, slice, out);
}

static void run(const void *prepared, const cr_rows *rows, double *scratch, cr_outputs *out) {
    const prediction *self = prepared;
    for (size_t first = 0; first < rows->rows; first += CR_SLICE_ROWS) {
        cr_slice slice = {.quantile = self->quantile, .order_only = self->order_only};
        size_t count = cr_judge_slice(&self->judge, rows, first, scratch, &slice, NULL);
        put_slice(self, rows, first, count, &slice, out);
    }
}

const cr_prediction cr_classifier_prediction = {fields, prepare, run};
