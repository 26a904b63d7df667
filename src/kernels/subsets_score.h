/* Scores of a vector of models. For kernel sources alone. */
#ifndef CR_KERNELS_SUBSETS_SCORE_H
#define CR_KERNELS_SUBSETS_SCORE_H

#include "kernels/elementary.h"
#include "kernels/subsets.h"

typedef uint64_t bits_vec __attribute__((vector_size(sizeof(cr_vec))));

static const uint64_t BITS_OF_ONE = 0x3ff0000000000000, MANTISSA = 0x000fffffffffffff;

#if CR_LANES == 8
CR_INLINE cr_vec larger(cr_vec a, cr_vec b) { return _mm512_max_pd(a, b); }
#elif CR_LANES == 4
CR_INLINE cr_vec larger(cr_vec a, cr_vec b) { return _mm256_max_pd(a, b); }
#else
CR_INLINE cr_vec larger(cr_vec a, cr_vec b) { return cr_blend(a > b, a, b); }
#endif

/* Each lane's own polynomial, which starts at cells[lane] + first. */
CR_INLINE cr_vec lane_polynomials(const double *const *cells, int first, cr_vec x) {
    cr_vec sum = {0};
#pragma GCC unroll 4
    for (int block = CR_SCORE_COEFFICIENTS - CR_LANES; block >= 0; block -= CR_LANES) {
        cr_vec square[CR_LANES];
#pragma GCC unroll 8
        for (int lane = 0; lane < CR_LANES; lane++)
            square[lane] = cr_load(cells[lane] + first + block);
        cr_transpose(square);
#pragma GCC unroll 8
        for (int i = CR_LANES - 1; i >= 0; i--) sum = cr_madd(sum, x, square[i]);
    }
    return sum;
}

typedef struct {
    cr_vec log_bayes_factor, t, t_squared;
} scores;

CR_INLINE cr_vec score_argument(const cr_scorer *scorer, cr_vec unexplained) {
    cr_vec u = larger(unexplained, cr_splat(scorer->least_unexplained));
    cr_vec kept = cr_madd(u, cr_splat(1 - scorer->t), cr_splat(scorer->t));
    return cr_log1p(larger(1 - kept, cr_splat(0)) / kept);
}

CR_INLINE scores fixed_scores(const cr_scorer *scorer, cr_vec z, cr_vec rank) {
    return (scores){scorer->df / 2 * z - scorer->column_cost * rank, cr_splat(scorer->t),
                    cr_splat(scorer->t * scorer->t)};
}

CR_INLINE scores tabled_scores(const cr_scorer *scorer, cr_vec z, cr_vec rank) {
    enum { PART = CR_SCORE_COEFFICIENTS, CELL = CR_SCORE_PARTS * PART };
    bits_vec past = (bits_vec)(z + scorer->offset) - (bits_vec)cr_splat(scorer->offset);
    bits_vec first = (bits_vec)(rank * (double)scorer->cells + 0x1p52) & MANTISSA;
    bits_vec at = (first + (past >> (52 - scorer->bits))) * CELL;
    cr_vec x = 2 * (cr_vec)((past << scorer->bits & MANTISSA) | BITS_OF_ONE) - 3;
    const double *cells[CR_LANES];
#pragma GCC unroll 8
    for (int lane = 0; lane < CR_LANES; lane++) cells[lane] = scorer->table + at[lane];
    return (scores){cr_madd(z, cr_splat(scorer->df / 2), lane_polynomials(cells, 0, x)),
                    cr_exp(lane_polynomials(cells, PART, x)),
                    cr_exp(lane_polynomials(cells, 2 * PART, x))};
}

CR_INLINE scores score_models(const cr_scorer *scorer, cr_vec z, cr_vec rank) {
    return scorer->table ? tabled_scores(scorer, z, rank) : fixed_scores(scorer, z, rank);
}

#endif
