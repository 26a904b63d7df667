/* Runs a family's predictions over a table and into a sink. */
#include "base/error.h"
#include "base/threads.h"
#include "model/rows.h"

#include <math.h>
#include <string.h>

enum { BATCH_ROWS = 1024, ROWS_A_GROUP = 16, MOST_BATCH_VALUES = 1 << 21 };

typedef struct {
    CR_PER_WORKER cr_arena arena; /* All below; made again when a longer batch comes. */
    size_t capacity;
    double *scratch;
    double **numbers; /* By the family's column. */
    cr_text **texts;
    cr_cells *cells; /* By output column. */
    bool not_finite;
} worker_space;

typedef struct {
    const credo_model *model;
    credo_predict_options options;
    credo_sink *sink;
    const cr_field *fields; /* The family's. */
    size_t n_fields;
    bool *wanted;
    size_t *chosen; /* The fields that are written, in order, after the kept columns. */
    size_t n_chosen;
    const void **prepared; /* By group. */
    size_t scratch;
    worker_space *workers;
} prediction;

static credo_status make_room(const prediction *self, worker_space *own, size_t rows,
                              credo_error *err) {
    if (own->cells && rows <= own->capacity) return CREDO_OK;
    cr_arena *arena = &own->arena;
    cr_arena_free(arena);
    own->capacity = rows + rows / 8;
    own->scratch = CR_NEW(arena, double, self->scratch + 2 * own->capacity);
    own->numbers = CR_NEW(arena, double *, self->n_fields);
    own->texts = CR_NEW(arena, cr_text *, self->n_fields);
    own->cells = CR_NEW(arena, cr_cells, self->options.keep.count + self->n_chosen);
    for (size_t i = 0; !arena->failed && i < self->n_fields; i++) {
        if (self->wanted[i] && self->fields[i].text)
            own->texts[i] = CR_NEW(arena, cr_text, own->capacity);
        else if (self->wanted[i])
            own->numbers[i] = CR_NEW(arena, double, own->capacity);
    }
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status begin_block(void *context, int worker, cr_block *block, credo_error *err) {
    const prediction *self = context;
    worker_space *own = &self->workers[worker];
    size_t rows = block->batch->rows;
    CR_TRY(make_room(self, own, rows, err));
    own->not_finite = false;
    for (size_t i = 0; i < self->n_fields; i++) {
        double *numbers = own->numbers[i];
        if (own->texts[i]) memset(own->texts[i], 0, rows * sizeof(cr_text));
        for (size_t row = 0; numbers && row < rows; row++) numbers[row] = NAN;
    }
    return CREDO_OK;
}

static credo_status predict_rows(void *context, int worker, size_t group, const cr_rows *rows,
                                 credo_error *err) {
    (void)err;
    const prediction *self = context;
    worker_space *own = &self->workers[worker];
    cr_outputs outputs = {own->numbers, own->texts, false};
    self->model->family->prediction->run(self->prepared[group], rows, own->scratch, &outputs);
    own->not_finite |= outputs.not_finite;
    return CREDO_OK;
}

static credo_status end_block(void *context, int worker, cr_block *block, credo_error *err) {
    const prediction *self = context;
    worker_space *own = &self->workers[worker];
    block->recheck = block->unchecked && own->not_finite;
    if (block->recheck) return CREDO_OK;
    size_t kept = self->options.keep.count;
    for (size_t i = 0; i < kept; i++) own->cells[i] = block->batch->cells[i];
    for (size_t i = 0; i < self->n_chosen; i++)
        own->cells[kept + i] = (cr_cells){.numbers = {own->numbers[self->chosen[i]], 1},
                                          .texts = own->texts[self->chosen[i]]};
    cr_batch output = *block->batch;
    output.cells = own->cells;
    return self->sink->methods->add(self->sink, worker, &output, err);
}

static credo_status commit(void *context, int worker, credo_error *err) {
    credo_sink *sink = ((const prediction *)context)->sink;
    return sink->methods->commit(sink, worker, err);
}

static credo_status choose_fields(prediction *self, cr_arena *arena, credo_error *err) {
    CR_TRY(self->model->family->prediction->fields(self->model, &self->options, arena,
                                                   &self->fields, &self->n_fields, err));
    credo_strings only = self->options.only;
    self->n_chosen = only.count ? only.count : self->n_fields;
    self->chosen = CR_NEW(arena, size_t, self->n_chosen);
    self->wanted = CR_NEW(arena, bool, self->n_fields);
    const char **names = CR_NEW(arena, const char *, self->n_fields);
    if (arena->failed) return cr_no_memory(err);
    for (size_t i = 0; i < self->n_fields; i++) names[i] = self->fields[i].name;
    for (size_t i = 0; i < self->n_chosen; i++) {
        self->chosen[i] = i;
        if (only.count)
            CR_TRY(cr_choose("output column", only.items[i], (credo_strings){names, self->n_fields},
                             &self->chosen[i], err));
        self->wanted[self->chosen[i]] = true;
    }
    return CREDO_OK;
}

static credo_status prepare_groups(prediction *self, cr_arena *arena, credo_error *err) {
    const credo_model *model = self->model;
    self->prepared = CR_NEW(arena, const void *, model->n_groups);
    if (!self->prepared) return cr_no_memory(err);
    for (size_t i = 0; i < model->n_groups; i++) {
        size_t scratch = 0;
        if (model->groups[i].fit)
            CR_TRY(model->family->prediction->prepare(model, &model->groups[i], &self->options,
                                                      self->wanted, arena, &self->prepared[i],
                                                      &scratch, err));
        if (scratch > self->scratch) self->scratch = scratch;
    }
    return CREDO_OK;
}

/* Turning to a group costs what many rows do, so a batch should hold several of each. */
static size_t batch_rows(const credo_model *model) {
    size_t most = MOST_BATCH_VALUES / (cr_design_about(model->design)->shape.widths[0] + 8);
    size_t rows = ROWS_A_GROUP * model->n_groups < most ? ROWS_A_GROUP * model->n_groups : most;
    return rows > BATCH_ROWS ? rows : BATCH_ROWS;
}

static credo_status run(prediction *self, credo_table *table, int workers, cr_arena *arena,
                        credo_error *err) {
    cr_row_scan scan = {.blocks = {.optimistic = !self->model->family->keeps_gaps,
                                   .keep = self->options.keep,
                                   .batch_rows = batch_rows(self->model),
                                   .visit = end_block,
                                   .commit = commit,
                                   .context = self,
                                   .workers = workers,
                                   .run = self->options.run},
                        .begin = begin_block,
                        .visit = predict_rows};
    CR_TRY(cr_choose_unseen(self->options.unseen, &scan.drop_unseen, err));
    CR_TRY(choose_fields(self, arena, err));
    CR_TRY(prepare_groups(self, arena, err));
    cr_field *fields = CR_NEW(arena, cr_field, self->n_chosen);
    self->workers = CR_NEW(arena, worker_space, (size_t)workers);
    if (arena->failed) return cr_no_memory(err);
    for (size_t i = 0; i < self->n_chosen; i++) fields[i] = self->fields[self->chosen[i]];
    CR_TRY(cr_sink_begin_keeping(self->sink, self->options.keep, fields, self->n_chosen,
                                 table->rows, workers, err));
    CR_TRY(cr_model_scan(self->model, table, &scan, &(cr_scan_totals){0}, err));
    return self->sink->methods->finish(self->sink, err);
}

credo_status credo_predict(const credo_model *model, credo_table *table,
                           const credo_predict_options *opts, credo_sink *to, credo_error *err) {
    prediction self = {
        .model = model, .options = CR_OPTIONS(credo_predict_options, opts), .sink = to};
    CR_TRY(cr_require_solved(model, err));
    CR_TRY(cr_interval_level(&self.options.level, err));
    int workers = cr_workers(self.options.run);
    cr_arena arena = {0};
    credo_status status = run(&self, table, workers, &arena, err);
    for (int i = 0; self.workers && i < workers; i++) cr_arena_free(&self.workers[i].arena);
    cr_arena_free(&arena);
    return status;
}
