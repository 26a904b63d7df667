/* Once the rows are orthogonal, each is a direction that the penalty shrinks on its own. */
#include "base/error.h"
#include "base/threads.h"
#include "infer/sparse/path.h"
#include "math/matrix.h"

enum { GRID_POINTS = 100 };
/* The grid runs from where every direction keeps under 1 / MARGIN to where none loses more. */
static const double MARGIN = 1000;

typedef struct {
    const cr_standard *standard;
    double *rows;
    double *squares; /* Of each row's columns. */
} directions;

static void evaluate(const directions *d, double penalty, cr_path_point *point) {
    size_t p = d->standard->p;
    point->penalty = penalty;
    point->squares = d->standard->residual;
    for (size_t i = 0; i < d->standard->rank; i++) {
        const double *row = d->rows + i * (p + 1);
        double weight = row[p] / (d->squares[i] + penalty), missed = weight * penalty;
        cr_add_multiple(p, weight, row, point->coefficients);
        point->df += d->squares[i] / (d->squares[i] + penalty);
        point->squares += missed * missed;
    }
}

static credo_status follow(const directions *d, const double *only, const credo_run *run,
                           cr_arena *arena, cr_path_point **link, credo_error *err) {
    size_t p = d->standard->p, rank = d->standard->rank, grid = only || !rank ? 0 : GRID_POINTS;
    CR_TRY(cr_orthogonalise(rank, p, p + 1, d->rows, cr_workers(run), err));
    double high = 0, low = INFINITY, end = only ? *only : 0;
    for (size_t i = 0; i < rank; i++) {
        const double *row = d->rows + i * (p + 1);
        d->squares[i] = cr_dot(p, row, row);
        high = fmax(high, d->squares[i] * MARGIN);
        low = fmin(low, d->squares[i] / MARGIN);
    }
    for (size_t i = 0; i <= grid; i++, link = &(*link)->next) {
        CR_TRY(cr_progress(
            run, (credo_progress){"following the path", "points", (double)i, (double)grid}, err));
        *link = cr_path_point_new(p, arena);
        if (!*link) return cr_no_memory(err);
        evaluate(d, i < grid ? high * pow(low / high, (double)i / (GRID_POINTS - 1)) : end, *link);
    }
    return CREDO_OK;
}

credo_status cr_ridge_path(const cr_standard *standard, const double *penalty, const credo_run *run,
                           cr_arena *arena, cr_path_point **first, credo_error *err) {
    cr_arena scratch = {0};
    size_t size = standard->rank * (standard->p + 1);
    directions d = {standard, cr_arena_copy(&scratch, standard->rows, size, sizeof(double)),
                    CR_NEW(&scratch, double, standard->rank)};
    credo_status status =
        scratch.failed ? cr_no_memory(err) : follow(&d, penalty, run, arena, first, err);
    cr_arena_free(&scratch);
    return status;
}
