/* Vectors whose lanes each hold eight bytes of text, the first byte lowest: all that the number
 * kernel needs to know of an instruction set. A mask has all of a lane's bits set, or none. */
#ifndef CR_KERNELS_CSV_WORDS_H
#define CR_KERNELS_CSV_WORDS_H

#include "kernels/vector.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "text is loaded as little-endian words");

typedef uint64_t words __attribute__((vector_size(CR_LANES * 8)));
typedef uint8_t word_bytes __attribute__((vector_size(CR_LANES * 8)));

#define EVERY_BYTE(value) (0x0101010101010101U * (uint8_t)(value))

#if CR_LANES == 8
#define NATIVE(operation) _mm512_##operation
typedef __m512i native;
#elif CR_LANES == 4
#define NATIVE(operation) _mm256_##operation
typedef __m256i native;
#elif defined(__SSE2__)
#include <emmintrin.h>
#define NATIVE(operation) _mm_##operation
typedef __m128i native;
#define ONLY_SSE2 /* It cannot compare 64 bits, or shift each lane by its own count. */
#endif

CR_INLINE words equal(words a, uint64_t b) {
#ifdef ONLY_SSE2
    native halves = _mm_cmpeq_epi32((native)a, (native)((words){0} + b));
    return (words)(halves & _mm_shuffle_epi32(halves, _MM_SHUFFLE(2, 3, 0, 1)));
#elif CR_LANES == 8
    /* A comparison would go through a mask register, which ties each loop's turn to the last. */
    return (words)_mm512_min_epu64((native)(a ^ b), _mm512_set1_epi64(1)) - 1;
#else
    return (words)(a == b);
#endif
}

/* Signed, for values far from overflow. */
CR_INLINE words above(words a, int64_t b) { return (words)((b - (cr_ivec)a) >> 63); }
CR_INLINE words choose(words mask, words a, words b) { return (a & mask) | (b & ~mask); }

/* 0x80 in each byte that is `wanted`. */
CR_INLINE words flag_bytes(words text, uint8_t wanted) {
#if CR_LANES == 8
    return (words)_mm512_subs_epu8(_mm512_set1_epi8(1), (native)(text ^ EVERY_BYTE(wanted))) << 7;
#else
    return (words)((word_bytes)text == wanted) & EVERY_BYTE(0x80);
#endif
}

/* The eight bytes at base + offsets[lane * stride]. */
CR_INLINE words gather(const char *base, const int32_t *offsets, size_t stride) {
    words result;
#pragma GCC unroll 8
    for (int lane = 0; lane < CR_LANES; lane++) {
        uint64_t word;
        memcpy(&word, base + offsets[lane * stride], sizeof word);
        result[lane] = word;
    }
    return result;
}

/* The same for sixteen bytes, with one load for both halves. */
CR_INLINE void gather_two(const char *base, const int32_t *offsets, size_t stride, words *first,
                          words *second) {
#if CR_LANES > 2
    native half[2];
    for (int odd = 0; odd < 2; odd++) {
#define PAIR(lane) _mm_loadu_si128((const __m128i *)(base + offsets[((lane) + odd) * stride]))
#if CR_LANES == 8
        half[odd] = _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_set_m128i(PAIR(2), PAIR(0))),
                                       _mm256_set_m128i(PAIR(6), PAIR(4)), 1);
#else
        half[odd] = _mm256_set_m128i(PAIR(2), PAIR(0));
#endif
    }
    *first = (words)NATIVE(unpacklo_epi64)(half[0], half[1]);
    *second = (words)NATIVE(unpackhi_epi64)(half[0], half[1]);
#else
    *first = gather(base, offsets, stride);
    *second = gather(base + 8, offsets, stride);
#endif
}

/* Zero where `bits` is negative or past 63. */
CR_INLINE words shift_down(words value, words bits) {
#ifdef ONLY_SSE2
    words low = (words)_mm_srl_epi64((native)value, (native)bits);
    words high =
        (words)_mm_srl_epi64((native)value, _mm_unpackhi_epi64((native)bits, (native)bits));
    return __builtin_shufflevector(low, high, 0, 3);
#elif defined(NATIVE)
    return (words)NATIVE(srlv_epi64)((native)value, (native)bits);
#else
    return (words){bits[0] < 64 ? value[0] >> bits[0] : 0, bits[1] < 64 ? value[1] >> bits[1] : 0};
#endif
}

/* The sum of each lane's bytes, which must be under 256. */
CR_INLINE words sum_bytes(words value) {
#ifdef NATIVE
    return (words)NATIVE(sad_epu8)((native)value, (native){0});
#else
    value += value >> 32;
    value += value >> 16;
    return (value + (value >> 8)) & 0xFF;
#endif
}

/* The low half of each lane, times `factor`. */
CR_INLINE words multiply_small(words value, uint32_t factor) {
#ifdef NATIVE
    return (words)NATIVE(mul_epu32)((native)value, (native)((words){0} + factor));
#else
    return (value & 0xFFFFFFFF) * factor;
#endif
}

/* The number whose decimal digits are the lane's bytes. */
CR_INLINE words fold_digits(words digits) {
#if CR_LANES > 2
    words twos = (words)NATIVE(maddubs_epi16)((native)digits, NATIVE(set1_epi16)(0x010A));
#else
    typedef uint16_t pairs __attribute__((vector_size(sizeof(words))));
    words twos = (words)((pairs)digits * 0x0A01 >> 8);
#endif
#ifdef NATIVE
    words fours = (words)NATIVE(madd_epi16)((native)twos, NATIVE(set1_epi32)(0x00010064));
#else
    words fours = (twos * 100 + (twos >> 16)) & 0x0000FFFF0000FFFF;
#endif
    return multiply_small(fours, 10000) + (fours >> 32);
}

/* table[index]. If it is known that index < `span` <= 32, the table can be held in registers. */
CR_INLINE cr_vec look_up(const double *table, words index, int span) {
#if CR_LANES == 8
    if (span <= 32) {
        cr_vec low = _mm512_permutex2var_pd(cr_load(table), (native)index, cr_load(table + 8));
        if (span <= 16) return low;
        cr_vec high =
            _mm512_permutex2var_pd(cr_load(table + 16), (native)index, cr_load(table + 24));
        return (cr_vec)choose(above(index, 15), (words)high, (words)low);
    }
#endif
    (void)span;
    cr_vec result = {0};
    for (int lane = 0; lane < CR_LANES; lane++) result[lane] = table[index[lane]];
    return result;
}

/* A bit for each lane that is not zero. */
CR_INLINE uint64_t nonzero_lanes(words value) {
#if CR_LANES == 8
    return _mm512_test_epi64_mask((native)value, (native)value);
#elif defined(NATIVE)
    return (uint64_t)NATIVE(movemask_pd)((cr_vec)~equal(value, 0));
#else
    return (uint64_t)(value[0] != 0) | (uint64_t)(value[1] != 0) << 1;
#endif
}

#endif
