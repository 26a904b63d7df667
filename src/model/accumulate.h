/* One pass over a table into sums that can be added and discounted: each worker fills its own, and
 * they are drained into the total in the table's order. */
#ifndef CR_MODEL_ACCUMULATE_H
#define CR_MODEL_ACCUMULATE_H

#include "model/model.h"

/* The operations are those of cr_summary. */
typedef struct {
    credo_status (*create)(const cr_shape *shape, void **out, credo_error *err);
    credo_status (*add)(void *sums, cr_block *block, credo_error *err);
    credo_status (*drain)(void *total, void *worker, credo_error *err);
    void (*discount)(void *sums, double factor);
    size_t batch_rows;
    bool optimistic; /* `add` takes unchecked blocks. */
    bool keep_gaps;  /* It takes rows with gaps in predictors. */
} cr_accumulator;

/* A store's `learn`, for a state that such sums make up. */
credo_status cr_accumulate(const cr_accumulator *accumulator, credo_model *model,
                           const credo_model *previous, credo_table *table, double forget,
                           const credo_run *run, cr_scan_totals *totals, credo_error *err);

/* The pass alone, into `total`. `sums` has a place for each of cr_workers(run): those that are NULL
 * are created as needed, and the caller frees them all. */
credo_status cr_accumulate_into(const cr_accumulator *accumulator, void *total, void **sums,
                                cr_design *design, credo_table *table, double forget,
                                const credo_run *run, cr_scan_totals *totals, credo_error *err);

#endif
