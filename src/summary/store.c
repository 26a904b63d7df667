#include "summary/store.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOT = 1, HEADER = sizeof(cr_record) / sizeof(double), SMALLEST_TABLE = 64 };

size_t cr_record_size(const cr_shape *shape, size_t s, size_t t) {
    const size_t *widths = shape->widths;
    if (s == 0) return cr_triangle(widths[0] + 1);
    return (widths[s] + 1) * (widths[t] + 1) + (t == 0 ? cr_triangle(widths[s]) : 0);
}

size_t cr_record_length(const cr_shape *shape, size_t s, size_t t) {
    size_t totals = s == 0 ? sizeof(cr_part_totals) / sizeof(double) + shape->widths[0] : 0;
    return 2 * cr_record_size(shape, s, t) + totals;
}

cr_slot cr_next_record(const cr_summary *summary, cr_slot slot) {
    size_t next = FIRST_SLOT;
    if (slot) {
        cr_key key = cr_record_at(summary, slot)->key;
        next = slot + HEADER + cr_record_length(&summary->shape, key.s, key.t);
    }
    return next < FIRST_SLOT + summary->records.used ? (cr_slot)next : 0;
}

/* The entry of the hash table that holds the key, or the empty one that would. */
static inline cr_slot *probe(const cr_summary *summary, cr_key key) {
    uint64_t words[2];
    memcpy(words, &key, sizeof words);
    uint64_t hash = words[0] * 0xd6e8feb86659fd93 + words[1] * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    size_t last = summary->records.table_size - 1;
    for (size_t i = hash >> 32;; i++) {
        cr_slot *entry = &summary->records.table[i & last];
        if (!*entry || !memcmp(&cr_record_at(summary, *entry)->key, &key, sizeof key)) return entry;
    }
}

cr_slot cr_find_record(const cr_summary *summary, cr_key key) {
    const cr_records *records = &summary->records;
    if (key.s > 0) return records->table_size ? *probe(summary, key) : 0;
    return (size_t)key.part < records->parts_capacity ? records->parts[key.part] : 0;
}

static bool grow_table(cr_summary *summary) {
    cr_records *records = &summary->records;
    size_t size = records->table_size ? 2 * records->table_size : SMALLEST_TABLE;
    cr_slot *table = calloc(size, sizeof *table);
    if (!table) return false;
    free(records->table);
    records->table = table;
    records->table_size = size;
    for (cr_slot slot = 0; (slot = cr_next_record(summary, slot));) {
        cr_key key = cr_record_at(summary, slot)->key;
        if (key.s > 0) *probe(summary, key) = slot;
    }
    return true;
}

/* Not CR_RESERVE, whose zeroing would touch memory that may never be needed. */
static bool grow_pool(cr_records *records, size_t needed) {
    if (needed > UINT32_MAX) return false;
    size_t capacity = needed > 2 * records->capacity ? needed : 2 * records->capacity;
    if (capacity > UINT32_MAX) capacity = UINT32_MAX;
    double *pool = realloc(records->pool, capacity * sizeof *pool);
    if (!pool) return false;
    records->pool = pool;
    records->capacity = capacity;
    return true;
}

static cr_slot append(cr_summary *summary, cr_key key) {
    cr_records *records = &summary->records;
    size_t slot = FIRST_SLOT + records->used;
    size_t length = cr_record_length(&summary->shape, key.s, key.t), end = slot + HEADER + length;
    if (end > records->capacity && !grow_pool(records, end)) return 0;
    records->used += HEADER + length;
    cr_record *record = cr_record_at(summary, (cr_slot)slot);
    *record = (cr_record){key, 0, (uint32_t)cr_record_size(&summary->shape, key.s, key.t)};
    memset(record->data, 0, length * sizeof(double));
    return (cr_slot)slot;
}

static cr_slot make_record(cr_summary *summary, cr_key key) {
    cr_records *records = &summary->records;
    struct cr_seen *seen = &records->seen[key.s];
    if (!CR_RESERVE(seen->cells, seen->capacity, (size_t)key.s_cell + 1) ||
        !CR_RESERVE(records->parts, records->parts_capacity, (size_t)key.part + 1))
        return 0;
    if (key.s > 0 && 3 * records->n_hashed >= records->table_size && !grow_table(summary)) return 0;
    cr_slot slot = append(summary, key);
    if (!slot) return 0;
    seen->cells[key.s_cell] = true;
    if (key.s == 0) return records->parts[key.part] = slot;

    cr_record *part = cr_record_at(summary, records->parts[key.part]);
    cr_record_at(summary, slot)->next = part->next;
    part->next = slot;
    records->n_hashed++;
    return *probe(summary, key) = slot;
}

cr_slot cr_need_record(cr_summary *summary, cr_key key) {
    cr_slot slot = cr_find_record(summary, key);
    return slot ? slot : make_record(summary, key);
}

void cr_summary_clear(cr_summary *summary) {
    cr_records *records = &summary->records;
    for (cr_slot slot = 0; (slot = cr_next_record(summary, slot));) {
        cr_key key = cr_record_at(summary, slot)->key;
        records->seen[key.s].cells[key.s_cell] = false;
        records->parts[key.part] = 0;
    }
    if (records->table_size > SMALLEST_TABLE + 32 * records->n_hashed) {
        free(records->table);
        records->table = NULL;
        records->table_size = 0;
    }
    if (records->table) memset(records->table, 0, records->table_size * sizeof *records->table);
    records->used = records->n_hashed = 0;
}
