/* Sums of products of columns. Index 0 is the constant 1 and view j is index j + 1; a triangle is
 * the lower one, packed by rows. */
#ifndef CR_KERNELS_GRAM_H
#define CR_KERNELS_GRAM_H

#include "base/double_double.h"
#include "base/view.h"
#include "kernels/dispatch.h"

#include <stdbool.h>
#include <stdint.h>

enum { CR_PANEL_ROWS = 256 };

/* Sums of squares in this range keep all their bits as double-doubles. */
#define CR_LEAST_SQUARE 1e-275
#define CR_MOST_SQUARE 1e290

static inline size_t cr_triangle(size_t n) { return n * (n + 1) / 2; }

/* An array of double-doubles, with the high and the low halves apart. */
typedef struct {
    double *hi, *lo;
} cr_sums;

static inline cr_sums cr_sums_from(cr_sums sums, size_t i) {
    return (cr_sums){sums.hi + i, sums.lo + i};
}
static inline cr_dd cr_sums_get(cr_sums sums, size_t i) { return (cr_dd){sums.hi[i], sums.lo[i]}; }
static inline void cr_sums_set(cr_sums sums, size_t i, cr_dd value) {
    sums.hi[i] = value.hi;
    sums.lo[i] = value.lo;
}

/* Rows first, first + 1... of the views, or rows index[first], index[first + 1]... */
typedef struct {
    size_t n_views;
    const cr_view *views;
    size_t first, count;
    const uint32_t *index;          /* May be NULL. */
    const double *weights, *counts; /* Either may be NULL. A row weighs their product. */
} cr_gram_rows;

static inline size_t cr_gram_row(const cr_gram_rows *rows, size_t r) {
    return rows->index ? rows->index[rows->first + r] : rows->first + r;
}

/* Of rows that have weights: the sums of count and of count * log(weight). */
typedef struct {
    double counts, log_weights;
} cr_weight_tally;

/* Some of the views, and for each row of a panel the sums that it joins. Those of row r have their
 * high halves at base + places[r] and their low halves right after. */
typedef struct {
    size_t first, width;
} cr_view_range;
typedef struct {
    double *base;
    const uint32_t *places;
} cr_targets;

/* `scratch` is aligned for any vector and holds scratch_size(n_views) doubles. */
typedef struct {
    size_t (*scratch_size)(size_t n_views);

    /* Adds the weighted products of (1, views - shift) to a triangle of n_views + 1 rows, in plain
     * doubles. `shift` and `tally` may be NULL. Squares that underflow leave a positive trace. */
    void (*plain)(const cr_gram_rows *rows, const double *shift, double *scratch, double *triangle,
                  cr_weight_tally *tally);

    /* For any number of rows that are mostly zeros: sets the triangle, to about 100 bits, and the
     * shift that it chose. False, with those spoiled, for other rows or any value out of range. */
    bool (*sparse)(const cr_gram_rows *rows, double *scratch, double *shift, cr_sums triangle,
                   cr_weight_tally *tally);

    /* For one panel of rows: sets the triangle of the first `width` views, to about 100 bits, and
     * the shift that it chose. False if any view is out of range. The panel stays in `scratch`. */
    bool (*exact)(const cr_gram_rows *rows, size_t width, double *scratch, double *shift,
                  cr_sums triangle, cr_weight_tally *tally);

    /* These go on with that panel. `lay_rows` adds `move` to (1, the first `width` views), for
     * `add_cells` to add (1, own) x those, then the triangle of own. */
    void (*lay_rows)(const cr_gram_rows *rows, size_t width, double *scratch, cr_sums move);
    void (*add_cells)(const cr_gram_rows *rows, size_t width, double *scratch, cr_view_range own,
                      cr_targets targets);

    void (*add)(size_t n, cr_sums to, cr_sums from);
    void (*add_multiple)(size_t n, cr_sums to, cr_dd factor, cr_sums from);

    /* Adds the triangle that `from` would be with `move` added to every row of its data. If `to` is
     * `from`, it becomes that triangle. `spare` has room for n. */
    void (*add_moved)(size_t n, cr_sums to, cr_sums from, cr_sums move, cr_sums spare);
} cr_gram_kernels;

CR_DECLARE_KERNELS(cr_gram_kernels, cr_gram);

#endif
