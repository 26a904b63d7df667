/* An uncertain linear function of a row, f(x) = level + slopes . (x - centre), and its value at
 * many rows. The level is independent of the slopes, so the squared scale of f(x) is
 * level_scale2 + |root' (x - centre)|^2. Without an intercept, level and centre are zero. */
#ifndef CR_INFER_CURVE_H
#define CR_INFER_CURVE_H

#include "design/layout.h"

typedef struct {
    size_t p;
    double level, level_scale2;
    double *centre;  /* p. */
    double *slopes;  /* p. */
    double *root;    /* p x p, row-major; root root' is the slopes' scale matrix. */
    bool triangular; /* root[i][j] is zero for j < i, which halves the work. */
} cr_curve;

/* The squared scale of f(0) for coefficient 0, else of that slope, from 1. `scratch` holds p. */
double cr_curve_coefficient_scale2(const cr_curve *curve, size_t coefficient, double *scratch);

/* A curve arranged for speed on one layout's rows. Immutable; it lives in `arena`. With
 * `scales` false it gives means alone, and is quicker to make. */
typedef struct cr_predictor cr_predictor;
credo_status cr_predictor_create(const cr_curve *curve, const cr_layout *layout, bool scales,
                                 cr_arena *arena, const cr_predictor **out, credo_error *err);

/* The doubles of scratch space that each caller needs. */
size_t cr_predictor_scratch(const cr_predictor *predictor);

/* f(x), without any offset, and its squared scale (unless `scale2` is NULL) for each row. NaN or
 * infinity in a row gives NaN or infinity in its mean. */
void cr_predictor_run(const cr_predictor *predictor, const cr_rows *rows, double *scratch,
                      double *mean, double *scale2);

#endif
