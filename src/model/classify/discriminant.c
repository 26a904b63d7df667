/* lda and qda as families. They keep the same summary, so either merges with the other. */
#include "infer/classify/discriminant.h"

#include "base/error.h"
#include "infer/classify/classes.h"
#include "infer/predictor.h"
#include "model/classify/generative.h"

typedef struct {
    cr_classifier classifier;
    cr_discriminant normals;
} discriminant_fit;

typedef struct {
    const cr_discriminant *normals;
    const cr_predictor *common, **distances;
    cr_t_density *densities;
} scoring;

static credo_status prepare(const cr_group *group, cr_arena *arena, const void **prepared,
                            size_t *scratch, credo_error *err) {
    const cr_discriminant *normals = &((const discriminant_fit *)group->fit)->normals;
    scoring *self = CR_NEW(arena, scoring, 1);
    const cr_predictor **distances = CR_NEW(arena, const cr_predictor *, normals->n_classes);
    cr_t_density *densities = CR_NEW(arena, cr_t_density, normals->n_classes);
    if (arena->failed) return cr_no_memory(err);
    *self = (scoring){normals, NULL, distances, densities};
    if (normals->shared)
        CR_TRY(
            cr_predictor_create(&normals->common, group->layout, true, arena, &self->common, err));
    for (size_t k = 0; k < normals->n_classes; k++) {
        const cr_normal_class *own = &normals->classes[k];
        densities[k] = cr_wishart_density(&own->posterior);
        CR_TRY(cr_predictor_create(&own->distance, group->layout, !normals->shared, arena,
                                   &distances[k], err));
    }
    *prepared = self;
    *scratch = 3 * (size_t)CR_SLICE_ROWS +
               cr_predictor_scratch(normals->shared ? self->common : distances[0]);
    return CREDO_OK;
}

static void score(const void *prepared, const cr_slice *slice) {
    const scoring *self = prepared;
    size_t rows = slice->rows->rows;
    double *linear = slice->scratch, *quadratic = linear + CR_SLICE_ROWS;
    double *distance2 = quadratic + CR_SLICE_ROWS, *scratch = distance2 + CR_SLICE_ROWS;
    if (self->common) cr_predictor_run(self->common, slice->rows, scratch, linear, quadratic);
    for (size_t k = 0; k < self->normals->n_classes; k++) {
        double *scores = slice->scores + k * CR_SLICE_ROWS;
        cr_predictor_run(self->distances[k], slice->rows, scratch, linear,
                         self->common ? NULL : quadratic);
        for (size_t i = 0; i < rows; i++) {
            distance2[i] = fabs(linear[i] + quadratic[i]);
            scores[i] = slice->left_out ? distance2[i] : 0 * linear[i]; /* NaN if not finite. */
        }
        if (!slice->left_out)
            slice->kernels->add_log_t(rows, distance2, &self->densities[k], scores);
    }
    for (size_t i = 0; slice->left_out && i < rows; i++)
        cr_discriminant_leave_out(self->normals, (size_t)slice->own[i], slice->left_out[i],
                                  slice->scores + i, CR_SLICE_ROWS);
}

static credo_status solve_moments(const cr_moments *moments, bool shared, cr_arena *arena,
                                  discriminant_fit *fit, credo_error *err) {
    cr_classes *classes = &fit->classifier.classes;
    for (size_t k = 0; k < classes->count; k++)
        classes->weight += classes->weights[k] = moments[k].rows;
    classes->mean_weight = moments->mean_weight;
    CR_TRY(cr_discriminant_solve(moments, classes->count, shared, arena, &fit->normals, err));
    double *means = CR_NEW(arena, double, moments->p);
    if (!means) return cr_no_memory(err);
    for (size_t j = 0; j < moments->p; j++) means[j] = fit->normals.priors[j].mean.hi;
    fit->classifier.means = means;
    return CREDO_OK;
}

static credo_status solve(const credo_model *model, cr_group *group, const credo_run *run,
                          cr_arena *arena, credo_error *err) {
    (void)run;
    static const cr_class_scorer scorer = {true, prepare, score};
    discriminant_fit *fit = CR_NEW(arena, discriminant_fit, 1);
    if (!fit) return cr_no_memory(err);
    fit->classifier.scorer = &scorer;
    CR_TRY(cr_generative_classes(model, group, arena, &fit->classifier.classes, err));
    cr_arena scratch = {0};
    cr_moments *moments;
    credo_status status = cr_class_moments(model->state, group->first_part, (size_t)group->n_parts,
                                           group->layout, NULL, &scratch, &moments, err);
    if (status == CREDO_OK)
        status = solve_moments(moments, model->family == &cr_lda_family, arena, fit, err);
    if (status == CREDO_OK) group->fit = fit;
    cr_arena_free(&scratch);
    return status;
}

static cr_class_column column_of_class(const void *fit, size_t column, size_t k) {
    const cr_normal_class *own = &((const discriminant_fit *)fit)->normals.classes[k];
    return (cr_class_column){own->mean[column], own->scatter[column], &own->posterior};
}

static credo_status describe(const credo_model *model, const cr_group *group, double level,
                             json_t **record, credo_error *err) {
    (void)level, (void)err;
    const cr_discriminant *normals = &((const discriminant_fit *)group->fit)->normals;
    cr_generative_describe(model, group, record);
    for (size_t j = 0; j < normals->p; j++)
        cr_describe_column(model, group, j, &normals->priors[j], j, column_of_class, record);
    return CREDO_OK;
}

#define DISCRIMINANT_FAMILY(word)                                                                  \
    {                                                                                              \
        .id = (word), .name = (word), .kind = "classifier", .classes = true,                       \
        .store = &cr_summary_store, .check_prior = cr_generative_check_prior, .solve = solve,      \
        .describe = describe, .prediction = &cr_classifier_prediction,                             \
        .check = cr_classifier_check                                                               \
    }

const cr_family cr_lda_family = DISCRIMINANT_FAMILY("lda");
const cr_family cr_qda_family = DISCRIMINANT_FAMILY("qda");
