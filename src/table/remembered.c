#include "table/remembered.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, LARGEST_SLAB = 16 << 20 };

typedef struct kept_batch {
    struct kept_batch *next; /* In its chunk. */
    size_t rows;
    int64_t first_row;
    cr_cells cells[];
} kept_batch;

typedef struct {
    cr_arena arena;
    char *free; /* What is left of the newest slab. */
    size_t room, taken;
    kept_batch *first, *last; /* Of the chunk in hand. */
} keeper;

typedef struct {
    credo_table base;
    credo_table *table;
    size_t budget;
    atomic_size_t spent;
    bool kept;
    cr_arena arena;
    kept_batch **chunks;
    size_t n_chunks, chunk_capacity, longest;
    cr_levels **names; /* By request: what its codes stood for. */
    size_t n_requests;
} remembered;

typedef struct {
    remembered *self;
    const cr_scan *scan;
    keeper *keepers;
} recording;

static bool is_over_budget(remembered *self) { return atomic_load(&self->spent) >= self->budget; }

/* Slabs grow until they are worth huge pages. NULL once the budget or the memory is spent. */
static void *take_room(remembered *self, keeper *own, size_t size) {
    size += -size % ALIGNMENT;
    if (size > own->room) {
        size_t slab = size + (own->taken < LARGEST_SLAB ? 3 * own->taken : LARGEST_SLAB);
        bool allowed = atomic_fetch_add(&self->spent, slab) + slab < self->budget;
        own->free = allowed ? CR_NEW(&own->arena, char, slab) : NULL;
        own->room = own->free ? slab : 0;
        own->taken += slab;
    }
    if (!own->free) {
        atomic_store(&self->spent, self->budget);
        return NULL;
    }
    own->room -= size;
    own->free += size;
    return own->free - size;
}

static bool keep_cells(remembered *self, keeper *own, size_t rows, cr_cells from, cr_cells *to) {
    void *copy = take_room(self, own, rows * (from.codes ? sizeof(int32_t) : sizeof(double)));
    if (!copy) return false;
    *to = from.codes ? (cr_cells){.codes = copy} : (cr_cells){.numbers = {copy, 1}};
    if (from.codes) memcpy(copy, from.codes, rows * sizeof *from.codes);
    for (size_t row = 0; !from.codes && row < rows; row++)
        ((double *)copy)[row] = cr_at(from.numbers, row);
    return true;
}

static void keep_batch(remembered *self, keeper *own, const cr_batch *batch, size_t n_cells) {
    kept_batch *kept = take_room(self, own, sizeof *kept + n_cells * sizeof(cr_cells));
    if (!kept) return;
    *kept = (kept_batch){.rows = batch->rows, .first_row = batch->first_row};
    for (size_t r = 0; r < n_cells; r++)
        if (!keep_cells(self, own, batch->rows, batch->cells[r], &kept->cells[r])) return;
    *(own->first ? &own->last->next : &own->first) = kept;
    own->last = kept;
}

static credo_status record_batch(void *context, int worker, cr_batch *batch, credo_error *err) {
    const recording *job = context;
    if (batch->rows && !is_over_budget(job->self))
        keep_batch(job->self, &job->keepers[worker], batch, job->scan->n_requests);
    return job->scan->visit(job->scan->context, worker, batch, err);
}

static credo_status record_chunk(void *context, int worker, credo_error *err) {
    const recording *job = context;
    remembered *self = job->self;
    keeper *own = &job->keepers[worker];
    if (own->first && !is_over_budget(self)) {
        if (!CR_RESERVE(self->chunks, self->chunk_capacity, self->n_chunks + 1))
            return cr_no_memory(err);
        self->chunks[self->n_chunks++] = own->first;
        for (const kept_batch *batch = own->first; batch; batch = batch->next)
            if (batch->rows > self->longest) self->longest = batch->rows;
    }
    own->first = NULL;
    return job->scan->commit ? job->scan->commit(job->scan->context, worker, err) : CREDO_OK;
}

/* A later scan brings its own dictionaries, so the codes are kept with their names. */
static bool keep_names(remembered *self, const cr_scan *scan) {
    self->names = CR_NEW(&self->arena, cr_levels *, scan->n_requests);
    for (size_t r = 0; self->names && r < scan->n_requests; r++) {
        self->n_requests = r + 1;
        const cr_levels *levels = scan->requests[r].levels;
        if (levels && !(self->names[r] = cr_levels_copy(levels))) return false;
    }
    return self->names != NULL;
}

static credo_status record(remembered *self, const cr_scan *scan, cr_arena *scratch,
                           credo_error *err) {
    recording job = {self, scan, CR_NEW(scratch, keeper, (size_t)scan->workers)};
    if (!job.keepers) return cr_no_memory(err);
    cr_scan inner = *scan;
    inner.again = true;
    inner.visit = record_batch;
    inner.commit = record_chunk;
    inner.context = &job;
    credo_status status = self->table->source->scan(self->table, &inner, err);
    self->kept = status == CREDO_OK && !is_over_budget(self) && keep_names(self, scan);
    if (!self->kept) self->budget = 0;
    for (int i = 0; i < scan->workers; i++)
        cr_arena_adopt(self->kept ? &self->arena : scratch, &job.keepers[i].arena);
    return status;
}

