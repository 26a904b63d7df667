/* Cuts arrays into a scan's batches. They fall in the same places however the arrays were cut, so
 * columns of the same types give the same bits from any kind of data frame. */
#ifndef CR_TABLE_ARRAYS_BATCHES_H
#define CR_TABLE_ARRAYS_BATCHES_H

#include "table/arrays/array.h"

typedef struct {
    size_t batch_rows, chunk_rows;
} cr_slicing;

/* Whether a request's numbers are doubles already, which as a rule are used where they lie. */
static inline bool cr_is_ready(const cr_request *request, const cr_array *array) {
    return request->as == CR_READ_NUMBERS && array->storage == CREDO_FLOAT64;
}

/* `n_ready` is how many of the requests are. */
cr_slicing cr_choose_slicing(const credo_table *table, const cr_scan *scan, size_t n_ready);

typedef struct cr_batcher cr_batcher; /* One worker's. */

/* NULL if out of memory. */
cr_batcher *cr_batcher_create(const credo_table *table, const cr_scan *scan, size_t batch_rows,
                              int worker);
void cr_batcher_free(cr_batcher *batcher);

/* The array of each request, for the caller to fill in before cr_batcher_add(). */
cr_array *cr_batcher_arrays(cr_batcher *batcher);

/* Begins the chunk that holds these rows of the table. */
void cr_batcher_begin(cr_batcher *batcher, uint64_t first_row, size_t rows);

/* Takes the chunk's next rows from the arrays, and visits each batch that they complete. Their
 * memory must stay in place until the chunk ends. */
credo_status cr_batcher_add(cr_batcher *batcher, size_t first, size_t rows, credo_error *err);

#endif
