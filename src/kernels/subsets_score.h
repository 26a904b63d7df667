/* Scores of a vector of models. For kernel sources alone. */
#ifndef CR_KERNELS_SUBSETS_SCORE_H
#define CR_KERNELS_SUBSETS_SCORE_H

#include "kernels/subsets.h"
#include "kernels/vector.h"

typedef uint64_t bits_vec __attribute__((vector_size(sizeof(cr_vec))));

static const uint64_t BITS_OF_ONE = 0x3ff0000000000000, MANTISSA = 0x000fffffffffffff;

CR_INLINE cr_vec pick(cr_ivec where, cr_vec yes, cr_vec no) {
    return (cr_vec)((where & (cr_ivec)yes) | (~where & (cr_ivec)no));
}

CR_INLINE cr_vec larger(cr_vec a, cr_vec b) { return pick(a > b, a, b); }

/* Horner's rule on the even and the odd powers apart, which halves the wait. `count` is even. */
CR_INLINE cr_vec polynomial(const double *coefficients, int count, cr_vec x) {
    cr_vec square = x * x;
    cr_vec even = cr_splat(coefficients[count - 2]), odd = cr_splat(coefficients[count - 1]);
#pragma GCC unroll 8
    for (int i = count - 4; i >= 0; i -= 2) {
        even = cr_madd(even, square, cr_splat(coefficients[i]));
        odd = cr_madd(odd, square, cr_splat(coefficients[i + 1]));
    }
    return cr_madd(odd, x, even);
}

/* For positive normal x: x = 2^e m with m near 1, and log m = 2 atanh((m - 1) / (m + 1)). */
CR_INLINE cr_vec logarithm(cr_vec x) {
    static const double SERIES[] = {2,       2. / 3,  2. / 5,  2. / 7,  2. / 9,
                                    2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19};
    const bits_vec lowest = (bits_vec)cr_splat(M_SQRT1_2);
    bits_vec shifted = (bits_vec)x + (BITS_OF_ONE - lowest);
    cr_vec e = (cr_vec)(shifted >> 52 | (bits_vec)cr_splat(0x1p52)) - (0x1p52 + 1023);
    cr_vec m = (cr_vec)((shifted & MANTISSA) + lowest), f = (m - 1) / (m + 1);
    return cr_madd(e, cr_splat(M_LN2), f * polynomial(SERIES, 10, f * f));
}

/* Good to 1e-14 for x below 700. Under -600 it is 0, which keeps subnormals out of the sums. */
CR_INLINE cr_vec exponential(cr_vec x) {
    static const double SERIES[] = {1,          1,           1. / 2,       1. / 6,
                                    1. / 24,    1. / 120,    1. / 720,     1. / 5040,
                                    1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800};
    const cr_vec rounder = cr_splat(0x1.8p52 + 1023);
    cr_vec rounded = cr_madd(x, cr_splat(M_LOG2E), rounder);
    cr_vec rest = cr_madd(rounder - rounded, cr_splat(M_LN2), x);
    cr_vec power = (cr_vec)((bits_vec)rounded << 52);
    return pick(x > -600, power * polynomial(SERIES, 12, rest), cr_splat(0));
}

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
    cr_vec z = -logarithm(cr_madd(u, cr_splat(1 - scorer->t), cr_splat(scorer->t)));
    return larger(z, cr_splat(0));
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
                    exponential(lane_polynomials(cells, PART, x)),
                    exponential(lane_polynomials(cells, 2 * PART, x))};
}

CR_INLINE scores score_models(const cr_scorer *scorer, cr_vec z, cr_vec rank) {
    return scorer->table ? tabled_scores(scorer, z, rank) : fixed_scores(scorer, z, rank);
}

#endif
