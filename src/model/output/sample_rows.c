/* Draws of the curve at a table's rows. The output is far larger than the input, so one thread
 * reads, and the workers share each batch in slices that are written as they are ready. */
#include "base/error.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "model/classify/families.h"
#include "model/output/sample.h"
#include "model/rows.h"

#include <math.h>
#include <stdlib.h>

enum { CELLS_PER_SLICE = 1 << 15, MOST_DRAWS = 1000 * 1000, TERMS_AT_ONCE = 4 };
static const size_t NO_GROUP = SIZE_MAX;
static const uint64_t NOISE_STREAMS = UINT64_C(1) << 63, ALIAS_STREAMS = UINT64_C(3) << 62;

typedef struct {
    size_t column;
    double value;
} entry;

typedef struct {
    size_t group, first_entry, n_entries;
    double offset, weight; /* A weight of 0 is the average. */
    bool breaks_alias;
} staged_row;

typedef struct {
    size_t group;   /* Whose draws these are. */
    double *slopes; /* A row of draws for each column. */
    double *levels; /* With the dense columns at `centre`, and the others at zero. */
    double *noise_sds;
    double *unknown_effects; /* What each curve gains in the rows that break an alias. */
    double *centre;
    double mean_weight;
    double *scratch, *values;
    cr_cells *cells;
} worker_space;

typedef struct {
    const credo_model *model;
    const credo_sample_options *options;
    credo_sink *sink;
    int n_workers;
    worker_space *workers;
    const cr_forecaster **forecasters; /* By group; NULL for one without aliases. */
    size_t slice_rows;
    const cr_batch *batch;
    uint64_t rows_before;
    staged_row *rows;
    entry *entries;
    size_t row_capacity, entry_capacity, n_entries;
} sampling;

static const cr_gaussian_fit *linear_fit(const credo_model *model, size_t group) {
    const cr_group *fitted = &model->groups[group];
    return model->family->classes ? cr_logistic_log_odds(fitted) : fitted->fit;
}

static credo_status begin_block(void *context, int worker, cr_block *block, credo_error *err) {
    (void)worker;
    sampling *self = context;
    self->batch = block->batch;
    self->n_entries = 0;
    if (!CR_RESERVE(self->rows, self->row_capacity, block->batch->rows)) return cr_no_memory(err);
    for (size_t row = 0; row < block->batch->rows; row++) self->rows[row].group = NO_GROUP;
    return CREDO_OK;
}

static credo_status stage_rows(void *context, int worker, size_t group, const cr_rows *rows,
                               credo_error *err) {
    (void)worker;
    sampling *self = context;
    const cr_layout *layout = rows->layout;
    if (!CR_RESERVE(self->entries, self->entry_capacity,
                    self->n_entries + rows->rows * (layout->n_dense + layout->n_sparse)))
        return cr_no_memory(err);
    for (size_t row = 0; row < rows->rows; row++) {
        size_t first = self->n_entries;
        for (size_t j = 0; j < layout->n_dense; j++)
            self->entries[self->n_entries++] =
                (entry){layout->dense[j], cr_at(rows->dense[j], row)};
        for (size_t j = 0; j < layout->n_sparse; j++)
            if (rows->sparse[j].columns[row] != CR_GAP)
                self->entries[self->n_entries++] = (entry){(size_t)rows->sparse[j].columns[row],
                                                           cr_at(rows->sparse[j].values, row)};
        self->rows[cr_output_row(rows, row)] = (staged_row){
            group,
            first,
            self->n_entries - first,
            rows->offset ? rows->offset[row] : 0,
            rows->weights ? rows->weights[row] : 0,
            self->forecasters[group] && cr_breaks_an_alias(self->forecasters[group], rows, row)};
    }
    return CREDO_OK;
}

