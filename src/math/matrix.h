/* Dense linear algebra on row-major matrices, through LAPACK. Large calls take turns, so they
 * gain nothing from worker threads. */
#ifndef CR_MATH_MATRIX_H
#define CR_MATH_MATRIX_H

#include <credo/base.h>

/* Overwrites the upper triangle of the n x n matrix A with R, where R'R = A, and zeroes the rest.
 * Returns how many leading rows succeeded: n unless A is not positive definite. */
size_t cr_cholesky(size_t n, double *a);

/* As cr_cholesky() for semidefinite A, reading only its upper triangle: a pivot that is not above
 * its floor gives a zero row. */
void cr_cholesky_skipping(size_t n, double *a, const double *floors);

/* R^-1 in place, for upper triangular R with no zero on its diagonal. */
void cr_invert_triangle(size_t n, double *r);

/* Overwrites symmetric A with its eigenvectors, one a row. `values` ascend. */
credo_status cr_eigen(size_t n, double *a, double *values, credo_error *err);

/* Rotates m rows, `stride` apart, until their first n entries are orthogonal; entries after those
 * are carried along. Rows become singular vectors times singular values, and small ones keep their
 * relative accuracy however the columns are scaled. The rows must be independent. */
credo_status cr_orthogonalise(size_t m, size_t n, size_t stride, double *rows, credo_error *err);

/* Given m orthonormal rows of an n x n matrix of zeros, fills in the rest. The first m are lost. */
credo_status cr_complete_basis(size_t m, size_t n, double *rows, credo_error *err);

/* Makes upper triangular R the factor of R'R + x x', destroying x. R may start as zero. */
void cr_update_triangle(size_t n, double *r, double *x);

/* C (m x n) = op(A) op(B), with k the inner size; op transposes if asked. */
void cr_multiply(size_t m, size_t n, size_t k, const double *a, bool transpose_a, const double *b,
                 bool transpose_b, double *c);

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
