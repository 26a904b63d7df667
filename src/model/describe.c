/* A solved model as a result. */
#include "base/error.h"
#include "base/threads.h"
#include "model/model.h"

enum { GROUPS_PER_CHUNK = 64 };

json_t *cr_model_record(const credo_model *model) {
    const cr_design_info *about = cr_design_about(model->design);
    json_t *record = json_pack(
        "{ss ss so sI so}", "formula", about->formulas.items[0], "family", model->family->name,
        "rows", cr_json_count(model->family->store->rows(model->state, CR_ANY_PART)),
        "rows_dropped", (json_int_t)model->rows_dropped, "notes", cr_json_strings(about->notes));
    if (model->culprits)
        cr_add_note(&record, "gaps removed most of the rows; they are in %s", model->culprits);
    return record;
}

static double group_rows(const credo_model *model, const cr_group *group) {
    double rows = 0;
    for (int32_t i = 0; i < group->n_parts; i++)
        rows += model->family->store->rows(model->state, group->first_part + i);
    return rows;
}

typedef struct {
    const credo_model *model;
    double level;
    size_t *listed; /* The groups to describe. */
    size_t count;
    json_t **records;
} listing;

static credo_status describe_group(const listing *self, const cr_group *group, json_t **record,
                                   credo_error *err) {
    const credo_model *model = self->model;
    /* A dropped row may lack its group, so drops are counted for the whole table alone. */
    *record = json_pack("{ss ss ss so sn sf}", "group", group->name, "formula",
                        cr_design_about(model->design)->formulas.items[0], "family",
                        model->family->name, "rows", cr_json_count(group_rows(model, group)),
                        "rows_dropped", "level", self->level);
    if (group->fit) return model->family->describe(model, group, self->level, record, err);
    cr_json_extend(record, json_pack("{ss s[]}", "error", group->failure, "coefficients"));
    return CREDO_OK;
}

static credo_status describe_chunk(void *context, int worker, size_t first, size_t end,
                                   credo_error *err) {
    (void)worker;
    const listing *self = context;
    for (size_t i = first; i < end; i++)
        CR_TRY(describe_group(self, &self->model->groups[self->listed[i]], &self->records[i], err));
    return CREDO_OK;
}

static credo_status describe_groups(const credo_model *model, const credo_describe_options *options,
                                    json_t **record, credo_error *err) {
    cr_arena arena = {0};
    listing self = {model, options->level, CR_NEW(&arena, size_t, model->n_groups), 0,
                    CR_NEW(&arena, json_t *, model->n_groups)};
    size_t fitted = 0, failed = 0;
    for (size_t i = 0; !arena.failed && i < model->n_groups; i++) {
        size_t rank = model->groups[i].fit ? fitted++ : failed++;
        if (!options->brief || rank < CR_GROUPS_SHOWN) self.listed[self.count++] = i;
    }
    cr_ranges ranges = {describe_chunk, &self, self.count, GROUPS_PER_CHUNK};
    credo_status status =
        arena.failed ? cr_no_memory(err) : cr_ranges_run(ranges, cr_workers(options->run), err);
    json_t *groups = json_array();
    for (size_t i = 0; i < self.count; i++) cr_json_append(&groups, self.records[i]);
    cr_json_set(record, "by", json_string(cr_design_about(model->design)->by));
    cr_json_set(record, "groups_fitted", json_integer((json_int_t)fitted));
    cr_json_set(record, "groups_failed", json_integer((json_int_t)failed));
    cr_json_set(record, "groups", groups);
    cr_arena_free(&arena);
    return status;
}

credo_status credo_describe(const credo_model *model, const credo_describe_options *opts,
                            credo_result **out, credo_error *err) {
    credo_describe_options options = CR_OPTIONS(credo_describe_options, opts);
    *out = NULL;
    CR_TRY(cr_require_solved(model, err));
    CR_TRY(cr_interval_level(&options.level, err));
    json_t *record = cr_model_record(model);
    cr_json_set(&record, "level", json_real(options.level));
    credo_status status =
        model->groups[0].name
            ? describe_groups(model, &options, &record, err)
            : model->family->describe(model, model->groups, options.level, &record, err);
    if (status == CREDO_OK) return cr_result_create(model->family->kind, record, out, err);
    json_decref(record);
    return cr_explain_memory(model, status, err);
}

credo_status credo_check(const credo_model *model, credo_table *table,
                         const credo_check_options *opts, credo_result **out, credo_error *err) {
    credo_check_options options = CR_OPTIONS(credo_check_options, opts);
    *out = NULL;
    CR_TRY(cr_require_solved(model, err));
    CR_TRY(cr_interval_level(&options.level, err));
    return cr_explain_memory(model, model->family->check(model, table, &options, out, err), err);
}
