/* Tables of columns and matrices that the caller holds in memory. */
#include "base/error.h"
#include "base/memory.h"
#include "base/threads.h"
#include "table/arrays/batches.h"
#include "table/arrays/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_NAME_CHARS = 24 };

typedef struct {
    credo_table base;
    cr_arena arena;
    credo_matrix matrix;
    credo_column *extra; /* `load` is cleared once the column's array is made. */
    cr_array *arrays;    /* Of the extra columns. */
} array_table;

static bool is_sparse(const array_table *table, size_t column) {
    return table->matrix.row_starts && column < table->matrix.columns;
}

static bool is_dtype(credo_dtype dtype) { return (unsigned)dtype <= CREDO_BOOL; }

static cr_array plain_array(credo_dtype dtype, const void *data, ptrdiff_t stride) {
    return (cr_array){.type = dtype == CREDO_BOOL ? CR_BOOLEAN : CR_NUMBER,
                      .storage = (int)dtype,
                      .data = data,
                      .stride = stride};
}

static credo_status adopt_column(array_table *table, const credo_column *column, cr_array *array,
                                 credo_error *err) {
    if (!is_dtype(column->dtype) || (!column->data && table->base.rows))
        return cr_fail(err, CREDO_EARG, "column '%s' has no data, or an unknown type",
                       column->name);
    *array = plain_array(column->dtype, column->data, column->stride);
    if (column->ticks_per_day > 0) {
        array->type = CR_DATE;
        array->divisor = column->ticks_per_day;
    }
    size_t count = column->levels.count, bytes = 0;
    if (!count) return CREDO_OK;
    for (size_t i = 0; i < count; i++) bytes += strlen(column->levels.items[i]);
    cr_array *dictionary = CR_NEW(&table->arena, cr_array, 1);
    cr_text *texts = CR_NEW(&table->arena, cr_text, count);
    char *heap = CR_NEW(&table->arena, char, bytes);
    if (!dictionary || !texts || !heap) return cr_no_memory(err);
    for (size_t i = 0; i < count; heap += texts[i++].size) {
        texts[i] = (cr_text){heap, strlen(column->levels.items[i])};
        memcpy(heap, column->levels.items[i], texts[i].size);
    }
    *dictionary = (cr_array){
        .type = CR_TEXT, .storage = CR_TEXTS, .data = (char *)texts, .stride = sizeof *texts};
    array->type = CR_TEXT;
    array->dictionary = dictionary;
    array->dictionary_rows = count;
    array->strings = column->strings;
    return CREDO_OK;
}

/* A sparse column gets no data. */
static credo_status array_of(array_table *table, size_t index, cr_array *out, credo_error *err) {
    const credo_matrix *matrix = &table->matrix;
    if (index < matrix->columns) {
        *out = plain_array(matrix->dtype, NULL, matrix->row_stride);
        if (matrix->rows && !matrix->row_starts)
            out->data = (const char *)matrix->data + (ptrdiff_t)index * matrix->column_stride;
        return CREDO_OK;
    }
    credo_column *column = &table->extra[index - matrix->columns];
    cr_array *array = &table->arrays[index - matrix->columns];
    if (column->load) {
        CR_TRY(column->load(column->context, column, err));
        CR_TRY(adopt_column(table, column, array, err));
        column->load = NULL;
    }
    *out = *array;
    return CREDO_OK;
}

static bool is_all_gaps(const cr_array *array, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        double value;
        cr_array_numbers(array, row, 1, &value);
        if (array->dictionary ? value >= 0 : !isnan(value)) return false;
    }
    return true;
}

typedef struct {
    const cr_array *array;
    size_t rows_left;
} whole_column;

static credo_status only_piece(void *context, const cr_array **array, size_t *rows,
                               credo_error *err) {
    (void)err;
    whole_column *column = context;
    *array = column->array;
    *rows = column->rows_left;
    column->rows_left = 0;
    return CREDO_OK;
}

static credo_status profile(credo_table *base, size_t column, cr_column_profile *out,
                            credo_error *err) {
    array_table *table = (array_table *)base;
    cr_array array;
    CR_TRY(array_of(table, column, &array, err));
    if (!is_sparse(table, column) && is_all_gaps(&array, (size_t)base->rows)) array.type = CR_EMPTY;
    *out = (cr_column_profile){.type = array.type};
    if (array.type != CR_TEXT) return CREDO_OK;
    cr_array_pieces pieces = {only_piece, &(whole_column){&array, (size_t)base->rows}};
    return cr_profile_text(pieces, base->columns.items[column], out, err);
}

typedef struct {
    cr_batcher *batcher;
    double *dense; /* A batch of the sparse columns that are wanted. */
} array_worker;

