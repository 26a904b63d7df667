/* Tells row labels from factors: text with over 20 levels and fewer than two rows a level. */
#include "base/error.h"
#include "design/plan.h"
#include "table/cell.h"

#include <zlib.h>

enum { FEWEST_LABELS = 21, ROWS_A_LEVEL = 2, DIGEST_BYTES = 8 };

typedef struct {
    cr_arena arena;
    const char **columns; /* The suspects, and then the counts if there are any. */
    cr_request *requests; /* For those columns. */
    size_t n_suspects;
    bool has_counts, settled;
    double *rows; /* With a value, for each suspect. */
} census;

/* `about` names the suspects and the counts, and must outlive the census. */
static credo_status open_census(census *c, const json_t *about, credo_error *err) {
    const json_t *suspects = json_object_get(about, "suspects");
    size_t count = json_array_size(suspects);
    c->columns = CR_NEW(&c->arena, const char *, count + 1);
    c->requests = CR_NEW(&c->arena, cr_request, count + 1);
    c->rows = CR_NEW(&c->arena, double, count);
    if (!about || c->arena.failed) return cr_no_memory(err);
    for (size_t s = 0; s < count; s++) {
        c->requests[s] = (cr_request){.as = CR_READ_LEVELS, .levels = cr_levels_create()};
        if (!c->requests[s].levels) return cr_no_memory(err);
        c->n_suspects++;
        c->columns[s] = json_string_value(json_array_get(suspects, s));
        if (!c->columns[s]) return cr_damaged_message(err);
    }
    c->columns[count] = json_string_value(json_object_get(about, "counts"));
    c->has_counts = c->columns[count] != NULL;
    return CREDO_OK;
}

static credo_status close_census(census *c, credo_status status) {
    for (size_t s = 0; s < c->n_suspects; s++) cr_levels_free(c->requests[s].levels);
    cr_arena_free(&c->arena);
    return status;
}

/* From here on, a label would have too many levels to be fitted as a factor anyway. */
static bool is_settled(const census *c, size_t suspect) {
    return c->rows[suspect] > ROWS_A_LEVEL * CR_MOST_COLUMNS ||
           cr_levels_count(c->requests[suspect].levels) > ROWS_A_LEVEL * CR_MOST_COLUMNS;
}

static credo_status count_rows(void *context, int worker, cr_batch *batch, credo_error *err) {
    (void)worker, (void)err;
    const census *c = context;
    for (size_t s = 0; s < c->n_suspects; s++)
        for (size_t i = 0; i < batch->rows; i++) {
            double count = c->has_counts ? cr_at(batch->cells[c->n_suspects].numbers, i) : 1;
            if (batch->cells[s].codes[i] != CR_GAP && count > 0) c->rows[s] += count;
        }
    return CREDO_OK;
}

static credo_status stop_if_settled(void *context, int worker, credo_error *err) {
    (void)worker, (void)err;
    census *c = context;
    for (size_t s = 0; s < c->n_suspects; s++)
        if (!is_settled(c, s)) return CREDO_OK;
    c->settled = true;
    return CREDO_ECANCELLED;
}

static credo_status scan_table(census *c, credo_table *table, bool again, const credo_run *run,
                               credo_error *err) {
    cr_scan scan = {.requests = c->requests,
                    .n_requests = c->n_suspects + c->has_counts,
                    .again = again,
                    .visit = count_rows,
                    .commit = stop_if_settled,
                    .context = c,
                    .workers = 1,
                    .run = run};
    for (size_t i = 0; i < scan.n_requests; i++)
        CR_TRY(cr_table_find(table, c->columns[i], &c->requests[i].column, err));
    credo_status status = table->source->scan(table, &scan, err);
    return c->settled ? CREDO_OK : status;
}

/* Text may be long, so a digest stands for it. A digest stands for itself, as do dates and numbers,
 * which the driver must be able to tell. */
static void pack_level(cr_text name, cr_buffer *out) {
    const Bytef *bytes = (const Bytef *)name.data;
    uint32_t digest[] = {(uint32_t)crc32_z(0, bytes, name.size),
                         (uint32_t)adler32_z(1, bytes, name.size)};
    double value;
    bool is_value = cr_cell_date(name, &value) ||
                    cr_cell_number(name, CR_DECIMAL_POINT, &value) == CR_IS_NUMBER;
    if (name.size > DIGEST_BYTES && !is_value) name = (cr_text){(const char *)digest, DIGEST_BYTES};
    cr_put_part(out, name.data, name.size);
}

