/* The Gram matrix of a panel to about 100 bits. Each sum starts from a bias of four times its
 * Cauchy-Schwarz bound, so it stays within a factor of two of itself. The change that a product
 * makes to it is then exact (Sterbenz), and what the product lost goes into a second sum. */
#include "kernels/gram_panel.h"

enum {
    SIDE = CR_REGISTERS == 32 ? 3 : 2,
    COPIED_ROWS = 64 /* At a time, which keeps the plan short. */
};

typedef struct {
    cr_panel *panel;
    size_t length;
    const double *bounds; /* Twice each column's weighted norm. */
    cr_walk fetch;
    cr_sums triangle;
    size_t products;
} product;

CR_INLINE void add_product(cr_vec a, cr_vec b, cr_vec *sum, cr_vec *lost) {
#if CR_FUSED
    cr_vec next = cr_madd(a, b, *sum);
    *lost += cr_madd(a, b, *sum - next);
#else
    cr_vec rounded = a * b, next = *sum + rounded;
    *lost += (rounded + (*sum - next)) + cr_product_error(a, b, rounded);
#endif
    *sum = next;
}

/* With weights, `a` holds their rounded products with the columns, and then the errors of those. */
CR_INLINE void set_tile(int height, bool diagonal, bool weighted, product *job, const double *a,
                        size_t i0, size_t j0) {
    const double *b = job->panel->columns + j0 * STRIDE, *bounds = job->bounds;
    cr_vec sums[SIDE * SIDE], lost[SIDE * SIDE];
#define EACH_ENTRY                                                                                 \
    UNROLLED for (int i = 0, k = 0; i < height; i++)                                               \
        UNROLLED for (int j = 0; j < row_length(diagonal, i, SIDE); j++, k++)
    EACH_ENTRY {
        sums[k] = cr_splat(bounds[i0 + i] * bounds[j0 + j]);
        lost[k] = (cr_vec){0};
    }
    int entries = tile_entries(diagonal, height, SIDE);
    size_t length = job->length;
    for (size_t r = 0; r < length; r += CR_LANES) {
        EACH_ENTRY {
            cr_vec right = cr_load(b + j * STRIDE + r);
            add_product(cr_load(a + i * STRIDE + r), right, &sums[k], &lost[k]);
            if (weighted) lost[k] = cr_madd(cr_load(a + (SIDE + i) * STRIDE + r), right, lost[k]);
        }
    }
    job->products += entries;
    fetch_up_to(&job->fetch, due(&job->fetch, job->products));

    /* Without the bias the lanes are small multiples of one unit, and add up exactly. */
    EACH_ENTRY sums[k] -= bounds[i0 + i] * bounds[j0 + j];
    total_each(sums, entries);
    total_each(lost, entries);
    double hi[SIDE * SIDE + CR_LANES], lo[SIDE * SIDE + CR_LANES];
    UNROLLED for (int k = 0; k < entries; k += CR_LANES) {
        wide sum = two_sum(sums[k / CR_LANES], lost[k / CR_LANES]);
        cr_store(hi + k, sum.hi);
        cr_store(lo + k, sum.lo);
    }
    EACH_ENTRY cr_sums_set(job->triangle, cr_triangle(i0 + i) + j0 + j, (cr_dd){hi[k], lo[k]});
}

/* The triangle's rows from i0, in the cached columns from j0. */
CR_INLINE void set_strip(int height, bool weighted, product *job, size_t i0, size_t j0) {
    cr_panel *panel = job->panel;
    const double *a = panel->columns + i0 * STRIDE;
    if (weighted) {
        for (size_t r = 0, length = job->length; r < length; r += CR_LANES) {
            UNROLLED for (int i = 0; i < height; i++) {
                cr_vec weights = cr_load(panel->weights + r), values = cr_load(a + i * STRIDE + r);
                cr_store(panel->strip + i * STRIDE + r, weights * values);
                cr_store(panel->strip + (SIDE + i) * STRIDE + r,
                         cr_product_error(weights, values, weights * values));
            }
        }
        a = panel->strip;
    }
    size_t end = j0 + CACHED_COLUMNS;
    for (size_t j = j0; j < cr_smaller(i0, end); j += SIDE)
        set_tile(height, false, weighted, job, a, i0, j);
    if (i0 < end) set_tile(height, true, weighted, job, a, i0, i0);
}

