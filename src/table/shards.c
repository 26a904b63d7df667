#include "table/shards.h"

#include "base/error.h"
#include "table/json_text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    credo_table base;
    credo_table *outline;
    credo_cluster cluster;
} sharded_table;

/* The driver sees no first rows, so any text may be a label. */
static credo_status profile(credo_table *base, size_t column, cr_column_profile *out,
                            credo_error *err) {
    credo_table *outline = ((sharded_table *)base)->outline;
    CR_TRY(outline->source->profile(outline, column, out, err));
    out->mostly_distinct = out->type == CR_TEXT;
    return CREDO_OK;
}

static credo_status refuse_scan(credo_table *table, const cr_scan *scan, credo_error *err) {
    (void)table, (void)scan;
    return cr_fail(err, CREDO_EARG,
                   "this needs the rows themselves, and they are on a cluster; run it where they "
                   "are, or on a sample of them");
}

static void release(credo_table *table) { free(table); }

static const cr_source sharded_source = {profile, refuse_scan, release, NULL};

bool cr_is_sharded(const credo_table *table) { return table->source == &sharded_source; }

credo_status credo_table_from_shards(credo_table *outline, const credo_cluster *given,
                                     credo_table **out, credo_error *err) {
    credo_cluster cluster = CR_OPTIONS(credo_cluster, given);
    *out = NULL;
    if (!cluster.ask) return cr_fail(err, CREDO_EARG, "a cluster needs an `ask` function");
    sharded_table *table = malloc(sizeof *table);
    if (!table) return cr_no_memory(err);
    *table = (sharded_table){
        .base = {&sharded_source, .name = outline->name, .columns = outline->columns, .rows = -1},
        .outline = outline,
        .cluster = cluster};
    *out = &table->base;
    return CREDO_OK;
}

credo_status cr_mark_columns(const credo_table *table, credo_strings names, bool *used,
                             credo_error *err) {
    for (size_t i = 0, column; i < names.count; i++) {
        CR_TRY(cr_table_find(table, names.items[i], &column, err));
        used[column] = true;
    }
    return CREDO_OK;
}

credo_status cr_damaged_message(credo_error *err) {
    return cr_fail(err, CREDO_EDATA, "a question to the shards, or an answer, is damaged");
}

void cr_put_part(cr_buffer *out, const void *bytes, size_t size) {
    cr_buffer_add(out, &(uint64_t){size}, sizeof(uint64_t));
    cr_buffer_add(out, bytes, size);
}

static credo_bytes cut(credo_bytes *from, size_t size) {
    credo_bytes start = {from->data, size};
    *from = (credo_bytes){(const char *)from->data + size, from->size - size};
    return start;
}

credo_status cr_take(credo_bytes *from, void *out, size_t size, credo_error *err) {
    if (size > from->size) return cr_damaged_message(err);
    if (size) memcpy(out, cut(from, size).data, size);
    return CREDO_OK;
}

credo_status cr_take_part(credo_bytes *from, credo_bytes *part, credo_error *err) {
    uint64_t size;
    CR_TRY(cr_take(from, &size, sizeof size, err));
    if (size > from->size) return cr_damaged_message(err);
    *part = cut(from, size);
    return CREDO_OK;
}

/* The release comes first, so that any other can read that far. */
static void write_question(cr_topic topic, cr_question question, cr_buffer *out) {
    cr_buffer about = {0};
    cr_put_compact_json(&about, question.about);
    cr_put_part(out, CREDO_VERSION, strlen(CREDO_VERSION));
    cr_buffer_add(out, &(uint8_t){(uint8_t)topic}, 1);
    cr_put_part(out, about.data, about.size);
    cr_put_part(out, question.data.data, question.data.size);
    out->failed |= about.failed;
    cr_buffer_free(&about);
}

credo_status cr_read_question(credo_bytes bytes, cr_topic *topic, cr_question *out,
                              credo_error *err) {
    credo_bytes release, about;
    uint8_t number;
    *out = (cr_question){0};
    CR_TRY(cr_take_part(&bytes, &release, err));
    if (release.size != strlen(CREDO_VERSION) ||
        memcmp(release.data, CREDO_VERSION, release.size) != 0)
        return cr_fail(err, CREDO_EDATA,
                       "the driver has credo %.*s and a worker has %s; install one release on all",
                       release.size < 20 ? (int)release.size : 20, (const char *)release.data,
                       CREDO_VERSION);
    CR_TRY(cr_take(&bytes, &number, 1, err));
    CR_TRY(cr_take_part(&bytes, &about, err));
    CR_TRY(cr_take_part(&bytes, &out->data, err));
    *topic = (cr_topic)number;
    if (cr_parse_json((cr_text){about.data, about.size}, &out->about) == CREDO_ENOMEM)
        return cr_no_memory(err);
    return out->about && number < CR_N_TOPICS ? CREDO_OK : cr_damaged_message(err);
}

credo_status cr_ask_shards(const credo_table *table, cr_topic topic, cr_question question,
                           credo_strings columns, cr_buffer *answer, credo_error *err) {
    const credo_cluster *cluster = &((const sharded_table *)table)->cluster;
    cr_buffer bytes = {0};
    write_question(topic, question, &bytes);
    json_decref(question.about);
    bool *used = calloc(table->columns.count + 1, sizeof *used);
    credo_status status =
        used && !bytes.failed ? cr_mark_columns(table, columns, used, err) : cr_no_memory(err);
    if (status == CREDO_OK)
        status =
            cluster->ask(cluster->context, cr_bytes_of(&bytes),
                         (credo_needed){used, table->columns.count}, cr_buffer_writer(answer), err);
    free(used);
    cr_buffer_free(&bytes);
    return status;
}