static void pack(const census *c, cr_buffer *out) {
    for (size_t s = 0; s < c->n_suspects; s++) {
        uint64_t count = cr_levels_count(c->requests[s].levels);
        cr_buffer_add(out, &c->rows[s], sizeof(double));
        cr_buffer_add(out, &count, sizeof count);
        for (uint64_t i = 0; i < count; i++)
            pack_level(cr_levels_name(c->requests[s].levels, (int32_t)i), out);
    }
}

/* As a scan does, it heeds no more rows once a suspect is settled. */
static credo_status add_packed(census *c, credo_bytes packed, credo_error *err) {
    for (size_t s = 0; s < c->n_suspects; s++) {
        bool heeded = !is_settled(c, s);
        double rows;
        uint64_t count;
        CR_TRY(cr_take(&packed, &rows, sizeof rows, err));
        CR_TRY(cr_take(&packed, &count, sizeof count, err));
        if (heeded) c->rows[s] += rows;
        for (credo_bytes name; count > 0; count--) {
            CR_TRY(cr_take_part(&packed, &name, err));
            if (heeded)
                CR_TRY(cr_levels_add(c->requests[s].levels, (cr_text){name.data, name.size},
                                     &(int32_t){0}, err));
        }
    }
    return CREDO_OK;
}

static credo_status ask_shards(census *c, json_t *about, const credo_table *table,
                               credo_error *err) {
    cr_buffer answer = {0};
    credo_status status =
        cr_ask_shards(table, CR_ASK_LABELS, (cr_question){.about = json_incref(about)},
                      (credo_strings){c->columns, c->n_suspects + c->has_counts}, &answer, err);
    if (status == CREDO_OK) status = add_packed(c, cr_bytes_of(&answer), err);
    cr_buffer_free(&answer);
    for (size_t s = 0; status == CREDO_OK && s < c->n_suspects; s++)
        status = cr_check_is_factor(c->columns[s], c->requests[s].levels, err);
    return status;
}

credo_status cr_confirm_labels(const cr_design *design, credo_table *table, const credo_run *run,
                               bool *suspects, credo_error *err) {
    json_t *names = json_array();
    for (size_t i = 0; i < design->input_keys.count; i++)
        if (suspects[i]) cr_json_append(&names, json_string_nocheck(design->inputs[i].name));
    json_t *about = json_pack("{so ss?}", "suspects", names, "counts", design->info.counts);
    census c = {0};
    credo_status status = open_census(&c, about, err);
    if (status == CREDO_OK)
        status = cr_is_sharded(table) ? ask_shards(&c, about, table, err)
                                      : scan_table(&c, table, true, run, err);
    for (size_t i = 0, s = 0; status == CREDO_OK && i < design->input_keys.count; i++) {
        if (!suspects[i]) continue;
        double levels = (double)cr_levels_count(c.requests[s].levels);
        suspects[i] = levels >= FEWEST_LABELS && c.rows[s] < ROWS_A_LEVEL * levels;
        s++;
    }
    json_decref(about);
    return close_census(&c, status);
}

static credo_status answer(cr_question question, credo_table *shard, const credo_run *run,
                           cr_buffer *out, credo_error *err) {
    census c = {0};
    credo_status status = open_census(&c, question.about, err);
    if (status == CREDO_OK) status = scan_table(&c, shard, false, run, err);
    if (status == CREDO_OK) pack(&c, out);
    return close_census(&c, status);
}

static credo_status add(cr_question question, const credo_bytes *answers, size_t count,
                        cr_buffer *out, credo_error *err) {
    census c = {0};
    credo_status status = open_census(&c, question.about, err);
    for (size_t i = 0; status == CREDO_OK && i < count; i++)
        status = add_packed(&c, answers[i], err);
    if (status == CREDO_OK) pack(&c, out);
    return close_census(&c, status);
}

const cr_respondent cr_label_respondent = {answer, add};
