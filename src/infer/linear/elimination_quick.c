/* Cholesky in doubles, in the root's own storage. Columns with tiny pivots are set aside, and each
 * must then prove to be an alias. Their slopes and the response's are refined against the
 * double-double moments, so only the root is limited by the conditioning. */
#include "infer/linear/elimination.h"

#include "base/error.h"
#include "math/matrix.h"

#include <float.h>
#include <string.h>

static const double SMALLEST_PIVOT = 1e-9; /* Relative to the column's sum of squares. */
/* The variance inflation factors may sum to this. It leaves the root at least 8 digits, and each
 * refinement gains as many. */
static const double MOST_INFLATION = 1e8;

typedef struct {
    double *floors, *half;    /* p each. */
    cr_dd *weights, *product; /* p + 1 each. */
} workspace;

/* Transposes the packed triangle a few rows at a time, for the cache's sake. */
static void load_scatter(const cr_elimination *e, double *upper) {
    enum { ROWS = 8 };
    size_t p = e->moments->p;
    for (size_t first = 0; first < p; first += ROWS)
        for (size_t j = first; j < p; j++)
            for (size_t i = first; i < first + ROWS && i <= j; i++)
                upper[i * p + j] = cr_moment(e->moments, j, i, e->intercept).hi;
}

/* Whether proving the aliases one by one costs less than eliminating in double-double. */
static bool choose_columns(const cr_elimination *e) {
    size_t p = e->moments->p, rank = 0;
    double proving = 0, eliminating = 0;
    for (size_t j = 0; j < p; j++) {
        if (e->spread[j] == 0) continue;
        eliminating += (double)rank * (double)rank;
        if (e->out->curve.root[j * p + j] > 0)
            e->kept[rank++] = j;
        else
            proving += 3 * (double)j * (double)j;
    }
    e->out->rank = rank;
    return proving <= eliminating;
}

/* Turns the Cholesky factor into the root. */
static void invert(const cr_elimination *e, double *is_kept) {
    cr_least_squares *out = e->out;
    size_t p = e->moments->p;
    double *root = out->curve.root;
    for (size_t j = 0; j < p; j++) is_kept[j] = root[j * p + j] > 0;
    for (size_t i = 0, k = 0; i < p; i++) {
        double *row = root + i * p;
        if (e->factor && row[i] > 0) memcpy(e->factor + k++ * (p + 1), row, p * sizeof *row);
        for (size_t j = i; out->rank < p && j < p; j++) row[j] *= is_kept[j];
        if (row[i] == 0) row[i] = 1;
        out->log_determinant += 2 * log(row[i]);
    }
    cr_invert_triangle(p, root, e->moments->workers);
    for (size_t i = 0; i < p; i++) root[i * p + i] *= is_kept[i];
}

static double total_inflation(const cr_elimination *e) {
    double inflation = 0;
    for (size_t i = 0, p = e->moments->p; i < p; i++) {
        const double *row = e->out->curve.root + i * p + i;
        inflation += cr_dot(p - i, row, row) * e->spread[i] * e->spread[i];
    }
    return inflation;
}

/* half = root' x, over the first `count` columns kept. */
static void apply_root(const cr_elimination *e, size_t count, const cr_dd *x, double *half) {
    size_t p = e->moments->p, end = count ? e->kept[count - 1] + 1 : 0;
    memset(half, 0, p * sizeof *half);
    for (size_t k = 0; k < count; k++) {
        size_t i = e->kept[k];
        cr_add_multiple(end - i, x[i].hi, e->out->curve.root + i * p + i, half + i);
    }
}

/* Moves the weights towards the minimum of their quadratic form; returns by how much it falls. */
static double descend(const cr_elimination *e, const workspace *w, size_t count) {
    size_t p = e->moments->p, end = count ? e->kept[count - 1] + 1 : 0;
    apply_root(e, count, w->product, w->half);
    for (size_t k = 0; k < count; k++) {
        size_t i = e->kept[k];
        double step = cr_dot(end - i, e->out->curve.root + i * p + i, w->half + i);
        w->weights[i] = cr_dd_sub(w->weights[i], cr_dd_of(step));
    }
    return cr_dot(end, w->half, w->half);
}

