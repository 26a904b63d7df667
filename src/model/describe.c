/* A solved model as a result, or as a table of coefficients. */
#include "base/error.h"
#include "base/threads.h"
#include "model/model.h"

#include <stdlib.h>
#include <string.h>

enum { GROUPS_PER_CHUNK = 256, N_ESTIMATES = sizeof(cr_estimate) / sizeof(double) };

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

static credo_status describe_groups(const credo_model *model, double level, json_t **record,
                                    credo_error *err) {
    const cr_design_info *about = cr_design_about(model->design);
    json_t *groups = json_array();
    credo_status status = CREDO_OK;
    for (size_t i = 0; status == CREDO_OK && groups && i < model->n_groups; i++) {
        const cr_group *group = &model->groups[i];
        /* A dropped row may lack its group, so drops are counted for the whole table alone. */
        json_t *item =
            json_pack("{ss ss ss so sn sf}", "group", group->name, "formula",
                      about->formulas.items[0], "family", model->family->name, "rows",
                      cr_json_count(group_rows(model, group)), "rows_dropped", "level", level);
        if (group->fit)
            status = model->family->describe(model, group, level, &item, err);
        else
            cr_json_extend(&item, json_pack("{ss s[]}", "error", group->failure, "coefficients"));
        cr_json_append(&groups, item);
    }
    cr_json_set(record, "by", json_string(about->by));
    cr_json_set(record, "groups", groups);
    return status;
}

credo_status credo_describe(const credo_model *model, double level, credo_result **out,
                            credo_error *err) {
    *out = NULL;
    CR_TRY(cr_require_solved(model, err));
    CR_TRY(cr_interval_level(&level, err));
    json_t *record = cr_model_record(model);
    cr_json_set(&record, "level", json_real(level));
    credo_status status = model->groups[0].name
                              ? describe_groups(model, level, &record, err)
                              : model->family->describe(model, model->groups, level, &record, err);
    if (status == CREDO_OK) return cr_result_create(model->family->kind, record, out, err);
    json_decref(record);
    return status;
}

credo_status credo_check(const credo_model *model, credo_table *table,
                         const credo_check_options *opts, credo_result **out, credo_error *err) {
    credo_check_options options = CR_OPTIONS(credo_check_options, opts);
    *out = NULL;
    CR_TRY(cr_require_solved(model, err));
    CR_TRY(cr_interval_level(&options.level, err));
    return model->family->check(model, table, &options, out, err);
}

typedef struct {
    const credo_model *model;
    double level;
    size_t *first_rows; /* Of each group in the table. */
    cr_text *groups, *names;
    cr_estimate *estimates;
    size_t widest;
    cr_estimate *scratch; /* `widest` for each worker. */
} coefficient_table;

static size_t coefficient_count(const cr_group *group) {
    return group->fit ? group->layout->intercept + group->layout->p : 0;
}

static cr_text text_of(const char *text) { return (cr_text){text, text ? strlen(text) : 0}; }

static credo_status fill_chunk(void *context, int worker, uint64_t chunk, credo_error *err) {
    (void)err;
    const coefficient_table *self = context;
    cr_estimate *estimates = self->scratch + (size_t)worker * self->widest;
    size_t first = chunk * GROUPS_PER_CHUNK;
    for (size_t i = first; i < first + GROUPS_PER_CHUNK && i < self->model->n_groups; i++) {
        const cr_group *group = &self->model->groups[i];
        if (!group->fit) continue;
        self->model->family->estimates(group, self->level, estimates);
        for (size_t j = !group->layout->intercept, row = self->first_rows[i]; j <= group->layout->p;
             j++, row++) {
            self->groups[row] = text_of(group->name);
            self->names[row] = text_of(cr_coefficient_name(group->layout, j));
            self->estimates[row] = estimates[j];
        }
    }
    return CREDO_OK;
}

static credo_status put_coefficients(coefficient_table *self, cr_arena *arena, credo_sink *to,
                                     credo_error *err) {
    static const cr_field fields[] = {{"group", true},  {"name", true},       {"mean", false},
                                      {"sd", false},    {"map", false},       {"lower", false},
                                      {"upper", false}, {"p_positive", false}};
    const credo_model *model = self->model;
    int workers = model->n_groups > GROUPS_PER_CHUNK ? cr_workers(NULL) : 1;
    size_t rows = 0;
    self->first_rows = CR_NEW(arena, size_t, model->n_groups);
    for (size_t i = 0; self->first_rows && i < model->n_groups; i++) {
        size_t count = coefficient_count(&model->groups[i]);
        self->first_rows[i] = rows;
        rows += count;
        if (count >= self->widest) self->widest = count + 1;
    }
    self->groups = CR_NEW(arena, cr_text, rows);
    self->names = CR_NEW(arena, cr_text, rows);
    self->estimates = CR_NEW(arena, cr_estimate, rows);
    self->scratch = CR_NEW(arena, cr_estimate, (size_t)workers * self->widest);
    if (arena->failed) return cr_no_memory(err);
    cr_pipeline pipeline = {.work = fill_chunk,
                            .context = self,
                            .chunks = (model->n_groups + GROUPS_PER_CHUNK - 1) / GROUPS_PER_CHUNK};
    CR_TRY(cr_pipeline_run(&pipeline, workers, err));

    cr_cells cells[CR_COUNT(fields)] = {{.texts = self->groups}, {.texts = self->names}};
    for (size_t i = 0; i < N_ESTIMATES; i++)
        cells[2 + i].numbers = (cr_view){(const double *)self->estimates + i, N_ESTIMATES};
    size_t skip = !model->groups[0].name;
    return cr_sink_put(to, fields + skip, cells + skip, CR_COUNT(fields) - skip, rows, err);
}

credo_status credo_coefficients(const credo_model *model, double level, credo_sink *to,
                                credo_error *err) {
    CR_TRY(cr_require_solved(model, err));
    CR_TRY(cr_interval_level(&level, err));
    if (!model->family->estimates)
        return cr_fail(err, CREDO_EARG, "a %s model has no coefficients", model->family->name);
    cr_arena arena = {0};
    credo_status status =
        put_coefficients(&(coefficient_table){.model = model, .level = level}, &arena, to, err);
    cr_arena_free(&arena);
    return status;
}
