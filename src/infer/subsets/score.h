/* What the kernels need to turn a rank and an R^2 into a Bayes factor. */
#ifndef CR_INFER_SUBSETS_SCORE_H
#define CR_INFER_SUBSETS_SCORE_H

#include "infer/subsets/space.h"

/* For a space that is complete but for its scorer. */
credo_status cr_scorer_create(const cr_space *space, cr_arena *arena, cr_scorer *out,
                              credo_error *err);

#endif
