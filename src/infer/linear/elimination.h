/* What the two routes to the least-squares fit share. Each regresses every column, and then the
 * response, on the earlier columns that it kept. */
#ifndef CR_INFER_LINEAR_ELIMINATION_H
#define CR_INFER_LINEAR_ELIMINATION_H

#include "infer/linear/least_squares.h"
#include "kernels/precise.h"

typedef struct {
    const cr_moments *moments;
    bool intercept;
    const cr_precise_kernels *kernels;
    double *spread; /* p + 1 norms, about the mean if there is an intercept. */
    double *size;   /* p + 1 norms about zero. */
    size_t *kept;   /* The out->rank columns kept, ascending. */
    double *factor; /* As in cr_least_squares_factor(), or NULL. */
    cr_least_squares *out;
} cr_elimination;

/* One column, or the response, regressed on the first `count` columns kept. */
typedef struct {
    size_t column, count;
    const cr_dd *slopes;
    double residual; /* The sum of squares. */
} cr_projection;

/* Whether the column is a combination of the others as far as doubles can tell. If so, its slopes
 * are left in its column of the root, for cr_least_squares_solve() to collect. */
bool cr_settle_alias(const cr_elimination *elimination, const cr_projection *column);
void cr_settle_response(const cr_elimination *elimination, const cr_projection *response,
                        double explained);

/* A route that gives up leaves `*solved` false and the result half written. */

/* In double-double throughout: p rank^2 / 3 steps. Gives up if the rank passes `most_rank`. */
credo_status cr_eliminate_precisely(const cr_elimination *elimination, size_t most_rank,
                                    bool *solved, credo_error *err);

/* Factors in doubles and refines. Gives up if the columns are too nearly dependent for that. */
credo_status cr_eliminate_quickly(const cr_elimination *elimination, bool *solved,
                                  credo_error *err);

/* A short cut for that route: the root and the determinant, if most columns are one factor's and no
 * pivot's square is down to its floor. Otherwise both are left at zero. */
credo_status cr_root_by_levels(const cr_elimination *elimination, const double *floors, bool *found,
                               credo_error *err);

#endif
