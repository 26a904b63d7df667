/* Least squares in time linear in a factor's levels. The pattern's blocks are eliminated first,
 * each alone and about zero. What they leave of the border, and of a column of ones that stands
 * for the intercept, is a small dense problem. All of it is in double-double. */
#include "infer/linear/elimination_levels.h"

#include "base/error.h"
#include "math/matrix.h"

#include <string.h>

enum { TILE = 16 }; /* So many columns of blocks share a pass over the border's triangle. */
static const double CANCELLED = 0x1p-98; /* What rounding leaves of a sum that is zero. */

/* Regresses each of n columns on the earlier ones that it keeps, and turns its row of `triangle`
 * from products into the weights that give its residual. The square of an alias is left as 0. */
static void regress_in_turn(const cr_levels_work *w, double *spread, size_t n,
                            const size_t *columns, cr_dd *triangle, cr_dd *squares) {
    cr_elimination judge = *w->e;
    judge.spread = spread;
    judge.size = w->size;
    judge.kept = w->kept;
    cr_ldl ldl = w->ldl;
    size_t rank = 0, *places = w->kept + n;
    for (size_t t = 0; t < n; t++) {
        cr_dd *row = triangle + cr_packed(t, 0), *x = ldl.slopes;
        size_t j = columns[t], count = spread[j] > 0 ? rank : 0;
        for (size_t k = 0; k < count; k++) x[k] = row[places[k]];
        squares[t] = cr_dd_sub(row[t], cr_ldl_regress(&ldl, count));
        memset(row, 0, t * sizeof *row);
        row[t] = cr_dd_of(1);
        for (size_t k = 0; k < count; k++) row[places[k]] = cr_dd_negate(x[k]);
        if (j == w->p) return;
        w->errors[j] = cr_alias_error(&judge, &(cr_projection){j, count, x, squares[t].hi});
        if (squares[t].hi <= w->errors[j] * w->errors[j]) {
            squares[t] = cr_dd_of(0);
            continue;
        }
        ldl.inverses[rank] = cr_dd_div(cr_dd_of(1), squares[t]);
        places[rank] = t;
        w->kept[rank++] = j;
    }
}

static void eliminate_block(const cr_levels_work *w, const cr_block_fit *block) {
    for (size_t t = 0; t < block->n; t++)
        for (size_t i = 0; i <= t; i++)
            block->weights[cr_packed(t, i)] =
                cr_moment(w->e->moments, block->columns[t], block->columns[i], false);
    regress_in_turn(w, w->e->spread, block->n, block->columns, block->weights, block->squares);
}

