/* Runs the Bayesian lasso's chains until they agree. */
#ifndef CR_INFER_SPARSE_CHAINS_H
#define CR_INFER_SPARSE_CHAINS_H

#include "base/memory.h"
#include "infer/sparse/draws.h"
#include "infer/sparse/gibbs.h"

typedef struct {
    double *coefficients;      /* p x CR_DRAWS. */
    double *noise_sd, *lambda; /* CR_DRAWS. */
    size_t thinning;           /* Steps between draws. */
    cr_mixing worst;           /* Over all the unknowns. */
    bool mixed;                /* False if the limit on work came first. */
} cr_lasso_draws;

credo_status cr_run_chains(const cr_lasso_model *model, uint64_t seed, const credo_run *run,
                           cr_arena *arena, cr_lasso_draws *out, credo_error *err);

#endif
