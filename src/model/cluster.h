/* Learning from a table on a cluster. */
#ifndef CR_MODEL_CLUSTER_H
#define CR_MODEL_CLUSTER_H

#include "model/model.h"

/* A store's `learn`, for any store and a table that cr_is_sharded(). It replaces the design, and
 * adds to `rows_dropped` itself. */
credo_status cr_learn_from_shards(credo_model *model, const credo_model *previous,
                                  credo_table *table, double forget, const credo_run *run,
                                  credo_error *err);

#endif
