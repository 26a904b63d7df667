/* The flat columns are eliminated first. What remains of the others, times their prior sds, is
 * then made orthogonal. Working on the scatter's factor, never the scatter, keeps small
 * precisions accurate. */
#include "infer/linear/spectrum.h"

#include "infer/linear/prior.h"
#include "math/matrix.h"

#include <string.h>

typedef struct {
    const cr_moments *moments;
    const cr_belief *beliefs;
    size_t n, flat; /* The columns to eliminate, and how many of them are flat. */
    size_t *order;  /* The coefficient of each. An intercept with a prior is a column of ones. */
    cr_least_squares fit;
    size_t flat_rank;
    double *factor;
    /* informed x (shrunk + 1): the directions, each followed by its projection. They overwrite the
     * factor's rows after the flat ones. */
    double *rows;
    cr_arena scratch;
} work;

static void order_columns(work *w, bool intercept) {
    size_t p = w->moments->p;
    for (size_t c = 1; c <= p; c++)
        if (isinf(w->beliefs[c].sd)) w->order[w->n++] = c;
    w->flat = w->n;
    for (size_t c = !intercept; c <= p; c++)
        if (!isinf(w->beliefs[c].sd)) w->order[w->n++] = c;
    w->order[w->n] = p + 1;
}

static credo_status reorder_moments(work *w, cr_moments *out, credo_error *err) {
    const cr_moments *given = w->moments;
    bool same = true;
    for (size_t i = 0; i <= w->n; i++) same &= w->order[i] == i + 1;
    *out = *given;
    if (same) return CREDO_OK;
    out->p = w->n;
    out->pattern = NULL;
    out->mean = CR_NEW(&w->scratch, cr_dd, w->n + 1);
    out->scatter = CR_NEW(&w->scratch, cr_dd, cr_packed(w->n + 1, 0));
    if (w->scratch.failed) return cr_no_memory(err);
    for (size_t i = 0; i <= w->n; i++) {
        size_t c = w->order[i];
        out->mean[i] = c ? given->mean[c - 1] : cr_dd_of(1);
        for (size_t j = 0; c && j <= i; j++)
            if (w->order[j])
                out->scatter[cr_packed(i, j)] = cr_moment(given, c - 1, w->order[j] - 1, true);
    }
    return CREDO_OK;
}

static bool is_kept(const cr_least_squares *fit, size_t j) {
    return fit->curve.root[j * fit->curve.p + j] != 0;
}

static credo_status diagonalise(work *w, cr_spectrum *out, credo_error *err) {
    size_t k = out->shrunk;
    for (size_t r = 0; r < out->informed; r++) {
        const double *from = w->factor + (w->flat_rank + r) * (w->n + 1) + w->flat;
        double *row = w->rows + r * (k + 1);
        double projection = from[k];
        for (size_t c = 0; c < k; c++) {
            const cr_belief *belief = &w->beliefs[w->order[w->flat + c]];
            projection -= from[c] * belief->mean;
            row[c] = from[c] * belief->sd;
        }
        row[k] = projection;
    }
    CR_TRY(cr_orthogonalise(out->informed, k, k + 1, w->rows, w->moments->workers, err));
    for (size_t r = 0; r < out->informed; r++) {
        double *row = w->rows + r * (k + 1);
        out->precision[r] = cr_dot(k, row, row);
        out->projection[r] = row[k];
        out->explained += row[k] * row[k];
        if (!isnormal(out->precision[r]) || !isfinite(out->explained))
            return cr_fail(err, CREDO_EDATA,
                           "the prior and the columns differ too much in scale to be combined; "
                           "change their units");
        double length = sqrt(out->precision[r]);
        for (size_t c = 0; c < k; c++) row[c] /= length;
    }
    return CREDO_OK;
}

/* The slopes, on the flat columns, of each column with a prior and then of the response. */
static void regress_on_flat(const work *w, double *slopes) {
    size_t width = w->n - w->flat + 1;
    for (size_t i = 0; i < w->flat; i++)
        for (size_t j = 0, r = 0; j < w->flat; j++)
            if (is_kept(&w->fit, j))
                cr_add_multiple(width, w->fit.curve.root[i * w->n + j],
                                w->factor + r++ * (w->n + 1) + w->flat, slopes + i * width);
}

/* Sets the coefficients with priors to `values`, and moves the flat ones to make up for them. */
static void place(const work *w, const double *on_flat, const double *values, double *vector) {
    size_t k = w->n - w->flat;
    for (size_t c = 0; c < k; c++) vector[w->order[w->flat + c]] = values[c];
    for (size_t i = 0; i < w->flat; i++)
        vector[w->order[i]] -= cr_dot(k, on_flat + i * (k + 1), values);
}

static credo_status span(work *w, cr_spectrum *out, credo_error *err) {
    size_t k = out->shrunk, width = out->p + 2;
    double *on_flat = CR_NEW(&w->scratch, double, w->flat *(k + 1));
    double *values = CR_NEW(&w->scratch, double, k);
    if (w->scratch.failed) return cr_no_memory(err);
    regress_on_flat(w, on_flat);
    for (size_t i = 0; i < w->flat; i++) out->origin[w->order[i]] = on_flat[i * (k + 1) + k];
    for (size_t c = 0; c < k; c++) values[c] = w->beliefs[w->order[w->flat + c]].mean;
    place(w, on_flat, values, out->origin);

    double *direction = out->directions;
    for (size_t r = 0; r < out->informed; r++)
        memcpy(direction + r * width, w->rows + r * (k + 1), k * sizeof *direction);
    CR_TRY(cr_complete_basis(out->informed, k, width, direction, w->moments->workers, err));
    for (size_t r = 0; r < k; r++, direction += width) {
        for (size_t c = 0; c < k; c++)
            values[c] = direction[c] * w->beliefs[w->order[w->flat + c]].sd;
        memset(direction, 0, k * sizeof *direction);
        place(w, on_flat, values, direction);
    }
    for (size_t j = 0; j < w->flat; j++) {
        if (!is_kept(&w->fit, j)) continue;
        for (size_t i = 0; i <= j; i++) direction[w->order[i]] = w->fit.curve.root[i * w->n + j];
        direction += width;
    }
    return CREDO_OK;
}

