/* Arithmetic on arrays of double-doubles: merging sums, and adding rows to the sums of cells. */
#include "kernels/gram_panel.h"

#include <float.h>

CR_INLINE wide load_wide(cr_sums from, size_t i, size_t n) {
    return (wide){cr_load_up_to(from.hi + i, n), cr_load_up_to(from.lo + i, n)};
}

/* Sums and products are left unnormalised until they are stored. */
CR_INLINE void store_wide(cr_sums to, size_t i, size_t n, wide value) {
    cr_vec hi = value.hi + value.lo;
    cr_store_up_to(to.hi + i, n, hi);
    cr_store_up_to(to.lo + i, n, value.lo - (hi - value.hi));
}

CR_INLINE wide plus(wide a, wide b) {
    wide sum = two_sum(a.hi, b.hi);
    return (wide){sum.hi, sum.lo + (a.lo + b.lo)};
}

CR_INLINE wide times(cr_dd factor, wide b) {
    cr_vec hi = cr_splat(factor.hi), product = hi * b.hi;
    cr_vec error = cr_product_error(hi, b.hi, product);
    return (wide){product, cr_madd(hi, b.lo, cr_madd(cr_splat(factor.lo), b.hi, error))};
}

/* Adds to n items of `to` the value of `term`, which may name `at` and `lanes`. The last few are
 * loaded first and stored last: a partial load waits for any recent store within its whole width.
 */
#define ADD_EACH(n, to, term)                                                                      \
    do {                                                                                           \
        size_t rest = (n) % CR_LANES, whole = (n)-rest, at = whole, lanes = rest;                  \
        wide last = rest ? plus(load_wide(to, at, lanes), term) : (wide){0};                       \
        for (at = 0, lanes = CR_LANES; at < whole; at += lanes)                                    \
            store_wide(to, at, lanes, plus(load_wide(to, at, lanes), term));                       \
        if (rest) store_wide(to, whole, rest, last);                                               \
    } while (0)

CR_INLINE void add_sums(size_t n, cr_sums to, cr_sums from) {
    ADD_EACH(n, to, load_wide(from, at, lanes));
}

CR_INLINE void add_multiple(size_t n, cr_sums to, cr_dd factor, cr_sums from) {
    ADD_EACH(n, to, times(factor, load_wide(from, at, lanes)));
}

void cr_add_sums(size_t n, cr_sums to, cr_sums from) { add_sums(n, to, from); }

void cr_add_scaled_sums(size_t n, cr_sums to, cr_dd factor, cr_sums from) {
    add_multiple(n, to, factor, from);
}

CR_INLINE wide moved_term(const cr_sums *from, cr_sums move, cr_sums half, size_t i, size_t at,
                          size_t lanes) {
    wide change = plus(times(cr_sums_get(move, i), load_wide(half, at, lanes)),
                       times(cr_sums_get(half, i), load_wide(move, at, lanes)));
    return from ? plus(change, load_wide(*from, cr_triangle(i) + at, lanes)) : change;
}

/* G + d h' + h d', where d is the move and h the columns' sums when they have moved half way. */
void cr_add_moved(size_t n, cr_sums to, cr_sums from, cr_sums move, cr_sums spare) {
    cr_dd half_weight = {from.hi[0] / 2, from.lo[0] / 2};
    for (size_t i = 0; i < n; i++) {
        cr_dd gain = cr_dd_mul(half_weight, cr_sums_get(move, i));
        cr_sums_set(spare, i, cr_dd_add(cr_sums_get(from, cr_triangle(i)), gain));
    }
    const cr_sums *other = to.hi == from.hi ? NULL : &from;
    for (size_t i = 0; i < n; i++)
        ADD_EACH(i + 1, cr_sums_from(to, cr_triangle(i)),
                 moved_term(other, move, spare, i, at, lanes));
}

/* Where row r of a panel lies, once laid out as n double-doubles. */
CR_INLINE cr_sums laid_row(cr_panel *panel, const cr_gram_rows *rows, size_t n, size_t r) {
    double *hi = after_columns(panel, rows) + 2 * r * whole_vectors(n);
    return (cr_sums){hi, hi + whole_vectors(n)};
}

void cr_lay_rows(const cr_gram_rows *rows, size_t width, double *scratch, cr_sums move) {
    cr_panel *panel = (cr_panel *)scratch;
    size_t n = width + 1, count = cr_smaller(rows->count, CR_PANEL_ROWS),
           step = 2 * whole_vectors(n);
    cr_sums laid = laid_row(panel, rows, n, 0);
    for (size_t j = 0; j < n; j += CR_LANES) {
        wide by = load_wide(move, j, n - j);
        for (size_t r = 0; r < count; r += CR_LANES) {
            cr_vec square[CR_LANES];
            UNROLLED for (size_t k = 0; k < CR_LANES; k++) {
                square[k] = cr_load(panel->columns + cr_smaller(j + k, width) * STRIDE + r);
            }
            cr_transpose(square);
            UNROLLED for (size_t k = 0; k < CR_LANES; k++) {
                wide sum = two_sum(square[k], by.hi);
                cr_store(laid.hi + (r + k) * step + j, sum.hi);
                cr_store(laid.lo + (r + k) * step + j, sum.lo + by.lo);
            }
        }
    }
}

CR_INLINE cr_sums target(cr_targets targets, size_t r, size_t size) {
    double *hi = targets.base + targets.places[r];
    return (cr_sums){hi, hi + size};
}

/* Item k of (1, the views in `range`). */
CR_INLINE double value_at(const cr_panel *panel, cr_view_range range, size_t k, size_t r) {
    return k ? panel->columns[(range.first + k) * STRIDE + r] : 1;
}

CR_INLINE void add_one(cr_sums to, size_t i, cr_dd value) {
    cr_sums_set(to, i, cr_dd_add(cr_sums_get(to, i), value));
}

void cr_add_cells(const cr_gram_rows *rows, size_t width, double *scratch, cr_view_range own,
                  cr_targets targets) {
    cr_panel *panel = (cr_panel *)scratch;
    size_t n = width + 1, count = cr_smaller(rows->count, CR_PANEL_ROWS),
           step = 2 * whole_vectors(n);
    size_t rectangle = (own.width + 1) * n, size = rectangle + cr_triangle(own.width);
    bool weighted = is_weighted(rows);
    cr_sums row = laid_row(panel, rows, n, 0);
    if (!weighted && own.width == 0) {
        for (size_t r = 0; r < count; r++, row = cr_sums_from(row, step))
            add_sums(n, target(targets, r, n), row);
        return;
    }
    for (size_t r = 0; r < count; r++, row = cr_sums_from(row, step)) {
        cr_sums sums = target(targets, r, size);
        double weight = weighted ? panel->weights[r] : 1;
        add_multiple(n, sums, cr_dd_of(weight), row);
        for (size_t k = 1, at = rectangle; k <= own.width; k++) {
            double value = value_at(panel, own, k, r);
            cr_dd factor = cr_two_product(weight, value);
            add_multiple(n, cr_sums_from(sums, k * n), factor, row);
            for (size_t m = 1; m <= k; m++)
                add_one(sums, at++, cr_dd_mul(factor, cr_dd_of(value_at(panel, own, m, r))));
            if (sums.hi[at - 1] == 0 && value != 0) sums.hi[at - 1] = DBL_MIN;
        }
    }
}
