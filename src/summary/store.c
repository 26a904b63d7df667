#include "summary/store.h"

#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_SLOT = 1,
    HEADER = sizeof(cr_record) / sizeof(double),
    LINE = 8,
    MOST_FETCHED = 128,
    SMALLEST_TABLE = 16,
    LARGEST_TABLE = 1 << 30
};

size_t cr_record_size(const cr_shape *shape, size_t s, size_t t) {
    const size_t *widths = shape->widths;
    if (s == 0) return cr_triangle(widths[0] + 1);
    return (widths[s] + 1) * (widths[t] + 1) + (t == 0 ? cr_triangle(widths[s]) : 0);
}

size_t cr_record_length(const cr_shape *shape, size_t s, size_t t) {
    size_t totals = s == 0 ? sizeof(cr_part_totals) / sizeof(double) + shape->widths[0] : 0;
    return 2 * cr_record_size(shape, s, t) + totals;
}

static size_t count_tables(const cr_shape *shape) { return cr_triangle(shape->n_segments - 1); }

bool cr_records_init(cr_records *records, const cr_shape *shape) {
    *records = (cr_records){.tables = calloc(count_tables(shape) + 1, sizeof(cr_hash)),
                            .seen = calloc(shape->n_segments, sizeof(struct cr_seen))};
    for (size_t s = 1, k = 0; records->tables && s < shape->n_segments; s++)
        for (size_t t = 0; t < s; t++)
            records->tables[k++].stride =
                (HEADER + (t ? cr_record_length(shape, s, t) : 0)) * sizeof(double);
    return records->tables && records->seen;
}

void cr_records_free(cr_records *records, const cr_shape *shape) {
    for (size_t s = 0; records->seen && s < shape->n_segments; s++) free(records->seen[s].cells);
    for (size_t k = 0; records->tables && k < count_tables(shape); k++) {
        free(records->tables[k].entries);
        free(records->tables[k].grid.sums.hi);
    }
    free(records->seen);
    free(records->tables);
    free(records->pool);
    free(records->parts);
}

static cr_record *next_in_pool(const cr_summary *summary, size_t *used) {
    if (*used == summary->records.used) return NULL;
    cr_record *record = cr_record_at(summary, (cr_slot)(FIRST_SLOT + *used));
    *used += HEADER + cr_record_length(&summary->shape, record->key.s, 0);
    return record;
}

cr_record *cr_next_record(const cr_summary *summary, cr_cursor *cursor) {
    cr_record *record = next_in_pool(summary, &cursor->used);
    if (record) return record;
    for (; cursor->table < count_tables(&summary->shape); cursor->table++, cursor->entry = 0) {
        const cr_hash *table = &summary->records.tables[cursor->table];
        while (table->stride > sizeof *record && cursor->entry < table->capacity)
            if ((record = cr_entry(table, cursor->entry++))->size) return record;
    }
    return NULL;
}

cr_record *cr_find_record(const cr_summary *summary, cr_key key) {
    const cr_records *records = &summary->records;
    if (key.s == 0) {
        cr_slot slot = (size_t)key.part < records->parts_capacity ? records->parts[key.part] : 0;
        return slot ? cr_record_at(summary, slot) : NULL;
    }
    const cr_hash *table = cr_table_of(summary, key.s, key.t);
    cr_record *entry = table->capacity ? cr_hash_probe(table, key) : NULL;
    if (!entry || !entry->size) return NULL;
    return key.t ? entry : cr_record_at(summary, entry->next);
}

void cr_fetch_record(const cr_summary *summary, cr_key key) {
    const double *start = (const double *)cr_find_record(summary, key);
    size_t length = HEADER + cr_record_length(&summary->shape, key.s, key.t);
    for (size_t i = 0; start && i < length && i < MOST_FETCHED; i += LINE)
        __builtin_prefetch(start + i, 1);
}