CR_INLINE void set_panel(bool weighted, product *job, size_t n) {
    for (size_t j0 = 0; j0 < n; j0 += CACHED_COLUMNS) {
        size_t i0 = j0;
        for (; i0 + SIDE <= n; i0 += SIDE) set_strip(SIDE, weighted, job, i0, j0);
        if (n - i0 == 1) set_strip(1, weighted, job, i0, j0);
        if (SIDE > 2 && n - i0 == 2) set_strip(2, weighted, job, i0, j0);
    }
}

/* Takes the heaviest row's value from a column that stays within half of it, where subtracting is
 * exact. Any other column spreads too widely to need a shift. Very light rows may stray further: to
 * round their last bit does less harm than to leave the others unshifted. */
CR_INLINE double shift_column(double *column, const double *weights, const double *ones,
                              size_t length, size_t heaviest) {
    double shift = column[heaviest], reach = shift * shift / 4, light = weights[heaviest] * 0x1p-16;
    cr_ivec strays = {0};
    for (size_t r = 0; r < length; r += CR_LANES) {
        cr_vec gap = cr_load(column + r) - shift;
        strays |= (gap * gap > reach) & (cr_load(weights + r) * gap * gap > light * reach);
        if (r == 0 && cr_any_lane(strays)) return 0;
    }
    if (cr_any_lane(strays)) return 0;
    for (size_t r = 0; r < length; r += CR_LANES)
        cr_store(column + r, cr_load(column + r) - cr_load(ones + r) * shift);
    return shift;
}

CR_INLINE double sum_of_squares(const double *column, const double *weights, size_t length) {
    cr_vec sum = {0};
    for (size_t r = 0; r < length; r += CR_LANES)
        sum += cr_load(weights + r) * cr_load(column + r) * cr_load(column + r);
    return total(sum);
}

static size_t heaviest_row(const double *weights, size_t count) {
    size_t heaviest = 0;
    double most = weights[0];
    for (size_t r = 1; r < count; r++) {
        if (weights[r] <= most) continue;
        most = weights[r];
        heaviest = r;
    }
    return heaviest;
}

bool cr_gram_exact(const cr_gram_rows *rows, size_t width, double *scratch, double *shift,
                   cr_sums triangle, cr_weight_tally *tally) {
    cr_panel *panel = (cr_panel *)scratch;
    size_t count = cr_smaller(rows->count, CR_PANEL_ROWS), length = whole_vectors(count);
    cr_walk copy = cr_plan_copy(rows, COPIED_ROWS, NULL, room_for_steps(panel, rows));
    set_constant(panel->columns, count);
    for (size_t top = 0; top < count; top += COPIED_ROWS) {
        cr_enter_slab(&copy, top, 1);
        cr_finish_slab(&copy, panel->columns + top);
    }

    bool weighted = is_weighted(rows);
    if (weighted) cr_pack_weights(rows, 0, count, panel->columns, panel, tally);
    const double *weights = weighted ? panel->weights : panel->columns;
    size_t heaviest = weighted ? heaviest_row(weights, count) : 0;
    double *bounds = after_columns(panel, rows);
    for (size_t j = 0; j <= rows->n_views; j++) {
        double *column = panel->columns + j * STRIDE;
        if (j > 0 && j <= width)
            shift[j - 1] = shift_column(column, weights, panel->columns, length, heaviest);
        double square = sum_of_squares(column, weights, length);
        if (!(square <= CR_MOST_SQUARE)) return false;
        bounds[j] = 2 * sqrt(square);
    }

    product job = {.panel = panel, .length = length, .bounds = bounds, .triangle = triangle};
    job.fetch = cr_plan_fetch(rows, CR_PANEL_ROWS, room_for_steps(panel, rows));
    cr_enter_slab(&job.fetch, CR_PANEL_ROWS, cr_triangle(width + 1));
    if (weighted)
        set_panel(true, &job, width + 1);
    else
        set_panel(false, &job, width + 1);
    cr_trace_underflow(panel->columns, width + 1, length, 1, triangle.hi);
    return true;
}
