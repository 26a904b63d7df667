/* The Arrow C data and stream interfaces, whose layout the Arrow specification fixes, and their
 * columns as arrays. */
#ifndef CR_TABLE_ARRAYS_ARROW_TYPES_H
#define CR_TABLE_ARRAYS_ARROW_TYPES_H

#include "table/arrays/array.h"

typedef struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
} ArrowSchema;

typedef struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
} ArrowArray;

typedef struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
} ArrowArrayStream;

/* A column's arrays: `dictionary` is used if the field has one. */
typedef struct {
    cr_array cells, dictionary;
} cr_arrow_column;

/* Fills in what the type says. CREDO_EDATA, naming the column, if it cannot be used. */
credo_status cr_arrow_describe(const ArrowSchema *field, cr_arrow_column *out, credo_error *err);

/* Points a described column at its data in a record batch. False if that is malformed. */
bool cr_arrow_bind(cr_arrow_column *column, const ArrowArray *batch, size_t index);

/* Whether `part` has just those columns of `whole`, as far as their types show. */
bool cr_arrow_same_types(const ArrowSchema *part, const ArrowSchema *whole, const size_t *columns,
                         size_t count);

#endif
