/* An uncertain linear function of a row, f(x) = level + slopes . (x - centre). The level is
 * independent of the slopes, so the squared scale of f(x) is level_scale2 + |root' (x - centre)|^2.
 * Without an intercept, level and centre are zero. */
#ifndef CR_INFER_CURVE_H
#define CR_INFER_CURVE_H

#include "design/layout.h"
#include "math/random.h"

/* The root's row for a column in a block (see summary/pattern.h) has `count` more entries, kept at
 * root[at]. They lie in further columns, of which there are p, from `first` to its block's end. */
typedef struct {
    size_t at, first, count;
} cr_band;

typedef struct {
    size_t width, size; /* Of the root's dense part; all the numbers in the root. */
    cr_band *rows;      /* Here `at` counts from the end of the dense part. */
} cr_bands;

typedef struct {
    size_t p;
    double level, level_scale2;
    double *centre; /* p. */
    double *slopes; /* p. */
    /* root root' is the slopes' scale matrix. It has p dense rows, and after them any bands. */
    double *root;
    const cr_bands *bands; /* If NULL, the root is p x p. */
    bool triangular;       /* It is p x p and zero below the diagonal, which halves the work. */
    double rounding;       /* The relative error that factoring in doubles left in the scales. */
} cr_curve;

static inline size_t cr_curve_width(const cr_curve *curve) {
    return curve->bands ? curve->bands->width : curve->p;
}

static inline cr_band cr_curve_band(const cr_curve *curve, size_t j) {
    if (!curve->bands) return (cr_band){0};
    cr_band band = curve->bands->rows[j];
    band.at += curve->p * curve->bands->width;
    return band;
}

/* What the bands add to the scale matrix at (i, j). */
double cr_curve_band_product(const cr_curve *curve, size_t i, size_t j);

/* Adds a multiple of row j's band to `sum`, which holds p. */
void cr_curve_add_band(const cr_curve *curve, size_t j, double factor, double *sum);

/* Squared scales. `scratch` holds p, or the width if that is more, here and below. */
double cr_curve_slope_scale2(const cr_curve *curve, size_t j);
double cr_curve_intercept_scale2(const cr_curve *curve, double *scratch);

/* With S the slopes' scale matrix, returns x' S x, and writes S x to `out` unless it is NULL. */
double cr_curve_times_scale(const cr_curve *curve, const double *x, double *scratch, double *out);

/* Adds to `slopes` the root times independent normals of sd `scale`. */
void cr_curve_add_noise(const cr_curve *curve, double scale, cr_random *random, double *scratch,
                        double *slopes);

/* The curve with its slopes and its root multiplied by those numbers. It shares the rest. */
credo_status cr_curve_scale(const cr_curve *curve, double slopes, double root, cr_arena *arena,
                            cr_curve *out, credo_error *err);

/* Adds x x' to the scale matrix of a least-squares fit, destroying x. With bands it takes the dense
 * part's last column, which the fit leaves spare. */
void cr_curve_widen(cr_curve *curve, double *x);

#endif
