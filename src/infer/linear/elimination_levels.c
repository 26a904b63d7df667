/* The root in O(p^2) steps when most columns are the levels of one factor. No row is in two of
 * them, so once the intercept and the earlier columns are eliminated their scatter is D - U U',
 * with D diagonal and U thin. */
#include "infer/linear/elimination.h"

#include "base/error.h"
#include "math/matrix.h"

#include <float.h>
#include <string.h>

enum { LEAST_MAJORITY = 8, BLOCK_ROWS = 32 }; /* At most one column in 8 may be of another kind. */

/* A pivot is a difference from the column's squares about zero, and must keep this share of them.
 */
static const double LEAST_SHARE = 1e-6;

typedef struct {
    const cr_elimination *e;
    const double *floors;
    size_t p, first, end; /* The levels are the columns from `first` up to `end`. */
    size_t thin;          /* The columns of U: the earlier ones, then the intercept. */
    double *root;
    cr_arena scratch;
} work;

static double scatter(const work *w, size_t i, size_t j) {
    return cr_moment(w->e->moments, i, j, w->e->intercept).hi;
}

/* As far as doubles can tell, the sum of products about zero is zero. */
static bool disjoint(const cr_moments *moments, size_t i, size_t j) {
    double of_means = moments->rows * moments->mean[i].hi * moments->mean[j].hi;
    return fabs(moments->scatter[cr_packed(i, j)].hi + of_means) <=
           4 * DBL_EPSILON * fabs(of_means);
}

static void find_levels(work *w) {
    for (size_t j = 0, start = 0; j < w->p; j++) {
        size_t i = j;
        while (i > start && disjoint(w->e->moments, j, i - 1)) i--;
        start = i;
        if (j + 1 - start > w->end - w->first) w->first = start, w->end = j + 1;
    }
}

static bool accept_pivot(const work *w, size_t j, double square) {
    if (!(square > w->floors[j])) return false;
    w->e->out->log_determinant += log(square);
    return true;
}

/* Extends the root, which is zero from column `first` on, by `count` columns of any kind. */
static bool extend(work *w, size_t first, size_t count) {
    if (!count) return true;
    size_t p = w->p;
    double *across = CR_NEW(&w->scratch, double, first *count);
    double *half = CR_NEW(&w->scratch, double, p *count);
    double *corner = CR_NEW(&w->scratch, double, count *count);
    if (w->scratch.failed) return false;
    for (size_t i = 0; i < first; i++)
        for (size_t j = 0; j < count; j++) across[i * count + j] = -scatter(w, first + j, i);
    if (first) {
        cr_multiply(p, count, first, w->root, true, across, false, half);
        cr_multiply(count, count, first, half, true, half, false, corner);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++)
            corner[i * count + j] = scatter(w, first + i, first + j) - corner[i * count + j];
    if (cr_cholesky(count, corner) < count) return false;
    for (size_t j = 0; j < count; j++)
        if (!accept_pivot(w, first + j, pow(corner[j * count + j], 2))) return false;
    cr_invert_triangle(count, corner);
    if (first) {
        cr_multiply(first, count, p, w->root, false, half, false, across);
        cr_multiply(first, count, count, across, false, corner, false, half);
    }
    memcpy(half + first * count, corner, count * count * sizeof *half);
    for (size_t i = 0; i < first + count; i++)
        memcpy(w->root + i * p + first, half + i * count, count * sizeof *half);
    return true;
}

/* Above its diagonal, column j of the root is left * right[j], where right[j] is M u[j] over the
 * pivot and M the inverse of I - U' D^-1 U for the levels before j. */
static bool factor_levels(work *w, double *left, double *right) {
    const cr_moments *moments = w->e->moments;
    size_t p = w->p, first = w->first, thin = w->thin;
    double *inverse = CR_NEW(&w->scratch, double, thin *thin);
    if (!inverse) return false;
    for (size_t i = 0; i < thin; i++) inverse[i * thin + i] = 1;
    for (size_t i = 0; i < first; i++)
        for (size_t k = i; k < first; k++) left[i * thin + k] = -w->root[i * p + k];
    for (size_t j = first; j < w->end; j++) {
        double *u = left + j * thin, *b = right + j * thin;
        for (size_t i = 0; i < first; i++)
            cr_add_multiple(first, scatter(w, j, i), w->root + i * p, u);
        if (w->e->intercept) u[first] = sqrt(moments->rows) * moments->mean[j].hi;
        for (size_t i = 0; i < thin; i++) b[i] = cr_dot(thin, inverse + i * thin, u);
        double diagonal = cr_moment(moments, j, j, false).hi,
               square = diagonal - cr_dot(thin, u, b);
        if (!accept_pivot(w, j, square) || square < LEAST_SHARE * diagonal) return false;
        double shrink = w->root[j * p + j] = 1 / sqrt(square);
        for (size_t i = 0; i < thin; i++) b[i] *= shrink, u[i] /= diagonal;
        for (size_t i = 0; i < thin; i++) cr_add_multiple(thin, b[i], b, inverse + i * thin);
    }
    return true;
}

static bool extend_by_levels(work *w) {
    size_t thin = w->thin, end = w->end;
    double *left = CR_NEW(&w->scratch, double, end *thin);
    double *right = CR_NEW(&w->scratch, double, end *thin);
    double *block = CR_NEW(&w->scratch, double, end *BLOCK_ROWS);
    if (w->scratch.failed || !factor_levels(w, left, right)) return false;
    for (size_t top = 0; top < end; top += BLOCK_ROWS) {
        size_t rows = end - top < BLOCK_ROWS ? end - top : BLOCK_ROWS, width = end - top;
        cr_multiply(rows, width, thin, left + top * thin, false, right + top * thin, true, block);
        for (size_t i = top; i < top + rows; i++) {
            size_t from = i < w->first ? w->first : i + 1;
            memcpy(w->root + i * w->p + from, block + (i - top) * width + from - top,
                   (end - from) * sizeof *block);
        }
    }
    return true;
}

credo_status cr_root_by_levels(const cr_elimination *e, const double *floors, bool *found,
                               credo_error *err) {
    work w = {.e = e, .floors = floors, .p = e->moments->p, .root = e->out->curve.root};
    find_levels(&w);
    *found = false;
    if (LEAST_MAJORITY * (w.p - (w.end - w.first)) > w.p) return CREDO_OK;
    w.thin = w.first + 1;
    *found = extend(&w, 0, w.first) && extend_by_levels(&w) && extend(&w, w.end, w.p - w.end);
    if (!*found) {
        memset(w.root, 0, w.p * w.p * sizeof *w.root);
        e->out->log_determinant = 0;
    }
    credo_status status = w.scratch.failed ? cr_no_memory(err) : CREDO_OK;
    cr_arena_free(&w.scratch);
    return status;
}
