/* Logistic regression on rows that are spread over many machines.
 *
 *  1. Fit each shard with family "logistic" and `summary_only`, merge the shards with
 *     `summary_only`, and give that summary to the driver and every worker.
 *  2. The driver makes a cr_distributed of it. Then, until a step gives a model:
 *       the driver sends cr_distributed_point() to the workers;
 *       each worker answers with cr_distributed_pass() over its shard;
 *       cr_distributed_add() joins the answers, in any order or tree;
 *       the driver gives their sum to cr_distributed_step().
 *
 * The model is that of credo_fit() on all the rows, to rounding. Points and answers are bytes for
 * the same release on the same kind of machine, and their size does not grow with the rows. */
#ifndef CR_MODEL_CLASSIFY_DISTRIBUTED_H
#define CR_MODEL_CLASSIFY_DISTRIBUTED_H

#include <credo/cluster.h>

typedef struct cr_distributed cr_distributed; /* One caller at a time. */

/* Starts the search, under the summary's prior. The summary is copied. */
credo_status cr_distributed_create(const credo_model *summary, cr_distributed **out,
                                   credo_error *err);
void cr_distributed_free(cr_distributed *newton);

/* Where the next pass is to be made. */
credo_status cr_distributed_point(const cr_distributed *newton, credo_writer to, credo_error *err);

/* The table's log likelihood at the point, with its gradient and Hessian. A table with no rows
 * gives an answer too. */
credo_status cr_distributed_pass(const credo_model *summary, credo_bytes point, credo_table *table,
                                 const credo_run *run, credo_writer to, credo_error *err);

/* The answer for the rows of all these answers, of which there is at least one. */
credo_status cr_distributed_add(const credo_model *summary, const credo_bytes *answers,
                                size_t count, credo_writer to, credo_error *err);

/* Sets `*model` to the solved model once the search has converged, and until then to NULL.
 *  CREDO_EDATA, with the search as it was, if `answer` is for another point or does not hold as
 * many rows as the summary: a shard was lost or counted twice. */
credo_status cr_distributed_step(cr_distributed *newton, credo_bytes answer, const credo_run *run,
                                 credo_model **model, credo_error *err);

#endif
