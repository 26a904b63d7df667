/* What every receiver of rows offers. Like a scan, it is fed by several workers and committed in
 * order. */
#ifndef CR_TABLE_SINK_H
#define CR_TABLE_SINK_H

#include "table/table.h"

#include <credo/output.h>

typedef struct {
    const char *name;
    bool text; /* Its cells are `texts`, not `numbers`. */
} cr_field;

typedef struct {
    /* Once, first. `rows` is their total, or -1 if unknown. */
    credo_status (*begin)(credo_sink *sink, const cr_field *fields, size_t n_fields, int64_t rows,
                          int workers, credo_error *err);
    /* In parallel. `batch->first_row` must be set if the total was given. */
    credo_status (*add)(credo_sink *sink, int worker, const cr_batch *batch, credo_error *err);
    /* One at a time, in order: what the worker added since its last commit comes next. */
    credo_status (*commit)(credo_sink *sink, int worker, credo_error *err);
    credo_status (*finish)(credo_sink *sink, credo_error *err);
    void (*free)(credo_sink *sink);
} cr_sink_methods;

/* The first member of each sink's own struct. */
struct credo_sink {
    const cr_sink_methods *methods;
};

/* Begins with the `kept` input columns, as text, and then `fields`. Their names must not clash. */
credo_status cr_sink_begin_keeping(credo_sink *sink, credo_strings kept, const cr_field *fields,
                                   size_t n_fields, int64_t rows, int workers, credo_error *err);

/* All four steps, for a table that is already in memory. */
credo_status cr_sink_put(credo_sink *sink, const cr_field *fields, const cr_cells *cells,
                         size_t n_fields, size_t rows, credo_error *err);

#endif
