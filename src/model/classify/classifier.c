#include "model/classify/classifier.h"

#include "base/error.h"
#include "base/sizes.h"
#include "infer/classify/wishart.h"

#include <float.h>

enum { INTERVAL_ENDS = 2 };

credo_status cr_list_classes(const credo_model *model, const cr_group *group, cr_arena *arena,
                             cr_classes *out, credo_error *err) {
    size_t count = (size_t)group->n_parts;
    *out = (cr_classes){.count = count,
                        .codes = CR_NEW(arena, int32_t, count),
                        .weights = CR_NEW(arena, double, count)};
    if (arena->failed) return cr_no_memory(err);
    for (int32_t k = 0; k < group->n_parts; k++)
        cr_design_part(model->design, group->first_part + k, &(int32_t){0}, &out->codes[k]);
    return CREDO_OK;
}

json_t *cr_class_names(const credo_model *model) {
    const cr_levels *classes = cr_design_about(model->design)->classes;
    json_t *names = json_array();
    for (size_t k = 0; k < cr_levels_count(classes); k++) {
        cr_text name = cr_levels_name(classes, (int32_t)k);
        cr_json_append(&names, json_stringn(name.data, name.size));
    }
    return names;
}

/* Scratch space holds the scores, the slice's views of its columns, and the scorer's own. */
static size_t score_doubles(const cr_classifier *fit) {
    return (fit->classes.count + INTERVAL_ENDS) * CR_SLICE_ROWS;
}

static size_t view_doubles(const cr_layout *layout) {
    return (layout->n_dense * sizeof(cr_view) + layout->n_sparse * sizeof(cr_sparse_entry)) /
               sizeof(double) +
           1;
}

credo_status cr_judge_create(const cr_group *group, cr_arena *arena, cr_judge *out,
                             credo_error *err) {
    *out = (cr_judge){.fit = group->fit, .kernels = CR_PICK(cr_logistic, cr_isa_in_use())};
    CR_TRY(out->fit->scorer->prepare(group, arena, &out->prepared, &out->scratch, err));
    out->scratch += score_doubles(out->fit) + view_doubles(group->layout);
    return CREDO_OK;
}

static cr_view skip_rows(cr_view view, size_t first) {
    return (cr_view){view.data + (ptrdiff_t)first * view.stride, view.stride};
}

static cr_rows cut(const cr_rows *rows, size_t first, void *room) {
    const cr_layout *layout = rows->layout;
    cr_view *dense = room;
    cr_sparse_entry *sparse = (cr_sparse_entry *)(dense + layout->n_dense);
    for (size_t j = 0; j < layout->n_dense; j++) dense[j] = skip_rows(rows->dense[j], first);
    for (size_t j = 0; j < layout->n_sparse; j++)
        sparse[j] = (cr_sparse_entry){rows->sparse[j].columns + first,
                                      skip_rows(rows->sparse[j].values, first)};
    return (cr_rows){.rows = cr_smaller(rows->rows - first, CR_SLICE_ROWS),
                     .layout = layout,
                     .dense = dense,
                     .sparse = sparse,
                     .classes = rows->classes ? rows->classes + first : NULL,
                     .offset = rows->offset ? rows->offset + first : NULL};
}

static double *score_of(const cr_slice *slice, size_t k, size_t row) {
    return &slice->scores[k * CR_SLICE_ROWS + row];
}

static void add_class_priors(const cr_classes *classes, const cr_slice *slice) {
    for (size_t k = 0; k < classes->count; k++) {
        double count = classes->weights[k] + CR_PRIOR_COUNT, log_count = log(count);
        for (size_t row = 0; row < slice->rows->rows; row++) *score_of(slice, k, row) += log_count;
        for (size_t row = 0; slice->left_out && row < slice->rows->rows; row++)
            if (slice->own[row] == (int32_t)k)
                *score_of(slice, k, row) +=
                    log1p(-fmin(slice->left_out[row], classes->weights[k]) / count);
    }
}

static void apply_bayes_rule(const cr_classes *classes, const cr_slice *slice, double *loss) {
    size_t rows = slice->rows->rows;
    add_class_priors(classes, slice);
    double best[CR_SLICE_ROWS];
    if (loss) slice->kernels->likeliest(rows, classes->count, CR_SLICE_ROWS, slice->scores, best);
    for (size_t row = 0; loss && row < rows; row++)
        loss[row] =
            *score_of(slice, (size_t)best[row], row) -
            (slice->own[row] < 0 ? -INFINITY : *score_of(slice, (size_t)slice->own[row], row));
    if (!slice->order_only)
        slice->kernels->normalise(rows, classes->count, CR_SLICE_ROWS, slice->scores);
    for (size_t row = 0; loss && row < rows; row++)
        loss[row] -= log(*score_of(slice, (size_t)best[row], row));
}

size_t cr_judge_slice(const cr_judge *judge, const cr_rows *rows, size_t first, double *scratch,
                      cr_slice *slice, double *loss) {
    const cr_classifier *fit = judge->fit;
    cr_rows some = cut(rows, first, scratch + score_doubles(fit));
    slice->kernels = judge->kernels;
    slice->rows = &some;
    slice->scores = scratch;
    slice->scratch = scratch + score_doubles(fit) + view_doubles(rows->layout);
    fit->scorer->score(judge->prepared, slice);
    if (fit->scorer->generative) apply_bayes_rule(&fit->classes, slice, loss);
    for (size_t row = 0; loss && !fit->scorer->generative && row < some.rows; row++)
        loss[row] = -log(fmax(*score_of(slice, (size_t)slice->own[row], row), DBL_MIN));
    slice->rows = NULL;
    return some.rows;
}
