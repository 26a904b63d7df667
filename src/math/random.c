#include "math/random.h"

#include "base/hash.h"

#include <math.h>

static uint64_t split_mix(uint64_t *counter) { return cr_scramble(*counter += CR_GOLDEN); }

cr_random cr_random_stream(uint64_t seed, uint64_t stream) {
    cr_random random = {0};
    uint64_t counter = split_mix(&seed) ^ stream;
    counter = split_mix(&counter);
    for (int i = 0; i < 4; i++) random.state[i] = split_mix(&counter);
    return random;
}

double cr_random_uniform(cr_random *random) {
    return ((double)(cr_random_bits(random) >> 12) + 0.5) * 0x1p-52;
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
        double u = cr_random_uniform(random);
        if (u < 1 - 0.0331 * z * z * z * z || log(u) < z * z / 2 + d * (log1p(excess) - excess))
            return scale * d * (1 + excess);
    }
}
