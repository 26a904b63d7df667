/* Naive Bayes as a family, and its store. */
#include "infer/classify/naive.h"

#include "base/error.h"
#include "model/accumulate.h"
#include "model/classify/generative.h"

enum { BATCH_ROWS = 1024 };

static credo_status create(const cr_shape *shape, void **out, credo_error *err) {
    cr_marginals *marginals = NULL;
    credo_status status = cr_marginals_create(shape, &marginals, err);
    *out = marginals;
    return status;
}

static credo_status add(void *sums, cr_block *block, credo_error *err) {
    return cr_marginals_add(sums, block, err);
}

static credo_status drain(void *total, void *worker, credo_error *err) {
    return cr_marginals_drain(total, worker, err);
}

static void discount(void *sums, double factor) { cr_marginals_discount(sums, factor); }

static credo_status learn(credo_model *model, const credo_model *previous, credo_table *table,
                          double forget, const credo_run *run, cr_scan_totals *totals,
                          credo_error *err) {
    static const cr_accumulator accumulator = {
        create, add, drain, discount, BATCH_ROWS, .optimistic = true, .keep_gaps = true};
    return cr_accumulate(&accumulator, model, previous, table, forget, run, totals, err);
}

static credo_status merge(void **into, const cr_design *design, const void *from,
                          const cr_mapping *mapping, credo_error *err) {
    if (!*into) CR_TRY(create(&cr_design_about(design)->shape, into, err));
    return cr_marginals_merge(*into, from, mapping, err);
}

static cr_occupancy occupancy(const void *state) { return cr_marginals_occupancy(state); }
static double rows(const void *state, int32_t part) { return cr_marginals_rows(state, part); }
static void pack(const void *state, cr_buffer *out) { cr_marginals_pack(state, out); }
static void release(void *state) { cr_marginals_free(state); }

static credo_status unpack(const cr_design *design, const double *packed, size_t count,
                           void **state, credo_error *err) {
    cr_marginals *marginals = NULL;
    credo_status status = cr_marginals_unpack(design, packed, count, &marginals, err);
    *state = marginals;
    return status;
}

static const cr_family_store STORE = {learn, merge, occupancy, rows, pack, unpack, release};

typedef struct {
    cr_classifier classifier;
    cr_naive naive;
} naive_fit;

static credo_status prepare(const cr_group *group, cr_arena *arena, const void **prepared,
                            size_t *scratch, credo_error *err) {
    (void)arena, (void)err;
    *prepared = &((const naive_fit *)group->fit)->naive;
    *scratch = CR_SLICE_ROWS;
    return CREDO_OK;
}

static void score(const void *prepared, const cr_slice *slice) {
    const cr_naive *naive = prepared;
    for (size_t k = 0; k < naive->n_classes; k++)
        cr_naive_score(naive, slice->kernels, slice->rows, k, slice->scratch,
                       slice->scores + k * CR_SLICE_ROWS);
    for (size_t row = 0; slice->left_out && row < slice->rows->rows; row++) {
        size_t own = (size_t)slice->own[row];
        slice->scores[own * CR_SLICE_ROWS + row] =
            cr_naive_leave_out(naive, slice->rows, row, own, slice->left_out[row]);
    }
}

static void weigh_classes(const cr_marginals *marginals, int32_t first, cr_classes *classes) {
    double weight = 0;
    for (size_t k = 0; k < classes->count; k++) {
        classes->weight += cr_marginals_rows(marginals, first + (int32_t)k);
        weight += classes->weights[k] = cr_marginals_weight(marginals, first + (int32_t)k, 0, 0);
    }
    classes->mean_weight = weight / classes->weight;
    for (size_t k = 0; k < classes->count; k++) classes->weights[k] /= classes->mean_weight;
}

