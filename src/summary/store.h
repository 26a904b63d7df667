/* How a summary is kept: a record of weighted sums of products for each key that has had a row.
 * With z = (1, the values of segment 0 less the part's shift), and u and v the stored values of
 * segments s and t, there are three kinds:
 *
 *     a part    s = 0        the triangle of z z'
 *     a cell    s > 0 = t    (1, u) z', then the triangle of u u'
 *     a pair    s > t > 0    (1, u) (1, v)'
 *
 * Parts and cells lie end to end in a pool. Pairs, being small and many, lie in hash tables and
 * grids (see pairs.h). */
#ifndef CR_SUMMARY_STORE_H
#define CR_SUMMARY_STORE_H

#include "kernels/gram.h"
#include "summary/summary.h"

typedef struct {
    int32_t part;
    uint16_t s, t;
    int32_t s_cell, t_cell; /* 0 in segment 0. */
} cr_key;

/* A record's place in the pool, which outlives pointers to it when the pool grows. 0 is none. */
typedef uint32_t cr_slot;

typedef struct {
    cr_key key;
    cr_slot next;  /* A part heads a list of its cells. */
    uint32_t size; /* The number of sums. */
    double data[]; /* Their high halves, their low halves, and in a part a cr_part_totals. */
} cr_record;

typedef struct {
    cr_dd rows, log_weights;
    double shift[];
} cr_part_totals;

/* Weights by cell in s, then by cell in t. */
typedef struct {
    cr_sums sums;
    size_t height, width;
} cr_grid;

/* The records of one (s, t), by linear probing; a size of 0 marks a free entry. The entry of a cell
 * has no data: its `next` is the slot of the real record. */
typedef struct {
    char *entries;
    size_t stride, count, capacity;
    cr_grid grid;
} cr_hash;

typedef struct {
    double *pool;
    size_t used, capacity;
    cr_slot *parts; /* By code. */
    size_t parts_capacity;
    cr_hash *tables;
    struct cr_seen {
        bool *cells;             /* In any part. */
        size_t capacity, extent; /* No cell ever seen is at or past the extent. */
    } * seen;                    /* By segment. */
} cr_records;

struct cr_summary {
    cr_shape shape;
    const cr_gram_kernels *kernels;
    cr_records records;
    cr_arena arena;
    cr_sums move, spare; /* Scratch, each as long as z. */
    bool moves;          /* `move` is not zero. */
    double *new_shift;
    struct cr_workspace *workspace; /* For adding; made on first use. */
};

static inline cr_record *cr_record_at(const cr_summary *summary, cr_slot slot) {
    return (cr_record *)(summary->records.pool + slot);
}

static inline cr_sums cr_record_sums(cr_record *record) {
    return (cr_sums){record->data, record->data + record->size};
}

static inline cr_part_totals *cr_totals(cr_record *part) {
    return (cr_part_totals *)(part->data + 2 * (size_t)part->size);
}

static inline cr_hash *cr_table_of(const cr_summary *summary, size_t s, size_t t) {
    return &summary->records.tables[cr_triangle(s - 1) + t];
}

static inline cr_record *cr_entry(const cr_hash *table, size_t i) {
    return (cr_record *)(table->entries + i * table->stride);
}

/* Codes are consecutive, and irrational multiples of those spread more evenly than chance would. */
static inline size_t cr_home(const cr_hash *table, cr_key key) {
    uint32_t hash = (uint32_t)key.s_cell * 0x9e3779b9 + (uint32_t)key.t_cell * 0x6a09e667 +
                    (uint32_t)key.part * 0xbb67ae85;
    return hash * (uint64_t)table->capacity >> 32;
}

/* The entry that holds the key, or the free one that would. */
static inline cr_record *cr_hash_probe(const cr_hash *table, cr_key key) {
    for (size_t i = cr_home(table, key);; i = (i + 1) & (table->capacity - 1)) {
        cr_record *entry = cr_entry(table, i);
        if (!entry->size || (entry->key.s_cell == key.s_cell && entry->key.t_cell == key.t_cell &&
                             entry->key.part == key.part))
            return entry;
    }
}

bool cr_records_init(cr_records *records, const cr_shape *shape);
void cr_records_free(cr_records *records, const cr_shape *shape);
void cr_summary_clear(cr_summary *summary);

/* The number of sums in a record, and of doubles in its data. */
size_t cr_record_size(const cr_shape *shape, size_t s, size_t t);
size_t cr_record_length(const cr_shape *shape, size_t s, size_t t);

/* Walks the records, the pool's before the pairs; a grid has none. Start from {0}. NULL at the end.
 */
typedef struct {
    size_t used, table, entry;
} cr_cursor;
cr_record *cr_next_record(const cr_summary *summary, cr_cursor *cursor);

cr_record *cr_find_record(const cr_summary *summary, cr_key key);

/* Starts to bring the record, if there is one, into the cache. */
void cr_fetch_record(const cr_summary *summary, cr_key key);

/* Makes a record of zeros, which may move others; NULL if memory runs out. A part precedes its
 * cells. */
cr_record *cr_make_record(cr_summary *summary, cr_key key);

/* Finds or makes a cell or a pair. `table` is the key's. */
static inline cr_record *cr_need_record(cr_summary *summary, const cr_hash *table, cr_key key) {
    cr_record *entry = table->capacity ? cr_hash_probe(table, key) : NULL;
    if (!entry || !entry->size) return cr_make_record(summary, key);
    return key.t ? entry : cr_record_at(summary, entry->next);
}

/* Makes room for `extra` entries. */
bool cr_hash_reserve(cr_hash *table, size_t extra);

void cr_workspace_free(struct cr_workspace *workspace);

/* Adds `from`, a part's record that lies outside the summary, to part `code`. That part's shift may
 * change; summary->move is left as what takes values about from's shift to values about it. */
credo_status cr_merge_part(cr_summary *summary, int32_t code, cr_record *from, credo_error *err);

/* Likewise for a pair, or for a cell of the part that was merged last. */
credo_status cr_merge_member(cr_summary *summary, cr_key key, cr_record *from, credo_error *err);

#endif
