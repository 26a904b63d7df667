/* Sources of rows. A table is read by one call at a time. */
#ifndef CREDO_TABLE_H
#define CREDO_TABLE_H

#include <credo/base.h>

typedef struct credo_table credo_table;

typedef struct {
    size_t struct_size;
    const char *separator; /* One character or "tab"; by default found from the first lines. */
    const char *decimal;   /* "." or ","; by default found from the first lines. */
    const char *encoding;  /* A name that iconv knows; by default UTF-8. */
    uint64_t skip;         /* Lines above the header. */
    bool no_header;        /* The columns are then V1, V2, ... */
    credo_strings na;      /* More spellings of a gap. */
} credo_csv_options;

/** The rows of one or more delimited text files, plain or compressed; "-" is standard input. */
CREDO_API credo_status credo_table_open(credo_strings paths, const credo_csv_options *opts,
                                        credo_table **out, credo_error *err);

typedef enum {
    CREDO_FLOAT64, /* NaN is a gap. */
    CREDO_FLOAT32,
    CREDO_INT8,
    CREDO_INT16,
    CREDO_INT32,
    CREDO_INT64,
    CREDO_UINT8,
    CREDO_UINT16,
    CREDO_UINT32,
    CREDO_UINT64,
    CREDO_BOOL /* One byte each; -1 is a gap. */
} credo_dtype;

typedef struct credo_column credo_column;
struct credo_column {
    const char *name;
    credo_dtype dtype;
    const void *data;
    ptrdiff_t stride;     /* Bytes from one row to the next. */
    credo_strings levels; /* If any, the values index them and a negative one is a gap. */
    bool strings;         /* The levels are no declared categories, so they may be dates. */
    double ticks_per_day; /* If not 0, the values are times since 1970 and INT64_MIN is a gap. */
    /* For a column that is costly to make. If set, it is called on the calling thread when the
     * column is first needed, to fill in the fields between `name` and here. */
    credo_status (*load)(void *context, credo_column *column, credo_error *err);
    void *context;
};

/** Rows held in memory. Names and levels are copied; the data must outlive the table. */
CREDO_API credo_status credo_table_from_columns(const credo_column *columns, size_t n_columns,
                                                size_t rows, credo_table **out, credo_error *err);

typedef struct {
    size_t struct_size;
    size_t rows, columns;
    const char *const *names; /* By default x0, x1, ... */
    credo_dtype dtype;
    const void *data;
    ptrdiff_t row_stride, column_stride; /* In bytes. */
    /* If set, the matrix is in compressed sparse row form: row r has the values data[k] in the
     * columns indices[k], for k from row_starts[r] up to row_starts[r + 1]. Repeats add up. */
    const void *row_starts, *indices;
    credo_dtype index_dtype; /* Of both: CREDO_INT32 or CREDO_INT64. The data is CREDO_FLOAT64. */
} credo_matrix;

/** The columns of a matrix followed by `extra` ones, held as credo_table_from_columns() does. */
CREDO_API credo_status credo_table_from_matrix(const credo_matrix *matrix,
                                               const credo_column *extra, size_t n_extra,
                                               credo_table **out, credo_error *err);

struct ArrowArrayStream;

typedef struct {
    size_t struct_size;
    uint64_t rows; /* How many the stream holds, if that is known. */
    /* Points `*stream` at the same rows from their start, for the table to take over. Without it,
     * a call that reads the rows twice keeps them in memory, and the table serves one call. */
    credo_status (*reopen)(void *context, struct ArrowArrayStream **stream, credo_error *err);
    void *context;
    /* Instead of `reopen`, for a source that is quicker with fewer columns. The new stream must
     * have just those listed, by their places in rising order. The first stream gives only its
     * schema. */
    credo_status (*select)(void *context, const size_t *columns, size_t count,
                           struct ArrowArrayStream **stream, credo_error *err);
} credo_arrow_options;

/** The rows of an Arrow C stream of record batches, which the table takes over (even on failure)
 *  and marks as released. Only the calling thread ever calls the stream or releases its batches. */
CREDO_API credo_status credo_table_from_arrow(struct ArrowArrayStream *stream,
                                              const credo_arrow_options *opts, credo_table **out,
                                              credo_error *err);

CREDO_API void credo_table_free(credo_table *table);

#endif
