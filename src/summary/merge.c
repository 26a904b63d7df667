/* Adding one summary to another, and discounting. */
#include "base/error.h"
#include "summary/pairs.h"

#include <stdlib.h>

/* What a discount takes below this is forgotten, well before it would look like an underflow. */
#define FORGOTTEN (1e5 * CR_LEAST_SQUARE)

static cr_dd discounted(cr_dd sum, double factor) {
    sum = cr_dd_mul(sum, cr_dd_of(factor));
    return fabs(sum.hi) < FORGOTTEN ? cr_dd_of(0) : sum;
}

static void discount_sums(cr_sums sums, size_t n, double factor) {
    for (size_t i = 0; i < n; i++) cr_sums_set(sums, i, discounted(cr_sums_get(sums, i), factor));
}

static void discount_record(cr_record *record, double factor) {
    discount_sums(cr_record_sums(record), record->size, factor);
    if (record->key.s > 0) return;
    cr_part_totals *totals = cr_totals(record);
    totals->rows = discounted(totals->rows, factor);
    totals->log_weights = discounted(totals->log_weights, factor);
}

void cr_summary_discount(cr_summary *summary, double factor) {
    if (factor == 1) return;
    cr_record *record;
    for (cr_cursor at = {0}; (record = cr_next_record(summary, &at));)
        discount_record(record, factor);
    for (size_t s = 2; s < summary->shape.n_segments; s++) {
        for (size_t t = 1; t < s; t++) {
            cr_grid grid = cr_table_of(summary, s, t)->grid;
            discount_sums(grid.sums, grid.height * grid.width, factor);
        }
    }
}

typedef struct {
    const cr_shape *shape; /* The source's. */
    const cr_mapping *mapping;
    double discount;
    cr_record *copy; /* Room for any record; NULL if they all can be added as they are. */
} translation;

static cr_segment_mapping segment_mapping(const translation *how, size_t s) {
    if (how->mapping && how->mapping->segments) return how->mapping->segments[s];
    return (cr_segment_mapping){.segment = (uint32_t)s};
}

static int32_t map_code(const int32_t *codes, size_t count, int32_t code) {
    if (!codes) return code;
    return (size_t)code < count ? codes[code] : CR_GAP;
}

/* For an index into (1, the stored values). */
static size_t map_index(const uint32_t *values, size_t k) {
    return k && values ? values[k - 1] + 1 : k;
}

static inline cr_key map_key(const translation *how, cr_key key) {
    if (!how->mapping) return key;
    cr_segment_mapping s = segment_mapping(how, key.s), t = segment_mapping(how, key.t);
    int32_t part = map_code(how->mapping->parts, how->mapping->n_parts, key.part);
    int32_t s_cell = key.s ? map_code(s.cells, s.n_cells, key.s_cell) : 0;
    int32_t t_cell = key.t ? map_code(t.cells, t.n_cells, key.t_cell) : 0;
    if (s.segment < t.segment) return (cr_key){part, t.segment, s.segment, t_cell, s_cell};
    return (cr_key){part, s.segment, t.segment, s_cell, t_cell};
}

static bool has_place(cr_key key) {
    return key.part != CR_GAP && key.s_cell != CR_GAP && key.t_cell != CR_GAP;
}

/* Writes the record to how->copy with its values in the target's order. */
static void reorder(const translation *how, cr_record *record) {
    cr_key key = record->key;
    cr_segment_mapping s = segment_mapping(how, key.s), t = segment_mapping(how, key.t);
    size_t height = how->shape->widths[key.s] + 1, width = how->shape->widths[key.t] + 1, at = 0;
    *how->copy = *record;
    cr_sums from = cr_record_sums(record), to = cr_record_sums(how->copy);
    for (size_t k = 0; key.s > 0 && k < height; k++) {
        for (size_t m = 0; m < width; m++) {
            size_t i = map_index(s.values, k), j = map_index(t.values, m);
            size_t place = s.segment < t.segment ? j * height + i : i * width + j;
            cr_sums_set(to, place, cr_sums_get(from, at++));
        }
    }
    size_t skip = key.s > 0, rectangle = at; /* A cell's triangle leaves out the constant. */
    for (size_t k = skip; key.t == 0 && k < height; k++) {
        for (size_t m = skip; m <= k; m++) {
            size_t place = cr_packed(map_index(s.values, k) - skip, map_index(s.values, m) - skip);
            cr_sums_set(to, rectangle + place, cr_sums_get(from, at++));
        }
    }
    if (key.s > 0) return;
    *cr_totals(how->copy) = *cr_totals(record);
    for (size_t k = 1; k < height; k++)
        cr_totals(how->copy)->shift[map_index(s.values, k) - 1] = cr_totals(record)->shift[k - 1];
}

static cr_record *translate(const translation *how, cr_record *record) {
    if (!how->copy) return record;
    reorder(how, record);
    if (how->discount != 1) discount_record(how->copy, how->discount);
    return how->copy;
}

static bool keeps_order(const translation *how) {
    for (size_t s = 0; s < how->shape->n_segments; s++) {
        cr_segment_mapping to = segment_mapping(how, s);
        if (to.segment != s) return false;
        for (size_t k = 1; k <= how->shape->widths[s]; k++)
            if (map_index(to.values, k) != k) return false;
    }
    return true;
}

