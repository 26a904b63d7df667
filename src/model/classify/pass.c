/* One pass of Newton's method: each block gains working weights and responses, and is summarised.
 * A pass for a head start stops short of that, at a sketch of the derivatives. */
#include "base/error.h"
#include "base/threads.h"
#include "infer/classify/head_start.h"
#include "infer/predictor.h"
#include "kernels/logistic.h"
#include "model/accumulate.h"
#include "model/classify/search.h"

#include <string.h>

/* From this many columns, sketches cost less than the Hessians that they save. */
enum { HEAD_START_COLUMNS = 32, SKETCH_BATCH_ROWS = 128 };

typedef struct {
    const cr_search *search;
    credo_table *table;
    double forget;
    const credo_run *run;
} pass_order;

typedef struct {
    const cr_search *search;
    size_t sketch_size; /* 0 unless the pass is for a sketch of the one quest. */
    double *dense_centre;
    const cr_logistic_kernels *kernels;
    cr_design *design;               /* A copy, for scanning adds levels. */
    const cr_predictor **predictors; /* By quest; NULL where the curve is level. */
    size_t scratch;
} pass;

/* A group's rows in a block: `count` of `order` from `first`. */
typedef struct {
    uint32_t group, first, count;
    double constant;
} stretch;

typedef struct {
    const pass *shared;
    cr_likelihoods *sums;
    double *sketch;
    cr_placer *placer;
    cr_rows placed;
    cr_segment *segments;
    cr_view *values;
    double *scratch;
    uint32_t *stretch_of; /* By group: its stretch + 1 within a block, and 0 between them. */

    cr_arena arena; /* All below; made again when a longer block comes. */
    size_t capacity, n_stretches;
    stretch *stretches;
    uint32_t *order;
    double *sign, *mass, *offset, *curve; /* In that order of the rows. */
    double *grouped[2], *weight, *response;
} worker;

static bool make_room(worker *own, size_t rows) {
    if (rows <= own->capacity) return true;
    cr_arena_free(&own->arena);
    rows += rows / 8;
    own->stretches = CR_NEW(&own->arena, stretch, rows);
    own->order = CR_NEW(&own->arena, uint32_t, rows);
    double **arrays[] = {&own->sign,       &own->mass,       &own->offset, &own->curve,
                         &own->grouped[0], &own->grouped[1], &own->weight, &own->response};
    for (size_t i = 0; i < CR_COUNT(arrays); i++) *arrays[i] = CR_NEW(&own->arena, double, rows);
    own->capacity = own->arena.failed ? 0 : rows;
    return !own->arena.failed;
}

static void order_by_group(worker *own, const cr_block *block) {
    own->n_stretches = 0;
    for (size_t row = 0; row < block->rows; row++) {
        uint32_t group = (uint32_t)block->groups[row];
        if (!own->stretch_of[group]) {
            own->stretches[own->n_stretches] = (stretch){.group = group};
            own->stretch_of[group] = (uint32_t)++own->n_stretches;
        }
        own->stretches[own->stretch_of[group] - 1].first++;
    }
    for (size_t i = 1; i < own->n_stretches; i++)
        own->stretches[i].first += own->stretches[i - 1].first;
    for (size_t row = block->rows; row-- > 0;) {
        stretch *run = &own->stretches[own->stretch_of[block->groups[row]] - 1];
        own->order[--run->first] = (uint32_t)row;
        run->count++;
    }
    for (size_t i = 0; i < own->n_stretches; i++) own->stretch_of[own->stretches[i].group] = 0;
}

static void arrange(worker *own, const cr_block *block) {
    own->stretches[0] = (stretch){.count = (uint32_t)block->rows};
    own->n_stretches = 1;
    if (block->groups) order_by_group(own, block);
    const uint32_t *order = block->groups ? own->order : NULL;
    for (size_t i = 0; i < block->rows; i++)
        own->sign[i] = 2 * block->classes[order ? order[i] : i] - 1;
    for (size_t i = 0; (block->weights || block->counts || block->offset) && i < block->rows; i++) {
        size_t row = order ? order[i] : i;
        own->mass[i] =
            (block->weights ? block->weights[row] : 1) * (block->counts ? block->counts[row] : 1);
        own->offset[i] = block->offset ? block->offset[row] : 0;
    }
}

