/* Linear algebra in double-double. Triangles are packed by rows. */
#ifndef CR_KERNELS_PRECISE_H
#define CR_KERNELS_PRECISE_H

#include "base/double_double.h"
#include "kernels/dispatch.h"

#include <stddef.h>

typedef struct {
    cr_dd (*dot)(size_t n, const cr_dd *a, const cr_dd *b);
    /* y += factor * x. */
    void (*add_multiple)(size_t n, cr_dd factor, const cr_dd *x, cr_dd *y);
    /* x <- L^-1 x and x <- L'^-1 x, for lower triangular L whose diagonal is taken as 1. */
    void (*forward)(size_t n, const cr_dd *lower, cr_dd *x);
    void (*backward)(size_t n, const cr_dd *lower, cr_dd *x);
    /* y = A x, for symmetric A given by its lower triangle. */
    void (*symmetric_product)(size_t n, const cr_dd *lower, const cr_dd *x, cr_dd *y);
} cr_precise_kernels;

CR_DECLARE_KERNELS(cr_precise_kernels, cr_precise);

#endif