static credo_status keep_flat_aliases(const work *w, cr_arena *arena, cr_aliases *out,
                                      credo_error *err) {
    *out = cr_aliases_copy(&w->fit.aliases, w->flat - w->flat_rank, arena);
    if (arena->failed) return cr_no_memory(err);
    for (size_t a = 0; a < out->count; a++) {
        out->columns[a] = w->order[out->columns[a]] - 1;
        cr_alias_term *terms = out->combinations[a].terms;
        for (size_t i = 0; i < out->combinations[a].n_terms; i++)
            terms[i].column = w->order[terms[i].column] - 1;
    }
    return CREDO_OK;
}

/* Given the slopes, fills in whichever of the intercept and the level follows from the other. */
static void finish_vectors(const cr_moments *moments, cr_spectrum *out) {
    size_t p = out->p, width = p + 2;
    if (out->flat_intercept) {
        for (size_t j = 0; j < p; j++) out->centre[j] = moments->mean[j].hi;
        out->origin[p + 1] = moments->mean[p].hi;
        out->directions[out->count * width - 1] = 1 / sqrt(moments->rows);
    }
    for (size_t k = 0; k <= out->count; k++) {
        double *vector = k < out->count ? out->directions + k * width : out->origin;
        if (out->flat_intercept)
            vector[0] = vector[p + 1] - cr_dot(p, vector + 1, out->centre);
        else
            vector[p + 1] = vector[0];
    }
}

/* Completes a spectrum that has its sizes. */
static credo_status allocate(const cr_moments *moments, bool vectors, cr_arena *arena,
                             cr_spectrum *out, credo_error *err) {
    out->df = moments->rows - (double)(out->count - out->shrunk);
    out->log_constant = cr_rows_log_evidence(moments, out->flat_intercept);
    out->precision = CR_NEW(arena, double, out->count);
    out->projection = CR_NEW(arena, double, out->count);
    if (vectors) {
        out->origin = CR_NEW(arena, double, out->p + 2);
        out->directions = CR_NEW(arena, double, out->count *(out->p + 2));
        out->centre = CR_NEW(arena, double, out->p);
    }
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status solve(work *w, bool intercept, bool vectors, cr_arena *arena, cr_spectrum *out,
                          credo_error *err) {
    size_t p = w->moments->p;
    bool flat_intercept = intercept && isinf(w->beliefs[0].sd);
    w->order = CR_NEW(&w->scratch, size_t, p + 2);
    w->factor = CR_NEW(&w->scratch, double, (p + 1) * (p + 2));
    if (w->scratch.failed) return cr_no_memory(err);
    order_columns(w, intercept);
    cr_moments ordered;
    CR_TRY(reorder_moments(w, &ordered, err));
    bool as_given = vectors && ordered.mean == w->moments->mean;
    CR_TRY(cr_least_squares_factor(&ordered, flat_intercept, as_given ? arena : &w->scratch,
                                   &w->fit, w->factor, err));
    for (size_t j = 0; j < w->flat; j++) w->flat_rank += is_kept(&w->fit, j);

    *out = (cr_spectrum){.p = p,
                         .workers = w->moments->workers,
                         .informed = w->fit.rank - w->flat_rank,
                         .shrunk = w->n - w->flat,
                         .count = w->n - w->flat + w->flat_rank + flat_intercept,
                         .flat_intercept = flat_intercept,
                         .residual = w->fit.residual};
    if (as_given && !(out->least_squares = cr_arena_copy(arena, &w->fit, 1, sizeof w->fit)))
        return cr_no_memory(err);
    CR_TRY(allocate(w->moments, vectors, arena, out, err));
    w->rows = w->factor + w->flat_rank * (w->n + 1);
    CR_TRY(diagonalise(w, out, err));
    if (!vectors) return CREDO_OK;
    CR_TRY(span(w, out, err));
    finish_vectors(w->moments, out);
    return keep_flat_aliases(w, arena, &out->aliases, err);
}

credo_status cr_spectrum_solve(const cr_moments *moments, bool intercept, const cr_belief *beliefs,
                               bool vectors, cr_arena *arena, cr_spectrum *out, credo_error *err) {
    work w = {.moments = moments, .beliefs = beliefs};
    credo_status status = solve(&w, intercept, vectors, arena, out, err);
    cr_arena_free(&w.scratch);
    return status;
}

/* A constant column cannot be standardised; left flat, it is found to be an alias. */
credo_status cr_spectrum_standardised(const cr_moments *moments, bool intercept, cr_arena *arena,
                                      cr_spectrum *out, credo_error *err) {
    cr_arena scratch = {0};
    cr_belief *beliefs = CR_NEW(&scratch, cr_belief, moments->p + 1);
    if (!beliefs) return cr_no_memory(err);
    beliefs[0].sd = INFINITY;
    for (size_t j = 0; j < moments->p; j++)
        beliefs[j + 1].sd = 1 / cr_column_scale(moments, j, intercept);
    credo_status status = cr_spectrum_solve(moments, intercept, beliefs, true, arena, out, err);
    cr_arena_free(&scratch);
    return status;
}
