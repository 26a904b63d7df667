/* Runs the encoders over a table. */
#include "base/error.h"
#include "design/scan/encoder.h"

enum { MOST_CULPRITS = 4 };

typedef struct {
    cr_design *design;
    const cr_block_scan *scan;
    cr_reader reader;
    cr_encoder **encoders; /* For each worker, once it has had a batch. */
    int workers;
} pass;

static credo_status too_many_levels(const cr_design *design, const cr_crossing *crossing,
                                    credo_error *err) {
    cr_buffer name = {0};
    for (size_t k = 0; k < crossing->features.count; k++)
        cr_buffer_printf(&name, "%s%s", k ? ":" : "",
                         design->features[crossing->features.items[k]].variable->name);
    credo_fail(err, CREDO_EDATA,
               "'%.200s' has so many levels that the model would pass the limit of %d columns; "
               "leave it out if it is a label, or fit a model for each level with --by",
               cr_buffer_text(&name), CR_MOST_COLUMNS);
    cr_buffer_free(&name);
    return CREDO_EDATA;
}

static size_t columns_of_levels(const cr_design *design, size_t segment) {
    size_t cells = cr_design_cells(design, segment);
    size_t each = design->info.shape.widths[segment] + design->segments[segment].has_indicators;
    return cells ? (cells - 1) * each : 0;
}

size_t cr_design_width(const cr_design *design) {
    size_t total = design->info.shape.widths[0] - !design->classes;
    for (size_t s = 1; s < design->info.shape.n_segments; s++)
        total += columns_of_levels(design, s);
    return total;
}

credo_status cr_design_check_limits(const cr_design *design, credo_error *err) {
    const cr_design_info *info = &design->info;
    if (cr_design_width(design) > CR_MOST_COLUMNS) {
        size_t most = 0, culprit = 0;
        for (size_t s = 1; s < info->shape.n_segments; s++)
            if (columns_of_levels(design, s) > most)
                most = columns_of_levels(design, s), culprit = s;
        return too_many_levels(design, &design->segments[culprit].crossing, err);
    }
    if (!info->classes || cr_levels_count(info->classes) <= CR_MOST_COLUMNS) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA,
                   "the response '%.200s' has more than %d classes, which is the limit; if it is "
                   "a quantity, use --family gaussian",
                   info->response, CR_MOST_COLUMNS);
}

static credo_status hand_over(const pass *p, int worker, bool unchecked, bool *recheck,
                              credo_error *err) {
    cr_block block;
    CR_TRY(cr_encoder_assemble(p->encoders[worker], &block, err));
    if (p->scan->response) CR_TRY(cr_design_check_limits(p->design, err));
    block.unchecked = unchecked;
    credo_status status = p->scan->visit(p->scan->context, worker, &block, err);
    if (status == CREDO_EDATA && p->scan->response) cr_name_huge_term(p->encoders[worker], err);
    CR_TRY(status);
    *recheck = block.recheck;
    p->encoders[worker]->had_rows |= block.rows && !block.recheck;
    return CREDO_OK;
}

static credo_status visit(void *context, int worker, cr_batch *batch, credo_error *err) {
    const pass *p = context;
    if (!p->encoders[worker])
        p->encoders[worker] = cr_encoder_create(p->design, &p->reader, p->scan);
    cr_encoder *e = p->encoders[worker];
    if (!e) return cr_no_memory(err);
    CR_TRY(cr_encoder_compute(e, batch, err));
    cr_screen_hidden(e);
    bool check = true;
    if (p->scan->optimistic && !e->marked && !e->wary)
        CR_TRY(hand_over(p, worker, true, &check, err));
    if (!check) return CREDO_OK;
    CR_TRY(cr_screen_rest(e, err));
    e->wary = e->marked;
    return hand_over(p, worker, false, &check, err);
}