static void draw_group(const sampling *self, worker_space *own, size_t group) {
    const cr_layout *layout = self->model->groups[group].layout;
    size_t draws = self->options->draws;
    const cr_posterior *posterior = linear_fit(self->model, group)->posterior;
    cr_random random = cr_random_stream(self->options->seed, ALIAS_STREAMS | group);
    own->group = group;
    for (size_t k = 0; k < draws; k++) {
        cr_draw draw = {.slopes = own->scratch};
        cr_draw_curve(self->model, group, self->options->seed, k, own->scratch + layout->p, &draw);
        for (size_t j = 0; j < layout->p; j++) {
            own->centre[j] = layout->columns[j].segment == 0 ? draw.centre[j] : 0;
            own->slopes[j * draws + k] = draw.slopes[j];
            draw.level += (own->centre[j] - draw.centre[j]) * draw.slopes[j];
        }
        own->levels[k] = draw.level;
        own->noise_sds[k] = draw.noise_sd;
        own->mean_weight = draw.mean_weight;
        if (!self->forecasters[group]) continue;
        /* As in predictions it is a t, whose scale follows that of the noise. */
        double stretch = draw.noise_sd / sqrt(posterior->noise_scale2);
        own->unknown_effects[k] = (isfinite(stretch) ? stretch : 1) *
                                  sqrt(posterior->response_scale2) * cr_random_normal(&random);
    }
}

static inline void add_terms(size_t count, const entry *terms, const worker_space *own,
                             size_t draws, double *restrict values) {
    const double *slopes[TERMS_AT_ONCE];
    double distances[TERMS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        slopes[i] = own->slopes + terms[i].column * draws;
        distances[i] = terms[i].value - own->centre[terms[i].column];
    }
    for (size_t k = 0; k < draws; k++)
        for (size_t i = 0; i < count; i++) values[k] += distances[i] * slopes[i][k];
}

static void draw_row(const sampling *self, worker_space *own, size_t index,
                     double *restrict values) {
    const staged_row *row = &self->rows[index];
    const cr_family *family = self->model->family;
    size_t draws = self->options->draws;
    if (row->group == NO_GROUP) {
        for (size_t k = 0; k < draws; k++) values[k] = NAN;
        return;
    }
    if (own->group != row->group) draw_group(self, own, row->group);
    for (size_t k = 0; k < draws; k++) values[k] = own->levels[k] + row->offset;
    for (size_t k = 0; row->breaks_alias && k < draws; k++) values[k] += own->unknown_effects[k];
    size_t term = row->first_entry, end = term + row->n_entries;
    for (; term + TERMS_AT_ONCE <= end; term += TERMS_AT_ONCE)
        add_terms(TERMS_AT_ONCE, self->entries + term, own, draws, values);
    for (; term < end; term++) add_terms(1, self->entries + term, own, draws, values);
    for (size_t k = 0; family->inverse_link && k < draws; k++)
        values[k] = family->inverse_link(values[k]);
    if (!self->options->noise) return;
    cr_random random =
        cr_random_stream(self->options->seed, NOISE_STREAMS | (self->rows_before + index));
    double stretch = row->weight > 0 ? sqrt(own->mean_weight / row->weight) : 1;
    for (size_t k = 0; k < draws; k++)
        values[k] = family->classes
                        ? cr_random_uniform(&random) < values[k]
                        : values[k] + stretch * own->noise_sds[k] * cr_random_normal(&random);
}

static credo_status draw_slice(void *context, int worker, uint64_t slice, credo_error *err) {
    const sampling *self = context;
    worker_space *own = &self->workers[worker];
    size_t first = slice * self->slice_rows, left = self->batch->rows - first;
    cr_batch output = {.rows = cr_smaller(left, self->slice_rows),
                       .first_row = (int64_t)(self->rows_before + first),
                       .cells = own->cells};
    for (size_t row = 0; row < output.rows; row++)
        draw_row(self, own, first + row, own->values + row * self->options->draws);
    for (size_t i = 0; i < self->options->keep.count; i++)
        own->cells[i].texts = self->batch->cells[i].texts + first;
    CR_TRY(self->sink->methods->add(self->sink, worker, &output, err));
    credo_progress progress = {"drawing", "rows", (double)output.first_row, 0};
    return worker == 0 ? cr_progress(self->options->run, progress, err) : CREDO_OK;
}

static credo_status commit_slice(void *context, int worker, uint64_t slice, credo_status worked,
                                 credo_error *err) {
    (void)slice;
    credo_sink *sink = ((const sampling *)context)->sink;
    return worked == CREDO_OK ? sink->methods->commit(sink, worker, err) : worked;
}

