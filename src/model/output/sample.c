/* Draws of the coefficients. */
#include "model/output/sample.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "math/matrix.h"

#include <math.h>

enum { DEFAULT_DRAWS = 1000, CELLS_PER_CHUNK = 1 << 14, DRAW_BITS = 39 };

void cr_draw_curve(const credo_model *model, size_t group, uint64_t seed, uint64_t k,
                   double *scratch, cr_draw *out) {
    cr_random random = cr_random_stream(seed, (uint64_t)group << DRAW_BITS | k);
    model->family->draw(&model->groups[group], &random, scratch, out);
}

size_t cr_widest_layout(const credo_model *model) {
    size_t widest = 0;
    for (size_t i = 0; i < model->n_groups; i++)
        if (model->groups[i].fit && model->groups[i].layout->p > widest)
            widest = model->groups[i].layout->p;
    return widest;
}

typedef struct {
    double *values; /* A row for each draw. */
    double *scratch;
    size_t *places; /* Each coefficient's column. */
    cr_text *groups;
    cr_cells *cells;
} worker_space;

typedef struct {
    const credo_model *model;
    const credo_sample_options *options;
    credo_sink *sink;
    cr_levels *names; /* Of the coefficients of all groups, which may have different levels. */
    size_t width;     /* Those, and the noise. */
    bool has_noise;
    size_t *fitted; /* The groups that have a fit. */
    size_t n_fitted;
    uint64_t chunk_draws, group_chunks;
    worker_space *workers;
} sampling;

static cr_text name_of(const cr_layout *layout, size_t coefficient) {
    return cr_as_text(cr_coefficient_name(layout, coefficient));
}

static credo_status draw_chunk(void *context, int worker, uint64_t chunk, credo_error *err) {
    const sampling *self = context;
    const worker_space *own = &self->workers[worker];
    uint64_t draws = self->options->draws, first = chunk % self->group_chunks * self->chunk_draws;
    size_t rank = chunk / self->group_chunks, rows = cr_smaller(draws - first, self->chunk_draws);
    const cr_group *group = &self->model->groups[self->fitted[rank]];
    const cr_layout *layout = group->layout;
    for (size_t j = !layout->intercept; j <= layout->p; j++)
        own->places[j] = (size_t)cr_levels_find(self->names, name_of(layout, j));
    for (size_t row = 0; row < rows; row++) {
        double *values = own->values + row * self->width;
        cr_draw draw = {.slopes = own->scratch};
        cr_draw_curve(self->model, self->fitted[rank], self->options->seed, first + row,
                      own->scratch + layout->p, &draw);
        for (size_t i = 0; i < self->width; i++) values[i] = NAN;
        if (layout->intercept)
            values[own->places[0]] = draw.level - cr_dot(layout->p, draw.slopes, draw.centre);
        for (size_t j = 0; j < layout->p; j++) values[own->places[j + 1]] = draw.slopes[j];
        if (self->has_noise) values[self->width - 1] = draw.noise_sd;
        if (group->name) own->groups[row] = cr_as_text(group->name);
    }
    cr_batch batch = {.rows = rows,
                      .first_row = (int64_t)(rank * draws + first),
                      .cells = own->cells + !group->name};
    CR_TRY(self->sink->methods->add(self->sink, worker, &batch, err));
    credo_progress progress = {"drawing", "draws", (double)batch.first_row,
                               (double)self->n_fitted * (double)draws};
    return worker == 0 ? cr_progress(self->options->run, progress, err) : CREDO_OK;
}

static credo_status commit_chunk(void *context, int worker, uint64_t chunk, credo_status worked,
                                 credo_error *err) {
    (void)chunk;
    credo_sink *sink = ((const sampling *)context)->sink;
    return worked == CREDO_OK ? sink->methods->commit(sink, worker, err) : worked;
}

static credo_status gather_names(sampling *self, cr_arena *arena, credo_error *err) {
    const credo_model *model = self->model;
    self->fitted = CR_NEW(arena, size_t, model->n_groups);
    if (!self->fitted) return cr_no_memory(err);
    for (size_t i = 0; i < model->n_groups; i++) {
        const cr_layout *layout = model->groups[i].layout;
        if (!model->groups[i].fit) continue;
        self->fitted[self->n_fitted++] = i;
        for (size_t j = !layout->intercept; j <= layout->p; j++)
            CR_TRY(cr_levels_add(self->names, name_of(layout, j), &(int32_t){0}, err));
    }
    self->has_noise = !model->family->classes;
    self->width = cr_levels_count(self->names) + self->has_noise;
    return CREDO_OK;
}

