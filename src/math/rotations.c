/* The parts of matrix.h that work by plane rotations. */
#include "math/matrix.h"

#include "base/error.h"
#include "base/memory.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_JACOBI_ROWS = 16, MOST_SWEEPS = 60 };

static void rotate(size_t n, double cosine, double sine, double *restrict a, double *restrict b) {
    for (size_t i = 0; i < n; i++) {
        double first = a[i];
        a[i] = cosine * first + sine * b[i];
        b[i] = cosine * b[i] - sine * first;
    }
}

void cr_update_triangle(size_t n, double *r, double *x) {
    for (size_t i = 0; i < n; i++) {
        if (x[i] == 0) continue;
        double *row = r + i * n + i, length = hypot(*row, x[i]);
        rotate(n - i, *row / length, x[i] / length, row, x + i);
    }
}

/* One step of Hestenes' one-sided Jacobi method. False if the rows were orthogonal already. */
static bool separate(size_t n, size_t stride, double *a, double *b) {
    double aa = 0, bb = 0, ab = 0;
    for (size_t i = 0; i < n; i++) aa += a[i] * a[i], bb += b[i] * b[i], ab += a[i] * b[i];
    if (!(fabs(ab) > (double)n * DBL_EPSILON * sqrt(aa) * sqrt(bb))) return false;
    double half_gap = (aa - bb) / 2;
    double tangent = ab / (half_gap + copysign(hypot(half_gap, ab), half_gap));
    double cosine = 1 / sqrt(1 + tangent * tangent);
    rotate(stride, cosine, cosine * tangent, a, b);
    return true;
}

/* Separates each of the first `leading` rows from every later row from `trailing` on. */
static bool sweep(size_t m, size_t n, size_t stride, double *rows, size_t leading,
                  size_t trailing) {
    bool changed = false;
    for (size_t i = 0; i < leading; i++)
        for (size_t j = i < trailing ? trailing : i + 1; j < m; j++)
            changed |= separate(n, stride, rows + i * stride, rows + j * stride);
    return changed;
}

/* Rotates by the eigenvectors of the rows' products, largest first. That settles the rows within a
 * factor of 100 of the longest, which are counted in `settled`. */
static credo_status settle_longest(size_t m, size_t n, size_t stride, double *rows, int workers,
                                   size_t *settled, credo_error *err) {
    cr_arena arena = {0};
    double *product = CR_NEW(&arena, double, m *stride);
    double *vectors = CR_NEW(&arena, double, m *m), *values = CR_NEW(&arena, double, m);
    credo_status status = arena.failed ? cr_no_memory(err) : CREDO_OK;
    cr_operand given = {rows, stride, false};
    if (status == CREDO_OK) {
        cr_product_run(
            (cr_product){m, m, n, given, {rows, stride, true}, product, m, .upper = true}, workers);
        status = cr_eigen(m, product, values, vectors, workers, err);
    }
    if (status == CREDO_OK) {
        cr_product_run(
            (cr_product){m, stride, m, {vectors, m, false}, given, product, .stride = stride},
            workers);
        for (size_t i = 0; i < m; i++) {
            memcpy(rows + i * stride, product + (m - 1 - i) * stride, stride * sizeof *rows);
            *settled += i == 0 || values[m - 1 - i] >= 1e-4 * values[m - 1];
        }
    }
    cr_arena_free(&arena);
    return status;
}

credo_status cr_orthogonalise(size_t m, size_t n, size_t stride, double *rows, int workers,
                              credo_error *err) {
    if (m <= MOST_JACOBI_ROWS) {
        for (int i = 0; i < MOST_SWEEPS && sweep(m, n, stride, rows, m, 0);) i++;
        return CREDO_OK;
    }
    /* The shorter rows keep a rounding of the longer, which Jacobi steps remove. */
    for (size_t settled = 0; settled < m;) {
        CR_TRY(settle_longest(m - settled, n, stride, rows + settled * stride, workers, &settled,
                              err));
        sweep(m, n, stride, rows, settled, settled);
    }
    return CREDO_OK;
}