typedef struct {
    const remembered *self;
    const cr_scan *scan;
    int32_t **codes; /* By request, then kept code + 1: the code in the scan's dictionary. */
    size_t n_coded;
    cr_cells *cells; /* These two are shared out among the workers. */
    int32_t *recoded;
} replaying;

static credo_status replay_chunk(void *context, int worker, uint64_t chunk, credo_error *err) {
    const replaying *job = context;
    const cr_scan *scan = job->scan;
    cr_cells *cells = job->cells + (size_t)worker * scan->n_requests;
    for (const kept_batch *kept = job->self->chunks[chunk]; kept; kept = kept->next) {
        int32_t *recoded = job->recoded + (size_t)worker * job->n_coded * job->self->longest;
        for (size_t r = 0; r < scan->n_requests; r++) {
            cells[r] = kept->cells[r];
            if (!cells[r].codes) continue;
            for (size_t row = 0; row < kept->rows; row++)
                recoded[row] = job->codes[r][cells[r].codes[row] + 1];
            cells[r].codes = recoded;
            recoded += kept->rows;
        }
        cr_batch batch = {kept->rows, kept->first_row, cells, SIZE_MAX};
        CR_TRY(scan->visit(scan->context, worker, &batch, err));
    }
    credo_progress progress = {"going over the rows", "chunks", (double)chunk,
                               (double)job->self->n_chunks};
    return worker == 0 ? cr_progress(scan->run, progress, err) : CREDO_OK;
}

static credo_status commit_chunk(void *context, int worker, uint64_t chunk, credo_status worked,
                                 credo_error *err) {
    (void)chunk;
    const cr_scan *scan = ((const replaying *)context)->scan;
    return worked == CREDO_OK && scan->commit ? scan->commit(scan->context, worker, err) : worked;
}

static credo_status translate_codes(const cr_levels *from, cr_levels *into, cr_arena *arena,
                                    int32_t **out, credo_error *err) {
    size_t count = cr_levels_count(from);
    int32_t *codes = *out = CR_NEW(arena, int32_t, count + 1);
    if (!codes) return cr_no_memory(err);
    codes[0] = CR_GAP;
    for (size_t code = 0; code < count; code++)
        CR_TRY(cr_levels_add(into, cr_levels_name(from, (int32_t)code), &codes[code + 1], err));
    return CREDO_OK;
}

static credo_status replay(const remembered *self, const cr_scan *scan, cr_arena *scratch,
                           credo_error *err) {
    replaying job = {self, scan, .codes = CR_NEW(scratch, int32_t *, scan->n_requests)};
    if (!job.codes) return cr_no_memory(err);
    for (size_t r = 0; r < scan->n_requests; r++) {
        if (!self->names[r]) continue;
        CR_TRY(
            translate_codes(self->names[r], scan->requests[r].levels, scratch, &job.codes[r], err));
        job.n_coded++;
    }
    job.cells = CR_NEW(scratch, cr_cells, (size_t)scan->workers * scan->n_requests);
    job.recoded = CR_NEW(scratch, int32_t, (size_t)scan->workers * job.n_coded * self->longest);
    if (scratch->failed) return cr_no_memory(err);
    cr_pipeline pipeline = {
        .work = replay_chunk, .commit = commit_chunk, .context = &job, .chunks = self->n_chunks};
    return cr_pipeline_run(&pipeline, scan->workers, err);
}

static credo_status scan_table(credo_table *table, const cr_scan *scan, credo_error *err) {
    remembered *self = (remembered *)table;
    cr_arena scratch = {0};
    credo_status status =
        (self->kept ? replay(self, scan, &scratch, err) : record(self, scan, &scratch, err));
    cr_arena_free(&scratch);
    return status;
}

static credo_status profile(credo_table *table, size_t column, cr_column_profile *out,
                            credo_error *err) {
    credo_table *inner = ((remembered *)table)->table;
    return inner->source->profile(inner, column, out, err);
}

static void release(credo_table *table) {
    remembered *self = (remembered *)table;
    for (size_t r = 0; r < self->n_requests; r++) cr_levels_free(self->names[r]);
    free(self->chunks);
    cr_arena_free(&self->arena);
    free(self);
}

credo_status cr_table_remember(credo_table *table, size_t budget, credo_table **out,
                               credo_error *err) {
    static const cr_source source = {profile, scan_table, release, NULL};
    remembered *self = calloc(1, sizeof *self);
    *out = (credo_table *)self;
    if (!self) return cr_no_memory(err);
    self->base = *table;
    self->base.source = &source;
    self->table = table;
    self->budget = budget;
    return CREDO_OK;
}
