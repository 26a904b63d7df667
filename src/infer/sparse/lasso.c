/* The homotopy of Osborne, Presnell and Turlach (2000) and Efron et al. (2004).
 *
 * The rows are kept rotated so that the active columns form a triangle R in the first of them. If
 * the response is y1 in those rows and y2 below, and z = R'^-1 signs, then at penalty L the
 * coefficients are R^-1 (y1 - L z) and the residual is (L z, y2). Each segment is found afresh
 * from these, so errors do not build up along the path. */
#include "base/error.h"
#include "base/threads.h"
#include "infer/sparse/path.h"
#include "math/matrix.h"

#include <float.h>
#include <string.h>

static const double TIE = 1e-11;     /* Knots this close, relatively, are one. */
static const double IN_SPAN = 1e-11; /* A column this near the active ones adds nothing. */
static const double NOISE = 64 * DBL_EPSILON;
enum { MOST_STEPS_PER_COLUMN = 100 }; /* Real paths take about two. */

typedef struct {
    const cr_standard *standard;
    size_t p, width, active;
    /* The rows' columns are permuted: the active ones come first, and the response stays last. */
    double *rows;
    size_t *column;
    double *signs, *z;
    double *end, *drift;  /* An active coefficient is end - L * drift. */
    double *fixed, *rate; /* Another column's product with the residual is fixed + L * rate. */
    double *work;
} homotopy;

typedef struct {
    double penalty; /* Zero if the path has no more knots. */
    size_t place;
} knot;

static double *row_at(const homotopy *h, size_t i) { return h->rows + i * h->width; }

static void swap_places(homotopy *h, size_t a, size_t b) {
    for (size_t i = 0; i < h->standard->rank; i++) {
        double *row = row_at(h, i), value = row[a];
        row[a] = row[b];
        row[b] = value;
    }
    size_t column = h->column[a];
    h->column[a] = h->column[b];
    h->column[b] = column;
}

/* The length of what the active columns leave of another. */
static double remainder_of(const homotopy *h, size_t place) {
    double sum = 0;
    for (size_t i = h->active; i < h->standard->rank; i++)
        sum += row_at(h, i)[place] * row_at(h, i)[place];
    return sqrt(sum);
}

/* A Householder reflection clears the new column below the triangle. */
static void enter(homotopy *h, size_t place) {
    size_t k = h->active, rest = h->width - k - 1, rank = h->standard->rank;
    h->signs[k] = copysign(1, h->fixed[place]);
    swap_places(h, k, place);
    double *top = row_at(h, k) + k, diagonal = -copysign(remainder_of(h, k), *top);
    *top -= diagonal;
    double scale = 1 / (diagonal * *top);
    memset(h->work, 0, rest * sizeof *h->work);
    for (size_t i = k; i < rank; i++)
        cr_add_multiple(rest, row_at(h, i)[k], row_at(h, i) + k + 1, h->work);
    for (size_t i = k; i < rank; i++) {
        double *row = row_at(h, i) + k;
        cr_add_multiple(rest, scale * *row, h->work, row + 1);
        *row = 0;
    }
    *top = diagonal;
    h->active++;
}

/* The column moves to the end of the triangle, with a Givens rotation for each that it passes. */
static void leave(homotopy *h, size_t place) {
    h->active--;
    for (size_t k = place; k < h->active; k++) {
        swap_places(h, k, k + 1);
        h->signs[k] = h->signs[k + 1];
        double *upper = row_at(h, k), *lower = row_at(h, k + 1);
        double length = hypot(upper[k], lower[k]), c = upper[k] / length, s = lower[k] / length;
        for (size_t j = k; j < h->width; j++) {
            double above = upper[j];
            upper[j] = c * above + s * lower[j];
            lower[j] = c * lower[j] - s * above;
        }
        lower[k] = 0;
    }
}

static void find_segment(homotopy *h) {
    size_t k = h->active, p = h->p;
    /* One pass solves for z, and leaves its products with the other columns. */
    memset(h->rate, 0, p * sizeof *h->rate);
    for (size_t i = 0; i < k; i++) {
        const double *row = row_at(h, i);
        h->z[i] = (h->signs[i] - h->rate[i]) / row[i];
        cr_add_multiple(p - i - 1, h->z[i], row + i + 1, h->rate + i + 1);
    }
    for (size_t i = k; i-- > 0;) {
        const double *row = row_at(h, i);
        double end = row[p], drift = h->z[i];
        for (size_t j = k - 1; j > i; j--) {
            end -= row[j] * h->end[j];
            drift -= row[j] * h->drift[j];
        }
        h->end[i] = end / row[i];
        h->drift[i] = drift / row[i];
    }
    memset(h->fixed, 0, h->width * sizeof *h->fixed);
    for (size_t i = k; i < h->standard->rank; i++)
        cr_add_multiple(h->width - k, row_at(h, i)[p], row_at(h, i) + k, h->fixed + k);
}

