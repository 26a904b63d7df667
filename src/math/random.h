/* Seeded random numbers: the same on every run and for any number of threads. */
#ifndef CR_MATH_RANDOM_H
#define CR_MATH_RANDOM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint64_t state[4];
} cr_random;

/* Streams of one seed are independent, so each draw, row or chain can have its own. */
cr_random cr_random_stream(uint64_t seed, uint64_t stream);

static inline uint64_t cr_rotate_bits(uint64_t bits, int by) {
    return bits << by | bits >> (64 - by);
}

/* xoshiro256++ (Blackman and Vigna 2021). */
static inline uint64_t cr_random_bits(cr_random *random) {
    uint64_t *state = random->state;
    uint64_t a = state[0], b = state[1], c = state[2] ^ a, d = state[3] ^ b;
    uint64_t bits = cr_rotate_bits(a + state[3], 23) + a;
    state[0] = a ^ d;
    state[1] = b ^ c;
    state[2] = c ^ b << 17;
    state[3] = cr_rotate_bits(d, 45);
    return bits;
}

double cr_random_uniform(cr_random *random);             /* In (0, 1). */
double cr_random_normal(cr_random *random);              /* Boost's ziggurat, in special.cpp. */
double cr_random_gamma(cr_random *random, double shape); /* Rate 1. */

#ifdef __cplusplus
}
#endif

#endif
