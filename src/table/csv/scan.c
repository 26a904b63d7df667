/* A scan: each worker reads its chunk a tile at a time into a column-major batch. */
#include "base/error.h"
#include "table/csv/column.h"
#include "table/csv/complaints.h"
#include "table/csv/csv.h"

#include <math.h>
#include <string.h>

enum {
    BATCH_CELLS = 1 << 13,
    LONGEST_BATCH = 1 << 11,
    BATCHES_IN_CHUNK = 4,
    USUAL_BLOCK = 1 << 20,
    LONG_BATCH = 1 << 13,
    BLOCK_FOR_LONG_BATCHES = 1 << 22,
    BLOCK_FOR_A_REQUEST = 1 << 15,
    LARGEST_BLOCK = 1 << 24,
};

typedef struct {
    CR_PER_WORKER cr_arena arena;
    cr_column_reader *readers; /* For each request. */
    cr_cells *cells;
    int32_t *row_starts;
    const cr_csv_file *file; /* The one that the rest is set up for. */
    cr_arena file_arena;
    cr_tile tile;
    bool visited; /* Since its last commit. */
} worker_state;

typedef struct {
    const cr_scan *scan;
    cr_conversion conversion;
    size_t batch_rows;
    cr_request *requests; /* The scan's, as a file reads them. */
    size_t *places;       /* Of each request's column, in the file being read. */
    bool *booleans;
    worker_state *workers;
} scanner;

static bool is_numeric(cr_reading as) {
    return as == CR_READ_NUMBERS || as == CR_READ_DATES || as == CR_READ_TRUTH;
}

static size_t longest_batch(const scanner *job) {
    return job->batch_rows + job->batch_rows / 2 / CR_CSV_TILE * CR_CSV_TILE;
}

/* A batch runs on to take in a short end of its chunk, which would be slow to sum by itself. */
static bool batch_goes_on(const scanner *job, const cr_chunk *chunk, size_t start, size_t rows) {
    size_t left = chunk->text.size - chunk->at;
    if (chunk->at >= chunk->text.size || rows >= longest_batch(job)) return false;
    return rows < job->batch_rows ||
           left * rows <= (chunk->at - start) * (longest_batch(job) - rows);
}

static void create_readers(const scanner *job, worker_state *own) {
    const cr_scan *scan = job->scan;
    /* Columns a power of two apart would compete for the same cache sets. */
    size_t rows = longest_batch(job), pitch = rows + CR_CSV_LANES, n_numeric = 0;
    for (size_t i = 0; i < scan->n_requests; i++) n_numeric += is_numeric(scan->requests[i].as);
    double *numbers = CR_NEW(&own->arena, double, n_numeric *pitch);
    own->readers = CR_NEW(&own->arena, cr_column_reader, scan->n_requests);
    own->cells = CR_NEW(&own->arena, cr_cells, scan->n_requests);
    own->row_starts = CR_NEW(&own->arena, int32_t, rows);
    for (size_t i = 0; i < scan->n_requests && !own->arena.failed; i++) {
        cr_column_reader *reader = &own->readers[i];
        reader->request = job->requests[i];
        reader->booleans = job->booleans[i];
        if (is_numeric(reader->request.as)) {
            own->cells[i].numbers = (cr_view){reader->numbers = numbers, 1};
            numbers += pitch;
        } else if (reader->request.as == CR_READ_TEXT) {
            own->cells[i].texts = reader->texts = CR_NEW(&own->arena, cr_text, rows);
        } else {
            own->cells[i].codes = reader->codes = CR_NEW(&own->arena, int32_t, rows);
        }
    }
}

static credo_status prepare(const scanner *job, worker_state *own, credo_error *err) {
    if (own->file == job->conversion.file) return CREDO_OK;
    if (!own->file) create_readers(job, own);
    cr_arena_free(&own->file_arena);
    own->tile = cr_tile_create(&job->conversion.file->dialect, &own->file_arena);
    if (own->arena.failed || own->file_arena.failed) return cr_no_memory(err);
    own->file = job->conversion.file;
    for (size_t i = 0; i < job->scan->n_requests; i++)
        own->readers[i].request.column = job->places[i];
    return CREDO_OK;
}