/* product = scatter * weights, over the first n columns. */
static void multiply(const cr_elimination *e, const workspace *w, size_t n) {
    const cr_moments *moments = e->moments;
    e->kernels->symmetric_product(n, moments->scatter, w->weights, w->product);
    if (e->intercept) return;
    cr_dd sum = cr_dd_mul(cr_precise_rows(moments), e->kernels->dot(n, moments->mean, w->weights));
    for (size_t i = 0; i < n; i++)
        w->product[i] = cr_dd_add(w->product[i], cr_dd_mul(sum, moments->mean[i]));
}

static cr_projection project(const cr_elimination *e, const workspace *w, size_t j, size_t count,
                             int refinements) {
    memset(w->weights, 0, j * sizeof *w->weights);
    w->weights[j] = cr_dd_of(1);
    for (size_t i = 0; i < j; i++) w->product[i] = cr_moment(e->moments, j, i, e->intercept);
    descend(e, w, count);
    double residual = 0;
    while (refinements--) {
        multiply(e, w, j + 1);
        residual = e->kernels->dot(j + 1, w->weights, w->product).hi;
        residual -= descend(e, w, count);
    }
    for (size_t k = 0; k < count; k++) w->product[k] = cr_dd_negate(w->weights[e->kept[k]]);
    return (cr_projection){j, count, w->product, residual};
}

/* From the last, since each leaves its slopes in a column of the root that later ones would read.
 */
static bool prove_aliases(const cr_elimination *e, const workspace *w) {
    size_t count = e->out->rank;
    for (size_t j = e->moments->p; j-- > 0;) {
        if (count && e->kept[count - 1] == j) {
            count--;
        } else if (e->spread[j] > 0) {
            cr_projection column = project(e, w, j, count, 1);
            if (!cr_settle_alias(e, &column)) return false;
        }
    }
    return true;
}

static void fit_response(const cr_elimination *e, const workspace *w) {
    cr_least_squares *out = e->out;
    size_t p = e->moments->p;
    if (e->factor) {
        for (size_t i = 0; i < p; i++) w->product[i] = cr_moment(e->moments, p, i, e->intercept);
        apply_root(e, out->rank, w->product, w->half);
        for (size_t k = 0; k < out->rank; k++) e->factor[k * (p + 1) + p] = w->half[e->kept[k]];
    }

    cr_projection response = project(e, w, p, out->rank, 2);
    cr_dd explained = {0};
    for (size_t k = 0; k < out->rank; k++)
        explained =
            cr_dd_add(explained, cr_dd_mul(response.slopes[k],
                                           cr_moment(e->moments, p, e->kept[k], e->intercept)));
    cr_settle_response(e, &response, explained.hi);
    if (!e->intercept) return;
    apply_root(e, out->rank, e->moments->mean, w->half);
    out->intercept_scale2 += cr_dot(p, w->half, w->half);
}

static bool attempt(const cr_elimination *e, const workspace *w) {
    size_t p = e->moments->p;
    for (size_t j = 0; j < p; j++) {
        double rounding = 1e-13 * e->size[j];
        w->floors[j] = SMALLEST_PIVOT * e->spread[j] * e->spread[j] + rounding * rounding;
    }
    load_scatter(e, e->out->curve.root);
    cr_cholesky_skipping(p, e->out->curve.root, w->floors, e->moments->workers);
    if (!choose_columns(e)) return false;
    invert(e, w->floors);
    double inflation = total_inflation(e);
    if (!(inflation < MOST_INFLATION)) return false;
    e->out->curve.rounding = DBL_EPSILON * inflation;
    fit_response(e, w);
    return prove_aliases(e, w);
}

credo_status cr_eliminate_quickly(const cr_elimination *e, bool *solved, credo_error *err) {
    size_t p = e->moments->p;
    cr_arena scratch = {0};
    workspace w = {CR_NEW(&scratch, double, p), CR_NEW(&scratch, double, p),
                   CR_NEW(&scratch, cr_dd, p + 1), CR_NEW(&scratch, cr_dd, p + 1)};
    *solved = !scratch.failed && attempt(e, &w);
    credo_status status = scratch.failed ? cr_no_memory(err) : CREDO_OK;
    cr_arena_free(&scratch);
    return status;
}