static credo_status commit(void *context, int worker, credo_error *err) {
    const pass *p = context;
    /* Which chunk a worker takes next is chance, so nothing may carry over to it. */
    if (p->encoders[worker]) p->encoders[worker]->wary = false;
    return p->scan->commit ? p->scan->commit(p->scan->context, worker, err) : CREDO_OK;
}

static void name_culprits(const cr_reader *reader, uint64_t *gaps, cr_scan_totals *totals) {
    size_t used = 0;
    for (int listed = 0; listed < MOST_CULPRITS && reader->first < reader->count; listed++) {
        size_t worst = reader->first;
        for (size_t r = worst; r < reader->count; r++)
            if (gaps[r] > gaps[worst]) worst = r;
        if (!gaps[worst]) return;
        int32_t input = reader->channels[worst].input;
        const char *name = reader->design->inputs[input].name;
        size_t room = sizeof totals->culprits - used;
        size_t size = (size_t)cr_format(totals->culprits + used, room, "%s%s (%llu)",
                                        used ? ", " : "", name, (unsigned long long)gaps[worst]);
        if (size < room) used += size;
        totals->culprits[used] = '\0';
        for (size_t r = reader->first; r < reader->count; r++)
            if (reader->channels[r].input == input) gaps[r] = 0;
    }
}

static void add_up(const pass *p, cr_scan_totals *totals) {
    uint64_t *gaps = NULL;
    for (int w = 0; w < p->workers; w++) {
        const cr_encoder *e = p->encoders[w];
        if (!e) continue;
        if (e->had_rows && p->scan->response) p->design->no_rows = false;
        totals->rows_read += e->rows_read;
        totals->rows_dropped += e->rows_dropped;
        for (size_t r = 0; gaps && r < p->reader.count; r++) gaps[r] += e->gaps[r];
        if (!gaps) gaps = e->gaps;
    }
    if (gaps && totals->rows_dropped) name_culprits(&p->reader, gaps, totals);
}

static bool is_wanted(const cr_variable *variable, const credo_table *table, bool response) {
    if (response) return true;
    if (variable->role == CR_ROLE_WEIGHTS)
        return cr_table_find(table, variable->name, &(size_t){0}, NULL) != CREDO_EARG;
    return variable->role != CR_ROLE_RESPONSE && variable->role != CR_ROLE_COUNTS;
}

static credo_status run(pass *p, credo_table *table, cr_arena *arena, credo_error *err) {
    const cr_design *design = p->design;
    const cr_block_scan *scan = p->scan;
    bool *wanted = CR_NEW(arena, bool, design->feature_keys.count);
    p->encoders = CR_NEW(arena, cr_encoder *, (size_t)p->workers);
    if (arena->failed) return cr_no_memory(err);
    for (size_t f = 0; f < design->feature_keys.count; f++)
        wanted[f] = is_wanted(design->features[f].variable, table, scan->response);
    CR_TRY(cr_reader_open(&p->reader, design, wanted, scan->keep, table, arena, err));
    cr_scan batches = {.requests = p->reader.requests,
                       .n_requests = p->reader.count,
                       .batch_rows = scan->batch_rows,
                       .row_by_row = !scan->response,
                       .again = scan->again,
                       .visit = visit,
                       .commit = commit,
                       .context = p,
                       .workers = p->workers,
                       .run = scan->run};
    return table->source->scan(table, &batches, err);
}

credo_status cr_design_scan(cr_design *design, credo_table *table, const cr_block_scan *scan,
                            cr_scan_totals *totals, credo_error *err) {
    pass p = {design, scan, .workers = scan->workers > 0 ? scan->workers : 1};
    cr_arena arena = {0};
    credo_status status = run(&p, table, &arena, err);
    cr_scan_totals sums = {0};
    if (p.encoders) add_up(&p, &sums);
    if (totals) *totals = sums;
    for (int w = 0; p.encoders && w < p.workers; w++) cr_encoder_free(p.encoders[w]);
    cr_levels_free(p.reader.words);
    cr_arena_free(&arena);
    return status;
}
