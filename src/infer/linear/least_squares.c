#include "infer/linear/least_squares.h"

#include "base/error.h"
#include "infer/linear/elimination.h"

#include <float.h>
#include <string.h>

enum { MOST_PRECISE_COLUMNS = 128 }; /* Up to here double-double takes under a millisecond. */

/* A residual is taken as zero when errors of these relative sizes explain it. They multiply the
 * norms of the terms that cancel, which can be far larger than the column itself. */
static const double SUMMARY_ERROR = 3e-13;          /* The square root of that of the moments. */
static const double OWN_ROUNDING = 2 * DBL_EPSILON; /* Tells a constant from a large offset. */
static const double ROUNDING = 32 * DBL_EPSILON;    /* Numbers written with 15 digits. */
/* A response is held to less, since a small real noise must survive. */
static const double RESPONSE_SUMMARY_ERROR = 3e-14, RESPONSE_ROUNDING = DBL_EPSILON / 2;
/* A term of an exact fit this much smaller than the rest is the elimination's own error. */
static const double NEGLIGIBLE_TERM = 1e-22;

static double sum_of_terms(const cr_elimination *e, const cr_projection *fit, const double *norms) {
    double sum = 0;
    for (size_t k = 0; k < fit->count; k++) sum += fabs(fit->slopes[k].hi) * norms[e->kept[k]];
    return sum;
}

double cr_alias_error(const cr_elimination *e, const cr_projection *column) {
    size_t j = column->column;
    return SUMMARY_ERROR * (e->spread[j] + sum_of_terms(e, column, e->spread)) +
           OWN_ROUNDING * e->size[j] + ROUNDING * sum_of_terms(e, column, e->size);
}

bool cr_settle_alias(const cr_elimination *e, const cr_projection *column) {
    size_t j = column->column, p = e->moments->p;
    double error = cr_alias_error(e, column);
    if (column->residual > error * error) return false;
    for (size_t k = 0; k < column->count; k++)
        e->out->curve.root[e->kept[k] * p + j] = column->slopes[k].hi;
    return true;
}

void cr_settle_response(const cr_elimination *e, const cr_projection *response, double explained) {
    size_t p = e->moments->p;
    cr_least_squares *out = e->out;
    double spread = e->spread[p] + sum_of_terms(e, response, e->spread);
    double size = e->size[p] + sum_of_terms(e, response, e->size);
    double error = RESPONSE_SUMMARY_ERROR * spread + RESPONSE_ROUNDING * size;
    bool exact = response->residual <= fmin(error * error, DBL_EPSILON * explained);
    double negligible = exact ? NEGLIGIBLE_TERM * spread : 0;
    out->residual = exact ? 0 : response->residual;
    out->explained = explained;

    cr_dd intercept = e->moments->mean[p];
    for (size_t k = 0; k < response->count; k++) {
        size_t j = e->kept[k];
        if (fabs(response->slopes[k].hi) * e->spread[j] < negligible) continue;
        out->curve.slopes[j] = response->slopes[k].hi;
        intercept = cr_dd_sub(intercept, cr_dd_mul(response->slopes[k], e->moments->mean[j]));
    }
    if (e->intercept && fabs(intercept.hi) * sqrt(e->moments->rows) >= negligible)
        out->intercept = intercept.hi;
}

credo_status cr_list_aliases(const cr_elimination *e, cr_arena *arena, credo_error *err) {
    size_t p = e->moments->p, rank = e->out->rank, count = p - rank;
    if (count == 0) return CREDO_OK;
    cr_aliases aliases = {count, CR_NEW(arena, size_t, count),
                          CR_NEW(arena, cr_combination, count)};
    if (arena->failed) return cr_no_memory(err);
    for (size_t j = 0, k = 0; j < p; j++) {
        if (k < rank && e->kept[k] == j)
            k++;
        else
            aliases.columns[j - k] = j;
    }
    e->out->aliases = aliases;
    return CREDO_OK;
}

void cr_set_alias(const cr_elimination *e, size_t k, cr_alias_term *terms, size_t count) {
    cr_combination *out = &e->out->aliases.combinations[k];
    double spread = 0, size = 0;
    out->terms = terms;
    for (const cr_alias_term *term = terms; term < terms + count; term++) {
        spread += fabs(term->weight) * e->spread[term->column];
        size += fabs(term->weight) * e->size[term->column];
        if (term->weight != 0) terms[out->n_terms++] = *term;
    }
    out->tolerance = (1e-9 * spread + 8 * ROUNDING * size) / sqrt(e->moments->rows);
}

/* Moves the aliases out of the root. */
static credo_status collect_aliases(const cr_elimination *e, cr_arena *arena, credo_error *err) {
    size_t p = e->moments->p;
    const cr_aliases *aliases = &e->out->aliases;
    CR_TRY(cr_list_aliases(e, arena, err));
    for (size_t k = 0; k < aliases->count; k++) {
        size_t j = aliases->columns[k], earlier = e->spread[j] > 0 ? j - k : 0;
        cr_alias_term *terms = CR_NEW(arena, cr_alias_term, earlier + 1);
        if (!terms) return cr_no_memory(err);
        for (size_t i = 0; i < earlier; i++) {
            double *slope = &e->out->curve.root[e->kept[i] * p + j];
            terms[i] = (cr_alias_term){e->kept[i], -*slope};
            *slope = 0;
        }
        terms[earlier] = (cr_alias_term){j, 1};
        cr_set_alias(e, k, terms, earlier + 1);
    }
    return CREDO_OK;
}