static credo_status make_room(cr_levels_work *w, size_t n, credo_error *err) {
    w->kept = CR_NEW(w->scratch, size_t, 2 * n);
    w->ldl = cr_ldl_create(w->e->kernels, n, w->scratch);
    return w->scratch->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status eliminate_blocks(cr_levels_work *w, credo_error *err) {
    const cr_pattern *pattern = w->e->moments->pattern;
    size_t p = w->p, n = p + 1 - pattern->border, n_weights = 0;
    const cr_place_in_pattern *places = pattern->places + pattern->border;
    for (size_t a = 0; a < n; a++) n_weights += pattern->border + a + 1 - places[a].first;
    size_t *columns = CR_NEW(w->scratch, size_t, n);
    cr_dd *weights = CR_NEW(w->scratch, cr_dd, n_weights), *squares = CR_NEW(w->scratch, cr_dd, n);
    w->blocks = CR_NEW(w->scratch, cr_block_fit, n);
    CR_TRY(make_room(w, CR_WIDEST_BLOCK, err));
    for (size_t a = 0; a < n; a++) columns[a] = places[a].column;
    for (size_t a = 0; a < n; a = places[a].end - pattern->border) {
        cr_block_fit *block = &w->blocks[w->n_blocks++];
        *block = (cr_block_fit){places[a].end - places[a].first, columns + a, weights, squares + a};
        eliminate_block(w, block);
        weights += cr_packed(block->n, 0);
        for (size_t t = 0; t < block->n; t++) w->in_block[block->columns[t]] = true;
    }
    return CREDO_OK;
}

/* Border columns are taken about their means only where that saves digits. A smaller factor's then
 * stay zero in most cells, and the work follows the cells that have rows. */
static bool needs_centring(const cr_elimination *e, size_t j) {
    return e->intercept && sqrt(e->moments->rows) * fabs(e->moments->mean[j].hi) > e->spread[j];
}

/* Of a column about zero, or about its mean if `centred`, with the border's column t. */
static cr_dd product(const cr_levels_work *w, size_t j, bool centred, size_t t) {
    const cr_moments *moments = w->e->moments;
    size_t i = w->border.columns[t];
    if (i > w->p)
        return centred ? cr_dd_of(0) : cr_dd_mul(cr_precise_rows(moments), moments->mean[j]);
    cr_dd scatter = cr_moment(moments, j, i, true);
    if (centred || w->centred[t]) return scatter;
    cr_dd sum = cr_moment(moments, j, i, false);
    return fabs(sum.hi) > CANCELLED * fabs(scatter.hi) ? sum : cr_dd_of(0);
}

static credo_status gather_border(cr_levels_work *w, credo_error *err) {
    const cr_moments *moments = w->e->moments;
    bool intercept = w->e->intercept;
    size_t p = w->p, n = intercept;
    for (size_t j = 0; j <= p; j++) n += !w->in_block[j];
    size_t *columns = CR_NEW(w->scratch, size_t, n);
    w->border = (cr_block_fit){n, columns, CR_NEW(w->scratch, cr_dd, cr_packed(n, 0)),
                               CR_NEW(w->scratch, cr_dd, n)};
    w->on_blocks = CR_NEW(w->scratch, cr_dd, (p + 1) * n);
    w->centred = CR_NEW(w->scratch, bool, n);
    w->tile = CR_NEW(w->scratch, cr_dd, (TILE + CR_WIDEST_BLOCK + 1) * n);
    CR_TRY(make_room(w, n, err));
    if (intercept) {
        columns[0] = p + 1;
        w->border.weights[0] = cr_precise_rows(moments);
    }
    for (size_t j = 0, t = intercept; j <= p; j++) {
        if (w->in_block[j]) continue;
        columns[t] = j;
        w->on_blocks[j * n + t] = cr_dd_of(-1);
        w->centred[t] = needs_centring(w->e, j);
        for (size_t i = 0; i <= t; i++)
            w->border.weights[cr_packed(t, i)] = product(w, j, w->centred[t], i);
        t++;
    }
    return CREDO_OK;
}

/* Fills `across` with a row for each of the block's columns: its products with the border. Then
 * regresses the border on the block. */
static void regress_border(const cr_levels_work *w, const cr_block_fit *block, cr_dd *across) {
    const cr_elimination *e = w->e;
    size_t n = w->border.n;
    cr_dd *apart = across + block->n * n;
    for (size_t t = 0; t < block->n; t++) {
        for (size_t i = 0; i < n; i++) across[t * n + i] = product(w, block->columns[t], false, i);
        if (block->squares[t].hi == 0) continue;
        const cr_dd *weights = block->weights + cr_packed(t, 0);
        memcpy(apart, across + t * n, n * sizeof *apart);
        for (size_t i = 0; i < t; i++)
            e->kernels->add_multiple(n, weights[i], across + i * n, apart);
        for (size_t i = 0; i <= t; i++)
            e->kernels->add_multiple(n, cr_dd_div(weights[i], block->squares[t]), apart,
                                     w->on_blocks + block->columns[i] * n);
    }
}

/* Takes from the border's products what the blocks explain. */
static void sweep(const cr_levels_work *w) {
    size_t n = w->border.n, count = 0, columns[TILE + CR_WIDEST_BLOCK];
    for (size_t b = 0; b < w->n_blocks; b++) {
        const cr_block_fit *block = &w->blocks[b];
        regress_border(w, block, w->tile + count * n);
        for (size_t t = 0; t < block->n; t++) columns[count++] = block->columns[t];
        if (count < TILE && b + 1 < w->n_blocks) continue;
        for (size_t i = 0; i < n; i++)
            for (size_t k = 0; k < count; k++)
                w->e->kernels->add_multiple(i + 1, cr_dd_negate(w->on_blocks[columns[k] * n + i]),
                                            w->tile + k * n, w->border.weights + cr_packed(i, 0));
        count = 0;
    }
}

/* The terms that cancelled in the sweep count towards a column's rounding, as its own size does. */
static void eliminate_border(const cr_levels_work *w) {
    const cr_block_fit *border = &w->border;
    const double *spread = w->e->spread;
    size_t n = border->n;
    double *terms = w->spread;
    memset(terms, 0, (w->p + 2) * sizeof *terms);
    for (size_t j = 0; j < w->p; j++)
        for (size_t i = 0; w->in_block[j] && i < n; i++)
            terms[border->columns[i]] += pow(w->on_blocks[j * n + i].hi * spread[j], 2);
    for (size_t j = 0; j <= w->p; j++) terms[j] = fmax(sqrt(terms[j]), spread[j]);
    terms[w->p + 1] = fmax(sqrt(terms[w->p + 1]), w->size[w->p + 1]);
    regress_in_turn(w, terms, n, border->columns, border->weights, border->squares);
}

static credo_status solve_border(cr_levels_work *w, credo_error *err) {
    CR_TRY(gather_border(w, err));
    sweep(w);
    eliminate_border(w);
    return CREDO_OK;
}

/* Alias t of the border, with each term in units of the rounding that the alias was allowed. */
static void scale_alias(const cr_levels_work *w, size_t t, double *terms) {
    double error = w->errors[w->border.columns[t]];
    for (size_t j = 0; error > 0 && j < w->p; j++)
        terms[j] = cr_border_weight(w, j, t).hi * (w->e->spread[j] / error);
}

static void move_to_border(cr_levels_work *w, size_t column) {
    for (cr_block_fit *block = w->blocks; block < w->blocks + w->n_blocks; block++) {
        size_t t = 0;
        while (t < block->n && block->columns[t] != column) t++;
        if (t == block->n) continue;
        for (t = 0; t < block->n; t++) w->in_block[block->columns[t]] = false;
        block->n = 0;
    }
}

/* It is the last column of a combination that is left out, and that may be in a block. Eliminating
 * among the aliases, from the last column back, finds those columns. In the border they come in
 * their turn. */
static credo_status move_aliased_blocks(cr_levels_work *w, bool *moved, credo_error *err) {
    size_t p = w->p, count = 0;
    for (size_t t = 0; t + 1 < w->border.n; t++) count += w->border.squares[t].hi == 0;
    double *terms = CR_NEW(w->scratch, double, count *p);
    if (!terms) return cr_no_memory(err);
    for (size_t t = 0, k = 0; k < count; t++)
        if (w->border.squares[t].hi == 0) scale_alias(w, t, terms + k++ * p);
    *moved = false;
    for (size_t j = p; count && j-- > 0;) {
        double *pivot = terms, *end = terms + count * p;
        for (double *row = terms; row < end; row += p)
            if (fabs(row[j]) > fabs(pivot[j])) pivot = row;
        if (!(fabs(pivot[j]) > 1)) continue;
        for (double *row = terms; row < end; row += p)
            if (row != pivot && row[j] != 0) cr_add_multiple(j, -row[j] / pivot[j], pivot, row);
        memmove(pivot, terms + --count * p, j * sizeof *pivot);
        if (!w->in_block[j]) continue;
        move_to_border(w, j);
        *moved = true;
    }
    return CREDO_OK;
}

static credo_status solve(cr_levels_work *w, cr_arena *arena, credo_error *err) {
    size_t p = w->p;
    w->spread = CR_NEW(w->scratch, double, p + 2);
    w->size = CR_NEW(w->scratch, double, p + 2);
    w->errors = CR_NEW(w->scratch, double, p + 2);
    w->in_block = CR_NEW(w->scratch, bool, p + 1);
    if (w->scratch->failed) return cr_no_memory(err);
    memcpy(w->size, w->e->size, (p + 1) * sizeof *w->size);
    w->size[p + 1] = sqrt(w->e->moments->rows);
    CR_TRY(eliminate_blocks(w, err));
    CR_TRY(solve_border(w, err));
    bool moved;
    do {
        CR_TRY(move_aliased_blocks(w, &moved, err));
        if (moved) CR_TRY(solve_border(w, err));
    } while (moved && w->e->intercept && w->border.squares[0].hi == 0);
    return cr_fit_from_levels(w, arena, err);
}

credo_status cr_eliminate_by_levels(const cr_elimination *e, cr_arena *arena, credo_error *err) {
    cr_arena scratch = {0};
    cr_levels_work w = {.e = e, .p = e->moments->p, .scratch = &scratch};
    credo_status status = solve(&w, arena, err);
    cr_arena_free(&scratch);
    return status;
}
