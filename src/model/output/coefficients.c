/* A solved model's coefficients, as a table. */
#include "base/error.h"
#include "base/threads.h"
#include "model/model.h"

enum { GROUPS_PER_CHUNK = 256, N_ESTIMATES = sizeof(cr_estimate) / sizeof(double) };

typedef struct {
    const credo_model *model;
    credo_describe_options options;
    size_t *first_rows; /* Of each group in the table. */
    cr_text *groups, *names;
    cr_estimate *estimates;
    size_t widest;
    cr_estimate *scratch; /* `widest` for each worker. */
} coefficient_table;

static size_t coefficient_count(const cr_group *group) {
    return group->fit ? group->layout->intercept + group->layout->p : 0;
}

static credo_status fill_chunk(void *context, int worker, size_t first, size_t end,
                               credo_error *err) {
    (void)err;
    const coefficient_table *self = context;
    cr_estimate *estimates = self->scratch + (size_t)worker * self->widest;
    for (size_t i = first; i < end; i++) {
        const cr_group *group = &self->model->groups[i];
        if (!group->fit) continue;
        self->model->family->estimates(group, self->options.level, estimates);
        for (size_t j = !group->layout->intercept, row = self->first_rows[i]; j <= group->layout->p;
             j++, row++) {
            self->groups[row] = cr_as_text(group->name);
            self->names[row] = cr_as_text(cr_coefficient_name(group->layout, j));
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
    int workers = model->n_groups > GROUPS_PER_CHUNK ? cr_workers(self->options.run) : 1;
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
    cr_ranges ranges = {fill_chunk, self, model->n_groups, GROUPS_PER_CHUNK};
    CR_TRY(cr_ranges_run(ranges, workers, err));

    cr_cells cells[CR_COUNT(fields)] = {{.texts = self->groups}, {.texts = self->names}};
    for (size_t i = 0; i < N_ESTIMATES; i++)
        cells[2 + i].numbers = (cr_view){(const double *)self->estimates + i, N_ESTIMATES};
    size_t skip = !model->groups[0].name;
    return cr_sink_put(to, fields + skip, cells + skip, CR_COUNT(fields) - skip, rows, err);
}

credo_status credo_coefficients(const credo_model *model, const credo_describe_options *opts,
                                credo_sink *to, credo_error *err) {
    CR_TRY(cr_require_solved(model, err));
    coefficient_table table = {.model = model, .options = CR_OPTIONS(credo_describe_options, opts)};
    CR_TRY(cr_interval_level(&table.options.level, err));
    if (!model->family->estimates)
        return cr_fail(err, CREDO_EARG, "the family '%s' has no coefficients", model->family->name);
    cr_arena arena = {0};
    credo_status status = put_coefficients(&table, &arena, to, err);
    cr_arena_free(&arena);
    return status;
}