bool cr_hash_reserve(cr_hash *table, size_t extra) {
    cr_hash grown = *table;
    if (!grown.capacity) grown.capacity = SMALLEST_TABLE;
    while (grown.capacity / 8 * 5 < table->count + extra) grown.capacity *= 2;
    if (grown.capacity == table->capacity) return true;
    grown.entries = grown.capacity <= LARGEST_TABLE ? calloc(grown.capacity, grown.stride) : NULL;
    if (!grown.entries) return false;
    cr_advise_huge(grown.entries, grown.capacity * grown.stride);
    for (size_t i = 0; i < table->capacity; i++) {
        const cr_record *entry = cr_entry(table, i);
        if (entry->size) memcpy(cr_hash_probe(&grown, entry->key), entry, table->stride);
    }
    free(table->entries);
    *table = grown;
    return true;
}

/* Not CR_RESERVE, whose zeroing would touch memory that may never be needed. */
static bool grow_pool(cr_records *records, size_t needed) {
    if (needed > UINT32_MAX) return false;
    size_t capacity = cr_larger(needed, 2 * records->capacity);
    if (capacity > UINT32_MAX) capacity = UINT32_MAX;
    double *pool = realloc(records->pool, capacity * sizeof *pool);
    if (!pool) return false;
    cr_advise_huge(pool, capacity * sizeof *pool);
    records->pool = pool;
    records->capacity = capacity;
    return true;
}

/* A part or a cell. */
static cr_slot append(cr_summary *summary, cr_key key) {
    cr_records *records = &summary->records;
    struct cr_seen *seen = &records->seen[key.s];
    size_t slot = FIRST_SLOT + records->used;
    size_t length = cr_record_length(&summary->shape, key.s, 0), end = slot + HEADER + length;
    if (!CR_RESERVE(seen->cells, seen->capacity, (size_t)key.s_cell + 1) ||
        !CR_RESERVE(records->parts, records->parts_capacity, (size_t)key.part + 1) ||
        (end > records->capacity && !grow_pool(records, end)))
        return 0;
    seen->cells[key.s_cell] = true;
    if ((size_t)key.s_cell >= seen->extent) seen->extent = (size_t)key.s_cell + 1;
    records->used += HEADER + length;
    cr_record *record = cr_record_at(summary, (cr_slot)slot);
    *record = (cr_record){key, 0, (uint32_t)cr_record_size(&summary->shape, key.s, 0)};
    memset(record->data, 0, length * sizeof(double));
    cr_slot *head = &records->parts[key.part];
    if (key.s > 0) head = &cr_record_at(summary, *head)->next;
    record->next = *head;
    return *head = (cr_slot)slot;
}

cr_record *cr_make_record(cr_summary *summary, cr_key key) {
    cr_hash *table = key.s ? cr_table_of(summary, key.s, key.t) : NULL;
    cr_slot slot = 0;
    if (table && !cr_hash_reserve(table, 1)) return NULL;
    if (key.t == 0 && !(slot = append(summary, key))) return NULL;
    if (!table) return cr_record_at(summary, slot);
    cr_record *entry = cr_hash_probe(table, key);
    *entry = (cr_record){key, slot, (uint32_t)cr_record_size(&summary->shape, key.s, key.t)};
    table->count++;
    return slot ? cr_record_at(summary, slot) : entry;
}

void cr_summary_clear(cr_summary *summary) {
    cr_records *records = &summary->records;
    const cr_record *record;
    for (size_t used = 0; (record = next_in_pool(summary, &used));) {
        records->seen[record->key.s].cells[record->key.s_cell] = false;
        records->parts[record->key.part] = 0;
    }
    records->used = 0;
    for (size_t k = 0; k < count_tables(&summary->shape); k++) {
        cr_hash *table = &records->tables[k];
        if (table->capacity > SMALLEST_TABLE + 16 * table->count) {
            free(table->entries);
            *table = (cr_hash){.stride = table->stride, .grid = table->grid};
        }
        cr_grid grid = table->grid;
        if (grid.height) memset(grid.sums.hi, 0, 2 * sizeof(double) * grid.height * grid.width);
        if (table->count) memset(table->entries, 0, table->capacity * table->stride);
        table->count = 0;
    }
}