static bool is_coefficient(const sampling *self, const char *name) {
    return cr_levels_find(self->names, cr_as_text(name)) != CR_GAP;
}

static credo_status begin_output(const sampling *self, int workers, cr_arena *arena,
                                 credo_error *err) {
    cr_field *fields = CR_NEW(arena, cr_field, 1 + self->width);
    if (!fields) return cr_no_memory(err);
    fields[0] = (cr_field){is_coefficient(self, "group") ? "(group)" : "group", true};
    for (size_t i = 0; i < self->width - self->has_noise; i++)
        fields[1 + i].name = cr_levels_name(self->names, (int32_t)i).data;
    if (self->has_noise)
        fields[self->width].name = is_coefficient(self, "noise_sd") ? "(noise_sd)" : "noise_sd";
    size_t skip = !self->model->groups[0].name;
    return self->sink->methods->begin(self->sink, fields + skip, 1 + self->width - skip,
                                      (int64_t)(self->n_fitted * self->options->draws), workers,
                                      err);
}

static credo_status sample_coefficients(sampling *self, cr_arena *arena, credo_error *err) {
    CR_TRY(gather_names(self, arena, err));
    int workers = cr_workers(self->options->run);
    size_t p = cr_widest_layout(self->model);
    self->chunk_draws = 1 + CELLS_PER_CHUNK / (self->width + 1);
    self->group_chunks = cr_divide_up(self->options->draws, self->chunk_draws);
    self->workers = CR_NEW(arena, worker_space, (size_t)workers);
    for (int i = 0; !arena->failed && i < workers; i++) {
        worker_space *own = &self->workers[i];
        *own = (worker_space){CR_NEW(arena, double, self->chunk_draws * self->width),
                              CR_NEW(arena, double, 3 * p), CR_NEW(arena, size_t, p + 1),
                              CR_NEW(arena, cr_text, self->chunk_draws),
                              CR_NEW(arena, cr_cells, 1 + self->width)};
        if (arena->failed) break;
        own->cells[0].texts = own->groups;
        for (size_t k = 0; k < self->width; k++)
            own->cells[1 + k].numbers = (cr_view){own->values + k, (ptrdiff_t)self->width};
    }
    if (arena->failed) return cr_no_memory(err);
    CR_TRY(begin_output(self, workers, arena, err));
    cr_pipeline pipeline = {.work = draw_chunk,
                            .commit = commit_chunk,
                            .context = self,
                            .chunks = self->n_fitted * self->group_chunks};
    CR_TRY(cr_pipeline_run(&pipeline, workers, err));
    return self->sink->methods->finish(self->sink, err);
}

credo_status credo_sample(const credo_model *model, credo_table *table,
                          const credo_sample_options *opts, credo_sink *to, credo_error *err) {
    credo_sample_options options = CR_OPTIONS(credo_sample_options, opts);
    if (!options.draws) options.draws = DEFAULT_DRAWS;
    CR_TRY(cr_require_solved(model, err));
    if (!model->family->draw)
        return cr_fail(
            err, CREDO_EARG,
            "the family '%s' has no coefficients to draw; predict gives its probabilities",
            model->family->name);
    if (options.draws >> DRAW_BITS)
        return cr_fail(err, CREDO_EARG, "the limit is 2^%d draws", DRAW_BITS);
    if (table) return cr_sample_rows(model, table, &options, to, err);
    if (options.noise || options.keep.count)
        return cr_fail(err, CREDO_EARG, "--noise and --keep need a table of rows to draw at");
    sampling self = {.model = model, .options = &options, .sink = to, .names = cr_levels_create()};
    cr_arena arena = {0};
    credo_status status = self.names ? sample_coefficients(&self, &arena, err) : cr_no_memory(err);
    cr_levels_free(self.names);
    cr_arena_free(&arena);
    return status;
}
