/* Each row gets a pseudo-random key, and those with the least keys are the sample. Workers skip
 * rows above the bound so far, so a row that is not chosen costs one hash. */
#include "table/sampler.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/sizes.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_CELLS = 1 << 22 };

typedef struct {
    uint64_t key, order;
    double cells[]; /* By request. */
} entry;

typedef struct {
    CR_PER_WORKER char *entries;
    size_t count, capacity; /* In entries, and in bytes. */
    uint64_t rows;          /* Seen since the chunk began. */
} pool;

typedef struct {
    pool total, *pools;
    const cr_sampler *sampler;
    const cr_scan *scan;
    size_t most, entry_size;
    _Atomic uint64_t bound;
    uint64_t committed;
} sampling;

static entry *entry_at(const sampling *job, const pool *own, size_t index) {
    return (entry *)(own->entries + index * job->entry_size);
}

static entry *add_entry(const sampling *job, pool *own) {
    if (!CR_RESERVE(own->entries, own->capacity, (own->count + 1) * job->entry_size)) return NULL;
    return entry_at(job, own, own->count++);
}

static double cell_at(const cr_scan *scan, const cr_batch *batch, size_t request, size_t row) {
    const cr_cells *cells = &batch->cells[request];
    if (scan->requests[request].as == CR_READ_TEXT) return 0;
    if (!scan->requests[request].levels) return cr_at(cells->numbers, row);
    return cells->codes[row] == CR_GAP ? NAN : (double)cells->codes[row];
}

/* A stream's batch does not know its place in the table, so its first numbers stand in for that.
 * Codes cannot, as they vary from run to run. */
static uint64_t salt_of(const cr_scan *scan, const cr_batch *batch, uint64_t place_in_chunk) {
    uint64_t salt = cr_scramble(cr_scramble((uint64_t)batch->first_row + 2) + place_in_chunk), bits;
    for (size_t r = 0; batch->rows && r < scan->n_requests; r++) {
        if (scan->requests[r].levels) continue;
        double value = cell_at(scan, batch, r, 0);
        memcpy(&bits, &value, sizeof bits);
        salt = cr_scramble(salt + (isnan(value) ? 0 : bits));
    }
    return salt;
}

static credo_status visit(void *context, int worker, cr_batch *batch, credo_error *err) {
    sampling *job = context;
    const cr_scan *scan = job->scan;
    pool *own = &job->pools[worker];
    uint64_t salt = salt_of(scan, batch, own->rows), bound = atomic_load(&job->bound);
    own->rows += batch->rows;
    for (size_t row = 0; row < batch->rows; row++) {
        uint64_t key = cr_scramble(salt + row * CR_GOLDEN);
        if (key > bound) continue;
        entry *kept = add_entry(job, own);
        if (!kept) return cr_no_memory(err);
        kept->key = key;
        for (size_t r = 0; r < scan->n_requests; r++) kept->cells[r] = cell_at(scan, batch, r, row);
        own->count -= !job->sampler->keep_gaps && !cr_all_finite(scan->n_requests, kept->cells);
    }
    return scan->visit(scan->context, worker, batch, err);
}

static int by_key(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->order > b->order) - (a->order < b->order);
}

static void trim(sampling *job) {
    if (job->total.count) qsort(job->total.entries, job->total.count, job->entry_size, by_key);
    if (job->total.count < job->most) return;
    job->total.count = job->most;
    atomic_store(&job->bound, entry_at(job, &job->total, job->most - 1)->key);
}

static credo_status commit(void *context, int worker, credo_error *err) {
    sampling *job = context;
    pool *own = &job->pools[worker];
    for (size_t i = 0; i < own->count; i++) {
        if (entry_at(job, own, i)->key > atomic_load(&job->bound)) continue;
        entry *kept = add_entry(job, &job->total);
        if (!kept) return cr_no_memory(err);
        memcpy(kept, entry_at(job, own, i), job->entry_size);
        kept->order = job->committed++;
        if (job->total.count == 2 * job->most) trim(job);
    }
    own->count = own->rows = 0;
    return job->scan->commit ? job->scan->commit(job->scan->context, worker, err) : CREDO_OK;
}

static credo_strings level_names(const cr_levels *levels, cr_arena *arena) {
    size_t count = levels ? cr_levels_count(levels) : 0;
    const char **names = CR_NEW(arena, const char *, count);
    for (size_t code = 0; names && code < count; code++)
        names[code] = cr_arena_string(arena, cr_levels_name(levels, (int32_t)code).data);
    return (credo_strings){names, count};
}

/* A column that was read twice is kept as numbers, which can give its levels again. */
static credo_status keep_columns(cr_sampler *self, const sampling *job, credo_error *err) {
    const cr_scan *scan = job->scan;
    cr_sample sample = {CR_NEW(self->arena, credo_column, scan->n_requests), 0, job->total.count,
                        job->committed > job->most};
    bool *kept = CR_NEW(self->arena, bool, self->base.columns.count);
    for (int of_levels = 0; of_levels < 2; of_levels++)
        for (size_t r = 0; !self->arena->failed && r < scan->n_requests; r++) {
            const cr_request *request = &scan->requests[r];
            if (request->as == CR_READ_TEXT || kept[request->column]) continue;
            if (of_levels != (request->levels != NULL)) continue;
            kept[request->column] = true;
            double *values = CR_NEW(self->arena, double, sample.rows);
            for (size_t row = 0; values && row < sample.rows; row++)
                values[row] = entry_at(job, &job->total, row)->cells[r];
            sample.columns[sample.n_columns++] =
                (credo_column){.name = self->base.columns.items[request->column],
                               .data = values,
                               .stride = sizeof *values,
                               .levels = level_names(request->levels, self->arena),
                               .ticks_per_day = request->as == CR_READ_DATES};
        }
    if (self->arena->failed) return cr_no_memory(err);
    self->sample = sample;
    return CREDO_OK;
}

static credo_status scan_table(credo_table *base, const cr_scan *scan, credo_error *err) {
    cr_sampler *self = (cr_sampler *)base;
    if (self->sample.columns) return self->table->source->scan(self->table, scan, err);
    size_t affordable = 1 + MOST_CELLS / (1 + scan->n_requests);
    sampling job = {.sampler = self,
                    .scan = scan,
                    .most = cr_smaller(self->most_rows, affordable),
                    .entry_size = sizeof(entry) + scan->n_requests * sizeof(double),
                    .bound = UINT64_MAX,
                    .pools = CR_NEW(self->arena, pool, (size_t)scan->workers)};
    if (!job.pools) return cr_no_memory(err);
    cr_scan watched = *scan;
    watched.visit = visit;
    watched.commit = commit;
    watched.context = &job;
    credo_status status = self->table->source->scan(self->table, &watched, err);
    trim(&job);
    if (status == CREDO_OK) status = keep_columns(self, &job, err);
    for (int i = 0; i < scan->workers; i++) free(job.pools[i].entries);
    free(job.total.entries);
    return status;
}

static credo_status profile(credo_table *base, size_t column, cr_column_profile *out,
                            credo_error *err) {
    credo_table *table = ((cr_sampler *)base)->table;
    return table->source->profile(table, column, out, err);
}

cr_sampler cr_sampler_of(credo_table *table, size_t most_rows, bool keep_gaps, cr_arena *arena) {
    static const cr_source source = {profile, scan_table, NULL, NULL};
    cr_sampler sampler = {*table, table, most_rows, keep_gaps, arena, {0}};
    sampler.base.source = &source;
    return sampler;
}
