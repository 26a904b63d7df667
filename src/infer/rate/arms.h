/* All that is reported of arms whose prior is a Beta, or a mixture of Betas that they share. */
#ifndef CR_INFER_RATE_ARMS_H
#define CR_INFER_RATE_ARMS_H

#include "infer/rate/mixture.h"

typedef struct {
    cr_beta_blend fine;   /* For each arm's own posterior. */
    cr_beta_blend coarse; /* The same in fewer parts, for what takes quadrature. */
} cr_shared_prior;

credo_status cr_describe_arms(const cr_shared_prior *prior, const cr_rate_question *question,
                              cr_arena *arena, cr_rate_answer *answer, credo_error *err);

#endif