/* A dense column's mean skips its gaps, and a level's is its share of all the rows. */
static credo_status find_means(naive_fit *fit, const cr_naive_classes *sums, cr_arena *arena,
                               credo_error *err) {
    const cr_layout *layout = fit->naive.layout;
    double *means = CR_NEW(arena, double, layout->p);
    if (!means) return cr_no_memory(err);
    for (size_t j = 0; j < layout->p; j++) {
        const cr_column *column = &layout->columns[j];
        for (size_t k = 0; column->segment != 0 && k < sums->count; k++)
            means[j] += cr_marginals_weight(sums->marginals, sums->first + (int32_t)k,
                                            column->segment, column->cell);
        means[j] /= sums->mean_weight * fit->classifier.classes.weight;
    }
    for (size_t i = 0; i < layout->n_dense; i++)
        means[layout->dense[i]] = fit->naive.columns[i].prior.mean.hi;
    fit->classifier.means = means;
    return CREDO_OK;
}

static credo_status solve(const credo_model *model, cr_group *group, const credo_run *run,
                          cr_arena *arena, credo_error *err) {
    (void)run;
    static const cr_class_scorer scorer = {true, prepare, score};
    naive_fit *fit = CR_NEW(arena, naive_fit, 1);
    if (!fit) return cr_no_memory(err);
    cr_classes *classes = &fit->classifier.classes;
    fit->classifier.scorer = &scorer;
    CR_TRY(cr_generative_classes(model, group, arena, classes, err));
    weigh_classes(model->state, group->first_part, classes);
    cr_naive_classes sums = {model->state, model->design, group->first_part, classes->count,
                             classes->mean_weight};
    CR_TRY(cr_naive_solve(&sums, group->layout, arena, &fit->naive, err));
    CR_TRY(find_means(fit, &sums, arena, err));
    group->fit = fit;
    return CREDO_OK;
}

static cr_class_column column_of_class(const void *fit, size_t index, size_t k) {
    const cr_naive_normal *own = &((const naive_fit *)fit)->naive.columns[index].classes[k];
    return (cr_class_column){own->mean, own->scatter, &own->posterior};
}

static void describe_factor(const credo_model *model, const naive_fit *fit,
                            const cr_naive_factor *factor, json_t **record) {
    const cr_classes *classes = &fit->classifier.classes;
    const cr_term_columns *term = factor->term;
    size_t skipped = factor->n_levels - term->count;
    for (size_t level = 0; level < factor->n_levels; level++) {
        json_t *probabilities = cr_by_class(model);
        for (size_t k = 0; k < classes->count; k++)
            cr_set_by_class(
                &probabilities, classes, k,
                cr_json_number(factor->counts[k * factor->n_levels + level] / factor->totals[k]));
        const char *name = level < skipped
                               ? term->baseline
                               : fit->naive.layout->names[term->first + level - skipped];
        cr_add_to_list(record, "levels",
                       json_pack("{ss so}", "name", name, "probabilities", probabilities));
    }
}

static credo_status describe(const credo_model *model, const cr_group *group, double level,
                             json_t **record, credo_error *err) {
    (void)level, (void)err;
    const naive_fit *fit = group->fit;
    const cr_layout *layout = group->layout;
    cr_generative_describe(model, group, record);
    for (size_t i = 0; i < layout->n_dense; i++)
        cr_describe_column(model, group, layout->dense[i], &fit->naive.columns[i].prior, i,
                           column_of_class, record);
    for (size_t i = 0; i < layout->n_sparse; i++)
        describe_factor(model, fit, &fit->naive.factors[i], record);
    return CREDO_OK;
}

const cr_family cr_naive_family = {
    .id = "naive",
    .name = "naive",
    .kind = "classifier",
    .classes = true,
    .keeps_gaps = true,
    .store = &STORE,
    .check_prior = cr_generative_check_prior,
    .solve = solve,
    .describe = describe,
    .prediction = &cr_classifier_prediction,
    .check = cr_classifier_check,
};
