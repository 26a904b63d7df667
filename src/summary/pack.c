/* A summary as an array of doubles. There is a table for each pair of segments (s, t), in the order
 * (0, 0), (1, 0), (2, 0), (2, 1), (3, 0)...: the number of its records, then the records by
 * ascending key. A record is its part, its cell in s if s > 0, its cell in t if t > 0, and its data
 * as store.h describes it. */
#include "base/error.h"
#include "base/packing.h"
#include "summary/pairs.h"

#include <stdlib.h>

static int compare_keys(const void *left, const void *right) {
    const cr_key *a = left, *b = right;
    if (a->s != b->s) return a->s < b->s ? -1 : 1;
    if (a->t != b->t) return a->t < b->t ? -1 : 1;
    if (a->part != b->part) return a->part < b->part ? -1 : 1;
    if (a->s_cell != b->s_cell) return a->s_cell < b->s_cell ? -1 : 1;
    return (a->t_cell > b->t_cell) - (a->t_cell < b->t_cell);
}

static size_t key_length(size_t s, size_t t) { return 1 + (s > 0) + (t > 0); }

static bool is_lone_weight(const cr_summary *summary, cr_key key) {
    return key.t > 0 && cr_record_size(&summary->shape, key.s, key.t) == 1;
}

/* Leaves out pairs that have faded to nothing, since a grid cannot tell them from absent ones. */
static void list_keys(const cr_summary *summary, cr_buffer *keys) {
    const cr_record *record;
    for (cr_cursor at = {0}; (record = cr_next_record(summary, &at));)
        if (!is_lone_weight(summary, record->key) || record->data[0] != 0)
            cr_buffer_add(keys, &record->key, sizeof(cr_key));
    for (size_t s = 2; s < summary->shape.n_segments; s++) {
        for (size_t t = 1; t < s; t++) {
            cr_grid grid = cr_table_of(summary, s, t)->grid;
            for (size_t i = 0; i < grid.height * grid.width; i++)
                if (grid.sums.hi[i] != 0)
                    cr_buffer_add(keys, &(cr_key){0, s, t, i / grid.width, i % grid.width},
                                  sizeof(cr_key));
        }
    }
}

static void pack_table(const cr_summary *summary, const cr_key *keys, size_t count,
                       cr_buffer *out) {
    cr_pack(out, (double)count);
    for (const cr_key *key = keys; key < keys + count; key++) {
        double codes[] = {key->part, key->s_cell, key->t_cell};
        cr_pack_array(out, codes, key_length(key->s, key->t));
        size_t length = cr_record_length(&summary->shape, key->s, key->t);
        if (is_lone_weight(summary, *key)) {
            cr_dd weight = cr_pair_sum(summary, *key, 0);
            cr_buffer_add(out, &weight, sizeof weight);
        } else {
            cr_pack_array(out, cr_find_record(summary, *key)->data, length);
        }
    }
}

void cr_summary_pack(const cr_summary *summary, cr_buffer *out) {
    cr_buffer list = {0};
    list_keys(summary, &list);
    out->failed |= list.failed;
    cr_key none, *keys = list.size ? (cr_key *)list.data : &none;
    size_t count = list.size / sizeof *keys;
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t s = 0, end = 0; s < summary->shape.n_segments; s++) {
        for (size_t t = 0; t < s || t == 0; t++) {
            size_t start = end;
            while (end < count && keys[end].s == s && keys[end].t == t) end++;
            pack_table(summary, keys + start, end - start, out);
        }
    }
    cr_buffer_free(&list);
}

typedef struct {
    cr_unpacking packed;
    size_t n_parts;
    const size_t *n_cells;
} reader;

/* Whether the part, and for a pair both cells, came earlier. */
static bool has_owners(const cr_summary *summary, cr_key key) {
    if (key.t == 0) return key.s == 0 || cr_find_record(summary, (cr_key){.part = key.part});
    return cr_find_record(summary, (cr_key){key.part, key.s, 0, key.s_cell, 0}) &&
           cr_find_record(summary, (cr_key){key.part, key.t, 0, key.t_cell, 0});
}

static bool is_sound(cr_record *record, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (!isfinite(record->data[i])) return false;
    return record->data[0] >= 0 && (record->key.s > 0 || cr_totals(record)->rows.hi >= 0);
}

static credo_status damaged(credo_error *err) {
    return cr_fail(err, CREDO_EDATA, "the summary of the rows is damaged; fit the model again");
}

static credo_status unpack_table(cr_summary *summary, reader *in, size_t s, size_t t,
                                 credo_error *err) {
    int32_t count = cr_unpack_index(&in->packed, SIZE_MAX);
    size_t length = cr_record_length(&summary->shape, s, t);
    for (cr_key previous = {-1, s, t, 0, 0}, key = previous; count--; previous = key) {
        key.part = cr_unpack_index(&in->packed, in->n_parts);
        if (s > 0) key.s_cell = cr_unpack_index(&in->packed, in->n_cells[s]);
        if (t > 0) key.t_cell = cr_unpack_index(&in->packed, in->n_cells[t]);
        if (in->packed.damaged || length > in->packed.left || compare_keys(&previous, &key) >= 0 ||
            !has_owners(summary, key))
            return damaged(err);
        cr_record *record = cr_make_record(summary, key);
        if (!record) return cr_no_memory(err);
        cr_unpack_array(&in->packed, record->data, length);
        if (!is_sound(record, length)) return damaged(err);
    }
    return CREDO_OK;
}

static credo_status unpack_tables(cr_summary *summary, reader *in, credo_error *err) {
    for (size_t s = 0; s < summary->shape.n_segments; s++)
        for (size_t t = 0; t < s || t == 0; t++) CR_TRY(unpack_table(summary, in, s, t, err));
    return in->packed.damaged || in->packed.left ? damaged(err) : CREDO_OK;
}

credo_status cr_summary_unpack(const cr_shape *shape, size_t n_parts, const size_t *n_cells,
                               const double *packed, size_t count, cr_summary **out,
                               credo_error *err) {
    CR_TRY(cr_summary_create(shape, out, err));
    reader in = {{packed, count, false}, n_parts, n_cells};
    credo_status status = unpack_tables(*out, &in, err);
    if (status == CREDO_OK) return status;
    cr_summary_free(*out);
    *out = NULL;
    return status;
}