static size_t count_totals(cr_csv_column labels) {
    size_t count = 0;
    for (size_t row = 0; row < labels.rows; row++)
        count += cr_cell_is_total(cr_cell_content(cr_column_field(&labels, row)));
    return count;
}

/* A row of sums below the data would be one huge observation. A label that recurs is a category. */
static credo_status check_last_row(const cr_csv_file *file, const cr_tile *tile, cr_chunk *chunk,
                                   credo_error *err) {
    cr_csv_column labels = cr_tile_column(tile, 0);
    if (!labels.rows || file->sample.rows < 3 || file->dialect.width == 1) return CREDO_OK;
    cr_text field = cr_column_field(&labels, labels.rows - 1), label = cr_cell_content(field);
    if (!cr_cell_is_total(label) || count_totals(labels) > 1 ||
        count_totals(file->sample) > file->sample_is_all)
        return CREDO_OK;
    chunk->at = (size_t)(field.data - chunk->text.data);
    return cr_complain_of_total(label, err);
}

/* After a failure the other columns are still read above it, so that the first fault is reported.
 */
static credo_status read_tile(const scanner *job, worker_state *own, cr_chunk *chunk, size_t first,
                              credo_error *err) {
    cr_tile *tile = &own->tile;
    credo_status status = cr_tile_next(tile, chunk, err);
    if (status == CREDO_OK && !job->scan->row_by_row && chunk->last &&
        chunk->at == chunk->text.size) {
        status = check_last_row(own->file, tile, chunk, err);
        tile->rows -= status != CREDO_OK;
    }
    for (size_t i = 0; i < job->scan->n_requests; i++) {
        cr_column_reader *reader = &own->readers[i];
        size_t row;
        credo_status read = cr_column_read(reader, &job->conversion, chunk, tile, first, &row, err);
        if (read == CREDO_OK) continue;
        status = read;
        tile->rows = row;
        chunk->at = (size_t)tile->bounds[row * tile->stride + reader->request.column] + 1;
    }
    for (size_t row = 0; row < tile->rows; row++)
        own->row_starts[first + row] = tile->bounds[row * tile->stride] + 1;
    return status;
}

/* Where the blank rows begin that a spreadsheet leaves below a table. */
static size_t end_of_table(const cr_chunk *chunk, char separator) {
    size_t end = chunk->text.size;
    while (
        chunk->last && end &&
        (chunk->text.data[end - 1] == separator || strchr("\r\n\t \"", chunk->text.data[end - 1])))
        end--;
    return end;
}

static credo_status read_chunk(void *context, int worker, cr_chunk *chunk, credo_error *err) {
    const scanner *job = context;
    worker_state *own = &job->workers[worker];
    CR_TRY(prepare(job, own, err));
    if (job->scan->row_by_row)
        own->tile.gaps_until = end_of_table(chunk, own->file->dialect.separator);
    while (chunk->at < chunk->text.size) {
        cr_batch batch = {.first_row = -1, .cells = own->cells, .failed_row = SIZE_MAX};
        for (size_t start = chunk->at; batch_goes_on(job, chunk, start, batch.rows);
             batch.rows += own->tile.rows)
            CR_TRY(read_tile(job, own, chunk, batch.rows, err));
        if (!batch.rows) break;
        own->visited = true;
        size_t rows = batch.rows;
        credo_status status = job->scan->visit(job->scan->context, worker, &batch, err);
        if (status == CREDO_OK) continue;
        chunk->at = batch.failed_row < rows ? (size_t)own->row_starts[batch.failed_row] : SIZE_MAX;
        return status;
    }
    return CREDO_OK;
}

static credo_status commit_chunk(void *context, int worker, credo_error *err) {
    const scanner *job = context;
    bool visited = job->workers[worker].visited;
    job->workers[worker].visited = false;
    return visited && job->scan->commit ? job->scan->commit(job->scan->context, worker, err)
                                        : CREDO_OK;
}

static size_t choose_batch_rows(const cr_scan *scan) {
    size_t rows = BATCH_CELLS / (scan->n_requests + 1);
    if (rows > LONGEST_BATCH) rows = LONGEST_BATCH;
    if (rows < scan->batch_rows) rows = scan->batch_rows;
    return rows ? (rows + CR_CSV_TILE - 1) / CR_CSV_TILE * CR_CSV_TILE : CR_CSV_TILE;
}

