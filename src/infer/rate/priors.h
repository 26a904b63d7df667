/* The priors on rates. Each fills in an answer whose arms are allocated and undefined. */
#ifndef CR_INFER_RATE_PRIORS_H
#define CR_INFER_RATE_PRIORS_H

#include "infer/rate/rate.h"

typedef credo_status cr_rate_prior(const cr_spec *spec, const cr_rate_question *question,
                                   cr_arena *arena, cr_rate_answer *answer, credo_error *err);

cr_rate_prior cr_rate_beta, cr_rate_uniform, cr_rate_jeffreys, cr_rate_grid, cr_rate_pooled;

static inline credo_status cr_rate_no_arguments(const cr_spec *spec, credo_error *err) {
    return cr_spec_bind(spec, (const char *const[]){NULL}, NULL, err);
}

static inline bool cr_rate_compares(const cr_rate_question *question,
                                    const cr_rate_answer *answer) {
    return question->count > 1 && question->count <= answer->most_compared;
}

#endif
