#include "math/random.h"

#include "base/hash.h"

#include <math.h>

static uint64_t rotate(uint64_t bits, int by) { return bits << by | bits >> (64 - by); }

static uint64_t split_mix(uint64_t *counter) { return cr_scramble(*counter += CR_GOLDEN); }

cr_random cr_random_stream(uint64_t seed, uint64_t stream) {
    cr_random random = {0};
    uint64_t counter = split_mix(&seed) ^ stream;
    counter = split_mix(&counter);
    for (int i = 0; i < 4; i++) random.state[i] = split_mix(&counter);
    return random;
}

/* xoshiro256++ (Blackman and Vigna 2021). */
uint64_t cr_random_bits(cr_random *random) {
    uint64_t *state = random->state;
    uint64_t a = state[0], b = state[1], c = state[2] ^ a, d = state[3] ^ b;
    uint64_t bits = rotate(a + state[3], 23) + a;
    state[0] = a ^ d;
    state[1] = b ^ c;
    state[2] = c ^ b << 17;
    state[3] = rotate(d, 45);
    return bits;
}

double cr_random_uniform(cr_random *random) {
    return ((double)(cr_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* Marsaglia's polar method, which yields two at a time. */
double cr_random_normal(cr_random *random) {
    random->has_spare = !random->has_spare;
    if (!random->has_spare) return random->spare_normal;
    for (;;) {
        double u = 2 * cr_random_uniform(random) - 1, v = 2 * cr_random_uniform(random) - 1;
        double radius2 = u * u + v * v;
        if (radius2 >= 1) continue;
        double stretch = sqrt(-2 * log(radius2) / radius2);
        random->spare_normal = v * stretch;
        return u * stretch;
    }
}

/* Marsaglia and Tsang (2000). Below shape 1 it draws for shape + 1 and scales down. */
double cr_random_gamma(cr_random *random, double shape) {
    if (!(shape > 0) || isinf(shape)) return NAN;
    double scale = shape < 1 ? pow(cr_random_uniform(random), 1 / shape) : 1;
    double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    for (;;) {
        double z = cr_random_normal(random), step = z / sqrt(9 * d);
        if (step <= -1) continue;
        double excess = step * (3 + step * (3 + step)); /* (1 + step)^3 - 1 */
        if (log(cr_random_uniform(random)) < z * z / 2 + d * (log1p(excess) - excess))
            return scale * d * (1 + excess);
    }
}
