/* Logistic regression on rows that are spread over many machines.
 *
 *  1. Fit each shard with family "logistic" and `summary_only`, merge the shards with
 *     `summary_only`, and give that summary to the driver and every worker.
 *  2. The driver makes a credo_newton of it. Then, until a step gives a model:
 *       the driver sends credo_newton_point() to the workers;
 *       each worker answers with credo_newton_pass() over its shard;
 *       credo_newton_add() joins the answers, in any order or tree;
 *       the driver gives their sum to credo_newton_step().
 *
 * The model is that of credo_fit() on all the rows, to rounding. Points and answers are bytes for
 * the same release on the same kind of machine, and their size does not grow with the rows. */
#ifndef CREDO_NEWTON_H
#define CREDO_NEWTON_H

#include <credo/model.h>

typedef struct credo_newton credo_newton; /* One caller at a time. */

typedef struct {
    const void *data;
    size_t size;
} credo_bytes;

/** Starts the search, under the summary's prior. The summary is copied. */
CREDO_API credo_status credo_newton_create(const credo_model *summary, credo_newton **out,
                                           credo_error *err);
CREDO_API void credo_newton_free(credo_newton *newton);

/** Where the next pass is to be made. */
CREDO_API credo_status credo_newton_point(const credo_newton *newton, credo_writer to,
                                          credo_error *err);

/** The table's log likelihood at the point, with its gradient and Hessian. A table with no rows
 *  gives an answer too. */
CREDO_API credo_status credo_newton_pass(const credo_model *summary, credo_bytes point,
                                         credo_table *table, const credo_run *run, credo_writer to,
                                         credo_error *err);

/** The answer for the rows of all these answers, of which there is at least one. */
CREDO_API credo_status credo_newton_add(const credo_model *summary, const credo_bytes *answers,
                                        size_t count, credo_writer to, credo_error *err);

/** Sets `*model` to the solved model once the search has converged, and until then to NULL.
 *  CREDO_EDATA, with the search as it was, if `answer` is for another point or does not hold as
 *  many rows as the summary: a shard was lost or counted twice. */
CREDO_API credo_status credo_newton_step(credo_newton *newton, credo_bytes answer,
                                         const credo_run *run, credo_model **model,
                                         credo_error *err);

#endif
