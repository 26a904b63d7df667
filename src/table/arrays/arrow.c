/* Tables that arrive as an Arrow stream. A producer may be tied to its thread, so a scan goes in
 * rounds: the calling thread pulls some chunks' worth of record batches, all workers read them, and
 * the calling thread releases them. */
#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "table/arrays/arrow_types.h"
#include "table/arrays/batches.h"
#include "table/arrays/profile.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { ROUND_CHUNKS_PER_WORKER = 8, ROUND_CELLS_PER_WORKER = 1 << 23 };

typedef struct {
    ArrowArray batch;
    uint64_t end; /* The table's row that follows its last. */
} held_batch;

typedef struct {
    credo_table base;
    cr_arena arena;
    credo_arrow_options opts;
    ArrowArrayStream stream;
    ArrowSchema schema;
    held_batch *held;
    size_t n_held, capacity;
    uint64_t released, pulled; /* The rows between these are held. */
    uint64_t expected;         /* The stream's length if it was given or has been seen, else 0. */
    bool ended;
    bool *wanted, stale;        /* By column; and whether the stream lacks one of those. */
    size_t *places;             /* Of the wanted columns in the stream's batches, */
    size_t *fetched, n_fetched; /* and the other way round. */
} arrow_table;

static credo_status stream_failed(arrow_table *table, int code, credo_error *err) {
    const char *reason = table->stream.get_last_error(&table->stream);
    return cr_fail(err, code == ENOMEM ? CREDO_ENOMEM : CREDO_EIO, "cannot read the table: %s",
                   reason ? reason : strerror(code));
}

static credo_status malformed(credo_error *err) {
    return cr_fail(err, CREDO_EDATA, "the table's Arrow data does not match its schema");
}

static credo_status check_length(arrow_table *table, credo_error *err) {
    bool wrong = table->ended ? table->pulled != table->expected : table->pulled > table->expected;
    if (table->expected && wrong)
        return cr_fail(err, CREDO_EDATA,
                       "the table had %llu rows but changed as it was read; copy it first",
                       (unsigned long long)table->expected);
    if (table->ended) table->expected = table->pulled;
    return CREDO_OK;
}

/* Holds the rows before `end`, or all that there are. */
static credo_status pull_to(arrow_table *table, uint64_t end, const credo_run *run,
                            credo_error *err) {
    while (!table->ended && table->pulled < end) {
        if (!CR_RESERVE(table->held, table->capacity, table->n_held + 1)) return cr_no_memory(err);
        ArrowArray batch = {0};
        int code = table->stream.get_next(&table->stream, &batch);
        if (code) return stream_failed(table, code, err);
        table->ended = !batch.release;
        if (batch.release && batch.length > 0) {
            table->pulled += (uint64_t)batch.length;
            table->held[table->n_held++] = (held_batch){batch, table->pulled};
            if (batch.null_count > 0)
                return cr_fail(err, CREDO_EDATA, "the table has whole rows that are null");
        } else if (batch.release) {
            batch.release(&batch);
        }
        CR_TRY(check_length(table, err));
        credo_progress done = {"reading", "rows", (double)table->released, (double)table->expected};
        CR_TRY(cr_progress(run, done, err));
    }
    return CREDO_OK;
}

/* Lets go of the batches that lie wholly before `end`. */
static void release_to(arrow_table *table, uint64_t end) {
    size_t count = 0;
    for (; count < table->n_held && table->held[count].end <= end; count++) {
        table->released = table->held[count].end;
        table->held[count].batch.release(&table->held[count].batch);
    }
    table->n_held -= count;
    if (count) memmove(table->held, table->held + count, table->n_held * sizeof *table->held);
}

static void close_stream(arrow_table *table) {
    release_to(table, UINT64_MAX);
    if (table->stream.release) table->stream.release(&table->stream);
    table->stream.release = NULL;
}

static credo_status take_over(arrow_table *table, ArrowArrayStream *stream, ArrowSchema *schema,
                              credo_error *err) {
    if (!stream->release) return cr_fail(err, CREDO_EARG, "the Arrow stream was already released");
    table->stream = *stream;
    stream->release = NULL;
    int code = table->stream.get_schema(&table->stream, schema);
    if (code) return schema->release = NULL, stream_failed(table, code, err);
    if (strcmp(schema->format, "+s") == 0) return CREDO_OK;
    return cr_fail(err, CREDO_EARG, "the data is one column, not a table of named columns");
}

static void expect(credo_table *base, size_t column) {
    arrow_table *table = (arrow_table *)base;
    table->stale |= !table->wanted[column];
    table->wanted[column] = true;
}

static void place_columns(arrow_table *table) {
    table->n_fetched = 0;
    for (size_t i = 0; i < table->base.columns.count; i++)
        if (table->wanted[i]) table->fetched[table->places[i] = table->n_fetched++] = i;
}

static bool can_reopen(const arrow_table *table) {
    return table->opts.reopen || table->opts.select;
}

