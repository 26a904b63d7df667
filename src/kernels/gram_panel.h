/* What the Gram kernels share. They copy a panel of rows into aligned columns and take dot products
 * of those, a tile of columns at a time: vectors run down the rows, so no width wastes lanes. */
#ifndef CR_KERNELS_GRAM_PANEL_H
#define CR_KERNELS_GRAM_PANEL_H

#include "base/sizes.h"
#include "kernels/gram_feed.h"

enum {
    STRIP_COLUMNS = 6,
    CACHED_COLUMNS = 210 /* So many stay in the second-level cache. Every tile's side divides it. */
};

/* The layout of `scratch`. Rows past the last are zero up to a whole vector. */
typedef struct {
    double weights[STRIDE], counts[STRIDE];
    double strip[STRIP_COLUMNS * STRIDE]; /* Some columns times the weights. */
    double columns[]; /* The constant, then the views. Room for other uses follows. */
} cr_panel;

CR_INLINE size_t whole_vectors(size_t n) { return cr_round_up(n, CR_LANES); }
CR_INLINE bool is_weighted(const cr_gram_rows *rows) { return rows->weights || rows->counts; }

CR_INLINE int tile_entries(bool diagonal, int height, int side) {
    return diagonal ? height * (height + 1) / 2 : height * side;
}

/* Of row i of a tile. */
CR_INLINE int row_length(bool diagonal, int i, int side) { return diagonal ? i + 1 : side; }

CR_INLINE double *after_columns(cr_panel *panel, const cr_gram_rows *rows) {
    return panel->columns + (rows->n_views + 1) * STRIDE;
}

/* The panel's columns, and then a second slab or its rows as double-doubles. */
CR_INLINE size_t room_for_columns(size_t n_views) { return 3 * (n_views + 1 + CR_LANES) * STRIDE; }

/* The plans of two walks follow those. */
CR_INLINE cr_step *room_for_steps(cr_panel *panel, const cr_gram_rows *rows) {
    return (cr_step *)(panel->columns + room_for_columns(rows->n_views));
}

/* Halves the lanes that a and b each need for their sums. The first fold interleaves the two; later
 * ones move lanes in pairs. */
CR_INLINE cr_vec fold(cr_vec a, cr_vec b, bool first) {
#define FOLD(left, right)                                                                          \
    (__builtin_shufflevector(a, b, CR_LIST left) + __builtin_shufflevector(a, b, CR_LIST right))
#if CR_LANES == 8
    if (first) return FOLD((0, 8, 2, 10, 4, 12, 6, 14), (1, 9, 3, 11, 5, 13, 7, 15));
    return FOLD((0, 1, 4, 5, 8, 9, 12, 13), (2, 3, 6, 7, 10, 11, 14, 15));
#elif CR_LANES == 4
    return first ? FOLD((0, 4, 2, 6), (1, 5, 3, 7)) : FOLD((0, 1, 4, 5), (2, 3, 6, 7));
#else
    (void)first;
    return FOLD((0, 2), (1, 3));
#endif
}

CR_INLINE int fold_pairs(cr_vec *vectors, int n, bool first) {
    UNROLLED for (int k = 0; k < n; k += 2) vectors[k / 2] =
        fold(vectors[k], vectors[k + 1 < n ? k + 1 : k], first);
    return (n + 1) / 2;
}

/* Folds n vectors, a constant number, until lane k of the array is the total of vector k. Written
 * as a loop, it is unrolled too late for GCC to keep the array in registers. */
CR_INLINE void total_each(cr_vec *vectors, int n) {
    n = fold_pairs(vectors, n, true);
    if (CR_LANES > 2) n = fold_pairs(vectors, n, false);
    if (CR_LANES > 4) fold_pairs(vectors, n, false);
}

CR_INLINE double total(cr_vec value) {
    total_each(&value, 1);
    return value[0];
}

/* A vector of double-doubles. */
typedef struct {
    cr_vec hi, lo;
} wide;

CR_INLINE wide two_sum(cr_vec a, cr_vec b) {
    cr_vec sum = a + b, b_part = sum - a;
    return (wide){sum, (a - (sum - b_part)) + (b - b_part)};
}

#define cr_pack_weights CR_KERNELS(cr_pack_weights)
#define cr_trace_underflow CR_KERNELS(cr_trace_underflow)
#define cr_gram_exact CR_KERNELS(cr_gram_exact)
#define cr_gram_sparse CR_KERNELS(cr_gram_sparse)
#define cr_lay_rows CR_KERNELS(cr_lay_rows)
#define cr_add_cells CR_KERNELS(cr_add_cells)
#define cr_add_sums CR_KERNELS(cr_add_sums)
#define cr_add_scaled_sums CR_KERNELS(cr_add_scaled_sums)
#define cr_add_moved CR_KERNELS(cr_add_moved)

CR_INLINE void set_constant(double *columns, size_t count) {
    for (size_t r = 0; r < count; r += CR_LANES) cr_store(columns + r, cr_splat(1));
}

/* For `count` rows from `top`, whose constant column is `ones`. `tally` may be NULL. */
void cr_pack_weights(const cr_gram_rows *rows, size_t top, size_t count, const double *ones,
                     cr_panel *panel, cr_weight_tally *tally);

/* Makes a zero on the diagonal positive, unless its column is zero too. True if any is. The
 * triangle is in the order of tiles of that `side`; 1 gives rows. */
bool cr_trace_underflow(const double *columns, size_t n, size_t length, size_t side,
                        double *triangle);

__typeof__(*(cr_gram_kernels){0}.exact) cr_gram_exact;
__typeof__(*(cr_gram_kernels){0}.sparse) cr_gram_sparse;
__typeof__(*(cr_gram_kernels){0}.lay_rows) cr_lay_rows;
__typeof__(*(cr_gram_kernels){0}.add_cells) cr_add_cells;
__typeof__(*(cr_gram_kernels){0}.add) cr_add_sums;
__typeof__(*(cr_gram_kernels){0}.add_multiple) cr_add_scaled_sums;
__typeof__(*(cr_gram_kernels){0}.add_moved) cr_add_moved;

#endif
