/* Mixing bits. */
#ifndef CR_BASE_HASH_H
#define CR_BASE_HASH_H

#include <stdint.h>

/* 2^64 over the golden ratio: its multiples spread evenly. */
#define CR_GOLDEN UINT64_C(0x9E3779B97F4A7C15)

/* The finaliser of SplitMix64 (Steele, Lea and Flood 2014). Applied to the multiples of CR_GOLDEN,
 * it is that generator. */
static inline uint64_t cr_scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

#endif