static credo_status end_block(void *context, int worker, cr_block *block, credo_error *err) {
    (void)worker;
    sampling *self = context;
    cr_pipeline pipeline = {.work = draw_slice,
                            .commit = commit_slice,
                            .context = self,
                            .chunks = cr_divide_up(block->batch->rows, self->slice_rows)};
    credo_status status = cr_pipeline_run(&pipeline, self->n_workers, err);
    self->rows_before += block->batch->rows;
    return status;
}

static credo_status make_workers(sampling *self, cr_arena *arena, credo_error *err) {
    size_t draws = self->options->draws, kept = self->options->keep.count,
           p = cr_widest_layout(self->model);
    self->workers = CR_NEW(arena, worker_space, (size_t)self->n_workers);
    for (int i = 0; !arena->failed && i < self->n_workers; i++) {
        worker_space *own = &self->workers[i];
        *own = (worker_space){.group = NO_GROUP,
                              .slopes = CR_NEW(arena, double, p *draws),
                              .levels = CR_NEW(arena, double, draws),
                              .noise_sds = CR_NEW(arena, double, draws),
                              .unknown_effects = CR_NEW(arena, double, draws),
                              .centre = CR_NEW(arena, double, p),
                              .scratch = CR_NEW(arena, double, 3 * p),
                              .values = CR_NEW(arena, double, self->slice_rows *draws),
                              .cells = CR_NEW(arena, cr_cells, kept + draws)};
        for (size_t k = 0; !arena->failed && k < draws; k++)
            own->cells[kept + k].numbers = (cr_view){own->values + k, (ptrdiff_t)draws};
    }
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status watch_aliases(sampling *self, cr_arena *arena, credo_error *err) {
    const credo_model *model = self->model;
    self->forecasters = CR_NEW(arena, const cr_forecaster *, model->n_groups);
    if (!self->forecasters) return cr_no_memory(err);
    for (size_t i = 0; i < model->n_groups; i++) {
        if (!model->groups[i].fit || !linear_fit(model, i)->posterior->aliases.count) continue;
        cr_group linear = {.layout = model->groups[i].layout, .fit = linear_fit(model, i)};
        CR_TRY(
            cr_forecaster_create(&linear, false, arena, &self->forecasters[i], &(size_t){0}, err));
    }
    return CREDO_OK;
}

static credo_status run(sampling *self, credo_table *table, cr_arena *arena, credo_error *err) {
    const credo_sample_options *options = self->options;
    cr_row_scan scan = {
        .blocks = {.keep = options->keep, .visit = end_block, .context = self, .workers = 1},
        .begin = begin_block,
        .visit = stage_rows};
    CR_TRY(cr_choose_unseen(options->unseen, &scan.drop_unseen, err));
    CR_TRY(make_workers(self, arena, err));
    CR_TRY(watch_aliases(self, arena, err));
    cr_field *fields = CR_NEW(arena, cr_field, options->draws);
    for (size_t k = 0; fields && k < options->draws; k++)
        fields[k].name = cr_arena_printf(arena, "draw_%zu", k + 1);
    if (arena->failed) return cr_no_memory(err);
    CR_TRY(cr_sink_begin_keeping(self->sink, options->keep, fields, options->draws, table->rows,
                                 self->n_workers, err));
    CR_TRY(cr_model_scan(self->model, table, &scan, &(cr_scan_totals){0}, err));
    return self->sink->methods->finish(self->sink, err);
}

credo_status cr_sample_rows(const credo_model *model, credo_table *table,
                            const credo_sample_options *options, credo_sink *to, credo_error *err) {
    if (options->draws > MOST_DRAWS)
        return cr_fail(err, CREDO_EARG, "each draw of the curve is a column, and the limit is %d",
                       MOST_DRAWS);
    sampling self = {.model = model,
                     .options = options,
                     .sink = to,
                     .n_workers = cr_workers(options->run),
                     .slice_rows = 1 + CELLS_PER_SLICE / options->draws};
    cr_arena arena = {0};
    credo_status status = run(&self, table, &arena, err);
    free(self.rows);
    free(self.entries);
    cr_arena_free(&arena);
    return status;
}
