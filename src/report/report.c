/* A model's description, with its check and the figures that need more than a record. */
#include "base/error.h"
#include "report/figures/records.h"
#include "report/figures/scene.h"

enum { SAMPLED_ROWS = 2000 };

/* Gives each coefficient the `step` in its column that makes it comparable with the others (a
 * standard deviation, or 1 for a level), its `column_sd`, and any `baseline`. */
static credo_status describe_columns(const credo_model *model, json_t *record, credo_error *err) {
    const cr_gaussian_fit *fit = model->groups->name ? NULL : cr_linear_fit(model, model->groups);
    const cr_layout *layout = model->groups->layout;
    json_t *coefficients = json_object_get(record, "coefficients");
    for (size_t t = 0; fit && t < layout->n_terms; t++) {
        const cr_term_columns *term = &layout->terms[t];
        for (size_t j = term->first; j < term->first + term->count; j++) {
            double sd = cr_column_scale(&fit->moments, j, layout->intercept);
            json_t *more = json_pack("{so so}", "step",
                                     cr_json_number(layout->columns[j].value
                                                        ? cr_column_scale(&fit->moments, j, true)
                                                        : 1),
                                     "column_sd", cr_json_number(sd));
            if (term->baseline) cr_json_set(&more, "baseline", json_string(term->baseline));
            if (json_object_update_new(json_array_get(coefficients, j + layout->intercept), more))
                return cr_no_memory(err);
        }
    }
    return CREDO_OK;
}

static credo_status add_check(cr_scene *scene, credo_table *table, credo_result *result,
                              cr_sample *sample, credo_error *err) {
    cr_sampler sampler =
        cr_sampler_of(table, SAMPLED_ROWS, scene->model->family->keeps_gaps, scene->arena);
    credo_result *check;
    CR_TRY(credo_check(scene->model, &sampler.base, &scene->options, &check, err));
    *sample = sampler.sample;
    scene->is_subset = sample->is_subset;
    cr_json_set(&result->record, "check", json_incref(check->record));
    credo_result_free(check);
    return result->record ? CREDO_OK : cr_no_memory(err);
}

static credo_status fill(cr_gallery *gallery, cr_scene *scene, credo_table *table,
                         credo_result *result, credo_error *err) {
    cr_sample sample = {0};
    cr_json_set(&result->record, "response",
                json_string(cr_design_about(scene->model->design)->response));
    if (!result->record) return cr_no_memory(err);
    CR_TRY(describe_columns(scene->model, result->record, err));
    if (table) CR_TRY(add_check(scene, table, result, &sample, err));
    CR_TRY(cr_scene_prepare(scene, &sample, err));
    /* What an average found is which terms belong; for the rest it is the curves. */
    bool averaged = json_object_get(result->record, "median_model");
    if (averaged) cr_draw_record(gallery, result->kind, result->record);
    CR_TRY(cr_draw_effects(gallery, scene, err));
    if (!averaged) cr_draw_record(gallery, result->kind, result->record);
    cr_draw_residuals(gallery, scene);
    const json_t *check = json_object_get(result->record, "check");
    if (check) cr_draw_record(gallery, cr_kind_of_check(check), check);
    return CREDO_OK;
}

credo_status credo_report(const credo_model *model, credo_table *table,
                          const credo_check_options *opts, credo_result **out, credo_error *err) {
    cr_scene scene = {.model = model, .options = CR_OPTIONS(credo_check_options, opts)};
    *out = NULL;
    CR_TRY(cr_interval_level(&scene.options.level, err));
    credo_result *result;
    credo_describe_options described = {.level = scene.options.level, .run = scene.options.run};
    CR_TRY(credo_describe(model, &described, &result, err));
    cr_gallery gallery = cr_gallery_open();
    scene.arena = &gallery.arena;
    credo_status status = fill(&gallery, &scene, table, result, err);
    cr_json_set(&result->record, "figures", cr_gallery_close(&gallery));
    if (status == CREDO_OK && !result->record) status = cr_no_memory(err);
    if (status == CREDO_OK)
        *out = result;
    else
        credo_result_free(result);
    return status;
}