static credo_status measure_columns(const cr_elimination *e, credo_error *err) {
    const cr_moments *moments = e->moments;
    double root_rows = sqrt(moments->rows);
    for (size_t j = 0; j <= moments->p; j++) {
        double squares = cr_moment(moments, j, j, e->intercept).hi;
        if (!isfinite(squares))
            return cr_fail(err, CREDO_EDATA, "the squares of %s overflow; give it larger units",
                           j < moments->p ? "a column" : "the response");
        e->size[j] = e->spread[j] = sqrt(fmax(squares, 0));
        if (e->intercept) e->size[j] += root_rows * fabs(moments->mean[j].hi);
    }
    return CREDO_OK;
}

static void start_again(const cr_elimination *e, const cr_least_squares *blank) {
    size_t p = e->moments->p;
    *e->out = *blank;
    memset(blank->curve.root, 0, p * p * sizeof(double));
    memset(blank->curve.slopes, 0, p * sizeof(double));
    if (e->factor) memset(e->factor, 0, p * (p + 1) * sizeof(double));
}

/* Few rows promise a low rank, which makes double-double cheap, unless a prior or a discount is
 * in the moments. */
static credo_status try_routes(const cr_elimination *e, credo_error *err) {
    size_t p = e->moments->p;
    const cr_least_squares blank = *e->out;
    bool solved = false;
    if (p > MOST_PRECISE_COLUMNS) {
        if (4 * e->moments->rows < (double)p) {
            CR_TRY(cr_eliminate_precisely(e, (size_t)e->moments->rows, &solved, err));
            if (solved) return CREDO_OK;
            start_again(e, &blank);
        }
        CR_TRY(cr_eliminate_quickly(e, &solved, err));
        if (solved) return CREDO_OK;
        start_again(e, &blank);
    }
    return cr_eliminate_precisely(e, p, &solved, err);
}

static credo_status eliminate_densely(const cr_elimination *e, cr_arena *arena, credo_error *err) {
    cr_curve *curve = &e->out->curve;
    curve->triangular = true;
    curve->root = CR_NEW(arena, double, curve->p * curve->p);
    if (!curve->root) return cr_no_memory(err);
    CR_TRY(try_routes(e, err));
    return collect_aliases(e, arena, err);
}

static credo_status eliminate(const cr_elimination *e, cr_arena *arena, credo_error *err) {
    const cr_moments *moments = e->moments;
    cr_least_squares *out = e->out;
    CR_TRY(measure_columns(e, err));
    if (e->intercept) {
        out->curve.level = moments->mean[moments->p].hi;
        out->intercept_scale2 = out->curve.level_scale2 = 1 / moments->rows;
        for (size_t j = 0; j < moments->p; j++) out->curve.centre[j] = moments->mean[j].hi;
    }
    CR_TRY((moments->pattern ? cr_eliminate_by_levels : eliminate_densely)(e, arena, err));
    out->df = moments->rows - (double)out->rank - e->intercept;
    return CREDO_OK;
}

credo_status cr_least_squares_factor(const cr_moments *moments, bool intercept, cr_arena *arena,
                                     cr_least_squares *out, double *factor, credo_error *err) {
    if (!(moments->rows > 0)) return cr_fail(err, CREDO_ESINGULAR, "there are no rows to fit");
    size_t p = moments->p;
    cr_arena scratch = {0};
    double *numbers = CR_NEW(arena, double, 2 * p);
    double *norms = CR_NEW(&scratch, double, 2 * (p + 1));
    size_t *kept = CR_NEW(&scratch, size_t, p);
    credo_status status = !numbers || scratch.failed ? cr_no_memory(err) : CREDO_OK;
    cr_moments used = *moments;
    if (status == CREDO_OK && factor && moments->pattern)
        status = cr_moments_copy(moments, true, &scratch, &used, err);
    if (status == CREDO_OK) {
        *out = (cr_least_squares){.curve = {.p = p, .centre = numbers, .slopes = numbers + p}};
        cr_elimination elimination = {
            &used,  intercept, CR_PICK(cr_precise, cr_isa_in_use()), norms, norms + p + 1, kept,
            factor, out};
        status = eliminate(&elimination, arena, err);
    }
    cr_arena_free(&scratch);
    return status;
}

credo_status cr_least_squares_solve(const cr_moments *moments, bool intercept, cr_arena *arena,
                                    cr_least_squares *out, credo_error *err) {
    return cr_least_squares_factor(moments, intercept, arena, out, NULL, err);
}

double cr_column_scale(const cr_moments *moments, size_t j, bool intercept) {
    double scale = sqrt(fmax(cr_moment(moments, j, j, intercept).hi, 0) / moments->rows);
    return scale > OWN_ROUNDING * (scale + fabs(moments->mean[j].hi)) ? scale : 0;
}

cr_aliases cr_aliases_copy(const cr_aliases *aliases, size_t count, cr_arena *arena) {
    cr_combination *own = cr_arena_copy(arena, aliases->combinations, count, sizeof *own);
    for (size_t k = 0; own && k < count; k++)
        own[k].terms = cr_arena_copy(arena, own[k].terms, own[k].n_terms, sizeof(cr_alias_term));
    return (cr_aliases){count, cr_arena_copy(arena, aliases->columns, count, sizeof(size_t)), own};
}

double cr_combination_at(const cr_combination *combination, const double *x) {
    double sum = 0;
    for (size_t i = 0; i < combination->n_terms; i++)
        sum += combination->terms[i].weight * x[combination->terms[i].column];
    return sum;
}