/* About the size of a core's cache, unless many columns, levels or groups need more rows to pay for
 * each commit. */
static size_t choose_block_bytes(const cr_scan *scan, const cr_csv_file *file) {
    size_t columns = file->dialect.columns.count, bytes = CR_SMALLEST_BLOCK;
    double share = scan->n_requests < columns ? (double)scan->n_requests / (double)columns : 1;
    double wanted = BATCHES_IN_CHUNK * (double)scan->batch_rows * (double)file->row_bytes * share;
    double usual = scan->batch_rows < LONG_BATCH ? USUAL_BLOCK : BLOCK_FOR_LONG_BATCHES;
    double most = fmax(usual, (double)scan->n_requests * BLOCK_FOR_A_REQUEST);
    while (bytes < LARGEST_BLOCK && 1.5 * (double)bytes < fmin(wanted, most)) bytes *= 2;
    return bytes;
}

static credo_status scan_files(cr_csv *csv, scanner *job, credo_error *err) {
    const cr_scan *scan = job->scan;
    cr_chunking chunking = {.again = scan->again,
                            .work = read_chunk,
                            .commit = commit_chunk,
                            .context = job,
                            .workers = scan->workers,
                            .run = scan->run,
                            .progress = {.task = "reading", .unit = "bytes"}};
    bool sizes_known = true;
    for (size_t i = 0; i < csv->n_files; i++) {
        chunking.progress.total += (double)csv->files[i].stored_size;
        sizes_known = sizes_known && csv->files[i].stored_size;
    }
    if (!sizes_known) chunking.progress.total = 0;
    for (cr_csv_file *file = csv->files; file < csv->files + csv->n_files; file++) {
        CR_TRY(cr_csv_acquire(csv, file, err));
        for (size_t i = 0; i < scan->n_requests; i++)
            CR_TRY(cr_csv_locate(csv, file, scan->requests[i].column, &job->places[i], err));
        job->conversion.file = chunking.file = file;
        chunking.block_bytes = choose_block_bytes(scan, file);
        CR_TRY(cr_read_chunks(&chunking, err));
        chunking.progress.done +=
            (double)cr_input_stored(file->input, (uint64_t)cr_input_size(file->input));
        cr_csv_release(csv, file);
    }
    return CREDO_OK;
}

/* A data frame's categories 1 and 2.5 are text to a model, and a file may say 1.0 and 2.50. */
static cr_request adapt(cr_request request) {
    if (request.as == CR_READ_LEVELS && cr_levels_are_numbers(request.levels))
        request.as = CR_READ_NUMERIC_LEVELS;
    return request;
}

credo_status cr_csv_scan(credo_table *table, const cr_scan *scan, credo_error *err) {
    cr_csv *csv = (cr_csv *)table;
    cr_arena arena = {0};
    scanner job = {.scan = scan,
                   .batch_rows = choose_batch_rows(scan),
                   .requests = CR_NEW(&arena, cr_request, scan->n_requests),
                   .places = CR_NEW(&arena, size_t, scan->n_requests),
                   .booleans = CR_NEW(&arena, bool, scan->n_requests),
                   .workers = CR_NEW(&arena, worker_state, (size_t)scan->workers)};
    cr_conversion_init(&job.conversion, &csv->settings);
    for (size_t i = 0; !arena.failed && i < scan->n_requests; i++) {
        job.requests[i] = adapt(scan->requests[i]);
        job.booleans[i] = cr_csv_may_be_boolean(csv, scan->requests[i].column);
    }
    credo_status status = arena.failed ? cr_no_memory(err) : scan_files(csv, &job, err);
    for (int i = 0; job.workers && i < scan->workers; i++) {
        worker_state *own = &job.workers[i];
        for (size_t j = 0; own->readers && j < scan->n_requests; j++)
            cr_column_reader_free(&own->readers[j]);
        cr_arena_free(&own->arena);
        cr_arena_free(&own->file_arena);
    }
    cr_arena_free(&arena);
    return status;
}
