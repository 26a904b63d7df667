/* Seeded random numbers: the same on every run and for any number of threads. */
#ifndef CR_MATH_RANDOM_H
#define CR_MATH_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state[4];
    double spare_normal;
    bool has_spare;
} cr_random;

/* Streams of one seed are independent, so each draw, row or chain can have its own. */
cr_random cr_random_stream(uint64_t seed, uint64_t stream);

uint64_t cr_random_bits(cr_random *random);
double cr_random_uniform(cr_random *random); /* In (0, 1). */
double cr_random_normal(cr_random *random);
double cr_random_gamma(cr_random *random, double shape); /* Rate 1. */

#endif