typedef struct {
    array_table *table;
    const cr_scan *scan;
    cr_slicing slicing;
    cr_array *arrays; /* By request. */
    array_worker *workers;
    size_t *places; /* Of each sparse column in a dense row, plus 1; 0 if it is not wanted. */
    size_t dense_width;
} array_scan;

static int64_t index_at(const credo_matrix *matrix, const void *indices, int64_t at) {
    return matrix->index_dtype == CREDO_INT64 ? ((const int64_t *)indices)[at]
                                              : ((const int32_t *)indices)[at];
}

/* Writes rows into zeros, or with `erase` makes them zeros again, at the cost of their entries. */
static credo_status densify(const array_scan *job, size_t first, size_t rows, bool erase,
                            double *dense, credo_error *err) {
    const credo_matrix *matrix = &job->table->matrix;
    const double *values = matrix->data;
    int64_t stored = index_at(matrix, matrix->row_starts, (int64_t)matrix->rows);
    for (size_t row = first; row < first + rows; row++, dense += job->dense_width) {
        int64_t end = index_at(matrix, matrix->row_starts, (int64_t)row + 1);
        for (int64_t k = index_at(matrix, matrix->row_starts, (int64_t)row); k < end; k++) {
            int64_t column = k >= 0 && k < stored ? index_at(matrix, matrix->indices, k) : -1;
            if ((uint64_t)column >= matrix->columns)
                return cr_fail(err, CREDO_EDATA,
                               "row %zu: the sparse matrix has an index out of range", row + 1);
            size_t place = job->places[column];
            if (place) dense[place - 1] = erase ? 0 : dense[place - 1] + values[k];
        }
    }
    return CREDO_OK;
}

static credo_status read_sparse(const array_scan *job, array_worker *worker, size_t first,
                                size_t end, credo_error *err) {
    size_t step = job->slicing.batch_rows, row_size = job->dense_width * sizeof(double);
    if (!worker->dense) {
        if (!(worker->dense = calloc(step, row_size))) return cr_no_memory(err);
        cr_advise_huge(worker->dense, step * row_size);
    }
    cr_array *arrays = cr_batcher_arrays(worker->batcher);
    for (; first < end; first += step) {
        size_t rows = end - first < step ? end - first : step;
        CR_TRY(densify(job, first, rows, false, worker->dense, err));
        for (size_t i = 0; i < job->scan->n_requests; i++) {
            size_t column = job->scan->requests[i].column;
            if (!is_sparse(job->table, column)) continue;
            arrays[i].data = (const char *)&worker->dense[job->places[column] - 1];
            arrays[i].stride = (ptrdiff_t)row_size;
            arrays[i].offset = -(int64_t)first;
        }
        CR_TRY(cr_batcher_add(worker->batcher, first, rows, err));
        CR_TRY(densify(job, first, rows, true, worker->dense, err));
    }
    return CREDO_OK;
}

static credo_status read_chunk(void *context, int index, uint64_t chunk, credo_error *err) {
    const array_scan *job = context;
    array_worker *worker = &job->workers[index];
    if (!worker->batcher) {
        worker->batcher =
            cr_batcher_create(&job->table->base, job->scan, job->slicing.batch_rows, index);
        if (!worker->batcher) return cr_no_memory(err);
        memcpy(cr_batcher_arrays(worker->batcher), job->arrays,
               job->scan->n_requests * sizeof *job->arrays);
    }
    size_t first = chunk * job->slicing.chunk_rows, rows = (size_t)job->table->base.rows - first;
    if (rows > job->slicing.chunk_rows) rows = job->slicing.chunk_rows;
    cr_batcher_begin(worker->batcher, first, rows);
    return job->dense_width ? read_sparse(job, worker, first, first + rows, err)
                            : cr_batcher_add(worker->batcher, first, rows, err);
}

static credo_status commit_chunk(void *context, int worker, uint64_t chunk, credo_status worked,
                                 credo_error *err) {
    (void)chunk;
    const cr_scan *scan = ((const array_scan *)context)->scan;
    return worked == CREDO_OK ? scan->commit(scan->context, worker, err) : worked;
}

