/* A model's lifetime, and the plain facts about it. */
#include "model/model.h"

#include "base/error.h"
#include "base/sizes.h"

#include <stdlib.h>

/* Roughly, to tell whether a model is to blame when memory runs out. */
enum { NUMBERS_IN_A_PART = 100, MANY_NUMBERS = 1000 * 1000 };

credo_status cr_model_create(const cr_family *family, const credo_prior *prior,
                             const json_t *settings, credo_model **out, credo_error *err) {
    credo_model *model = *out = calloc(1, sizeof *model);
    if (!model) return cr_no_memory(err);
    model->family = family;
    model->prior = CR_OPTIONS(credo_prior, prior);
    model->prior.prior = cr_arena_string(&model->arena, model->prior.prior);
    model->prior.coef = cr_arena_strings(&model->arena, model->prior.coef);
    model->settings = settings ? json_deep_copy(settings) : json_object();
    credo_status status = model->arena.failed || !model->settings ? cr_no_memory(err) : CREDO_OK;
    if (status == CREDO_OK && family->check_prior) status = family->check_prior(&model->prior, err);
    return cr_model_keep_if_ok(out, status);
}

void credo_model_free(credo_model *model) {
    if (!model) return;
    if (model->state) model->family->store->free(model->state);
    cr_design_free(model->design);
    json_decref(model->settings);
    cr_arena_free(&model->arena);
    free(model);
}

credo_model_info credo_model_about(const credo_model *model) {
    const cr_design_info *design = cr_design_about(model->design);
    return (credo_model_info){.formula = design->formulas.items[0],
                              .family = model->family->name,
                              .inputs = design->inputs,
                              .rows = model->family->store->rows(model->state, CR_ANY_PART),
                              .rows_dropped = model->rows_dropped,
                              .solved = model->groups != NULL};
}

credo_status cr_model_keep_if_ok(credo_model **model, credo_status status) {
    if (status != CREDO_OK) {
        credo_model_free(*model);
        *model = NULL;
    }
    return status;
}

credo_status cr_explain_memory(const credo_model *model, credo_status status, credo_error *err) {
    if (status != CREDO_ENOMEM || !err || !model || !model->design) return status;
    const cr_design_info *about = cr_design_about(model->design);
    size_t columns = cr_design_width(model->design), parts = cr_design_parts(model->design);
    if ((columns * columns + NUMBERS_IN_A_PART) * cr_larger(parts, 1) < MANY_NUMBERS) return status;
    if (about->by && columns * columns < NUMBERS_IN_A_PART)
        return cr_fail(err, status, "%s; --by has made %zu groups; use fewer, or more memory",
                       err->message, cr_levels_count(about->groups));
    char each[64] = "";
    if (about->by || about->classes)
        cr_format(each, sizeof each, " for each of %zu %s",
                  cr_levels_count(about->by ? about->groups : about->classes),
                  about->by ? "groups" : "classes");
    return cr_fail(err, status,
                   "%s; the model has %zu columns%s, and its memory grows with the square of the "
                   "columns; use fewer terms or levels, or more memory",
                   err->message, columns, each);
}

credo_status cr_require_solved(const credo_model *model, credo_error *err) {
    if (model->groups) return CREDO_OK;
    return cr_fail(
        err, CREDO_EARG,
        "the model is only a summary; merge it, update it or give it a prior to solve it");
}

bool cr_model_has_rows(const credo_model *model) {
    cr_occupancy occupancy = model->family->store->occupancy(model->state);
    return occupancy.has(occupancy.context, CR_ANY_PART, 0, 0);
}

credo_status cr_require_rows(const credo_model *model, credo_error *err) {
    if (cr_model_has_rows(model)) return CREDO_OK;
    if (!model->rows_dropped) return cr_fail(err, CREDO_EDATA, "there are no rows to fit");
    return cr_fail(
        err, CREDO_EDATA, "there are no rows to fit: all %llu have a gap in a used column%s%s",
        (unsigned long long)model->rows_dropped, model->culprits ? "; the gaps are in " : "",
        model->culprits ? model->culprits : "");
}
