/* The product of two matrices, on which the factorisations of math/ are built. */
#ifndef CR_KERNELS_PRODUCT_H
#define CR_KERNELS_PRODUCT_H

#include "kernels/dispatch.h"

#include <stdbool.h>
#include <stddef.h>

/* A row-major matrix whose rows are `stride` apart, or its transpose. */
typedef struct {
    const double *data;
    size_t stride;
    bool transposed;
} cr_operand;

/* C (m x n) = A (m x k) times B (k x n). Zeros that begin or end neighbouring columns of B are
 * passed over, so a triangle costs half as much there. */
typedef struct {
    size_t m, n, k;
    cr_operand a, b;
    double *c;
    size_t stride; /* Of C's rows. */
    bool subtract; /* C -= A B instead. */
    bool upper;    /* What is below C's diagonal is not wanted, and may be changed or not. */
} cr_product;

/* The size of the blocks of C that suit the caches. Every tile's sides divide them. */
enum { CR_PRODUCT_ROWS = 192, CR_PRODUCT_COLUMNS = 120 };

typedef struct {
    /* The block whose first entry is C[top][left]. */
    void (*block)(const cr_product *product, size_t top, size_t left);
} cr_product_kernels;

CR_DECLARE_KERNELS(cr_product_kernels, cr_products);

#endif
