/* What the Gram kernels share. They copy a panel of rows into aligned columns and take dot products
 * of those, a tile of columns at a time: vectors run down the rows, so no width wastes lanes. */
#ifndef CR_KERNELS_GRAM_PANEL_H
#define CR_KERNELS_GRAM_PANEL_H

#include "base/sizes.h"
#include "kernels/gram.h"
#include "kernels/vector.h"

#define UNROLLED _Pragma("GCC unroll 32")

enum {
    STRIDE =
        CR_PANEL_ROWS + 8, /* Of a panel's columns; the extra line spreads them over a cache. */
    STRIP_COLUMNS = 6,
    CACHED_COLUMNS =
        210, /* So many stay in the second-level cache. Every tile's side divides it. */
    ROUND = CR_PANEL_ROWS / CR_LANES,
    MOST_LINES = 7168
};

/* Lines of memory that the next panel will read, to fetch while this one is multiplied. A round is
 * one line for each step of a tile's loop. */
typedef struct {
    const char *const *next;
    uint32_t rounds, tiles; /* Those that are left. */
} cr_lookahead;

/* The layout of `scratch`. Rows past the last are zero up to a whole vector. */
typedef struct {
    double weights[STRIDE], counts[STRIDE];
    double strip[STRIP_COLUMNS * STRIDE]; /* Some columns times the weights. */
    const char *lines[MOST_LINES];
    double columns[]; /* The constant, then the views. Room for other uses follows. */
} cr_panel;

CR_INLINE size_t whole_vectors(size_t n) { return cr_round_up(n, CR_LANES); }
CR_INLINE bool is_weighted(const cr_gram_rows *rows) { return rows->weights || rows->counts; }

/* Of row i of a tile. */
CR_INLINE int row_length(bool diagonal, int i, int side) { return diagonal ? i + 1 : side; }

CR_INLINE double *after_columns(cr_panel *panel, const cr_gram_rows *rows) {
    return panel->columns + (rows->n_views + 1) * STRIDE;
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

/* Folds n vectors, a constant number, until lane k of the array is the total of vector k. */
CR_INLINE void total_each(cr_vec *vectors, int n) {
    UNROLLED for (int lanes = CR_LANES; lanes > 1; lanes /= 2) {
        UNROLLED for (int k = 0; k < n; k += 2) vectors[k / 2] =
            fold(vectors[k], vectors[k + 1 < n ? k + 1 : k], lanes == CR_LANES);
        n = (n + 1) / 2;
    }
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

/* How many lines the next tile should fetch at each step. */
CR_INLINE size_t take_rounds(cr_lookahead *ahead) {
    if (!ahead->rounds) return 0;
    uint32_t rounds = (ahead->rounds - 1) / ahead->tiles-- + 1;
    ahead->rounds -= rounds;
    return rounds;
}

CR_INLINE const char *const *fetch(const char *const *next, size_t count) {
    for (size_t k = 0; k < count; k++) __builtin_prefetch(*next++);
    return next;
}

#define cr_pack_panel CR_KERNELS(cr_pack_panel)
#define cr_look_ahead CR_KERNELS(cr_look_ahead)
#define cr_trace_underflow CR_KERNELS(cr_trace_underflow)
#define cr_gram_exact CR_KERNELS(cr_gram_exact)
#define cr_lay_rows CR_KERNELS(cr_lay_rows)
#define cr_add_cells CR_KERNELS(cr_add_cells)
#define cr_add_sums CR_KERNELS(cr_add_sums)
#define cr_add_scaled_sums CR_KERNELS(cr_add_scaled_sums)
#define cr_add_moved CR_KERNELS(cr_add_moved)

/* Copies the first rows, as many as fit. `shift` and `tally` may be NULL. */
void cr_pack_panel(const cr_gram_rows *rows, const double *shift, cr_panel *panel,
                   cr_weight_tally *tally);

/* For the rows after the first panel, spread over that many tiles. */
cr_lookahead cr_look_ahead(const cr_gram_rows *rows, size_t tiles, cr_panel *panel);

/* Makes a zero on the diagonal positive, unless the panel's column is zero too. */
void cr_trace_underflow(const cr_panel *panel, size_t n, size_t length, double *triangle);

__typeof__(*(cr_gram_kernels){0}.exact) cr_gram_exact;
__typeof__(*(cr_gram_kernels){0}.lay_rows) cr_lay_rows;
__typeof__(*(cr_gram_kernels){0}.add_cells) cr_add_cells;
__typeof__(*(cr_gram_kernels){0}.add) cr_add_sums;
__typeof__(*(cr_gram_kernels){0}.add_multiple) cr_add_scaled_sums;
__typeof__(*(cr_gram_kernels){0}.add_moved) cr_add_moved;

#endif
