#include "infer/linear/scaling.h"

#include "infer/linear/penalised.h"

#include <string.h>

/* What shrinking adds to the residual sum of squares. */
static double shrinkage_squares(const cr_spectrum *s, double t) {
    if (s->penalised) return cr_penalised_at(s->penalised, t)->squares;
    double sum = 0;
    for (size_t k = 0; k < s->informed; k++)
        sum += s->projection[k] * s->projection[k] / (1 + t * s->precision[k]);
    return sum;
}

/* Takes one log for many factors. */
static double log_determinant(const cr_spectrum *s, double t) {
    if (s->penalised) return cr_penalised_at(s->penalised, t)->log_determinant;
    double sum = 0, product = 1;
    for (size_t k = 0; k < s->informed; k++) {
        double factor = 1 + t * s->precision[k];
        if (product * factor > 1e300) sum += log(product), product = 1;
        product *= factor;
    }
    return sum + log(product);
}

double cr_scaling_log_likelihood(const cr_scaling *scaling, double x) {
    const cr_spectrum *s = scaling->spectrum;
    double t = exp(x), squares = shrinkage_squares(s, t), misfit;
    if (scaling->role == CR_NOISE_KNOWN)
        misfit = squares / scaling->noise_variance;
    else if (scaling->role == CR_NOISE_TIED)
        misfit = t * (s->residual + squares) - s->df * x;
    else
        misfit =
            s->df * (s->residual > 0 ? log1p(squares / s->residual) : log(squares / s->explained));
    return -(log_determinant(s, t) + misfit) / 2;
}

double cr_scaling_noise(const cr_scaling *scaling, double t) {
    const cr_spectrum *s = scaling->spectrum;
    if (scaling->role == CR_NOISE_KNOWN) return scaling->noise_variance;
    if (scaling->role == CR_NOISE_TIED) return 1 / t;
    return (s->residual + shrinkage_squares(s, t)) / s->df;
}

void cr_scaling_range(const cr_scaling *scaling, double *low, double *high) {
    const cr_spectrum *s = scaling->spectrum;
    double trace = 0, least = INFINITY, length2 = 0;
    const cr_penalised *bounds = s->penalised;
    if (bounds) trace = bounds->trace, least = bounds->least, length2 = bounds->length2;
    for (size_t k = 0; !bounds && k < s->informed; k++) {
        trace += s->precision[k];
        least = fmin(least, s->precision[k]);
        length2 += s->projection[k] * s->projection[k] / s->precision[k];
    }
    double noise = scaling->role == CR_NOISE_KNOWN ? scaling->noise_variance : s->residual / s->df;
    if (scaling->role == CR_NOISE_TIED) {
        *low = log(s->df / fmax(trace, s->residual + s->explained));
        *high = fmax(*low, -log(noise > 0 ? noise : least));
    } else {
        *low = -log(trace);
        *high = fmax(-log(least), noise > 0 ? log(length2) - log(noise) : -INFINITY);
    }
}

static void add_peak(cr_peaks *peaks, cr_peak peak) {
    if (peaks->count == 0 || peak.value > peaks->best.value) peaks->best = peak;
    if (peaks->count == CR_MOST_PEAKS) {
        size_t lowest = 0;
        for (size_t i = 1; i < peaks->count; i++)
            if (peaks->items[i].value < peaks->items[lowest].value) lowest = i;
        if (peak.value <= peaks->items[lowest].value) return;
        memmove(&peaks->items[lowest], &peaks->items[lowest + 1],
                (--peaks->count - lowest) * sizeof peak);
    }
    peaks->items[peaks->count++] = peak;
}

cr_peaks cr_find_peaks(cr_function f, const void *context, double low, double high) {
    cr_peaks peaks = {.best = {NAN, NAN}};
    if (!isfinite(high - low)) return peaks;
    int steps = (int)ceil(2 * (high - low));
    double step = (high - low) / steps, before = -INFINITY, here = f(low, context);
    for (int i = 0; i <= steps; i++) {
        double x = low + i * step, after = i < steps ? f(x + step, context) : -INFINITY;
        if (here > before && here >= after) {
            x = cr_find_maximum(f, context, fmax(low, x - step), fmin(high, x + step), 1e-8);
            add_peak(&peaks, (cr_peak){x, f(x, context)});
        }
        before = here;
        here = after;
    }
    return peaks;
}
