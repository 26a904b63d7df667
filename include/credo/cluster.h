/* A table whose rows are spread over many machines, in shards.
 *
 * The driver gives it to credo_fit(), credo_update(), credo_compare(), credo_select() or
 * credo_path() like any other table. Wherever those would read the rows they put a question to the
 * shards instead, and the result is that of one table of all the rows, to rounding. Questions and
 * answers are bytes, for one release of credo, and their size does not grow with the rows. */
#ifndef CREDO_CLUSTER_H
#define CREDO_CLUSTER_H

#include <credo/model.h>

typedef struct {
    const void *data;
    size_t size;
} credo_bytes;

/** Which of a table's columns are needed. */
typedef struct {
    const bool *flags;
    size_t count; /* The table's columns. */
} credo_needed;

typedef struct {
    size_t struct_size;
    /* Has each shard answer with credo_shard_answer(), and writes to `to` what credo_shard_add()
     * makes of all the answers. It is called on the calling thread. */
    credo_status (*ask)(void *context, credo_bytes question, credo_needed columns, credo_writer to,
                        credo_error *err);
    void *context;
} credo_cluster;

/** `outline` gives the names and types of the shards' columns: a few of their rows will do, or an
 *  Arrow stream of none. It must outlive the table. */
CREDO_API credo_status credo_table_from_shards(credo_table *outline, const credo_cluster *cluster,
                                               credo_table **out, credo_error *err);

/** Reads one shard, once at most. A shard with no rows gives an answer too. */
CREDO_API credo_status credo_shard_answer(credo_bytes question, credo_table *shard,
                                          const credo_run *run, credo_writer to, credo_error *err);

/** The answer for the rows of all these answers, of which there is at least one. It can be added to
 *  others in turn, in any tree; the same tree always gives the same bits. */
CREDO_API credo_status credo_shard_add(credo_bytes question, const credo_bytes *answers,
                                       size_t count, credo_writer to, credo_error *err);

/** Writes a byte for each of the table's columns: 1 if credo_predict() reads it, else 0. */
CREDO_API credo_status credo_prediction_columns(const credo_model *model, const credo_table *table,
                                                credo_writer to, credo_error *err);

#endif
