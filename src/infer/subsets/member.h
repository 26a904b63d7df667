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
    double noise_variance; /* Its posterior mean. */
    /* The slopes have mean (1 - t) b and covariance spread (X'X)^-1 + t_variance b b'. */
    double spread;
    double *means, *sds; /* The intercept, then each column. An aliased column has 0 for both. */
} cr_member;

credo_status cr_member_solve(const cr_space *space, const uint64_t *model, cr_arena *arena,
                             cr_member *out, credo_error *err);

/* Where coefficient `index` of the selection (0 is the intercept) is in `means`; -1 if nowhere. */
ptrdiff_t cr_member_find(const cr_member *member, size_t index);

/* Sets the member's own entries of `slopes`, and returns the noise sd. `scratch` holds its width.
 */
double cr_member_draw(const cr_member *member, double df, cr_random *random, double *scratch,
                      double *slopes);

#endif
