/* What a Gibbs sweep does with each direction that it moves along. */
#ifndef CR_KERNELS_DIRECTION_H
#define CR_KERNELS_DIRECTION_H

#include "kernels/dispatch.h"

#include <stddef.h>

typedef struct {
    double curvature, slope;
} cr_parabola;

typedef struct {
    /* Of half the sum of weights * values^2, along the direction. */
    cr_parabola (*measure)(size_t n, const double *direction, const double *weights,
                           const double *values);
    /* values += distance * direction. */
    void (*move)(size_t n, double distance, const double *direction, double *values);
} cr_direction_kernels;

CR_DECLARE_KERNELS(cr_direction_kernels, cr_direction);

#endif