/* Sets the stretch's constant to NaN if an unchecked block turns out to have a gap. */
static credo_status linearise(worker *own, const cr_block *block, size_t index, stretch *run,
                              credo_error *err) {
    const cr_quest *quest = &own->shared->search->quests[index];
    const cr_predictor *predictor = own->shared->predictors[index];
    run->constant = NAN;
    if (predictor) {
        CR_TRY(cr_place(own->placer, quest->layout, block,
                        block->groups ? own->order + run->first : NULL, run->count, &own->placed,
                        err));
        if (own->placed.rows < run->count) return CREDO_OK;
        cr_predictor_run(predictor, &own->placed, own->scratch, own->curve, NULL);
    }
    for (size_t i = 0; !predictor && i < run->count; i++)
        own->curve[i] = quest->newton.point ? quest->newton.point[0] : 0;
    cr_logistic_rows rows = {.rows = run->count,
                             .curve = own->curve,
                             .offset = block->offset ? own->offset + run->first : NULL,
                             .sign = own->sign + run->first,
                             .mass =
                                 block->weights || block->counts ? own->mass + run->first : NULL,
                             .damping = quest->newton.point ? quest->newton.damping : 1};
    double *weight = block->groups ? own->grouped[0] : own->weight;
    double *response = block->groups ? own->grouped[1] : own->response;
    run->constant = own->shared->kernels->linearise(&rows, weight, response);
    for (size_t i = 0; block->groups && i < run->count; i++) {
        own->weight[own->order[run->first + i]] = weight[i];
        own->response[own->order[run->first + i]] = response[i];
    }
    return CREDO_OK;
}

static credo_status summarise(worker *own, cr_block *block, size_t curve, credo_error *err) {
    const cr_shape *shape = &own->sums->shapes[curve];
    size_t columns = shape->widths[0] - 1;
    memcpy(own->segments, block->segments, shape->n_segments * sizeof *own->segments);
    for (size_t j = 0; j < columns; j++) own->values[j] = block->segments[0].values[j];
    own->values[columns] = (cr_view){own->response, 1};
    own->segments[0].values = own->values;
    cr_block working = {.rows = block->rows,
                        .shape = shape,
                        .segments = own->segments,
                        .parts = block->groups,
                        .counts = own->weight,
                        .batch = block->batch,
                        .source_rows = block->source_rows,
                        .unchecked = block->unchecked};
    CR_TRY(cr_summary_add(own->sums->summaries[curve], &working, err));
    block->recheck = working.recheck;
    return CREDO_OK;
}

static void add_sketch(worker *own) {
    static const double one = 1, zero = 0;
    const cr_rows *placed = &own->placed;
    const cr_layout *layout = placed->layout;
    size_t n = layout->p + 1, n_dense = layout->n_dense;
    double *residual = own->response, *dense = own->scratch, level[CR_SKETCH_SUMS] = {0};
    for (size_t i = 0; i < placed->rows; i++)
        residual[i] = own->weight[i] * (own->response[i] - own->curve[i]);
    cr_sketch_rows rows = {placed->rows, residual, own->weight, own->curve};
    memset(dense, 0, CR_SKETCH_SUMS * n_dense * sizeof *dense);
    own->shared->kernels->sketch(&rows, n_dense, placed->dense, own->shared->dense_centre, dense);
    own->shared->kernels->sketch(&rows, 1, &(cr_view){&one, 0}, &zero, level);
    for (size_t k = 0; k < CR_SKETCH_SUMS; k++) {
        double *sums = own->sketch + k * n;
        for (size_t j = 0; j < n_dense; j++) sums[layout->dense[j]] += dense[k * n_dense + j];
        sums[layout->p] += level[k];
    }
    for (const cr_sparse_entry *entry = placed->sparse; entry < placed->sparse + layout->n_sparse;
         entry++)
        for (size_t i = 0; i < placed->rows; i++)
            if (entry->columns[i] != CR_GAP)
                cr_sketch_value(&rows, i, cr_at(entry->values, i), own->sketch + entry->columns[i],
                                n);
}

static credo_status add_curve(worker *own, cr_block *block, size_t curve, credo_error *err) {
    size_t first = curve * own->shared->search->n_groups;
    for (stretch *run = own->stretches; run < own->stretches + own->n_stretches; run++) {
        CR_TRY(linearise(own, block, first + run->group, run, err));
        if (isfinite(run->constant)) continue;
        block->recheck = block->unchecked;
        return block->unchecked
                   ? CREDO_OK
                   : cr_fail(
                         err, CREDO_EDATA,
                         "the log odds overflow; rescale the columns, the offset or the weights");
    }
    if (own->sketch) {
        add_sketch(own);
        return CREDO_OK;
    }
    CR_TRY(summarise(own, block, curve, err));
    for (size_t i = 0; !block->recheck && i < own->n_stretches; i++)
        own->sums->constants[first + own->stretches[i].group] += own->stretches[i].constant;
    return CREDO_OK;
}

