/* What the routes to the least-squares fit share. Each regresses every column, and then the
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

/* The norm of the residual that rounding alone could leave. */
double cr_alias_error(const cr_elimination *elimination, const cr_projection *column);

/* Whether the column is a combination of the others as far as doubles can tell. If so, its slopes
 * are left in its column of the root, for cr_least_squares_solve() to collect. */
bool cr_settle_alias(const cr_elimination *elimination, const cr_projection *column);
void cr_settle_response(const cr_elimination *elimination, const cr_projection *response,
                        double explained);

/* Makes room for the aliases, and lists the columns that are not kept. */
credo_status cr_list_aliases(const cr_elimination *elimination, cr_arena *arena, credo_error *err);

/* Gives alias k the terms that are not zero, and a tolerance. */
void cr_set_alias(const cr_elimination *elimination, size_t k, cr_alias_term *terms, size_t count);

/* The products of the columns kept so far, as L D L' in double-double. */
typedef struct {
    const cr_precise_kernels *kernels;
    cr_dd *lower;    /* L, packed. */
    cr_dd *inverses; /* Of D. */
    cr_dd *slopes;
} cr_ldl;

/* With room to regress on `most_rank` columns, unless the arena fails. */
cr_ldl cr_ldl_create(const cr_precise_kernels *kernels, size_t most_rank, cr_arena *arena);

/* Turns `slopes` from a column's products with the first `rank` into its slopes on them, and gives
 * the squares explained. It leaves row `rank` of L, so setting inverses[rank] keeps the column. */
cr_dd cr_ldl_regress(const cr_ldl *ldl, size_t rank);

/* A route that gives up leaves `*solved` false and the result half written. */

/* In double-double throughout: p rank^2 / 3 steps. Gives up if the rank passes `most_rank`. */
credo_status cr_eliminate_precisely(const cr_elimination *elimination, size_t most_rank,
                                    bool *solved, credo_error *err);

/* Factors in doubles and refines. Gives up if the columns are too nearly dependent for that. */
credo_status cr_eliminate_quickly(const cr_elimination *elimination, bool *solved,
                                  credo_error *err);

/* For moments with a pattern. It makes the root, with bands, and the aliases. */
credo_status cr_eliminate_by_levels(const cr_elimination *elimination, cr_arena *arena,
                                    credo_error *err);

#endif
