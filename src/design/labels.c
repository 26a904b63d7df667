/* Tells row labels from factors: text with over 20 levels and fewer than two rows a level. */
#include "base/error.h"
#include "design/plan.h"

#include <math.h>

enum { FEWEST_LABELS = 21, ROWS_A_LEVEL = 2 };

typedef struct {
    cr_request *requests; /* The suspects, and then the counts if there are any. */
    size_t n_suspects;
    bool has_counts, settled;
    double *rows; /* With a value, for each suspect. */
} census;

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

/* From here on, a label would have too many levels to be fitted as a factor anyway. */
static credo_status stop_if_settled(void *context, int worker, credo_error *err) {
    (void)worker, (void)err;
    census *c = context;
    for (size_t s = 0; s < c->n_suspects; s++)
        if (c->rows[s] <= ROWS_A_LEVEL * CR_MOST_COLUMNS &&
            cr_levels_count(c->requests[s].levels) <= ROWS_A_LEVEL * CR_MOST_COLUMNS)
            return CREDO_OK;
    c->settled = true;
    return CREDO_ECANCELLED;
}

static credo_status take_census(census *c, const cr_design *design, credo_table *table,
                                const credo_run *run, bool *suspects, credo_error *err) {
    for (size_t i = 0; i < design->input_keys.count; i++) {
        if (!suspects[i]) continue;
        cr_request *request = &c->requests[c->n_suspects++];
        *request = (cr_request){.as = CR_READ_LEVELS, .levels = cr_levels_create()};
        if (!request->levels) return cr_no_memory(err);
        CR_TRY(cr_table_find(table, design->inputs[i].name, &request->column, err));
    }
    if (c->has_counts)
        CR_TRY(cr_table_find(table, design->info.counts, &c->requests[c->n_suspects].column, err));
    cr_scan scan = {.requests = c->requests,
                    .n_requests = c->n_suspects + c->has_counts,
                    .again = true,
                    .visit = count_rows,
                    .commit = stop_if_settled,
                    .context = c,
                    .workers = 1,
                    .run = run};
    credo_status status = table->source->scan(table, &scan, err);
    if (!c->settled) CR_TRY(status);
    for (size_t i = 0, s = 0; i < design->input_keys.count; i++) {
        if (!suspects[i]) continue;
        double levels = (double)cr_levels_count(c->requests[s].levels);
        suspects[i] = levels >= FEWEST_LABELS && c->rows[s] < ROWS_A_LEVEL * levels;
        s++;
    }
    return CREDO_OK;
}

credo_status cr_confirm_labels(const cr_design *design, credo_table *table, const credo_run *run,
                               bool *suspects, credo_error *err) {
    cr_arena arena = {0};
    census c = {.requests = CR_NEW(&arena, cr_request, design->input_keys.count + 1),
                .has_counts = design->info.counts != NULL,
                .rows = CR_NEW(&arena, double, design->input_keys.count)};
    credo_status status =
        arena.failed ? cr_no_memory(err) : take_census(&c, design, table, run, suspects, err);
    for (size_t s = 0; s < c.n_suspects; s++) cr_levels_free(c.requests[s].levels);
    cr_arena_free(&arena);
    return status;
}
