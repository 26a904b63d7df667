/* How a summary is kept: a record of weighted sums of products for each key that has had a row.
 * With z = (1, the values of segment 0 less the part's shift), and u and v the stored values of
 * segments s and t, there are three kinds:
 *
 *     a part    s = 0        the triangle of z z'
 *     a cell    s > 0 = t    (1, u) z', then the triangle of u u'
 *     a pair    s > t > 0    (1, u) (1, v)' */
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
    cr_slot next; /* A part heads a list of its cells and pairs. */
    uint32_t size;
    double data[]; /* `size` high halves, as many low halves, and in a part a cr_part_totals. */
} cr_record;

typedef struct {
    cr_dd rows, log_weights;
    double shift[];
} cr_part_totals;

typedef struct {
    double *pool;
    size_t used, capacity;
    cr_slot *parts; /* By code. */
    size_t parts_capacity;
    cr_slot *table; /* A hash table of the cells and pairs. */
    size_t table_size, n_hashed;
    struct cr_seen {
        bool *cells; /* In any part. */
        size_t capacity;
    } * seen; /* By segment. */
} cr_records;

struct cr_summary {
    cr_shape shape;
    const cr_gram_kernels *kernels;
    cr_records records;
    cr_arena arena;
    cr_sums move, spare; /* Scratch, each as long as z. */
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

/* The number of sums in a record, and of doubles in its data. */
size_t cr_record_size(const cr_shape *shape, size_t s, size_t t);
size_t cr_record_length(const cr_shape *shape, size_t s, size_t t);

/* The records in the order of their making: the one after `slot`, or the first after 0. */
cr_slot cr_next_record(const cr_summary *summary, cr_slot slot);

cr_slot cr_find_record(const cr_summary *summary, cr_key key);

/* Finds the record, or makes one of zeros; 0 if memory runs out. A part precedes its cells. */
cr_slot cr_need_record(cr_summary *summary, cr_key key);

void cr_summary_clear(cr_summary *summary);
void cr_workspace_free(struct cr_workspace *workspace);

/* Adds `from`, a part's record that lies outside the summary, to part `code`. That part's shift may
 * change; summary->move is left as what takes values about from's shift to values about it. */
credo_status cr_merge_part(cr_summary *summary, int32_t code, cr_record *from, credo_error *err);

#endif
