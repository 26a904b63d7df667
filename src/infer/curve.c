/* Reading a curve's root, whatever its shape. */
#include "infer/curve.h"

#include "base/error.h"
#include "math/matrix.h"

#include <math.h>
#include <string.h>

static size_t first_column(const cr_curve *curve, size_t j) { return curve->triangular ? j : 0; }

double cr_curve_band_product(const cr_curve *curve, size_t i, size_t j) {
    cr_band a = cr_curve_band(curve, i), b = cr_curve_band(curve, j);
    if (a.first + a.count != b.first + b.count) return 0;
    size_t shared = a.count < b.count ? a.count : b.count;
    return cr_dot(shared, curve->root + a.at + a.count - shared,
                  curve->root + b.at + b.count - shared);
}

double cr_curve_slope_scale2(const cr_curve *curve, size_t j) {
    size_t first = first_column(curve, j), width = cr_curve_width(curve);
    const double *row = curve->root + j * width + first;
    return cr_dot(width - first, row, row) + cr_curve_band_product(curve, j, j);
}

void cr_curve_add_band(const cr_curve *curve, size_t j, double factor, double *sum) {
    cr_band band = cr_curve_band(curve, j);
    cr_add_multiple(band.count, factor, curve->root + band.at, sum + band.first);
}

double cr_curve_times_scale(const cr_curve *curve, const double *x, double *scratch, double *out) {
    size_t p = curve->p, width = cr_curve_width(curve);
    memset(scratch, 0, width * sizeof *scratch);
    for (size_t j = 0; j < p; j++) cr_add_multiple(width, x[j], curve->root + j * width, scratch);
    double dense = cr_dot(width, scratch, scratch);
    for (size_t j = 0; out && j < p; j++) out[j] = cr_dot(width, curve->root + j * width, scratch);
    memset(scratch, 0, p * sizeof *scratch);
    for (size_t j = 0; j < p; j++) cr_curve_add_band(curve, j, x[j], scratch);
    for (size_t j = 0; out && j < p; j++) {
        cr_band band = cr_curve_band(curve, j);
        out[j] += cr_dot(band.count, curve->root + band.at, scratch + band.first);
    }
    return dense + cr_dot(p, scratch, scratch);
}

double cr_curve_intercept_scale2(const cr_curve *curve, double *scratch) {
    return curve->level_scale2 + cr_curve_times_scale(curve, curve->centre, scratch, NULL);
}

void cr_curve_add_noise(const cr_curve *curve, double scale, cr_random *random, double *scratch,
                        double *slopes) {
    size_t p = curve->p, width = cr_curve_width(curve);
    for (size_t k = 0; k < width; k++) scratch[k] = scale * cr_random_normal(random);
    for (size_t j = 0; j < p; j++) {
        size_t first = first_column(curve, j);
        slopes[j] += cr_dot(width - first, curve->root + j * width + first, scratch + first);
    }
    if (!curve->bands) return;
    for (size_t k = 0; k < p; k++) scratch[k] = scale * cr_random_normal(random);
    for (size_t j = 0; j < p; j++) {
        cr_band band = cr_curve_band(curve, j);
        slopes[j] += cr_dot(band.count, curve->root + band.at, scratch + band.first);
    }
}

credo_status cr_curve_scale(const cr_curve *curve, double slopes, double root, cr_arena *arena,
                            cr_curve *out, credo_error *err) {
    size_t p = curve->p, width = cr_curve_width(curve);
    size_t size = curve->bands ? curve->bands->size : p * p;
    double *numbers = CR_NEW(arena, double, size + p);
    if (!numbers) return cr_no_memory(err);
    *out = *curve;
    out->root = numbers;
    out->slopes = numbers + size;
    for (size_t j = 0; j < p; j++) {
        out->slopes[j] = slopes * curve->slopes[j];
        for (size_t k = j * width + first_column(curve, j); k < (j + 1) * width; k++)
            numbers[k] = root * curve->root[k];
    }
    for (size_t k = p * width; k < size; k++) numbers[k] = root * curve->root[k];
    return CREDO_OK;
}

/* Rotations keep a triangle so. */
void cr_curve_widen(cr_curve *curve, double *x) {
    size_t p = curve->p;
    if (curve->bands) {
        for (size_t j = 0; j < p; j++) curve->root[(j + 1) * curve->bands->width - 1] = x[j];
        return;
    }
    for (size_t j = p; j-- > 0;) {
        if (x[j] == 0) continue;
        double diagonal = curve->root[j * p + j], length = hypot(diagonal, x[j]);
        double c = diagonal / length, s = x[j] / length;
        for (size_t i = 0; i <= j; i++) {
            double old = curve->root[i * p + j];
            curve->root[i * p + j] = c * old + s * x[i];
            x[i] = c * x[i] - s * old;
        }
    }
}