static credo_status run_scan(array_scan *job, credo_error *err) {
    const cr_scan *scan = job->scan;
    size_t n_ready = 0;
    for (size_t i = 0; i < scan->n_requests; i++) {
        size_t column = scan->requests[i].column;
        CR_TRY(array_of(job->table, column, &job->arrays[i], err));
        if (is_sparse(job->table, column) && !job->places[column])
            job->places[column] = ++job->dense_width;
        n_ready +=
            !is_sparse(job->table, column) && cr_is_ready(&scan->requests[i], &job->arrays[i]);
    }
    job->slicing = cr_choose_slicing(&job->table->base, scan, n_ready);
    size_t rows = (size_t)job->table->base.rows, step = job->slicing.chunk_rows;
    cr_pipeline pipeline = {.work = read_chunk,
                            .commit = scan->commit ? commit_chunk : NULL,
                            .context = job,
                            .chunks = (rows + step - 1) / step};
    credo_status status = cr_pipeline_run(&pipeline, scan->workers, err);
    for (int i = 0; i < scan->workers; i++) {
        cr_batcher_free(job->workers[i].batcher);
        free(job->workers[i].dense);
    }
    return status;
}

static credo_status scan_arrays(credo_table *base, const cr_scan *scan, credo_error *err) {
    array_table *table = (array_table *)base;
    cr_arena arena = {0};
    array_scan job = {.table = table,
                      .scan = scan,
                      .arrays = CR_NEW(&arena, cr_array, scan->n_requests),
                      .workers = CR_NEW(&arena, array_worker, (size_t)scan->workers),
                      .places = CR_NEW(&arena, size_t, table->matrix.columns)};
    credo_status status = arena.failed ? cr_no_memory(err) : run_scan(&job, err);
    cr_arena_free(&arena);
    return status;
}

static void free_arrays(credo_table *base) { cr_arena_free(&((array_table *)base)->arena); }

static const cr_source array_source = {profile, scan_arrays, free_arrays, NULL};

static credo_status check_matrix(const credo_matrix *matrix, credo_error *err) {
    bool sparse = matrix->row_starts != NULL;
    if (!is_dtype(matrix->dtype) || (!matrix->data && matrix->rows && matrix->columns && !sparse))
        return cr_fail(err, CREDO_EARG, "the matrix has no data, or an unknown type");
    if (sparse && (matrix->dtype != CREDO_FLOAT64 ||
                   (matrix->index_dtype != CREDO_INT32 && matrix->index_dtype != CREDO_INT64)))
        return cr_fail(err, CREDO_EARG,
                       "a sparse matrix must hold doubles, with indices of 32 or 64 bits");
    return CREDO_OK;
}

static credo_status adopt_all(array_table *table, const credo_column *extra, size_t n_extra,
                              credo_error *err) {
    const credo_matrix *matrix = &table->matrix;
    cr_arena *arena = &table->arena;
    size_t p = matrix->columns;
    const char **names = CR_NEW(arena, const char *, p + n_extra);
    char *numbered = cr_arena_alloc(arena, matrix->names ? 0 : p, DEFAULT_NAME_CHARS);
    table->extra = cr_arena_copy(arena, extra, n_extra, sizeof *extra);
    table->arrays = CR_NEW(arena, cr_array, n_extra);
    if (arena->failed) return cr_no_memory(err);
    for (size_t i = 0; i < p; i++) {
        char *name = matrix->names ? cr_arena_string(arena, matrix->names[i])
                                   : numbered + i * DEFAULT_NAME_CHARS;
        if (!matrix->names) cr_format(name, DEFAULT_NAME_CHARS, "x%zu", i);
        names[i] = name;
    }
    for (size_t i = 0; i < n_extra; i++)
        names[p + i] = table->extra[i].name =
            cr_arena_string(arena, extra[i].name ? extra[i].name : "");
    if (arena->failed) return cr_no_memory(err);
    table->base.columns = (credo_strings){names, p + n_extra};
    for (size_t i = 0; i < n_extra; i++)
        if (!extra[i].load) CR_TRY(adopt_column(table, &table->extra[i], &table->arrays[i], err));
    return CREDO_OK;
}

credo_status credo_table_from_matrix(const credo_matrix *given, const credo_column *extra,
                                     size_t n_extra, credo_table **out, credo_error *err) {
    *out = NULL;
    credo_matrix matrix = CR_OPTIONS(credo_matrix, given);
    CR_TRY(check_matrix(&matrix, err));
    cr_arena arena = {0};
    array_table *table = CR_NEW(&arena, array_table, 1);
    if (!table) return cr_no_memory(err);
    *table = (array_table){
        .base = {.source = &array_source, .name = "the table", .rows = (int64_t)matrix.rows},
        .arena = arena,
        .matrix = matrix};
    credo_status status = adopt_all(table, extra, n_extra, err);
    if (status == CREDO_OK)
        *out = &table->base;
    else
        free_arrays(&table->base);
    return status;
}

credo_status credo_table_from_columns(const credo_column *columns, size_t n_columns, size_t rows,
                                      credo_table **out, credo_error *err) {
    credo_matrix none = {.struct_size = sizeof none, .rows = rows};
    return credo_table_from_matrix(&none, columns, n_columns, out, err);
}
