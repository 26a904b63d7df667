/* The posterior of one model, in the units of the data. */
#ifndef CR_INFER_SUBSETS_MEMBER_H
#define CR_INFER_SUBSETS_MEMBER_H

#include "infer/linear/least_squares.h"
#include "infer/subsets/space.h"
#include "math/random.h"

typedef struct {
    double share; /* Of the posterior; the caller's to set. */
    size_t width;
    size_t *columns; /* Of the selection, for each column of `fit`. */
    cr_least_squares fit;

    double t, t_variance;  /* As in cr_score. */
    double residual;       /* The fit's, but never less than rounding leaves. */
    double noise_variance; /* Its posterior mean. */
    /* The slopes have mean (1 - t) b and covariance spread (X'X)^-1 + t_variance b b'. */
    double spread;
    double *means; /* The intercept, then each column. */
} cr_member;

/* Given t, a coefficient has a t distribution. */
typedef struct {
    double share, mean, sd;
} cr_part;

enum { CR_MOST_PARTS = 2 };

credo_status cr_member_solve(const cr_space *space, const uint64_t *model, cr_arena *arena,
                             cr_member *out, credo_error *err);

/* Where coefficient `index` of the selection (0 is the intercept) is in `means`; -1 if nowhere. */
ptrdiff_t cr_member_find(const cr_member *member, size_t index);

/* The posterior of the coefficient at `at` as a mixture with its exact mean and variance. Returns
 * how many parts that has: none for an aliased column. */
size_t cr_member_parts(const cr_member *member, size_t at, double df, cr_part *parts);

/* Sets the member's own entries of `slopes`, and returns the noise sd. `scratch` holds its width.
 */
double cr_member_draw(const cr_member *member, double df, cr_random *random, double *scratch,
                      double *slopes);

#endif