static bool codes_are_below(const int32_t *codes, size_t rows, size_t limit) {
    int32_t beyond = 0;
    for (size_t row = 0; codes && row < rows; row++) beyond |= (int32_t)limit - 1 - codes[row];
    return beyond >= 0;
}

static credo_status add(void *sums, cr_block *block, credo_error *err) {
    worker *own = sums;
    const cr_search *search = own->shared->search;
    /* A class or group that the model lacks may belong to a row that a gap will remove. */
    if (!codes_are_below(block->classes, block->rows, 2) ||
        !codes_are_below(block->groups, block->rows, search->n_groups)) {
        block->recheck = block->unchecked;
        return block->unchecked ? CREDO_OK
                                : cr_fail(err, CREDO_EDATA,
                                          "a pass met a class or a group that the first did not; "
                                          "the data must not change while it is fitted");
    }
    if (!make_room(own, block->rows)) return cr_no_memory(err);
    arrange(own, block);
    /* The first curve's summary takes every value, so no later one meets a gap. */
    for (size_t curve = 0; curve < (own->sketch ? 1 : search->n_curves) && !block->recheck; curve++)
        CR_TRY(add_curve(own, block, curve, err));
    if (block->recheck || own->sketch) return CREDO_OK;
    double rows = block->counts ? 0 : (double)block->rows;
    for (size_t row = 0; block->counts && row < block->rows; row++) rows += block->counts[row];
    own->sums->rows += rows;
    return CREDO_OK;
}

static credo_status drain(void *total, void *sums, credo_error *err) {
    worker *into = total, *own = sums;
    for (size_t j = 0; j < own->shared->sketch_size; j++) {
        into->sketch[j] += own->sketch[j];
        own->sketch[j] = 0;
    }
    return own->sums ? cr_likelihoods_drain(into->sums, own->sums, err) : CREDO_OK;
}

static void discount(void *sums, double factor) {
    worker *own = sums;
    for (size_t j = 0; j < own->shared->sketch_size; j++) own->sketch[j] *= factor;
    if (own->sums) cr_likelihoods_discount(own->sums, factor);
}

static credo_status make_predictor(const cr_quest *quest, cr_arena *arena, const cr_predictor **out,
                                   credo_error *err) {
    size_t p = quest->layout->p;
    cr_curve *curve = CR_NEW(arena, cr_curve, 1);
    double *centre = CR_NEW(arena, double, p);
    if (arena->failed) return cr_no_memory(err);
    for (size_t j = 0; j < p; j++) centre[j] = cr_logistic_centre(&quest->newton.problem, j);
    *curve = (cr_curve){
        .p = p, .level = quest->newton.point[p], .centre = centre, .slopes = quest->newton.point};
    return cr_predictor_create(curve, quest->layout, false, arena, out, err);
}

static credo_status prepare(pass *self, cr_arena *arena, credo_error *err) {
    const cr_search *search = self->search;
    self->predictors = CR_NEW(arena, const cr_predictor *, search->n_curves * search->n_groups);
    const cr_layout *layout = search->quests->layout;
    self->dense_centre = CR_NEW(arena, double, self->sketch_size);
    if (arena->failed) return cr_no_memory(err);
    for (size_t j = 0; self->sketch_size && j < layout->n_dense; j++)
        self->dense_centre[j] =
            cr_logistic_centre(&search->quests->newton.problem, layout->dense[j]);
    self->scratch = self->sketch_size;
    for (size_t i = 0; i < search->n_curves * search->n_groups; i++) {
        if (!search->quests[i].newton.point || search->quests[i].layout->p == 0) continue;
        CR_TRY(make_predictor(&search->quests[i], arena, &self->predictors[i], err));
        size_t scratch = cr_predictor_scratch(self->predictors[i]);
        if (scratch > self->scratch) self->scratch = scratch;
    }
    return cr_design_copy(search->model->design, &self->design, err);
}

static credo_status hire(const pass *self, cr_arena *arena, void **out, credo_error *err) {
    const cr_shape *shape = &cr_design_about(self->design)->shape;
    worker *own = *out = CR_NEW(arena, worker, 1);
    if (!own) return cr_no_memory(err);
    *own = (worker){.shared = self,
                    .placer = cr_placer_create(self->design, false),
                    .segments = CR_NEW(arena, cr_segment, shape->n_segments),
                    .values = CR_NEW(arena, cr_view, shape->widths[0] + 1),
                    .scratch = CR_NEW(arena, double, self->scratch),
                    .stretch_of = CR_NEW(arena, uint32_t, self->search->n_groups)};
    if (self->sketch_size) own->sketch = CR_NEW(arena, double, self->sketch_size);
    if (arena->failed || !own->placer) return cr_no_memory(err);
    return own->sketch ? CREDO_OK : cr_likelihoods_create(self->design, &own->sums, err);
}

