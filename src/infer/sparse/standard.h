/* A regression whose columns are centred (if it has an intercept) and scaled to unit length,
 * reduced to as few rows as have the same sums of squares and products. Orthogonal steps on these
 * rows lose half the digits that steps on the correlations would. */
#ifndef CR_INFER_SPARSE_STANDARD_H
#define CR_INFER_SPARSE_STANDARD_H

#include "infer/linear/least_squares.h"

typedef struct {
    const cr_moments *moments;
    bool intercept;
    size_t p, varying, rank;
    double df;       /* The rows, less one for an intercept. */
    double *rows;    /* rank x (p + 1); the response, in its own units, comes last. */
    double *norms;   /* What each column was divided by. A constant one has 0, and is all zero. */
    double residual; /* Sums of squares of the response: what no coefficients explain, and all. */
    double total;
    cr_least_squares least_squares; /* In the columns' own units. */
} cr_standard;

credo_status cr_standardise(const cr_moments *moments, bool intercept, cr_arena *arena,
                            cr_standard *out, credo_error *err);

/* Turns standardised coefficients into slopes, and returns their intercept. They may share
 * memory. */
double cr_unstandardise(const cr_standard *standard, const double *coefficients, double *slopes);

#endif
