/* Cholesky's factor and its inverse. Each finishes half of its rows, takes them out of the other
 * half with one product, and finishes those. So nearly all the work is in products. */
#include "math/matrix.h"

#include <math.h>
#include <string.h>

enum { FEW_ROWS = 8 };

typedef struct {
    size_t n;
    double *a;
    const double *floors; /* NULL for zeros. */
    int workers;
} square;

static double *at(const square *s, size_t i, size_t j) { return s->a + i * s->n + j; }

/* In whole tiles of the product. */
static size_t middle(size_t first, size_t end) {
    return first + (end - first + FEW_ROWS) / 2 / FEW_ROWS * FEW_ROWS;
}

static void divide(size_t n, double divisor, double *x) {
    for (size_t j = 0; j < n; j++) x[j] /= divisor;
}

static void factor_few(const square *s, size_t first, size_t end) {
    for (size_t k = first; k < end; k++) {
        double *row = at(s, k, 0);
        bool skipped = !(row[k] > (s->floors ? s->floors[k] : 0));
        memset(row, 0, (skipped ? s->n : k) * sizeof *row);
        if (skipped) continue;
        row[k] = sqrt(row[k]);
        divide(s->n - k - 1, row[k], row + k + 1);
        for (size_t i = k + 1; i < end; i++)
            cr_add_multiple(s->n - i, -row[i], row + i, at(s, i, i));
    }
}

/* The rows before `first` are out of these already. */
static void factor(const square *s, size_t first, size_t end) {
    if (end - first <= FEW_ROWS) return factor_few(s, first, end);
    size_t half = middle(first, end);
    factor(s, first, half);
    const double *done = at(s, first, half);
    cr_product_run((cr_product){end - half, s->n - half, half - first, .a = {done, s->n, true},
                                .b = {done, s->n, false}, .c = at(s, half, half), .stride = s->n,
                                .subtract = true, .upper = true},
                   s->workers);
    factor(s, half, end);
}

void cr_cholesky_skipping(size_t n, double *a, const double *floors, int workers) {
    factor(&(square){n, a, floors, workers}, 0, n);
}

size_t cr_cholesky(size_t n, double *a) {
    cr_cholesky_skipping(n, a, NULL, 1);
    size_t done = 0;
    while (done < n && a[done * n + done] > 0) done++;
    return done;
}

static void invert_few(const square *s, size_t first, size_t end) {
    for (size_t i = end; i-- > first;) {
        double *row = at(s, i, 0), pivot = row[i];
        for (size_t k = end; --k > i;) {
            double entry = row[k];
            row[k] = 0;
            cr_add_multiple(s->n - k, -entry, at(s, k, k), row + k);
        }
        row[i] = 1;
        divide(s->n - i, pivot, row + i);
    }
}

static void clear(const square *s, double *corner, size_t height, size_t width) {
    for (size_t i = 0; i < height; i++) memset(corner + i * s->n, 0, width * sizeof *corner);
}

/* Back substitution for R X = I. The rows from `end` are out of these already, which hold R before
 * column `end` and the right-hand side from there. */
static void invert(const square *s, size_t first, size_t end) {
    if (end - first <= FEW_ROWS) return invert_few(s, first, end);
    size_t half = middle(first, end), above = half - first, below = end - half;
    invert(s, half, end);
    /* R's corner makes way for X's, and waits below the diagonal. */
    double *corner = at(s, first, half), *spare = at(s, half, first);
    cr_copy_transposed(above, below, corner, s->n, spare, s->n);
    clear(s, corner, above, below);
    cr_product_run((cr_product){above, s->n - half, below, .a = {spare, s->n, true},
                                .b = {at(s, half, half), s->n, false}, .c = corner, .stride = s->n,
                                .subtract = true},
                   s->workers);
    clear(s, spare, below, above);
    invert(s, first, half);
}

void cr_invert_triangle(size_t n, double *r, int workers) {
    invert(&(square){n, r, NULL, workers}, 0, n);
}
