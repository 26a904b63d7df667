/* The driver's side of a table on a cluster, and the framing of questions and answers. */
#ifndef CR_TABLE_SHARDS_H
#define CR_TABLE_SHARDS_H

#include "base/buffer.h"
#include "base/json.h"
#include "table/table.h"

#include <credo/cluster.h>

typedef enum {
    CR_ASK_LABELS,
    CR_ASK_SKETCHES,
    CR_ASK_SUMMARY,
    CR_ASK_LIKELIHOOD,
    CR_N_TOPICS
} cr_topic;

/* What is asked, in the topic's own terms. */
typedef struct {
    json_t *about;
    credo_bytes data;
} cr_question;

/* A topic's two halves, as credo_shard_answer() and credo_shard_add(). */
typedef struct {
    credo_status (*answer)(cr_question question, credo_table *shard, const credo_run *run,
                           cr_buffer *out, credo_error *err);
    credo_status (*add)(cr_question question, const credo_bytes *answers, size_t count,
                        cr_buffer *out, credo_error *err);
} cr_respondent;

/* Such a table cannot be scanned. */
bool cr_is_sharded(const credo_table *table);

/* Appends the answer of all the shards, which need only `columns`. Takes over `question.about`,
 * which is NULL if memory ran out. */
credo_status cr_ask_shards(const credo_table *table, cr_topic topic, cr_question question,
                           credo_strings columns, cr_buffer *answer, credo_error *err);

/* The caller releases `out->about`, even after a failure. */
credo_status cr_read_question(credo_bytes bytes, cr_topic *topic, cr_question *out,
                              credo_error *err);

/* Sets the flag of each named column. */
credo_status cr_mark_columns(const credo_table *table, credo_strings names, bool *used,
                             credo_error *err);

static inline credo_bytes cr_bytes_of(const cr_buffer *buffer) {
    return (credo_bytes){buffer->data, buffer->size};
}

/* A part is its size and then its bytes. Taking moves `from` on, and fails if it is too short. */
void cr_put_part(cr_buffer *out, const void *bytes, size_t size);
credo_status cr_take_part(credo_bytes *from, credo_bytes *part, credo_error *err);
credo_status cr_take(credo_bytes *from, void *out, size_t size, credo_error *err);
credo_status cr_damaged_message(credo_error *err);

#endif
