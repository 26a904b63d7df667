/* The ways to a new model: from rows, from a model and more rows, and from models. */
#include "base/error.h"
#include "model/cluster.h"

static credo_status check_forget(double *forget, credo_error *err) {
    if (*forget == 0) *forget = 1;
    if (*forget > 0 && *forget <= 1) return CREDO_OK;
    return cr_fail(err, CREDO_EARG,
                   "the forgetting factor must be above 0 and at most 1, such as 0.999; it is %g",
                   *forget);
}

/* Renumbers the levels by name, so that the model is the same in whatever order they came. */
static credo_status tidy(credo_model *model, credo_error *err) {
    const cr_shape *shape = &cr_design_about(model->design)->shape;
    if (shape->n_segments == 1 && !shape->has_parts) return CREDO_OK;
    const cr_family_store *store = model->family->store;
    cr_arena arena = {0};
    cr_mapping mapping;
    void *untidy = model->state;
    model->state = NULL;
    credo_status status =
        cr_design_tidy(model->design, store->occupancy(untidy), &arena, &mapping, err);
    if (status == CREDO_OK)
        status = store->merge(&model->state, model->design, untidy, &mapping, err);
    store->free(untidy);
    cr_arena_free(&arena);
    return status;
}

static credo_status add_rows(credo_model *model, const credo_model *previous, credo_table *table,
                             double forget, const credo_run *run, credo_error *err) {
    cr_scan_totals totals = {0};
    CR_TRY(cr_is_sharded(table)
               ? cr_learn_from_shards(model, previous, table, forget, run, err)
               : model->family->store->learn(model, previous, table, forget, run, &totals, err));
    model->rows_dropped += totals.rows_dropped;
    if (totals.rows_dropped > totals.rows_read / 2) {
        model->culprits = cr_arena_string(&model->arena, totals.culprits);
        if (!model->culprits) return cr_no_memory(err);
    }
    return tidy(model, err);
}

credo_status cr_model_learn(const cr_family *family, credo_strings formulas, credo_table *table,
                            const credo_fit_options *opts, json_t *settings, credo_model **out,
                            credo_error *err) {
    credo_fit_options options = CR_OPTIONS(credo_fit_options, opts);
    cr_design_spec spec = {.formulas = formulas,
                           .classes = family->classes,
                           .weights = options.weights,
                           .counts = options.counts,
                           .by = options.by,
                           .like = options.like ? options.like->design : NULL};
    *out = NULL;
    CR_TRY(check_forget(&options.forget, err));
    CR_TRY(cr_model_create(family, options.prior, settings, out, err));
    (*out)->summary_only = options.summary_only;
    credo_status status = cr_design_create(&spec, table, options.run, &(*out)->design, err);
    if (status == CREDO_OK) status = add_rows(*out, NULL, table, options.forget, options.run, err);
    return cr_model_keep_if_ok(out, cr_explain_memory(*out, status, err));
}

static credo_status finish(credo_model **model, credo_status status, bool summary_only,
                           const credo_run *run, credo_error *err) {
    if (status == CREDO_OK && !summary_only) status = cr_model_solve(*model, run, err);
    return cr_model_keep_if_ok(model, cr_explain_memory(*model, status, err));
}

credo_status credo_fit(const char *formula, credo_table *table, const credo_fit_options *opts,
                       credo_model **out, credo_error *err) {
    credo_fit_options options = CR_OPTIONS(credo_fit_options, opts);
    const cr_family *family;
    *out = NULL;
    CR_TRY(cr_family_named(options.family, &family, err));
    CR_TRY(cr_model_learn(family, (credo_strings){&formula, 1}, table, &options, NULL, out, err));
    return finish(out, CREDO_OK, options.summary_only, options.run, err);
}

/* A model with the design of `model`, and as yet no state. */
static credo_status inherit(const credo_model *model, const credo_prior *prior, credo_model **out,
                            credo_error *err) {
    CR_TRY(cr_model_create(model->family, prior, model->settings, out, err));
    (*out)->rows_dropped = model->rows_dropped;
    return cr_model_keep_if_ok(out, cr_design_copy(model->design, &(*out)->design, err));
}