static void dismiss(worker *own) {
    if (!own) return;
    cr_likelihoods_free(own->sums);
    cr_placer_free(own->placer);
    cr_arena_free(&own->arena);
}

/* A batch is read twice, so it had best fit in the cache. But rows that were kept come in the first
 * pass's batches, and a file that is read again must give the same bits. */
static size_t batch_rows(const cr_design *design, const credo_table *table) {
    const cr_design_info *about = cr_design_about(design);
    cr_shape shape = about->shape;
    shape.has_parts = about->by || table->rows < 0;
    return cr_summary_batch_rows(&shape);
}

/* `total` has just its sums or its sketch. */
static credo_status run_pass(const pass_order *order, worker total, credo_error *err) {
    pass self = {.search = order->search,
                 .sketch_size =
                     total.sketch ? CR_SKETCH_SUMS * (order->search->quests->layout->p + 1) : 0,
                 .kernels = CR_PICK(cr_logistic, cr_isa_in_use())};
    total.shared = &self;
    credo_run fixed = CR_OPTIONS(credo_run, order->run);
    fixed.threads = cr_workers(order->run);
    cr_arena arena = {0};
    void **workers = CR_NEW(&arena, void *, (size_t)fixed.threads);
    credo_status status = workers ? prepare(&self, &arena, err) : cr_no_memory(err);
    for (int i = 0; status == CREDO_OK && i < fixed.threads; i++)
        status = hire(&self, &arena, &workers[i], err);
    if (status == CREDO_OK) {
        cr_accumulator accumulator = {
            .add = add,
            .drain = drain,
            .discount = discount,
            .batch_rows = total.sketch ? SKETCH_BATCH_ROWS : batch_rows(self.design, order->table),
            .optimistic = true};
        status = cr_accumulate_into(&accumulator, &total, workers, self.design, order->table,
                                    order->forget, &fixed, &(cr_scan_totals){0}, err);
    }
    for (int i = 0; workers && i < fixed.threads; i++) dismiss(workers[i]);
    cr_design_free(self.design);
    cr_arena_free(&arena);
    return status;
}

credo_status cr_search_pass(const cr_search *search, credo_table *table, double forget,
                            const credo_run *run, cr_likelihoods *total, credo_error *err) {
    return run_pass(&(pass_order){search, table, forget, run}, (worker){.sums = total}, err);
}

/* A factor's columns are summed about zero, where most of their values are. */
static void move_to_centre(double centre, const double *level, double *sums, size_t stride) {
    sums[CR_WITH_ITSELF * stride] -=
        centre * (2 * sums[CR_WITH_LEVEL * stride] - centre * level[CR_WITH_LEVEL * stride]);
    for (size_t k = 0; k < CR_WITH_ITSELF; k++) sums[k * stride] -= centre * level[k * stride];
}

static credo_status find_sketch(const void *context, double *sketch, credo_error *err) {
    const pass_order *order = context;
    const cr_quest *quest = order->search->quests;
    size_t p = quest->layout->p;
    memset(sketch, 0, CR_SKETCH_SUMS * (p + 1) * sizeof *sketch);
    CR_TRY(run_pass(order, (worker){.sketch = sketch}, err));
    for (size_t j = 0; j < p; j++)
        if (quest->layout->columns[j].segment != 0)
            move_to_centre(cr_logistic_centre(&quest->newton.problem, j), sketch + p, sketch + j,
                           p + 1);
    return CREDO_OK;
}

credo_status cr_search_head_start(cr_search *search, credo_table *table, double forget,
                                  const credo_run *run, credo_error *err) {
    const cr_design_info *about = cr_design_about(search->model->design);
    cr_quest *quest = search->quests;
    /* A file may have to be parsed for each pass, and then fewer passes are better. */
    if (table->rows < 0 || about->by || about->formulas.count > 1 || !quest->newton.point ||
        quest->layout->n_dense < HEAD_START_COLUMNS || quest->newton.problem.spread.pattern)
        return CREDO_OK;
    return cr_head_start(&quest->newton, find_sketch, &(pass_order){search, table, forget, run},
                         err);
}
