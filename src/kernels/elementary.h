/* exp and log1p of whole vectors, to a few units in the last place. For kernel sources alone. */
#ifndef CR_KERNELS_ELEMENTARY_H
#define CR_KERNELS_ELEMENTARY_H

#include "kernels/vector.h"

/* `mask` is the result of a comparison. */
CR_INLINE cr_vec cr_blend(cr_ivec mask, cr_vec yes, cr_vec no) {
    return (cr_vec)((mask & (cr_ivec)yes) | (~mask & (cr_ivec)no));
}

/* These pass on a NaN in `a`. */
CR_INLINE cr_vec cr_at_least(cr_vec a, cr_vec least) { return cr_blend(a < least, least, a); }
CR_INLINE cr_vec cr_at_most(cr_vec a, cr_vec most) { return cr_blend(a > most, most, a); }
CR_INLINE cr_vec cr_magnitude(cr_vec a) { return (cr_vec)((cr_ivec)a & INT64_MAX); }

/* Even and odd powers go in two chains, which halves the wait for each multiply-add. */
CR_INLINE cr_vec cr_polynomial(cr_vec x, const double *coefficients, int pairs) {
    cr_vec square = x * x, even = cr_splat(coefficients[2 * pairs - 2]),
           odd = cr_splat(coefficients[2 * pairs - 1]);
#pragma GCC unroll 8
    for (int i = pairs - 2; i >= 0; i--) {
        even = cr_madd(even, square, cr_splat(coefficients[2 * i]));
        odd = cr_madd(odd, square, cr_splat(coefficients[2 * i + 1]));
    }
    return cr_madd(odd, x, even);
}

/* Adding this to a small number leaves it, rounded, in the low bits. */
#define CR_ROUNDER 0x1.8p52

/* Zero below -708; the argument is capped at 708. */
CR_INLINE cr_vec cr_exp(cr_vec x) {
    static const double taylor[] = {1,
                                    1,
                                    1. / 2,
                                    1. / 6,
                                    1. / 24,
                                    1. / 120,
                                    1. / 720,
                                    1. / 5040,
                                    1. / 40320,
                                    1. / 362880,
                                    1. / 3628800,
                                    1. / 39916800,
                                    1. / 479001600,
                                    1. / 6227020800};
    const double ln2_high = 0x1.62e42fee00000p-1, ln2_low = 0x1.a39ef35793c76p-33;
    x = cr_at_most(x, cr_splat(708));
    cr_vec rounded = cr_madd(x, cr_splat(M_LOG2E), cr_splat(CR_ROUNDER));
    cr_vec twos = rounded - CR_ROUNDER;
    cr_vec rest = cr_madd(twos, cr_splat(-ln2_low), cr_madd(twos, cr_splat(-ln2_high), x));
    cr_vec power = (cr_vec)((((cr_ivec)rounded + 1023) & 0x7ff) << 52);
    return cr_blend(x < -708, cr_splat(0), cr_polynomial(rest, taylor, 7) * power);
}

/* For finite x >= 0. With 1 + x = 2^e (1 + f), it is e log 2 + 2 atanh(f / (2 + f)). */
CR_INLINE cr_vec cr_log1p(cr_vec x) {
    static const double atanh_series[] = {2,       2. / 3,  2. / 5,  2. / 7,  2. / 9,
                                          2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19};
    cr_ivec bits = (cr_ivec)(x + 1);
    cr_ivec exponent = (bits - (cr_ivec)cr_splat(M_SQRT1_2)) & 0x7ff0000000000000;
    cr_vec twos = (cr_vec)((exponent >> 52) + (cr_ivec)cr_splat(CR_ROUNDER)) - CR_ROUNDER;
    cr_vec f = cr_blend(twos == 0, x, (cr_vec)(bits - exponent) - 1);
    cr_vec s = f / (f + 2);
    return cr_madd(twos, cr_splat(M_LN2), s * cr_polynomial(s * s, atanh_series, 5));
}

#endif
