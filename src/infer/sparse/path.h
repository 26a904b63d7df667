/* Penalised least squares on standardised columns, as the penalty falls. */
#ifndef CR_INFER_SPARSE_PATH_H
#define CR_INFER_SPARSE_PATH_H

#include "infer/sparse/standard.h"

typedef struct cr_path_point {
    struct cr_path_point *next; /* At a lower penalty. */
    double penalty;
    double df;             /* The effective number of slopes. */
    double squares;        /* Of the residuals. */
    double coefficients[]; /* Of the standardised columns. */
} cr_path_point;

static inline cr_path_point *cr_path_point_new(size_t p, cr_arena *arena) {
    return cr_arena_alloc(arena, 1, sizeof(cr_path_point) + p * sizeof(double));
}

/* Gives the whole path, which ends at penalty 0, or else the one point at `*penalty`. */
typedef credo_status cr_path_solver(const cr_standard *standard, const double *penalty,
                                    const credo_run *run, cr_arena *arena, cr_path_point **first,
                                    credo_error *err);

/* Minimises RSS / 2 + penalty * sum |b|. The points are the knots, where a coefficient that
 * enters or leaves is exactly zero. Of columns that are copies, the first takes all the weight. */
cr_path_solver cr_lasso_path;

/* Minimises RSS + penalty * sum b^2, on a grid that is even in the penalty's log. */
cr_path_solver cr_ridge_path;

#endif
