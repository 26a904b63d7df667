/* The widest vector of the instruction set being built. For kernel sources alone. */
#ifndef CR_KERNELS_VECTOR_H
#define CR_KERNELS_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define UNROLLED _Pragma("GCC unroll 32")

#if defined(__AVX512F__)
#include <immintrin.h>
#define CR_LANES 8
#define CR_EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#define CR_REGISTERS 32
#elif defined(__AVX2__)
#include <immintrin.h>
#define CR_LANES 4
#define CR_EACH_LANE(f) f(0), f(1), f(2), f(3)
#define CR_REGISTERS 16
#else
#define CR_LANES 2
#define CR_EACH_LANE(f) f(0), f(1)
#define CR_REGISTERS 16
#endif

#define CR_JOIN(name, isa) name##_##isa
#define CR_EXPAND_JOIN(name, isa) CR_JOIN(name, isa)
#define CR_KERNELS(name) CR_EXPAND_JOIN(name, CR_ISA)

#define CR_INLINE static inline __attribute__((always_inline))

typedef double cr_vec __attribute__((vector_size(CR_LANES * sizeof(double))));
typedef int64_t cr_ivec __attribute__((vector_size(CR_LANES * sizeof(int64_t))));

CR_INLINE cr_vec cr_load(const double *from) {
    cr_vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

CR_INLINE void cr_store(double *to, cr_vec value) { memcpy(to, &value, sizeof value); }

/* For the end of an array that has `left` items to go. Memory past it is not touched, and reads as
 * zero. */
CR_INLINE cr_vec cr_load_up_to(const double *from, size_t left) {
    if (left >= CR_LANES) return cr_load(from);
#if CR_LANES == 8
    return _mm512_maskz_loadu_pd((1U << left) - 1, from);
#elif CR_LANES == 4
    return _mm256_maskload_pd(from, (__m256i)((cr_ivec){0, 1, 2, 3} < (int64_t)left));
#else
    return (cr_vec){left ? *from : 0, 0};
#endif
}

CR_INLINE void cr_store_up_to(double *to, size_t left, cr_vec value) {
    if (left >= CR_LANES) return cr_store(to, value);
#if CR_LANES == 8
    _mm512_mask_storeu_pd(to, (1U << left) - 1, value);
#elif CR_LANES == 4
    _mm256_maskstore_pd(to, (__m256i)((cr_ivec){0, 1, 2, 3} < (int64_t)left), value);
#else
    if (left) *to = value[0];
#endif
}

CR_INLINE cr_vec cr_splat(double value) { return value - (cr_vec){0}; }

/* a * b + c: with one rounding if CR_FUSED, else with two. The compiler never fuses by itself. */
#if CR_LANES == 8
#define CR_FUSED 1
CR_INLINE cr_vec cr_madd(cr_vec a, cr_vec b, cr_vec c) { return _mm512_fmadd_pd(a, b, c); }
#elif CR_LANES == 4
#define CR_FUSED 1
CR_INLINE cr_vec cr_madd(cr_vec a, cr_vec b, cr_vec c) { return _mm256_fmadd_pd(a, b, c); }
#else
#define CR_FUSED 0
CR_INLINE cr_vec cr_madd(cr_vec a, cr_vec b, cr_vec c) { return a * b + c; }
#endif

/* a * b - product, exactly, where `product` is a * b rounded (Dekker 1971). Unless CR_FUSED, a and
 * b must be below 2^996. */
CR_INLINE cr_vec cr_product_error(cr_vec a, cr_vec b, cr_vec product) {
    if (CR_FUSED) return cr_madd(a, b, -product);
    cr_vec a_spread = a * (0x1p27 + 1), a_high = a_spread - (a_spread - a), a_low = a - a_high;
    cr_vec b_spread = b * (0x1p27 + 1), b_high = b_spread - (b_spread - b), b_low = b - b_high;
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
}

/* A bit for each lane. `mask` is the result of a comparison. */
CR_INLINE unsigned cr_lane_bits(cr_ivec mask) {
#if CR_LANES == 8
    return _mm512_movepi64_mask((__m512i)mask);
#elif CR_LANES == 4
    return _mm256_movemask_pd((cr_vec)mask);
#else
    return (mask[0] & 1) | (mask[1] & 2);
#endif
}

CR_INLINE bool cr_any_lane(cr_ivec mask) { return cr_lane_bits(mask); }

CR_INLINE double cr_lane_sum(cr_vec value) {
    double sum = 0;
    for (int lane = 0; lane < CR_LANES; lane++) sum += value[lane];
    return sum;
}

/* square[i][j] <-> square[j][i], by swapping ever larger blocks across the diagonal. */
CR_INLINE void cr_transpose(cr_vec square[CR_LANES]) {
#define CR_SWAP_BLOCKS(step, low, high)                                                            \
    _Pragma("GCC unroll 8") for (int i = 0; i < CR_LANES; i++) {                                   \
        if (i & (step)) continue;                                                                  \
        cr_vec a = square[i], b = square[i + (step)];                                              \
        square[i] = __builtin_shufflevector(a, b, CR_LIST low);                                    \
        square[i + (step)] = __builtin_shufflevector(a, b, CR_LIST high);                          \
    }
#define CR_LIST(...) __VA_ARGS__
#if CR_LANES == 8
    CR_SWAP_BLOCKS(1, (0, 8, 2, 10, 4, 12, 6, 14), (1, 9, 3, 11, 5, 13, 7, 15))
    CR_SWAP_BLOCKS(2, (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15))
    CR_SWAP_BLOCKS(4, (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15))
#elif CR_LANES == 4
    CR_SWAP_BLOCKS(1, (0, 4, 2, 6), (1, 5, 3, 7))
    CR_SWAP_BLOCKS(2, (0, 1, 4, 5), (2, 3, 6, 7))
#else
    CR_SWAP_BLOCKS(1, (0, 2), (1, 3))
#endif
}

#endif
