#include "table/arrays/batches.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "table/arrays/reading.h"

#include <stdlib.h>

enum {
    BATCH_CELLS = 32768, /* As doubles they stay in the second-level cache. */
    LONGEST_BATCH = 4096,
    LONG_BATCH = 2048,
    UNCACHED_BATCH = 16384, /* One so long is out of the cache in any case. */
    MOST_CELLS = 1 << 24,
    ROW_MULTIPLE = 64,
    BATCHES_PER_CHUNK = 16,
    SHORTEST_CHUNK = 8192, /* Committing a summary costs about what 200 rows do. */
    LONG_CHUNK = 1 << 17,
    FEW_CHUNKS = 64,
    WORTH_SHARING = 1 << 20, /* Cells. */
};

typedef struct {
    cr_array_reading reading;
    void *cells; /* Made when first needed: doubles are used where they lie. */
    char *room;  /* For cells that are spelled out. */
} lane;

struct cr_batcher {
    cr_arena arena;
    const credo_table *table;
    const cr_scan *scan;
    int worker;
    size_t batch_rows;
    cr_array *arrays;
    lane *lanes;
    cr_cells *cells;
    uint64_t row, end; /* Where the open batch starts and the chunk ends, in the table. */
    size_t filled;
};

cr_slicing cr_choose_slicing(const credo_table *table, const cr_scan *scan, size_t n_ready) {
    size_t width = scan->n_requests + 1,
           cached = cr_smaller(BATCH_CELLS / width + 1, LONGEST_BATCH);
    size_t batch = cr_round_up(cr_larger(cached, scan->batch_rows), ROW_MULTIPLE);
    size_t several = cr_smaller(8 * batch, cr_larger(2 * batch, LONG_CHUNK));
    size_t chunk = cr_larger(cr_larger(BATCHES_PER_CHUNK * cached, several), SHORTEST_CHUNK);
    chunk = cr_round_up(chunk, ROW_MULTIPLE);
    size_t rows = table->rows > 0 ? (size_t)table->rows : SIZE_MAX;
    if (table->rows > 0) {
        /* A few chunks share out evenly only if they are alike and their number is round. */
        size_t chunks = cr_divide_up(rows, chunk);
        size_t worth = scan->row_by_row ? WORTH_SHARING / 4 : WORTH_SHARING; /* Nothing to merge. */
        if (chunks == 1 && rows >= 2 * batch && rows * width >= worth) chunks = 2;
        while (chunks < FEW_CHUNKS && chunks & (chunks - 1)) chunks++;
        chunk = cr_round_up(cr_divide_up(rows, chunks), ROW_MULTIPLE);
    }
    /* With little to convert, nothing need stay in cache for a visit that likes long batches. */
    if (scan->batch_rows >= (8 * n_ready >= 7 * scan->n_requests ? LONG_BATCH : UNCACHED_BATCH)) {
        size_t batches = cr_divide_up(chunk * width, MOST_CELLS);
        batch = cr_larger(batch, cr_round_up(cr_divide_up(chunk, batches), ROW_MULTIPLE));
    }
    return (cr_slicing){cr_smaller(batch, rows), chunk};
}

cr_batcher *cr_batcher_create(const credo_table *table, const cr_scan *scan, size_t batch_rows,
                              int worker) {
    cr_arena arena = {0};
    cr_batcher *batcher = CR_NEW(&arena, cr_batcher, 1);
    cr_array *arrays = CR_NEW(&arena, cr_array, scan->n_requests);
    lane *lanes = CR_NEW(&arena, lane, scan->n_requests);
    cr_cells *cells = CR_NEW(&arena, cr_cells, scan->n_requests);
    if (arena.failed) {
        cr_arena_free(&arena);
        return NULL;
    }
    *batcher = (cr_batcher){.arena = arena,
                            .table = table,
                            .scan = scan,
                            .worker = worker,
                            .batch_rows = batch_rows,
                            .arrays = arrays,
                            .lanes = lanes,
                            .cells = cells};
    for (size_t i = 0; i < scan->n_requests; i++) {
        lanes[i].reading.request = &scan->requests[i];
        lanes[i].reading.name = table->columns.items[scan->requests[i].column];
    }
    return batcher;
}

void cr_batcher_free(cr_batcher *batcher) {
    if (!batcher) return;
    for (size_t i = 0; i < batcher->scan->n_requests; i++)
        cr_array_reading_free(&batcher->lanes[i].reading);
    cr_arena_free(&batcher->arena);
}

cr_array *cr_batcher_arrays(cr_batcher *batcher) { return batcher->arrays; }

void cr_batcher_begin(cr_batcher *batcher, uint64_t first_row, size_t rows) {
    batcher->row = first_row;
    batcher->end = first_row + rows;
    batcher->filled = 0;
}

static void *cells_of(cr_batcher *batcher, size_t request, size_t row_size) {
    lane *own = &batcher->lanes[request];
    if (!own->cells) own->cells = cr_arena_alloc(&batcher->arena, batcher->batch_rows, row_size);
    return own->cells;
}

/* Whether a request is for numbers that need no more than a change of type. */
static bool is_plain(const cr_batcher *batcher, size_t request) {
    const cr_array *array = &batcher->arrays[request];
    return batcher->scan->requests[request].as == CR_READ_NUMBERS && array->type == CR_NUMBER &&
           array->storage <= CREDO_BOOL && !array->valid && !array->divisor;
}

static bool is_doubles(const cr_array *array) {
    return array->storage == CREDO_FLOAT64 && array->stride % (ptrdiff_t)sizeof(double) == 0 &&
           (uintptr_t)array->data % sizeof(double) == 0;
}

