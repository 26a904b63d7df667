/* A precision matrix M = U'DU, with U unit upper triangular and D diagonal, and its normal
 * equations. Row i of `u` holds U's, then in column p the i-th element of U times the solution. */
#ifndef CR_KERNELS_ONLINE_H
#define CR_KERNELS_ONLINE_H

#include "kernels/dispatch.h"

#include <stddef.h>

enum { CR_ONLINE_PADDING = 8 };

typedef struct {
    size_t p;
    size_t width; /* Of a row of `u` and of every vector: over p, and a multiple of the padding. */
    double *u;
    double *variances; /* 1 / D. */
} cr_online_factor;

typedef struct {
    /* Adds an observation (x, y), zero before column `first`, and overwrites it. */
    void (*absorb)(cr_online_factor *factor, size_t first, double *row, double variance);
    /* out = U'^-1 v. It overwrites v, and subtracts from v[p] the product of v and the solution. */
    void (*forward)(const cr_online_factor *factor, double *v, double *out);
    /* out = U^-1 v, padded with zeros. */
    void (*backward)(const cr_online_factor *factor, const double *v, double *out);
} cr_online_kernels;

CR_DECLARE_KERNELS(cr_online_kernels, cr_online);

#endif
