/* The store of the families that keep a cr_summary. */
#include "base/error.h"
#include "model/accumulate.h"
#include "summary/summary.h"

#include <stdlib.h>

static credo_status create(const cr_shape *shape, void **out, credo_error *err) {
    cr_summary *summary = NULL;
    credo_status status = cr_summary_create(shape, &summary, err);
    *out = summary;
    return status;
}

static credo_status add(void *summary, cr_block *block, credo_error *err) {
    return cr_summary_add(summary, block, err);
}

static credo_status drain(void *total, void *worker, credo_error *err) {
    return cr_summary_drain(total, worker, err);
}

static void discount(void *summary, double factor) { cr_summary_discount(summary, factor); }

static credo_status learn(credo_model *model, const credo_model *previous, credo_table *table,
                          double forget, const credo_run *run, cr_scan_totals *totals,
                          credo_error *err) {
    size_t batch_rows = cr_summary_batch_rows(&cr_design_about(model->design)->shape);
    cr_accumulator accumulator = {create, add, drain, discount, batch_rows, true, false};
    return cr_accumulate(&accumulator, model, previous, table, forget, run, totals, err);
}

static credo_status merge(void **into, const cr_design *design, const void *from,
                          const cr_mapping *mapping, credo_error *err) {
    if (!*into) CR_TRY(create(&cr_design_about(design)->shape, into, err));
    return cr_summary_merge(*into, from, mapping, 1, err);
}

static cr_occupancy occupancy(const void *summary) { return cr_summary_occupancy(summary); }
static double rows(const void *summary, int32_t part) { return cr_summary_rows(summary, part); }
static void pack(const void *summary, cr_buffer *out) { cr_summary_pack(summary, out); }
static void release(void *summary) { cr_summary_free(summary); }

static credo_status unpack(const cr_design *design, const double *packed, size_t count,
                           void **state, credo_error *err) {
    const cr_shape *shape = &cr_design_about(design)->shape;
    size_t *n_cells = calloc(shape->n_segments, sizeof *n_cells);
    if (!n_cells) return cr_no_memory(err);
    for (size_t i = 0; i < shape->n_segments; i++) n_cells[i] = cr_design_cells(design, i);
    cr_summary *summary = NULL;
    credo_status status =
        cr_summary_unpack(shape, cr_design_parts(design), n_cells, packed, count, &summary, err);
    *state = summary;
    free(n_cells);
    return status;
}

const cr_family_store cr_summary_store = {learn, merge, occupancy, rows, pack, unpack, release};
