/* Finds the ends of cells, 64 bytes at a time, as masks with a bit for each byte. The quoted bytes
 * are the running parity of the quotes (Langdale and Lemire 2019). */
#include "kernels/csv.h"
#include "kernels/vector.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BLOCK = 64, PIECE = CR_LANES * 8 };

typedef char piece __attribute__((vector_size(PIECE)));

CR_INLINE uint64_t piece_equal(piece bytes, char wanted) {
#if CR_LANES == 8
    return _mm512_cmpeq_epi8_mask((__m512i)bytes, _mm512_set1_epi8(wanted));
#elif CR_LANES == 4
    return (uint32_t)_mm256_movemask_epi8((__m256i)(bytes == wanted));
#elif defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)(bytes == wanted));
#else
    cr_ivec flags = (cr_ivec)(bytes == wanted) & 0x0101010101010101;
    const uint64_t to_top_byte = 0x0102040810204080;
    return flags[0] * to_top_byte >> 56 | flags[1] * to_top_byte >> 56 << 8;
#endif
}

CR_INLINE uint64_t bytes_equal(const char *block, char wanted) {
    uint64_t mask = 0;
    for (int at = 0; at < BLOCK; at += PIECE) {
        piece bytes;
        memcpy(&bytes, block + at, PIECE);
        mask |= piece_equal(bytes, wanted) << at;
    }
    return mask;
}

CR_INLINE size_t count_bits(uint64_t mask) {
#if defined(__x86_64__) && !defined(__POPCNT__)
    /* Here the builtin is a call. */
    mask -= mask >> 1 & 0x5555555555555555;
    mask = (mask & 0x3333333333333333) + (mask >> 2 & 0x3333333333333333);
    return ((mask + (mask >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
#else
    return (size_t)__builtin_popcountll(mask);
#endif
}

CR_INLINE uint64_t running_parity(uint64_t mask) {
#ifdef __PCLMUL__
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)mask), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
#else
    for (int shift = 1; shift < BLOCK; shift *= 2) mask ^= mask << shift;
    return mask;
#endif
}

/* Writes base + the place of each of the `count` bits, and up to 16 meaningless values after them:
 * a loop of the exact length would be mispredicted in every block. */
CR_INLINE void list_bits(uint64_t mask, size_t count, int32_t base, int32_t *out) {
#if CR_LANES == 8
    const __m512i places = _mm512_set_epi64(
        0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
        0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i packed = _mm512_maskz_compress_epi8(mask, places);
    for (size_t done = 0;; packed = _mm512_alignr_epi32(packed, packed, 4)) {
        __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
        _mm512_storeu_si512(out + done, _mm512_add_epi32(wide, _mm512_set1_epi32(base)));
        if ((done += 16) >= count) break;
    }
#else
    enum { STEP = 5 };
    for (size_t done = 0; done < count; done += STEP) {
#pragma GCC unroll 5
        for (int i = 0; i < STEP; i++, mask &= mask - 1) {
#ifdef __BMI__
            int32_t offset = base + (int32_t)_tzcnt_u64(mask);
#else
            int32_t offset = base + __builtin_ctzll(mask | 1ULL << 63);
#endif
            /* Volatile, or the compiler packs the offsets into vectors, at twice the cost. */
            ((volatile int32_t *)out)[done + i] = offset;
        }
    }
#endif
}

/* The bits up to and including the nth that is set. */
CR_INLINE uint64_t through_bit(uint64_t mask, size_t nth) {
    while (--nth) mask &= mask - 1;
    return mask ^ (mask - 1);
}

static cr_csv_found find_ends(const char *text, size_t from, size_t size, char separator,
                              size_t wanted, int32_t *out, size_t capacity) {
    cr_csv_found found = {0};
    /* What the last byte of the block before was: `quoted` is all ones or none, the others a bit.
     */
    uint64_t quoted = 0, was_edge = 1, was_closing = 0, stray = 0, any_quotes = 0;
    for (size_t at = from; at < size && found.breaks < wanted && found.ends <= capacity;
         at += BLOCK) {
        const char *block = text + at;
        uint64_t returns = bytes_equal(block, '\r'), feeds = bytes_equal(block, '\n');
        uint64_t quotes = bytes_equal(block, '"');
        uint64_t ends = bytes_equal(block, separator) | returns | feeds;
        uint64_t edges = ends | quotes, misplaced = 0, inner_lines = 0;
        /* After the first quote, to test each block for more would only be mispredicted. */
        any_quotes |= quotes;
        if (any_quotes) {
            uint64_t inside = running_parity(quotes) ^ quoted, closing = quotes & ~inside;
            misplaced = (quotes & inside & ~(edges << 1 | was_edge)) |
                        ((closing << 1 | was_closing) & ~edges);
            inner_lines = inside & (returns | (feeds & ~(returns << 1 | (block[-1] == '\r'))));
            ends &= ~inside;
            quoted = -(inside >> 63);
            was_closing = closing >> 63;
        }
        was_edge = edges >> 63;
        uint64_t breaks = ends & (returns | feeds);
        if (__builtin_expect(size - at < BLOCK || found.breaks + count_bits(breaks) >= wanted, 0)) {
            uint64_t kept = size - at < BLOCK ? (1ULL << (size - at)) - 1 : ~0ULL;
            if (found.breaks + count_bits(breaks & kept) >= wanted)
                kept = through_bit(breaks, wanted - found.breaks);
            ends &= kept, breaks &= kept, misplaced &= kept, inner_lines &= kept;
        }
        size_t count = count_bits(ends);
        list_bits(ends, count, (int32_t)at, out + found.ends);
        found.ends += count;
        found.breaks += count_bits(breaks);
        if (inner_lines) found.quoted_lines += count_bits(inner_lines);
        stray |= misplaced;
    }
    found.regular = !stray;
    return found;
}

const cr_csv_index_kernels CR_KERNELS(cr_csv_index) = {find_ends};