/* Each column has a condition that is linear in the penalty and holds `now`. It is crossed on the
 * way down only if it fails at penalty 0; then this is where. */
static double crossing(const homotopy *h, size_t place, double now) {
    bool active = place < h->active;
    double sign = active ? -h->signs[place] : copysign(1, h->fixed[place]);
    double excess = sign * (active ? h->end[place] : h->fixed[place]);
    double slope = active ? sign * h->drift[place] : 1 - sign * h->rate[place];
    if (!(excess > 0)) return 0;
    return slope > 0 && excess < slope * now * (1 - TIE) ? excess / slope : now;
}

/* Whether a crossing is more than rounding. */
static bool is_real(const homotopy *h, size_t place) {
    double response = sqrt(h->standard->total);
    if (place < h->active) return fabs(h->end[place]) > NOISE * response;
    double remainder = remainder_of(h, place), unexplained = sqrt(h->fixed[h->p]);
    return remainder > IN_SPAN &&
           fabs(h->fixed[place]) > NOISE * (unexplained + response * remainder);
}

/* Tied columns change one at a time, the first first: Murty's rule, which cannot cycle. */
static knot next_knot(const homotopy *h, double now) {
    knot best = {0, 0};
    for (size_t place = 0; place < h->p; place++) {
        double penalty = crossing(h, place, now);
        bool wins =
            penalty > best.penalty * (1 + TIE) ||
            (penalty > best.penalty * (1 - TIE) && h->column[place] < h->column[best.place]);
        if (wins && is_real(h, place)) best = (knot){penalty, place};
    }
    return best;
}

static void evaluate(const homotopy *h, double penalty, cr_path_point *point) {
    double negligible = NOISE * sqrt(h->standard->total);
    point->penalty = penalty;
    point->squares = h->standard->residual + h->fixed[h->p];
    for (size_t i = 0; i < h->active; i++) {
        double value = h->end[i] - penalty * h->drift[i], shrunk = penalty * h->z[i];
        point->squares += shrunk * shrunk;
        if (value * h->signs[i] <= negligible) continue;
        point->coefficients[h->column[i]] = value;
        point->df++;
    }
}

static credo_status add_point(const homotopy *h, double penalty, cr_arena *arena,
                              cr_path_point **first, cr_path_point **last, credo_error *err) {
    cr_path_point *point = cr_path_point_new(h->p, arena);
    if (!point) return cr_no_memory(err);
    evaluate(h, penalty, point);
    *(*last ? &(*last)->next : first) = point;
    *last = point;
    return CREDO_OK;
}

static credo_status follow(homotopy *h, const double *only, const credo_run *run, cr_arena *arena,
                           cr_path_point **first, credo_error *err) {
    double now = INFINITY, stop = only ? *only : 0;
    cr_path_point *last = NULL;
    for (size_t step = 0; step <= MOST_STEPS_PER_COLUMN * h->p; step++) {
        credo_progress progress = {"following the path", "columns", (double)h->active,
                                   (double)h->standard->rank};
        CR_TRY(cr_progress(run, progress, err));
        find_segment(h);
        knot next = next_knot(h, now);
        if (next.penalty <= stop) return add_point(h, stop, arena, first, &last, err);
        if (!only && next.penalty < now)
            CR_TRY(add_point(h, next.penalty, arena, first, &last, err));
        now = next.penalty;
        if (next.place >= h->active) {
            enter(h, next.place);
            continue;
        }
        double *leaving = last ? &last->coefficients[h->column[next.place]] : NULL;
        if (leaving && *leaving != 0) *leaving = 0, last->df--;
        leave(h, next.place);
    }
    return cr_fail(err, CREDO_ESINGULAR,
                   "the lasso path cannot be followed below penalty %g, as columns are too nearly "
                   "combinations of others; remove some, or use ridge",
                   now);
}

credo_status cr_lasso_path(const cr_standard *standard, const double *penalty, const credo_run *run,
                           cr_arena *arena, cr_path_point **first, credo_error *err) {
    size_t p = standard->p, width = p + 1;
    cr_arena scratch = {0};
    homotopy h = {.standard = standard, .p = p, .width = width};
    h.rows = cr_arena_copy(&scratch, standard->rows, standard->rank * width, sizeof(double));
    h.column = CR_NEW(&scratch, size_t, p);
    double **vectors[] = {&h.signs, &h.z, &h.end, &h.drift, &h.fixed, &h.rate, &h.work, NULL};
    for (size_t i = 0; vectors[i]; i++) *vectors[i] = CR_NEW(&scratch, double, width);
    for (size_t j = 0; !scratch.failed && j < p; j++) h.column[j] = j;
    credo_status status =
        scratch.failed ? cr_no_memory(err) : follow(&h, penalty, run, arena, first, err);
    cr_arena_free(&scratch);
    return status;
}