static credo_status rewind_stream(arrow_table *table, credo_error *err) {
    const credo_arrow_options *opts = &table->opts;
    if (!table->released && !table->stale) return CREDO_OK;
    if (!can_reopen(table))
        return cr_fail(err, CREDO_EARG, "the stream has been read, and cannot be read again");
    close_stream(table);
    ArrowArrayStream *stream;
    ArrowSchema schema = {0};
    place_columns(table);
    CR_TRY(opts->select
               ? opts->select(opts->context, table->fetched, table->n_fetched, &stream, err)
               : opts->reopen(opts->context, &stream, err));
    credo_status status = take_over(table, stream, &schema, err);
    if (status == CREDO_OK &&
        !cr_arrow_same_types(&schema, &table->schema, table->fetched, table->n_fetched))
        status = cr_fail(err, CREDO_EDATA, "the table's columns changed as it was read");
    if (schema.release) schema.release(&schema);
    CR_TRY(status);
    table->released = table->pulled = 0;
    table->ended = table->stale = false;
    return CREDO_OK;
}

typedef struct {
    arrow_table *table;
    size_t index, next; /* Of the column, and of the held batch that comes next. */
    cr_arrow_column column;
} column_walk;

/* The batches stay held for the scan, so a stream that may not fit in memory is followed only about
 * as far as a round would go. */
static credo_status next_piece(void *context, const cr_array **array, size_t *rows,
                               credo_error *err) {
    column_walk *walk = context;
    arrow_table *table = walk->table;
    uint64_t start = walk->next ? table->held[walk->next - 1].end : 0;
    *rows = 0;
    if (!table->opts.rows && start > ROUND_CELLS_PER_WORKER / table->n_fetched) return CREDO_OK;
    CR_TRY(pull_to(table, start + 1, NULL, err));
    if (walk->next == table->n_held) return CREDO_OK;
    const ArrowArray *batch = &table->held[walk->next++].batch;
    if (!cr_arrow_bind(&walk->column, batch, table->places[walk->index])) return malformed(err);
    *array = &walk->column.cells;
    *rows = (size_t)batch->length;
    return CREDO_OK;
}

static credo_status profile(credo_table *base, size_t index, cr_column_profile *out,
                            credo_error *err) {
    column_walk walk = {(arrow_table *)base, .index = index};
    CR_TRY(cr_arrow_describe(walk.table->schema.children[index], &walk.column, err));
    *out = (cr_column_profile){.type = walk.column.cells.type};
    if (out->type != CR_TEXT) return CREDO_OK;
    expect(base, index);
    CR_TRY(rewind_stream(walk.table, err));
    return cr_profile_text((cr_array_pieces){next_piece, &walk}, base->columns.items[index], out,
                           err);
}

typedef struct {
    cr_batcher *batcher;
    cr_arrow_column *columns; /* By request. */
} arrow_worker;

typedef struct {
    arrow_table *table;
    const cr_scan *scan;
    cr_slicing slicing;
    arrow_worker *workers;
    uint64_t first, end; /* The round's rows. */
} arrow_scan;

static const held_batch *holder_of(const arrow_table *table, uint64_t row) {
    size_t low = 0, high = table->n_held - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->held[middle].end > row)
            high = middle;
        else
            low = middle + 1;
    }
    return &table->held[low];
}

static credo_status read_chunk(void *context, int index, uint64_t chunk, credo_error *err) {
    const arrow_scan *job = context;
    const cr_scan *scan = job->scan;
    arrow_worker *worker = &job->workers[index];
    if (!worker->batcher)
        worker->batcher =
            cr_batcher_create(&job->table->base, scan, job->slicing.batch_rows, index);
    if (!worker->batcher) return cr_no_memory(err);
    cr_array *arrays = cr_batcher_arrays(worker->batcher);
    uint64_t row = job->first + chunk * job->slicing.chunk_rows;
    uint64_t end =
        job->end - row < job->slicing.chunk_rows ? job->end : row + job->slicing.chunk_rows;
    cr_batcher_begin(worker->batcher, row, end - row);
    for (const held_batch *held = holder_of(job->table, row); row < end; row = held++->end) {
        for (size_t i = 0; i < scan->n_requests; i++) {
            size_t place = job->table->places[scan->requests[i].column];
            if (!cr_arrow_bind(&worker->columns[i], &held->batch, place)) return malformed(err);
            arrays[i] = worker->columns[i].cells;
        }
        uint64_t start = held->end - (uint64_t)held->batch.length;
        CR_TRY(cr_batcher_add(worker->batcher, row - start, cr_smaller(held->end, end) - row, err));
    }
    return CREDO_OK;
}

static credo_status commit_chunk(void *context, int worker, uint64_t chunk, credo_status worked,
                                 credo_error *err) {
    (void)chunk;
    const cr_scan *scan = ((const arrow_scan *)context)->scan;
    return worked == CREDO_OK ? scan->commit(scan->context, worker, err) : worked;
}

