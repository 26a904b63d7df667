/* The cells of an array, as one request wants them. */
#ifndef CR_TABLE_ARRAYS_READING_H
#define CR_TABLE_ARRAYS_READING_H

#include "table/arrays/array.h"
#include "table/level_cache.h"

/* One worker's state for one request. Set the first two fields and zero the rest. */
typedef struct {
    const cr_request *request;
    const char *name;  /* Of the column, for messages. */
    size_t failed_row; /* Of the array, after CREDO_EDATA. */
    cr_level_cache known;
    int32_t *small; /* The codes of small whole numbers, plus 1: these need no search. */
    size_t n_small;
} cr_array_reading;

credo_status cr_array_read_numbers(cr_array_reading *reading, const cr_array *array, size_t first,
                                   size_t rows, double *out, credo_error *err);
credo_status cr_array_read_codes(cr_array_reading *reading, const cr_array *array, size_t first,
                                 size_t rows, int32_t *out, credo_error *err);
/* `room` holds CR_CELL_CHARS for each row. */
credo_status cr_array_read_texts(cr_array_reading *reading, const cr_array *array, size_t first,
                                 size_t rows, cr_text *out, char *room, credo_error *err);
void cr_array_reading_free(cr_array_reading *reading);

#endif
