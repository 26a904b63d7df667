/* A column that lies in someone else's memory, laid out as NumPy or Arrow would. */
#ifndef CR_TABLE_ARRAYS_ARRAY_H
#define CR_TABLE_ARRAYS_ARRAY_H

#include "table/table.h"

/* These continue credo_dtype. */
enum {
    CR_FLOAT16 = CREDO_BOOL + 1,
    CR_BITS,
    CR_WIDE_INTEGER, /* Two's complement, of `stride` bytes. */
    CR_NO_VALUES,
    CR_TEXTS,     /* cr_text. */
    CR_OFFSETS32, /* Into the first of `heaps`. */
    CR_OFFSETS64,
    CR_TEXT_VIEWS, /* Arrow's: short text in place, the rest in one of `heaps`. */
};

typedef struct cr_array cr_array;
struct cr_array {
    cr_column_type type;
    int storage;
    const char *data;
    ptrdiff_t stride;
    int64_t offset;       /* Row r is item r + offset. */
    const uint8_t *valid; /* A bit for each item, or NULL if all are. */
    const void *const *heaps;
    double divisor;             /* If not 0, it turns a stored number into the value. */
    const cr_array *dictionary; /* If set, the items are its rows, and a negative one is a gap. */
    size_t dictionary_rows;
    bool strings; /* The dictionary only saves space, and does not make the column a factor. */
};

/* The bytes in an item of that storage; 0 if it is none of the fixed sizes. */
size_t cr_storage_size(int storage);

static inline const char *cr_array_item(const cr_array *array, size_t row) {
    return array->data + ((int64_t)row + array->offset) * array->stride;
}

static inline bool cr_array_has_text(const cr_array *array) { return array->storage >= CR_TEXTS; }

/* Converts `count` adjacent items of a numeric storage, `stride` bytes apart. */
void cr_convert(int storage, const char *items, ptrdiff_t stride, size_t count, double *out);

/* The values of an array that has no text; NaN is a gap. A dictionary is not looked up. */
void cr_array_numbers(const cr_array *array, size_t first, size_t rows, double *out);

/* A cell as a file would show it, and empty for a gap. It may be written in `room`. A dictionary
 * is not looked up. */
enum { CR_CELL_CHARS = 48 };
cr_text cr_array_text(const cr_array *array, size_t row, char room[CR_CELL_CHARS]);

#endif
