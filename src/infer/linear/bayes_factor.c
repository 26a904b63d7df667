#include "infer/linear/bayes_factor.h"

#include <math.h>

double cr_g_log_bayes_factor(double g, double df, double k, double unexplained) {
    /* (1 + g) / (1 + g unexplained), as 1 + gain, so that a large df multiplies no rounding. */
    double gain = g * (1 - unexplained) / (1 + g * unexplained);
    return (df * log1p(gain) - k * log1p(g)) / 2;
}

typedef struct {
    double scale, df, k, odds; /* odds = R^2 / (1 - R^2). */
} jzs;

/* The log of the integrand over x = log g, less its constants. Every term is small near the mode,
 * however large df is. */
static double log_integrand(const jzs *z, double x, double g) {
    return -(z->k * log(1 + g) + z->df * log1p(z->odds / (1 + g)) + x + z->scale / g) / 2;
}

/* With 1 + g taken as g, the mode solves a quadratic. */
static double rough_mode(const jzs *z) {
    double a = z->k + 1, b = z->scale + (z->df - a) * z->odds, c = z->scale * z->odds;
    double root = sqrt(b * b + 4 * a * c);
    return b > 0 ? (b + root) / (2 * a) : 2 * c / (root - b);
}

/* The trapezoid rule converges geometrically here. No peak is sharper than that of a gamma density
 * of shape (k + 1) / 2, for which this step leaves an error near 1e-11. */
static double log_integral(const jzs *z) {
    const double depth = 25, step = 2 * M_PI / sqrt(25 * (z->k + 1) + 300);
    double mode = rough_mode(z), start = log(mode), top = log_integrand(z, start, mode), sum = 1;
    for (int side = -1; side <= 1; side += 2) {
        double ratio = exp(side * step), g = mode, value = top;
        for (int i = side; value > top - depth; i += side) {
            value = log_integrand(z, start + i * step, g *= ratio);
            sum = value > top ? sum * exp(top - value) + 1 : sum + exp(value - top);
            if (value > top) top = value;
        }
    }
    return top + log(sum * step);
}

double cr_jzs_log_bayes_factor(double scale, double df, double k, double explained,
                               double unexplained) {
    if (k == 0) return 0;
    if (!(df > 0 && explained >= 0 && unexplained >= 0)) return NAN;
    if (unexplained == 0) return df > k ? INFINITY : df == k ? 0 : NAN;
    jzs z = {scale, df, k, explained / unexplained};
    return (df * log1p(z.odds) + log(scale / (2 * M_PI))) / 2 + log_integral(&z);
}
