/* The first pass, for bases with state. As in R, a basis learns from every row where its own
 * argument has a value. Values that cannot be used are skipped here; the main pass names them. */
#include "base/error.h"
#include "base/threads.h"
#include "design/arithmetic.h"
#include "design/reader.h"

#include <math.h>
#include <stdlib.h>

enum { PIECE = 768 };

typedef struct {
    cr_design *design;
    cr_reader reader;
    cr_feature **pupils;
    size_t n_pupils, n_sketches;
    cr_sketch *sketches; /* For each pupil: the totals, and then each worker's. */
    cr_view *inputs;     /* For each worker. */
} lesson;

static cr_sketch *worker_sketches(const lesson *l, int worker) {
    return l->sketches + ((size_t)worker + 1) * l->n_pupils;
}

static bool add_piece(const cr_feature *pupil, const cr_view *inputs, cr_view counts, size_t first,
                      size_t rows, cr_sketch *sketch) {
    double values[PIECE];
    cr_point points[PIECE];
    size_t kept = 0;
    cr_evaluate(pupil->variable->argument, inputs, first, rows, values);
    for (size_t i = 0; i < rows; i++) {
        double count = cr_at(counts, first + i);
        points[kept] = (cr_point){values[i], count};
        kept += isfinite(values[i]) && count > 0 && isfinite(count);
    }
    return cr_sketch_add(sketch, points, kept);
}

static credo_status visit(void *context, int worker, cr_batch *batch, credo_error *err) {
    const lesson *l = context;
    const cr_design *design = l->design;
    cr_view *inputs = l->inputs + (size_t)worker * design->input_keys.count;
    cr_reader_unpack(&l->reader, batch, inputs, NULL);
    cr_view counts = {&(double){1}, 0};
    if (design->counts != CR_GAP)
        counts = inputs[design->variables[design->counts].argument->input];
    for (size_t p = 0; p < l->n_pupils; p++)
        for (size_t first = 0; first < batch->rows; first += PIECE) {
            size_t rows = batch->rows - first < PIECE ? batch->rows - first : PIECE;
            if (!add_piece(l->pupils[p], inputs, counts, first, rows,
                           worker_sketches(l, worker) + p))
                return cr_no_memory(err);
        }
    return CREDO_OK;
}

static credo_status commit(void *context, int worker, credo_error *err) {
    const lesson *l = context;
    for (size_t p = 0; p < l->n_pupils; p++)
        if (!cr_sketch_drain(&l->sketches[p], worker_sketches(l, worker) + p))
            return cr_no_memory(err);
    return CREDO_OK;
}

static credo_status conclude(cr_feature *pupil, cr_sketch *sketch, credo_error *err) {
    if (!sketch->count) return CREDO_OK;
    if (!cr_sketch_finish(sketch)) return cr_no_memory(err);
    cr_call *call = &pupil->call;
    pupil->learned = call->basis->learn(call, sketch);
    for (size_t i = 0; i < call->n_state; i++)
        if (!isfinite(call->state[i]))
            return cr_fail(err, CREDO_EDATA, "the values in %.200s are too large; rescale them",
                           pupil->variable->name);
    if (pupil->learned) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA,
                   "%.200s needs at least %zu different values, and these rows have fewer; use a "
                   "simpler term or, for one part of a larger table, --like",
                   pupil->variable->name, call->needs.degree ? call->needs.degree + 1 : 2);
}

static credo_status teach(lesson *l, credo_table *table, const credo_run *run, cr_arena *arena,
                          credo_error *err) {
    cr_design *design = l->design;
    int workers = cr_workers(run);
    size_t n_sketches = ((size_t)workers + 1) * l->n_pupils;
    bool *wanted = CR_NEW(arena, bool, design->feature_keys.count);
    l->pupils = CR_NEW(arena, cr_feature *, l->n_pupils);
    l->sketches = CR_NEW(arena, cr_sketch, n_sketches);
    l->inputs = CR_NEW(arena, cr_view, (size_t)workers * design->input_keys.count);
    if (arena->failed) return cr_no_memory(err);
    l->n_sketches = n_sketches;
    for (size_t f = 0, p = 0; f < design->feature_keys.count; f++) {
        cr_feature *feature = &design->features[f];
        wanted[f] = !feature->learned || feature->variable->role == CR_ROLE_COUNTS;
        if (feature->learned) continue;
        for (size_t s = p; s < n_sketches; s += l->n_pupils)
            l->sketches[s].needs = feature->call.needs;
        l->pupils[p++] = feature;
    }
    CR_TRY(cr_reader_open(&l->reader, design, wanted, (credo_strings){0}, table, arena, err));
    cr_scan scan = {.requests = l->reader.requests,
                    .n_requests = l->reader.count,
                    .batch_rows = PIECE,
                    .again = true,
                    .visit = visit,
                    .commit = commit,
                    .context = l,
                    .workers = workers,
                    .run = run};
    CR_TRY(table->source->scan(table, &scan, err));
    for (size_t p = 0; p < l->n_pupils; p++) CR_TRY(conclude(l->pupils[p], &l->sketches[p], err));
    return CREDO_OK;
}

credo_status cr_design_learn(cr_design *design, credo_table *table, const credo_run *run,
                             credo_error *err) {
    lesson l = {.design = design};
    for (size_t f = 0; f < design->feature_keys.count; f++)
        l.n_pupils += !design->features[f].learned;
    if (!l.n_pupils) return CREDO_OK;
    cr_arena arena = {0};
    credo_status status = teach(&l, table, run, &arena, err);
    for (size_t s = 0; s < l.n_sketches; s++) cr_sketch_free(&l.sketches[s]);
    cr_arena_free(&arena);
    return status;
}
