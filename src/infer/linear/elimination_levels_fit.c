/* The residuals of the blocks and the border are orthogonal, so their weights over their norms are
 * the columns of the root: bands from the blocks, and a dense column from each of the border's. */
#include "infer/linear/elimination_levels.h"

#include "base/error.h"

#include <string.h>

cr_dd cr_border_weight(const cr_levels_work *w, size_t j, size_t t) {
    const cr_dd *weights = w->border.weights + cr_packed(t, 0);
    return cr_dd_negate(w->e->kernels->dot(t + 1, w->on_blocks + j * w->border.n, weights));
}

/* As cr_border_weight() for all columns, in the order that passes over the zeros of `on_blocks`. */
static credo_status fill_dense_part(const cr_levels_work *w, double *root, credo_error *err) {
    size_t width = w->border.n, n = width - 1;
    cr_dd *transposed = CR_NEW(w->scratch, cr_dd, n * n), *row = w->tile;
    if (!transposed) return cr_no_memory(err);
    for (size_t t = 0; t < n; t++) {
        if (w->border.squares[t].hi == 0) continue;
        cr_dd scale = cr_dd_of(-1 / sqrt(w->border.squares[t].hi));
        for (size_t i = 0; i <= t; i++)
            transposed[i * n + t] = cr_dd_mul(scale, w->border.weights[cr_packed(t, i)]);
    }
    for (size_t j = 0; j < w->p; j++) {
        memset(row, 0, n * sizeof *row);
        for (size_t i = 0; i < n; i++)
            w->e->kernels->add_multiple(n - i, w->on_blocks[j * width + i], transposed + i * n + i,
                                        row + i);
        for (size_t t = 0; t < n; t++) root[j * width + t] = row[t].hi;
    }
    return CREDO_OK;
}

static void fill_bands(const cr_levels_work *w, cr_bands *bands, double *values) {
    size_t at = 0, first = 0;
    for (const cr_block_fit *block = w->blocks; block < w->blocks + w->n_blocks; block++) {
        for (size_t i = 0; i < block->n; i++) {
            bands->rows[block->columns[i]] = (cr_band){at, first++, block->n - i};
            for (size_t t = i; t < block->n; t++, at++)
                if (block->squares[t].hi > 0)
                    values[at] = block->weights[cr_packed(t, i)].hi / sqrt(block->squares[t].hi);
        }
    }
}

static credo_status make_root(const cr_levels_work *w, cr_arena *arena, credo_error *err) {
    cr_curve *curve = &w->e->out->curve;
    size_t width = w->border.n, size = w->p * width;
    for (size_t b = 0; b < w->n_blocks; b++) size += cr_packed(w->blocks[b].n, 0);
    cr_bands *bands = CR_NEW(arena, cr_bands, 1);
    cr_band *rows = CR_NEW(arena, cr_band, w->p);
    curve->root = CR_NEW(arena, double, size);
    if (arena->failed) return cr_no_memory(err);
    *bands = (cr_bands){width, size, rows};
    curve->bands = bands;
    fill_bands(w, bands, curve->root + w->p * width);
    return fill_dense_part(w, curve->root, err);
}

/* The intercept is the weight of the ones, less those of the centred columns times their means. */
static double intercept_scale2(const cr_levels_work *w) {
    const cr_block_fit *border = &w->border;
    cr_dd *at_zero = w->tile;
    double sum = 0;
    for (size_t t = 0; t + 1 < border->n; t++) {
        at_zero[t] = w->centred[t] ? cr_dd_negate(w->e->moments->mean[border->columns[t]])
                                   : cr_dd_of(t == 0);
        if (border->squares[t].hi == 0) continue;
        double weight = w->e->kernels->dot(t + 1, at_zero, border->weights + cr_packed(t, 0)).hi;
        sum += pow(weight / sqrt(border->squares[t].hi), 2);
    }
    return sum;
}

/* Adds to the determinant, and notes for each alias the fit that it is in. */
static void take_pivots(const cr_levels_work *w, const cr_block_fit *fit,
                        const cr_block_fit **aliased) {
    for (size_t t = 0; t < fit->n; t++) {
        size_t j = fit->columns[t];
        if (j == w->p) continue;
        if (fit->squares[t].hi > 0)
            w->e->out->log_determinant += log(fit->squares[t].hi);
        else
            aliased[j] = fit;
    }
}

static credo_status collect_aliases(const cr_levels_work *w, const cr_block_fit *const *aliased,
                                    cr_arena *arena, credo_error *err) {
    const cr_aliases *aliases = &w->e->out->aliases;
    CR_TRY(cr_list_aliases(w->e, arena, err));
    for (size_t k = 0; k < aliases->count; k++) {
        const cr_block_fit *fit = aliased[aliases->columns[k]];
        size_t t = 0;
        while (fit->columns[t] != aliases->columns[k]) t++;
        size_t count = fit == &w->border ? w->p : t + 1;
        cr_alias_term *terms = CR_NEW(arena, cr_alias_term, count);
        if (!terms) return cr_no_memory(err);
        for (size_t i = 0; i < count; i++)
            terms[i] = fit == &w->border
                           ? (cr_alias_term){i, cr_border_weight(w, i, t).hi}
                           : (cr_alias_term){fit->columns[i], fit->weights[cr_packed(t, i)].hi};
        cr_set_alias(w->e, k, terms, count);
    }
    return CREDO_OK;
}

static void settle_response(const cr_levels_work *w, cr_dd *slopes) {
    const cr_elimination *e = w->e;
    size_t t = w->border.n - 1, rank = e->out->rank;
    for (size_t k = 0; k < rank; k++) slopes[k] = cr_dd_negate(cr_border_weight(w, e->kept[k], t));
    cr_dd residual = w->border.squares[t], total = cr_moment(e->moments, w->p, w->p, e->intercept);
    cr_settle_response(e, &(cr_projection){w->p, rank, slopes, residual.hi},
                       fmax(cr_dd_sub(total, residual).hi, 0));
}

credo_status cr_fit_from_levels(const cr_levels_work *w, cr_arena *arena, credo_error *err) {
    const cr_elimination *e = w->e;
    const cr_block_fit **aliased = CR_NEW(w->scratch, const cr_block_fit *, w->p + 2);
    cr_dd *slopes = CR_NEW(w->scratch, cr_dd, w->p);
    if (w->scratch->failed) return cr_no_memory(err);
    for (size_t b = 0; b < w->n_blocks; b++) take_pivots(w, &w->blocks[b], aliased);
    take_pivots(w, &w->border, aliased);
    for (size_t j = 0; j < w->p; j++)
        if (!aliased[j]) e->kept[e->out->rank++] = j;
    if (e->intercept) {
        e->out->log_determinant -= log(e->moments->rows);
        e->out->intercept_scale2 = intercept_scale2(w);
    }
    settle_response(w, slopes);
    CR_TRY(make_root(w, arena, err));
    return collect_aliases(w, aliased, arena, err);
}
