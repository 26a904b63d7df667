/* Brings rows of any layout into a panel's columns, in small steps that are planned once. A kernel
 * takes a few after each tile, so that the processor fetches and copies while it multiplies. */
#ifndef CR_KERNELS_GRAM_FEED_H
#define CR_KERNELS_GRAM_FEED_H

#include "base/sizes.h"
#include "kernels/gram.h"
#include "kernels/vector.h"

enum {
    STRIDE =
        CR_PANEL_ROWS + 8, /* Of a panel's columns; the extra line spreads them over a cache. */
    LINE = 8,
    STEP_LINES = 4,
    STRETCH = STEP_LINES * LINE,
    MOST_FETCHED = 75000 /* Values in a slab. More would only push the panel out of the cache. */
};

/* To copy, STRETCH rows of one view, or a block: LINE rows of STEP_LINES views that lie side by
 * side. To fetch, STEP_LINES lines. */
typedef struct {
    const double *data; /* Where it would start if the slab were the table's first. */
    ptrdiff_t stride;
    union {
        const double *shift; /* To copy. */
        ptrdiff_t spacing;   /* Of the lines to fetch. */
    };
    uint32_t place; /* In the panel's columns. */
    uint16_t row;   /* In the slab. */
    bool block;
} cr_step;

/* A way through the rows, in slabs of one height that each take the same steps. */
typedef struct {
    const cr_gram_rows *rows;
    const cr_step *steps, *next, *end;
    size_t height;
    size_t first, count; /* The slab's rows, as in cr_gram_rows. */
    size_t n_quick;      /* The steps up to here are simple enough to go between tiles, */
    uint64_t rate;       /* so many 2^-32ths of one for each product of two columns. */
} cr_walk;

/* Of two walks, one of each kind. */
static inline size_t cr_most_steps(size_t n_views) {
    return n_views * (CR_PANEL_ROWS / STEP_LINES + CR_PANEL_ROWS / 16);
}

#define cr_plan_copy CR_KERNELS(cr_plan_copy)
#define cr_plan_fetch CR_KERNELS(cr_plan_fetch)
#define cr_enter_slab CR_KERNELS(cr_enter_slab)
#define cr_finish_slab CR_KERNELS(cr_finish_slab)

/* `height` is a multiple of STRETCH, up to CR_PANEL_ROWS. View j, less shift[j], is to go to column
 * j + 1; `shift` may be NULL. */
cr_walk cr_plan_copy(const cr_gram_rows *rows, size_t height, const double *shift, cr_step *steps);
cr_walk cr_plan_fetch(const cr_gram_rows *rows, size_t height, cr_step *steps);

/* Starts the slab at row `top` of the rows, to be taken while that many products are made. */
void cr_enter_slab(cr_walk *walk, size_t top, size_t products);

/* Copies the rest of the slab, and pads it with zeros to a whole vector. */
void cr_finish_slab(cr_walk *walk, double *columns);

/* The end of the steps that are due when that many products are made. */
CR_INLINE const cr_step *due(const cr_walk *walk, size_t products) {
    return walk->steps + (walk->rate * products >> 32);
}

/* Row k of a step, by its index. */
CR_INLINE const double *listed_row(const cr_walk *walk, const cr_step *step, size_t k) {
    ptrdiff_t row = walk->rows->index[walk->first + step->row + k];
    return step->data + (row - step->row) * step->stride;
}

CR_INLINE void fetch_up_to(cr_walk *walk, const cr_step *end) {
    const cr_step *step = walk->next;
    walk->next = end;
    if (walk->rows->index) {
        for (; step < end; step++)
            UNROLLED for (int k = 0; k < STEP_LINES; k++)
                __builtin_prefetch(listed_row(walk, step, k));
        return;
    }
    for (ptrdiff_t first = (ptrdiff_t)walk->first; step < end; step++) {
        const double *from = step->data + first * step->stride;
        UNROLLED for (int k = 0; k < STEP_LINES; k++) __builtin_prefetch(from + k * step->spacing);
    }
}

#if CR_LANES == 8
/* Loading halves saves a round of shuffles, and half the registers. */
CR_INLINE void load_block(const double *const *from, cr_vec *columns) {
    cr_vec pairs[4];
    UNROLLED for (int k = 0; k < 2; k++) {
        const double *const *row = from + 4 * k;
        cr_vec even = _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(row[0])),
                                         _mm256_loadu_pd(row[2]), 1);
        cr_vec odd = _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(row[1])),
                                        _mm256_loadu_pd(row[3]), 1);
        pairs[k] = _mm512_unpacklo_pd(even, odd);
        pairs[k + 2] = _mm512_unpackhi_pd(even, odd);
    }
    UNROLLED for (int k = 0; k < 2; k++) {
        columns[k] = _mm512_shuffle_f64x2(pairs[2 * k], pairs[2 * k + 1], 0x88);
        columns[k + 2] = _mm512_shuffle_f64x2(pairs[2 * k], pairs[2 * k + 1], 0xdd);
    }
}
#else
CR_INLINE void load_block(const double *const *from, cr_vec *columns) {
    UNROLLED for (int j = 0; j < STEP_LINES; j += CR_LANES) {
        UNROLLED for (int k = 0; k < CR_LANES; k++) columns[j + k] = cr_load(from[k] + j);
        cr_transpose(columns + j);
    }
}
#endif

CR_INLINE void copy_block(const double *const *from, const double *shift, double *to) {
    UNROLLED for (int r = 0; r < LINE; r += CR_LANES) {
        cr_vec block[STEP_LINES];
        load_block(from + r, block);
        UNROLLED for (int j = 0; j < STEP_LINES; j++)
            cr_store(to + j * STRIDE + r, block[j] - shift[j]);
    }
}

CR_INLINE void copy_quickly(const cr_step *step, ptrdiff_t first, double *columns) {
    double *to = columns + step->place;
    if (step->block) {
        const double *from[LINE] = {step->data + first * step->stride};
        UNROLLED for (int k = 1; k < LINE; k++) from[k] = from[k - 1] + step->stride;
        copy_block(from, step->shift, to);
    } else {
        const double *from = step->data + first, shift = *step->shift;
        UNROLLED for (int r = 0; r < STRETCH; r += CR_LANES)
            cr_store(to + r, cr_load(from + r) - shift);
    }
}

CR_INLINE void copy_up_to(cr_walk *walk, const cr_step *end, double *columns) {
    const cr_step *step = walk->next;
    walk->next = end;
    for (ptrdiff_t first = (ptrdiff_t)walk->first; step < end; step++)
        copy_quickly(step, first, columns);
}

#endif