/* How many requests, from this plain one on, are neighbours in a row-major matrix. */
static size_t matrix_width(const cr_batcher *batcher, size_t request) {
    const cr_array *arrays = &batcher->arrays[request];
    size_t size = cr_storage_size(arrays->storage), width = 1;
    while (request + width < batcher->scan->n_requests && is_plain(batcher, request + width) &&
           arrays[width].storage == arrays->storage && arrays[width].stride == arrays->stride &&
           arrays[width].offset == arrays->offset && (size_t)labs(arrays->stride) > width * size &&
           (uintptr_t)arrays[width].data == (uintptr_t)arrays->data + width * size)
        width++;
    return width;
}

static credo_status convert_matrix(cr_batcher *batcher, size_t request, size_t width, size_t first,
                                   size_t rows, credo_error *err) {
    const cr_array *array = &batcher->arrays[request];
    ptrdiff_t size = (ptrdiff_t)cr_storage_size(array->storage);
    double *matrix = cells_of(batcher, request, width * sizeof *matrix);
    if (!matrix) return cr_no_memory(err);
    if (array->stride == (ptrdiff_t)width * size)
        cr_convert(array->storage, cr_array_item(array, first), size, rows * width, matrix);
    else
        for (size_t i = 0; i < rows; i++)
            cr_convert(array->storage, cr_array_item(array, first + i), size, width,
                       matrix + i * width);
    for (size_t i = 0; i < width; i++)
        batcher->cells[request + i].numbers = (cr_view){matrix + i, (ptrdiff_t)width};
    return CREDO_OK;
}

/* Appends rows to one request's cells. */
static credo_status convert(cr_batcher *batcher, size_t request, size_t first, size_t rows,
                            credo_error *err) {
    const cr_array *array = &batcher->arrays[request];
    lane *own = &batcher->lanes[request];
    cr_cells *cells = &batcher->cells[request];
    size_t at = batcher->filled;
    cr_reading as = own->reading.request->as;
    if (as == CR_READ_TEXT) {
        cr_text *texts = cells_of(batcher, request, sizeof *texts);
        if (!own->room)
            own->room = cr_arena_alloc(&batcher->arena, batcher->batch_rows, CR_CELL_CHARS);
        if (!texts || !own->room) return cr_no_memory(err);
        cells->texts = texts;
        return cr_array_read_texts(&own->reading, array, first, rows, texts + at,
                                   own->room + at * CR_CELL_CHARS, err);
    }
    if (as == CR_READ_LEVELS || as == CR_READ_NUMERIC_LEVELS) {
        int32_t *codes = cells_of(batcher, request, sizeof *codes);
        if (!codes) return cr_no_memory(err);
        cells->codes = codes;
        return cr_array_read_codes(&own->reading, array, first, rows, codes + at, err);
    }
    double *numbers = cells_of(batcher, request, sizeof *numbers);
    if (!numbers) return cr_no_memory(err);
    cells->numbers = (cr_view){numbers, 1};
    return cr_array_read_numbers(&own->reading, array, first, rows, numbers + at, err);
}

static void blame(const cr_batcher *batcher, size_t row_in_batch, credo_error *err) {
    cr_error_prefix(err, "row %llu: ", (unsigned long long)batcher->row + row_in_batch + 1);
}

/* `whole` says that these rows are a batch by themselves, which may then point at them. */
static credo_status fill(cr_batcher *batcher, size_t first, size_t rows, bool whole,
                         credo_error *err) {
    for (size_t i = 0, width; i < batcher->scan->n_requests; i += width) {
        const cr_array *array = &batcher->arrays[i];
        bool plain = whole && is_plain(batcher, i);
        width = 1;
        if (plain && is_doubles(array)) {
            batcher->cells[i].numbers = (cr_view){(const double *)cr_array_item(array, first),
                                                  array->stride / (ptrdiff_t)sizeof(double)};
        } else if (plain && (width = matrix_width(batcher, i)) > 1) {
            CR_TRY(convert_matrix(batcher, i, width, first, rows, err));
        } else {
            size_t *failed_row = &batcher->lanes[i].reading.failed_row;
            *failed_row = SIZE_MAX;
            credo_status status = convert(batcher, i, first, rows, err);
            if (*failed_row != SIZE_MAX) blame(batcher, batcher->filled + *failed_row - first, err);
            CR_TRY(status);
        }
    }
    batcher->filled += rows;
    return CREDO_OK;
}

static credo_status visit(cr_batcher *batcher, credo_error *err) {
    const cr_scan *scan = batcher->scan;
    int64_t total = batcher->table->rows;
    cr_batch batch = {.rows = batcher->filled,
                      .first_row = total < 0 ? -1 : (int64_t)batcher->row,
                      .cells = batcher->cells,
                      .failed_row = SIZE_MAX};
    credo_status status = scan->visit(scan->context, batcher->worker, &batch, err);
    if (status != CREDO_OK && batch.failed_row != SIZE_MAX) blame(batcher, batch.failed_row, err);
    batcher->row += batcher->filled;
    batcher->filled = 0;
    if (status != CREDO_OK || batcher->worker) return status;
    credo_progress done = {"reading", "rows", (double)batcher->row, total < 0 ? 0 : (double)total};
    return cr_progress(scan->run, done, err);
}

credo_status cr_batcher_add(cr_batcher *batcher, size_t first, size_t rows, credo_error *err) {
    while (rows) {
        size_t length = cr_smaller(batcher->batch_rows, batcher->end - batcher->row);
        size_t taken = cr_smaller(rows, length - batcher->filled);
        CR_TRY(fill(batcher, first, taken, taken == length, err));
        if (batcher->filled == length) CR_TRY(visit(batcher, err));
        first += taken;
        rows -= taken;
    }
    return CREDO_OK;
}
