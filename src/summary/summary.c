/* A summary's life, and what it says of its rows. */
#include "base/error.h"
#include "summary/store.h"

credo_status cr_summary_create(const cr_shape *shape, cr_summary **out, credo_error *err) {
    *out = NULL;
    if (shape->n_segments > UINT16_MAX)
        return cr_fail(err, CREDO_EARG, "the formula has too many combinations of factors");
    size_t n = shape->widths[0] + 1;
    cr_arena arena = {0};
    cr_summary *summary = CR_NEW(&arena, cr_summary, 1);
    size_t *widths = cr_arena_copy(&arena, shape->widths, shape->n_segments, sizeof *widths);

    double *scratch = CR_NEW(&arena, double, 5 * n);
    cr_records records;
    if (!cr_records_init(&records, shape) || arena.failed) {
        cr_records_free(&records, shape);
        cr_arena_free(&arena);
        return cr_no_memory(err);
    }
    *summary = (cr_summary){
        .shape = {shape->n_segments, widths, shape->has_parts},
        .kernels = CR_PICK(cr_gram, cr_isa_in_use()),
        .records = records,
        .arena = arena,
        .move = {scratch, scratch + n},
        .spare = {scratch + 2 * n, scratch + 3 * n},
        .new_shift = scratch + 4 * n,
    };
    *out = summary;
    return CREDO_OK;
}

void cr_summary_free(cr_summary *summary) {
    if (!summary) return;
    cr_records_free(&summary->records, &summary->shape);
    cr_workspace_free(summary->workspace);
    cr_arena_free(&summary->arena);
}

static bool has_rows(const void *context, int32_t part, size_t segment, int32_t cell) {
    const cr_summary *summary = context;
    const struct cr_seen *seen = &summary->records.seen[segment];
    if ((size_t)cell >= seen->extent || !seen->cells[cell]) return false;
    return part == CR_ANY_PART ||
           cr_find_record(summary, (cr_key){part, (uint16_t)segment, 0, cell, 0});
}

static void list_cells(const void *context, int32_t part, size_t segment, cr_buffer *cells) {
    const cr_summary *summary = context;
    const cr_record *record = cr_find_record(summary, (cr_key){.part = part});
    while (record && record->next) {
        record = cr_record_at(summary, record->next);
        if (record->key.s == segment) cr_buffer_add(cells, &record->key.s_cell, sizeof(int32_t));
    }
}

cr_occupancy cr_summary_occupancy(const cr_summary *summary) {
    return (cr_occupancy){has_rows, summary, list_cells};
}

static cr_dd rows_of(const cr_summary *summary, int32_t part) {
    cr_record *record = cr_find_record(summary, (cr_key){.part = part});
    return record ? cr_totals(record)->rows : cr_dd_of(0);
}

double cr_summary_rows(const cr_summary *summary, int32_t part) {
    if (part != CR_ANY_PART) return rows_of(summary, part).hi;
    cr_dd rows = {0};
    for (size_t code = 0; code < summary->records.parts_capacity; code++)
        rows = cr_dd_add(rows, rows_of(summary, (int32_t)code));
    return rows.hi;
}
