/* The first pass, for bases with state. As in R, a basis learns from every row where its own
 * argument has a value. Values that cannot be used are skipped here; the main pass names them. */
#include "base/error.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "design/formula/arithmetic.h"
#include "design/scan/reader.h"

#include <math.h>

enum { PIECE = 768 };

typedef struct {
    cr_arena arena;
    cr_design *design;
    int workers;
    bool *wanted; /* By feature. */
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
            size_t rows = cr_smaller(batch->rows - first, PIECE);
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

static credo_status open_lesson(lesson *l, cr_design *design, int workers, credo_error *err) {
    *l = (lesson){.design = design, .workers = workers};
    for (size_t f = 0; f < design->feature_keys.count; f++)
        l->n_pupils += !design->features[f].learned;
    size_t n_sketches = ((size_t)workers + 1) * l->n_pupils;
    l->wanted = CR_NEW(&l->arena, bool, design->feature_keys.count);
    l->pupils = CR_NEW(&l->arena, cr_feature *, l->n_pupils);
    l->sketches = CR_NEW(&l->arena, cr_sketch, n_sketches);
    l->inputs = CR_NEW(&l->arena, cr_view, (size_t)workers * design->input_keys.count);
    if (l->arena.failed) return cr_no_memory(err);
    l->n_sketches = n_sketches;
    for (size_t f = 0, p = 0; f < design->feature_keys.count; f++) {
        cr_feature *feature = &design->features[f];
        l->wanted[f] = !feature->learned || feature->variable->role == CR_ROLE_COUNTS;
        if (feature->learned) continue;
        for (size_t s = p; s < n_sketches; s += l->n_pupils)
            l->sketches[s].needs = feature->call.needs;
        l->pupils[p++] = feature;
    }
    return CREDO_OK;
}

static credo_status close_lesson(lesson *l, credo_status status) {
    for (size_t s = 0; s < l->n_sketches; s++) cr_sketch_free(&l->sketches[s]);
    cr_arena_free(&l->arena);
    return status;
}

static credo_status open_reader(lesson *l, const credo_table *table, credo_error *err) {
    return cr_reader_open(&l->reader, l->design, l->wanted, (credo_strings){0}, table, &l->arena,
                          err);
}

static credo_status scan_table(lesson *l, credo_table *table, bool again, const credo_run *run,
                               credo_error *err) {
    CR_TRY(open_reader(l, table, err));
    cr_scan scan = {.requests = l->reader.requests,
                    .n_requests = l->reader.count,
                    .batch_rows = PIECE,
                    .again = again,
                    .visit = visit,
                    .commit = commit,
                    .context = l,
                    .workers = l->workers,
                    .run = run};
    return table->source->scan(table, &scan, err);
}

static credo_status pack(const lesson *l, cr_buffer *out, credo_error *err) {
    for (size_t p = 0; p < l->n_pupils; p++) {
        if (!cr_sketch_finish(&l->sketches[p])) return cr_no_memory(err);
        cr_sketch_pack(&l->sketches[p], out);
    }
    return CREDO_OK;
}

/* A shard's sketches take the place of a worker's. */
static credo_status add_packed(lesson *l, credo_bytes packed, credo_error *err) {
    for (size_t p = 0; p < l->n_pupils; p++)
        CR_TRY(cr_sketch_unpack(worker_sketches(l, 0) + p, &packed, err));
    return commit(l, 0, err);
}

static credo_status ask_shards(lesson *l, const credo_table *table, credo_error *err) {
    CR_TRY(open_reader(l, table, err));
    const char **columns = CR_NEW(&l->arena, const char *, l->reader.count);
    if (!columns) return cr_no_memory(err);
    for (size_t r = 0; r < l->reader.count; r++)
        columns[r] = table->columns.items[l->reader.requests[r].column];
    cr_buffer answer = {0};
    credo_status status =
        cr_ask_shards(table, CR_ASK_SKETCHES, (cr_question){.about = cr_design_to_json(l->design)},
                      (credo_strings){columns, l->reader.count}, &answer, err);
    if (status == CREDO_OK) status = add_packed(l, cr_bytes_of(&answer), err);
    cr_buffer_free(&answer);
    return status;
}

credo_status cr_design_learn(cr_design *design, credo_table *table, const credo_run *run,
                             credo_error *err) {
    bool all_learned = true;
    for (size_t f = 0; f < design->feature_keys.count; f++)
        all_learned &= design->features[f].learned;
    if (all_learned) return CREDO_OK;
    lesson l;
    credo_status status = open_lesson(&l, design, cr_workers(run), err);
    if (status == CREDO_OK)
        status = cr_is_sharded(table) ? ask_shards(&l, table, err)
                                      : scan_table(&l, table, true, run, err);
    for (size_t p = 0; status == CREDO_OK && p < l.n_pupils; p++)
        status = conclude(l.pupils[p], &l.sketches[p], err);
    return close_lesson(&l, status);
}

static credo_status answer(cr_question question, credo_table *shard, const credo_run *run,
                           cr_buffer *out, credo_error *err) {
    cr_design *design;
    lesson l;
    CR_TRY(cr_design_from_json(question.about, &design, err));
    credo_status status = open_lesson(&l, design, cr_workers(run), err);
    if (status == CREDO_OK) status = scan_table(&l, shard, false, run, err);
    if (status == CREDO_OK) status = pack(&l, out, err);
    cr_design_free(design);
    return close_lesson(&l, status);
}

static credo_status add(cr_question question, const credo_bytes *answers, size_t count,
                        cr_buffer *out, credo_error *err) {
    cr_design *design;
    lesson l;
    CR_TRY(cr_design_from_json(question.about, &design, err));
    credo_status status = open_lesson(&l, design, 1, err);
    for (size_t i = 0; status == CREDO_OK && i < count; i++)
        status = add_packed(&l, answers[i], err);
    if (status == CREDO_OK) status = pack(&l, out, err);
    cr_design_free(design);
    return close_lesson(&l, status);
}

const cr_respondent cr_sketch_respondent = {answer, add};
