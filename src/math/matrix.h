/* Dense linear algebra on row-major matrices. `workers` is how many threads a call may use, which
 * changes no bit of its result; calls without it use one. */
#ifndef CR_MATH_MATRIX_H
#define CR_MATH_MATRIX_H

#include "kernels/product.h"

#include <credo/base.h>

void cr_product_run(cr_product product, int workers);

/* C (m x n) = op(A) op(B) for whole matrices, with k the inner size; op transposes if asked. */
void cr_multiply(size_t m, size_t n, size_t k, const double *a, bool transpose_a, const double *b,
                 bool transpose_b, double *c);

/* `from` is m x n. */
void cr_copy_transposed(size_t m, size_t n, const double *from, size_t from_stride, double *to,
                        size_t to_stride);

/* Overwrites the upper triangle of the n x n matrix A with R, where R'R = A, and zeroes the rest.
 * Returns how many leading rows succeeded: n unless A is not positive definite. */
size_t cr_cholesky(size_t n, double *a);

/* As cr_cholesky() for semidefinite A: a pivot that is not above its floor gives a zero row. */
void cr_cholesky_skipping(size_t n, double *a, const double *floors, int workers);

/* R^-1 in place, for R with zeros below its diagonal and none on it. */
void cr_invert_triangle(size_t n, double *r, int workers);

/* Of symmetric A, given by its upper triangle and destroyed. `values` ascend, and `vectors` has one
 * a row. */
credo_status cr_eigen(size_t n, double *a, double *values, double *vectors, int workers,
                      credo_error *err);

/* Given m orthonormal rows of an n x n matrix of zeros, `stride` apart, fills in the rest. */
credo_status cr_complete_basis(size_t m, size_t n, size_t stride, double *rows, int workers,
                               credo_error *err);

/* Rotates m rows, `stride` apart, until their first n entries are orthogonal; entries after those
 * are carried along. Rows become singular vectors times singular values, and small ones keep their
 * relative accuracy however the columns are scaled. The rows must be independent. */
credo_status cr_orthogonalise(size_t m, size_t n, size_t stride, double *rows, int workers,
                              credo_error *err);

/* Makes upper triangular R the factor of R'R + x x', destroying x. R may start as zero. */
void cr_update_triangle(size_t n, double *r, double *x);

/* Several sums at once vectorise, and do not wait for each other. */
static inline double cr_dot(size_t n, const double *a, const double *b) {
    typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
    double sum = 0;
    size_t whole = n < 16 ? 0 : n - n % 8;
    if (whole) {
        pair sums[4] = {{0}};
        for (size_t i = 0; i < whole; i += 8)
            for (int k = 0; k < 4; k++)
                sums[k] += ((const pair *)(a + i))[k] * ((const pair *)(b + i))[k];
        pair total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        sum = total[0] + total[1];
    }
    for (size_t i = whole; i < n; i++) sum += a[i] * b[i];
    return sum;
}

/* y += factor * x. */
static inline void cr_add_multiple(size_t n, double factor, const double *restrict x,
                                   double *restrict y) {
    for (size_t i = 0; i < n; i++) y[i] += factor * x[i];
}

#endif
