/* The columns of one formula, once the levels are known: baselines left out as R does. */
#ifndef CR_DESIGN_LAYOUT_H
#define CR_DESIGN_LAYOUT_H

#include "design/design.h"

typedef struct {
    const char *name; /* "species:sex", "poly(x, 3)". */
    size_t first, count;
    const size_t *margins; /* The other terms that it contains: its main effects. */
    size_t n_margins;
    const char *baseline; /* "species[Adelie]", if it is one factor and leaves that level out. */
} cr_term_columns;

/* Immutable. Its `p` columns do not include the intercept. */
typedef struct {
    bool intercept;
    size_t p;
    const cr_column *columns;
    const char *const *names;
    const cr_term_columns *terms;
    size_t n_terms;
    /* The columns of segment 0, which every row has, in order. Of the other columns, a row has at
     * most `n_sparse`. */
    const uint32_t *dense;
    size_t n_dense, n_sparse;
    const size_t *sparse_terms; /* The term that each of those belongs to. */
    const struct cr_placement *placement;
} cr_layout;

/* For the levels that `part` (or CR_ANY_PART) has. It lives in `arena`, and points into the
 * design. */
credo_status cr_layout_create(const cr_design *design, size_t formula, cr_occupancy occupancy,
                              int32_t part, cr_arena *arena, const cr_layout **out,
                              credo_error *err);

typedef struct {
    const int32_t *columns; /* For each row, a column of the layout; CR_GAP for a baseline. */
    cr_view values;         /* A gap that was kept is NaN, in column CR_GAP. */
} cr_sparse_entry;

/* A block's rows in a layout's columns. The other fields are as in cr_block. */
typedef struct {
    size_t rows;
    const cr_layout *layout;
    const cr_view *dense;          /* layout->n_dense of them. */
    const cr_sparse_entry *sparse; /* layout->n_sparse of them. */
    cr_view response;
    const int32_t *classes;
    const double *weights, *counts, *offset;
    const uint32_t *source_rows;
} cr_rows;

/* One worker's scratch space. `design` is the one being scanned: the layouts' own, or a copy. */
typedef struct cr_placer cr_placer;
cr_placer *cr_placer_create(const cr_design *design, bool drop_unseen);
void cr_placer_free(cr_placer *placer);

/* Places the block's rows, or just those that `subset` lists in rising order. A level that the
 * layout lacks is an error that names it, or drops the row. `*out` is valid until the placer's next
 * use. */
credo_status cr_place(cr_placer *placer, const cr_layout *layout, const cr_block *block,
                      const uint32_t *subset, size_t n_subset, cr_rows *out, credo_error *err);

#endif