/* Whole batches are held, with the columns that no one wants, so wide tables get short rounds. */
static uint64_t round_rows(const arrow_scan *job) {
    size_t workers = (size_t)job->scan->workers, most = workers * ROUND_CHUNKS_PER_WORKER;
    size_t chunks =
        workers * ROUND_CELLS_PER_WORKER / (job->table->n_fetched + 1) / job->slicing.chunk_rows;
    if (chunks > workers) chunks -= chunks % workers;
    return job->slicing.chunk_rows * (chunks < 1 ? 1 : chunks > most ? most : chunks);
}

static credo_status run_rounds(arrow_scan *job, credo_error *err) {
    arrow_table *table = job->table;
    const cr_scan *scan = job->scan;
    for (size_t i = 0; i < scan->n_requests; i++) expect(&table->base, scan->requests[i].column);
    /* Without a column, a query may not know how many rows it has. */
    if (!scan->n_requests && table->base.columns.count) expect(&table->base, 0);
    CR_TRY(rewind_stream(table, err));
    for (uint64_t step = round_rows(job);; job->first = job->end) {
        CR_TRY(pull_to(table, job->first + step, scan->run, err));
        job->end = cr_smaller(table->pulled, job->first + step);
        cr_pipeline pipeline = {.work = read_chunk,
                                .commit = scan->commit ? commit_chunk : NULL,
                                .context = job,
                                .chunks = (job->end - job->first + job->slicing.chunk_rows - 1) /
                                          job->slicing.chunk_rows};
        CR_TRY(cr_pipeline_run(&pipeline, scan->workers, err));
        /* The last round stays, so a short stream is never opened twice. */
        if (table->ended && job->end == table->pulled) return CREDO_OK;
        if (!scan->again || can_reopen(table)) release_to(table, job->end);
    }
}

static credo_status prepare_workers(arrow_scan *job, cr_arena *arena, credo_error *err) {
    const cr_scan *scan = job->scan;
    cr_arrow_column *columns = CR_NEW(arena, cr_arrow_column, scan->n_requests);
    if (arena->failed) return cr_no_memory(err);
    size_t n_ready = 0;
    for (size_t i = 0; i < scan->n_requests; i++) {
        const cr_request *request = &scan->requests[i];
        CR_TRY(cr_arrow_describe(job->table->schema.children[request->column], &columns[i], err));
        n_ready += cr_is_ready(request, &columns[i].cells);
    }
    job->slicing = cr_choose_slicing(&job->table->base, scan, n_ready);
    for (int i = 0; i < scan->workers; i++)
        job->workers[i].columns = cr_arena_copy(arena, columns, scan->n_requests, sizeof *columns);
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status scan_stream(credo_table *base, const cr_scan *scan, credo_error *err) {
    cr_arena arena = {0};
    arrow_scan job = {.table = (arrow_table *)base,
                      .scan = scan,
                      .workers = CR_NEW(&arena, arrow_worker, (size_t)scan->workers)};
    credo_status status = prepare_workers(&job, &arena, err);
    if (status == CREDO_OK) status = run_rounds(&job, err);
    for (int i = 0; job.workers && i < scan->workers; i++) cr_batcher_free(job.workers[i].batcher);
    cr_arena_free(&arena);
    return status;
}

static void free_stream(credo_table *base) {
    arrow_table *table = (arrow_table *)base;
    close_stream(table);
    if (table->schema.release) table->schema.release(&table->schema);
    free(table->held);
    cr_arena_free(&table->arena);
}

static const cr_source arrow_source = {profile, scan_stream, free_stream, expect};

static credo_status name_columns(arrow_table *table, credo_error *err) {
    size_t count = (size_t)table->schema.n_children;
    const char **names = CR_NEW(&table->arena, const char *, count);
    table->wanted = CR_NEW(&table->arena, bool, count);
    table->places = CR_NEW(&table->arena, size_t, count);
    table->fetched = CR_NEW(&table->arena, size_t, count);
    if (table->arena.failed) return cr_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        names[i] = table->schema.children[i]->name ? table->schema.children[i]->name : "";
        table->wanted[i] = !table->opts.select;
    }
    table->base.columns = (credo_strings){names, count};
    place_columns(table);
    return CREDO_OK;
}

credo_status credo_table_from_arrow(struct ArrowArrayStream *stream,
                                    const credo_arrow_options *given, credo_table **out,
                                    credo_error *err) {
    *out = NULL;
    credo_arrow_options opts = CR_OPTIONS(credo_arrow_options, given);
    cr_arena arena = {0};
    arrow_table *table = CR_NEW(&arena, arrow_table, 1);
    if (!table) {
        if (stream->release) stream->release(stream);
        return cr_no_memory(err);
    }
    *table = (arrow_table){.base = {.source = &arrow_source,
                                    .name = "the table",
                                    .rows = opts.rows ? (int64_t)opts.rows : -1},
                           .arena = arena,
                           .opts = opts,
                           .expected = opts.rows};
    credo_status status = take_over(table, stream, &table->schema, err);
    if (status == CREDO_OK) status = name_columns(table, err);
    if (status == CREDO_OK)
        *out = &table->base;
    else
        free_stream(&table->base);
    return status;
}
