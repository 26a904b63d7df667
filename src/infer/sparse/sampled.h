/* The Bayesian lasso's posterior, as its draws give it. */
#ifndef CR_INFER_SPARSE_SAMPLED_H
#define CR_INFER_SPARSE_SAMPLED_H

#include "infer/linear/prior.h"
#include "infer/sparse/chains.h"
#include "infer/sparse/standard.h"

/* `model` is of the standard's columns that vary, and its arrays must live in `arena`. Sets all of
 * the posterior but its aliases. */
credo_status cr_sampled_posterior(const cr_regression *regression, const cr_standard *standard,
                                  const cr_lasso_model *model, cr_arena *arena, cr_posterior *out,
                                  credo_error *err);

#endif
