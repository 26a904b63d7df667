/* The scatter as L D L', a row at a time in the columns' own order. An aliased column adds no row,
 * so the work follows the rank. */
#include "infer/linear/elimination.h"

#include "base/error.h"

#include <string.h>

typedef struct {
    cr_dd *lower;    /* L, packed. */
    cr_dd *inverses; /* Of D. */
    cr_dd *means;    /* Of the columns kept. */
    cr_dd *slopes;
} workspace;

/* Leaves the column's row of L after the last one kept. */
static cr_projection project(const cr_elimination *e, const workspace *w, size_t j,
                             cr_dd *explained, cr_dd *residual) {
    size_t rank = e->spread[j] > 0 ? e->out->rank : 0, p = e->moments->p;
    cr_dd *row = w->lower + cr_packed(rank, 0), *x = w->slopes;
    for (size_t k = 0; k < rank; k++) x[k] = cr_moment(e->moments, j, e->kept[k], e->intercept);
    e->kernels->forward(rank, w->lower, x);
    for (size_t k = 0; k < rank; k++) row[k] = cr_dd_mul(x[k], w->inverses[k]);
    for (size_t k = 0; e->factor && k < rank; k++)
        e->factor[k * (p + 1) + j] = x[k].hi * sqrt(w->inverses[k].hi);
    *explained = e->kernels->dot(rank, row, x);
    *residual = cr_dd_sub(cr_moment(e->moments, j, j, e->intercept), *explained);
    memcpy(x, row, rank * sizeof *x);
    e->kernels->backward(rank, w->lower, x);
    return (cr_projection){j, rank, x, residual->hi};
}

static void keep(const cr_elimination *e, const workspace *w, const cr_projection *column,
                 cr_dd residual) {
    cr_least_squares *out = e->out;
    size_t j = column->column, rank = out->rank++, p = e->moments->p;
    double norm = sqrt(residual.hi);
    e->kept[rank] = j;
    w->inverses[rank] = cr_dd_div(cr_dd_of(1), residual);
    w->means[rank] = e->moments->mean[j];
    out->log_determinant += log(residual.hi);
    for (size_t k = 0; k < rank; k++)
        out->curve.root[e->kept[k] * p + j] = -column->slopes[k].hi / norm;
    out->curve.root[j * p + j] = 1 / norm;
    if (e->factor) e->factor[rank * (p + 1) + j] = norm;
    if (!e->intercept) return;
    double at_zero =
        cr_dd_sub(w->means[rank], e->kernels->dot(rank, column->slopes, w->means)).hi / norm;
    out->intercept_scale2 += at_zero * at_zero;
}

credo_status cr_eliminate_precisely(const cr_elimination *e, size_t most_rank, bool *solved,
                                    credo_error *err) {
    size_t p = e->moments->p;
    cr_arena scratch = {0};
    cr_dd *room = CR_NEW(&scratch, cr_dd, 3 * p + cr_packed(most_rank + 1, 0));
    if (!room) return cr_no_memory(err);
    workspace w = {
        .inverses = room, .means = room + p, .slopes = room + 2 * p, .lower = room + 3 * p};
    for (size_t j = 0; j <= p && e->out->rank <= most_rank; j++) {
        cr_dd explained, residual;
        cr_projection fit = project(e, &w, j, &explained, &residual);
        if (j == p)
            cr_settle_response(e, &fit, explained.hi);
        else if (!cr_settle_alias(e, &fit))
            keep(e, &w, &fit, residual);
    }
    *solved = e->out->rank <= most_rank;
    cr_arena_free(&scratch);
    return CREDO_OK;
}
