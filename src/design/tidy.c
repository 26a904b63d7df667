/* Renumbers levels, cells and parts so that they depend on the rows and not on their order. */
#include "base/error.h"
#include "design/plan.h"

#include <stdlib.h>

enum { USED = 1 };

typedef struct {
    cr_design *design;
    cr_occupancy occupancy;
    cr_arena *arena;
    int32_t **new_levels; /* By feature and old code. First USED or 0; then the new code. */
    cr_segment_mapping *crossings;
} tidying;

static bool is_occupied(const tidying *t, size_t index, int32_t cell) {
    const void *context = t->occupancy.context;
    if (index == t->design->segment_keys.count) return t->occupancy.has(context, cell, 0, 0);
    return t->occupancy.has(context, CR_ANY_PART, index, cell);
}

static void mark_levels(const tidying *t, size_t index) {
    const cr_crossing *crossing = cr_crossing_at(t->design, index);
    cr_segment_mapping *mapping = &t->crossings[index];
    *mapping =
        (cr_segment_mapping){(uint32_t)index, .n_cells = cr_count_cells(t->design, crossing)};
    for (int32_t cell = 0; crossing->features.count && (size_t)cell < mapping->n_cells; cell++) {
        if (!is_occupied(t, index, cell)) continue;
        int32_t levels[CR_MOST_ORDER];
        cr_cell_levels(t->design, crossing, cell, levels);
        for (size_t k = 0; k < crossing->features.count; k++)
            t->new_levels[crossing->features.items[k]][levels[k]] = USED;
    }
}

static credo_status sort_levels(cr_factor *factor, int32_t *new_codes, credo_error *err) {
    size_t count = cr_levels_count(factor->levels), used = 0;
    int32_t *order = calloc(count + 1, sizeof *order);
    cr_factor sorted = {cr_levels_create(), factor->type, factor->folds_case, {{0}}};
    for (size_t code = 0; order && code < count; code++) {
        if (new_codes[code] == USED) order[used++] = (int32_t)code;
        new_codes[code] = CR_GAP;
    }
    bool ready = order && sorted.levels && cr_factor_sort(factor, order, used);
    credo_status status = ready ? CREDO_OK : cr_no_memory(err);
    for (size_t i = 0; status == CREDO_OK && i < used; i++)
        status =
            cr_factor_add(&sorted, cr_factor_name(factor, order[i]), &new_codes[order[i]], err);
    cr_levels_free(status == CREDO_OK ? factor->levels : sorted.levels);
    if (status == CREDO_OK) *factor = sorted;
    free(order);
    return status;
}

/* A record is the number of factors, their new codes and the old cell. */
static int compare_records(const void *left, const void *right) {
    const int32_t *a = left, *b = right;
    for (int32_t k = 1; k <= a[0]; k++)
        if (a[k] != b[k]) return a[k] < b[k] ? -1 : 1;
    return 0;
}

static credo_status sort_cells(const tidying *t, size_t index, credo_error *err) {
    cr_crossing *crossing = cr_crossing_at(t->design, index);
    cr_ids features = crossing->features;
    if (features.count == 1) t->crossings[index].cells = t->new_levels[features.items[0]];
    if (features.count < 2) return CREDO_OK;
    size_t count = crossing->cells.count, width = features.count + 2, used = 0;
    int32_t *new_cells = CR_NEW(t->arena, int32_t, count);
    int32_t *records = new_cells ? calloc(count + 1, width * sizeof *records) : NULL;
    if (!records) return cr_no_memory(err);
    t->crossings[index].cells = new_cells;
    for (size_t cell = 0; cell < count; cell++) {
        new_cells[cell] = CR_GAP;
        if (!is_occupied(t, index, (int32_t)cell)) continue;
        int32_t *record = records + width * used++;
        const int32_t *levels = cr_keys_ids(&crossing->cells, cell).items;
        record[0] = (int32_t)features.count;
        for (size_t k = 0; k < features.count; k++)
            record[k + 1] = t->new_levels[features.items[k]][levels[k]];
        record[width - 1] = (int32_t)cell;
    }
    qsort(records, used, width * sizeof *records, compare_records);
    cr_keys_free(&crossing->cells);
    credo_status status = CREDO_OK;
    for (size_t i = 0; status == CREDO_OK && i < used; i++) {
        const int32_t *record = records + width * i;
        status = cr_add_cell(t->design, crossing, record + 1, &new_cells[record[width - 1]], err);
    }
    free(records);
    return status;
}

static credo_status tidy(tidying *t, credo_error *err) {
    cr_design *design = t->design;
    size_t n_features = design->feature_keys.count, n_crossings = design->segment_keys.count + 1;
    t->new_levels = CR_NEW(t->arena, int32_t *, n_features);
    t->crossings = CR_NEW(t->arena, cr_segment_mapping, n_crossings);
    for (size_t f = 0; t->new_levels && f < n_features; f++) {
        const cr_levels *levels = design->features[f].factor.levels;
        if (levels) t->new_levels[f] = CR_NEW(t->arena, int32_t, cr_levels_count(levels));
    }
    if (!t->new_levels || t->arena->failed) return cr_no_memory(err);
    for (size_t s = 0; s < n_crossings; s++) mark_levels(t, s);
    for (size_t f = 0; f < n_features; f++)
        if (t->new_levels[f])
            CR_TRY(sort_levels(&design->features[f].factor, t->new_levels[f], err));
    for (size_t s = 0; s < n_crossings; s++) CR_TRY(sort_cells(t, s, err));
    return CREDO_OK;
}

credo_status cr_design_tidy(cr_design *design, cr_occupancy occupancy, cr_arena *arena,
                            cr_mapping *mapping, credo_error *err) {
    tidying t = {design, occupancy, arena, NULL, NULL};
    credo_status status = tidy(&t, err);
    cr_design_refresh(design);
    CR_TRY(status);
    const cr_segment_mapping *parts = &t.crossings[design->segment_keys.count];
    *mapping = (cr_mapping){t.crossings, parts->cells, parts->n_cells};
    return CREDO_OK;
}