static cr_record *room_for_any_record(const cr_shape *shape) {
    size_t longest = 0;
    for (size_t s = 0; s < shape->n_segments; s++) {
        for (size_t t = 0; t < s || t == 0; t++) {
            size_t length = cr_record_length(shape, s, t);
            if (length > longest) longest = length;
        }
    }
    return malloc(sizeof(cr_record) + longest * sizeof(double));
}

static inline credo_status merge_record(cr_summary *into, const translation *how, cr_record *record,
                                        credo_error *err) {
    cr_key key = map_key(how, record->key);
    if (!has_place(key)) return CREDO_OK;
    record = translate(how, record);
    return key.s ? cr_merge_member(into, key, record, err)
                 : cr_merge_part(into, key.part, record, err);
}

static credo_status merge_grid(cr_summary *into, const cr_summary *from, const translation *how,
                               size_t s, size_t t, credo_error *err) {
    cr_grid grid = cr_table_of(from, s, t)->grid;
    cr_key target = map_key(how, (cr_key){0, s, t, 0, 0});
    cr_widen_grid(into, target.s, target.t, 4 * grid.height * grid.width);
    cr_grid to = cr_table_of(into, target.s, target.t)->grid;
    if (grid.height && !how->mapping && how->discount == 1 && to.width == grid.width &&
        to.height >= grid.height) {
        into->kernels->add(grid.height * grid.width, to.sums, grid.sums);
        return CREDO_OK;
    }
    for (size_t i = 0; i < grid.height * grid.width; i++) {
        if (grid.sums.hi[i] == 0) continue;
        cr_key key = map_key(how, (cr_key){0, s, t, i / grid.width, i % grid.width});
        cr_dd weight = cr_sums_get(grid.sums, i);
        if (how->discount != 1) weight = discounted(weight, how->discount);
        if (has_place(key) && !cr_add_to_pair(into, key, weight)) return cr_no_memory(err);
    }
    return CREDO_OK;
}

static credo_status merge_pairs(cr_summary *into, const cr_summary *from, const translation *how,
                                size_t s, size_t t, credo_error *err) {
    enum { STRETCH = 256 };
    const cr_hash *source = cr_table_of(from, s, t);
    cr_key target = map_key(how, (cr_key){0, s, t, 0, 0});
    cr_hash *table = cr_table_of(into, target.s, target.t);
    if (!source->count) return CREDO_OK;
    /* They come in the order of their hashes, and would pile up in a table that grew meanwhile. */
    if (!cr_hash_reserve(table, source->count)) return cr_no_memory(err);
    for (size_t i = 0; i < source->capacity;) {
        /* Listing some first, without branches, lets their cache misses overlap. */
        cr_record *records[STRETCH];
        size_t count = 0;
        for (; i < source->capacity && count < STRETCH; i++) {
            records[count] = cr_entry(source, i);
            count += records[count]->size != 0;
        }
        for (size_t k = 0; k < count; k++)
            __builtin_prefetch(
                cr_entry(table, cr_home(table, map_key(how, records[k]->key)))->data);
        for (size_t k = 0; k < count; k++) CR_TRY(merge_record(into, how, records[k], err));
    }
    return CREDO_OK;
}

/* Each part is followed by its cells. */
static cr_record *next_in_order(const cr_summary *from, const cr_record *last, cr_cursor *at) {
    if (last && last->next) return cr_record_at(from, last->next);
    cr_record *record;
    do record = cr_next_record(from, at);
    while (record && record->key.s > 0 && record->key.t == 0);
    return record && record->key.s == 0 ? record : NULL;
}

static credo_status merge_records(cr_summary *into, const cr_summary *from, const translation *how,
                                  credo_error *err) {
    cr_cursor at = {0};
    for (cr_record *record = next_in_order(from, NULL, &at), *next; record; record = next) {
        next = next_in_order(from, record, &at);
        if (next) cr_fetch_record(into, map_key(how, next->key));
        CR_TRY(merge_record(into, how, record, err));
    }
    for (size_t s = 2; s < from->shape.n_segments; s++) {
        for (size_t t = 1; t < s; t++) {
            CR_TRY(merge_grid(into, from, how, s, t, err));
            CR_TRY(merge_pairs(into, from, how, s, t, err));
        }
    }
    return CREDO_OK;
}

credo_status cr_summary_merge(cr_summary *into, const cr_summary *from, const cr_mapping *mapping,
                              double discount, credo_error *err) {
    translation how = {&from->shape, mapping, discount, NULL};
    if ((discount != 1 || !keeps_order(&how)) && !(how.copy = room_for_any_record(&from->shape)))
        return cr_no_memory(err);
    credo_status status = merge_records(into, from, &how, err);
    free(how.copy);
    return status;
}

credo_status cr_summary_drain(cr_summary *total, cr_summary *worker, credo_error *err) {
    if (total->records.used == 0) {
        cr_records empty = total->records;
        total->records = worker->records;
        worker->records = empty;
        return CREDO_OK;
    }
    credo_status status = cr_summary_merge(total, worker, NULL, 1, err);
    cr_summary_clear(worker);
    return status;
}
