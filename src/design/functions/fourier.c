/* fourier(x, period, k): the sine and then the cosine of each of the first k harmonics. */
#include "design/function.h"

#include <math.h>

enum { PERIOD, HARMONICS };

static const char *prepare(cr_call *call) {
    call->width = 2 * (size_t)call->parameters[HARMONICS];
    return NULL;
}

/* Exact at the quarter turns: the sine of half a turn must be a column of zeros, not of rounding
 * errors that a fit would take for data. */
static void sine_and_cosine(double turns, double *sine, double *cosine) {
    double quarters = rint(4 * turns), angle = 2 * M_PI * (turns - quarters / 4);
    double cycle[] = {sin(angle), cos(angle), -sin(angle), -cos(angle)};
    unsigned quarter = isfinite(quarters) ? (unsigned)(int)quarters : 0;
    *sine = cycle[quarter % 4];
    *cosine = cycle[(quarter + 1) % 4];
}

static void evaluate(const cr_call *call, const double *x, size_t rows, double *out, size_t pitch) {
    double period = call->parameters[PERIOD];
    for (size_t i = 0; i < rows; i++) {
        double phase = fmod(x[i], period), harmonic = 0;
        for (size_t j = 0; j < call->width; j += 2)
            sine_and_cosine(++harmonic * phase / period, &out[j * pitch + i],
                            &out[(j + 1) * pitch + i]);
    }
}

static void span(const cr_call *call, double *low, double *high) {
    *low = 0;
    *high = call->parameters[PERIOD];
}

const cr_basis cr_fourier = {
    {{"period", NAN, 0, 0, false}, {"k", 1, 1, 500, true}}, prepare, NULL, evaluate, span};