static credo_status copy_unsolved(const credo_model *model, const credo_prior *prior,
                                  credo_model **out, credo_error *err) {
    CR_TRY(inherit(model, prior, out, err));
    return cr_model_keep_if_ok(
        out, model->family->store->merge(&(*out)->state, (*out)->design, model->state, NULL, err));
}

/* A model with no rows had nothing to take its types and knots from, so it starts again. */
static credo_status restart(const credo_model *model, credo_table *table,
                            const credo_update_options *options, credo_model **out,
                            credo_error *err) {
    const cr_design_info *about = cr_design_about(model->design);
    credo_fit_options fit = {.prior = &model->prior,
                             .weights = about->weights,
                             .counts = about->counts,
                             .by = about->by,
                             .like = model,
                             .forget = options->forget,
                             .summary_only = options->summary_only,
                             .run = options->run};
    CR_TRY(cr_model_learn(model->family, about->formulas, table, &fit, model->settings, out, err));
    (*out)->rows_dropped += model->rows_dropped;
    return finish(out, CREDO_OK, options->summary_only, options->run, err);
}

credo_status credo_update(const credo_model *model, credo_table *table,
                          const credo_update_options *opts, credo_model **out, credo_error *err) {
    credo_update_options options = CR_OPTIONS(credo_update_options, opts);
    *out = NULL;
    CR_TRY(check_forget(&options.forget, err));
    if (!cr_model_has_rows(model)) return restart(model, table, &options, out, err);
    CR_TRY(inherit(model, &model->prior, out, err));
    (*out)->summary_only = options.summary_only;
    credo_status status = add_rows(*out, model, table, options.forget, options.run, err);
    return finish(out, status, options.summary_only, options.run, err);
}

static credo_status absorb(credo_model *into, const credo_model *from, credo_error *err) {
    if (from->family->store != into->family->store ||
        from->family->classes != into->family->classes)
        return cr_fail(err, CREDO_EDATA,
                       "a %s model cannot be merged with a %s one; fit both with the same --family",
                       from->family->name, into->family->name);
    cr_arena arena = {0};
    cr_mapping mapping;
    credo_status status = cr_design_absorb(into->design, from->design, &arena, &mapping, err);
    if (status == CREDO_OK && cr_model_has_rows(from))
        status = into->family->store->merge(&into->state, into->design, from->state, &mapping, err);
    into->rows_dropped += from->rows_dropped;
    cr_arena_free(&arena);
    return status;
}

credo_status credo_merge(const credo_model *const *models, size_t count,
                         const credo_update_options *opts, credo_model **out, credo_error *err) {
    credo_update_options options = CR_OPTIONS(credo_update_options, opts);
    *out = NULL;
    if (count == 0) return cr_fail(err, CREDO_EARG, "there are no models to merge");
    if (options.forget != 0 && options.forget != 1)
        return cr_fail(err, CREDO_EARG, "merged models have no order, so nothing can be forgotten");
    /* A shard with no rows may not know its columns' types, so start from one that does. */
    size_t first = 0;
    while (first + 1 < count && !cr_model_has_rows(models[first]) &&
           models[first + 1]->family == models[0]->family)
        first++;
    credo_status status = copy_unsolved(models[first], &models[0]->prior, out, err);
    for (size_t i = 0; status == CREDO_OK && i < count; i++)
        if (i != first) status = absorb(*out, models[i], err);
    if (status == CREDO_OK) status = tidy(*out, err);
    return finish(out, status, options.summary_only, options.run, err);
}

credo_status credo_with_prior(const credo_model *model, const credo_prior *prior,
                              const credo_run *run, credo_model **out, credo_error *err) {
    CR_TRY(copy_unsolved(model, prior, out, err));
    return finish(out, CREDO_OK, false, run, err);
}
