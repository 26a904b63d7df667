/* The scatter as L D L', a row at a time in the columns' own order. An aliased column adds no row,
 * so the work follows the rank. */
#include "infer/linear/elimination.h"

#include "base/error.h"

#include <string.h>

cr_ldl cr_ldl_create(const cr_precise_kernels *kernels, size_t most_rank, cr_arena *arena) {
    size_t n = most_rank + 1;
    return (cr_ldl){kernels, CR_NEW(arena, cr_dd, cr_packed(n, 0)), CR_NEW(arena, cr_dd, n),
                    CR_NEW(arena, cr_dd, n)};
}

cr_dd cr_ldl_regress(const cr_ldl *ldl, size_t rank) {
    cr_dd *row = ldl->lower + cr_packed(rank, 0), *x = ldl->slopes;
    ldl->kernels->forward(rank, ldl->lower, x);
    for (size_t k = 0; k < rank; k++) row[k] = cr_dd_mul(x[k], ldl->inverses[k]);
    cr_dd explained = ldl->kernels->dot(rank, row, x);
    memcpy(x, row, rank * sizeof *x);
    ldl->kernels->backward(rank, ldl->lower, x);
    return explained;
}

typedef struct {
    cr_ldl ldl;
    cr_dd *means; /* Of the columns kept. */
} workspace;

static cr_projection project(const cr_elimination *e, const cr_ldl *ldl, size_t j, cr_dd *explained,
                             cr_dd *residual) {
    size_t rank = e->spread[j] > 0 ? e->out->rank : 0, p = e->moments->p;
    cr_dd *row = ldl->lower + cr_packed(rank, 0), *x = ldl->slopes;
    for (size_t k = 0; k < rank; k++) x[k] = cr_moment(e->moments, j, e->kept[k], e->intercept);
    *explained = cr_ldl_regress(ldl, rank);
    *residual = cr_dd_sub(cr_moment(e->moments, j, j, e->intercept), *explained);
    for (size_t k = 0; e->factor && k < rank; k++)
        e->factor[k * (p + 1) + j] = row[k].hi / sqrt(ldl->inverses[k].hi);
    return (cr_projection){j, rank, x, residual->hi};
}

static void keep(const cr_elimination *e, const workspace *w, const cr_projection *column,
                 cr_dd residual) {
    cr_least_squares *out = e->out;
    size_t j = column->column, rank = out->rank++, p = e->moments->p;
    double norm = sqrt(residual.hi);
    e->kept[rank] = j;
    w->ldl.inverses[rank] = cr_dd_div(cr_dd_of(1), residual);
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
    workspace w = {cr_ldl_create(e->kernels, most_rank, &scratch), CR_NEW(&scratch, cr_dd, p)};
    credo_status status = scratch.failed ? cr_no_memory(err) : CREDO_OK;
    for (size_t j = 0; status == CREDO_OK && j <= p && e->out->rank <= most_rank; j++) {
        cr_dd explained, residual;
        cr_projection fit = project(e, &w.ldl, j, &explained, &residual);
        if (j == p)
            cr_settle_response(e, &fit, explained.hi);
        else if (!cr_settle_alias(e, &fit))
            keep(e, &w, &fit, residual);
    }
    *solved = e->out->rank <= most_rank;
    cr_arena_free(&scratch);
    return status;
}
