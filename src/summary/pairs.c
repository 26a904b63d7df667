/* Adding rows to the tables of one factor against another. */
#include "base/error.h"
#include "summary/store.h"

#include <string.h>

enum { MOST_COUNTERS = 8192 };

typedef struct {
    cr_summary *summary;
    const cr_gram_rows *rows;
    const cr_segment *left, *right;
    const cr_hash *table;
    cr_key key;
} crossing;

static inline void add_to(cr_record *record, size_t i, cr_dd value) {
    cr_sums sums = cr_record_sums(record);
    cr_sums_set(sums, i, cr_dd_add(cr_sums_get(sums, i), value));
}

static inline cr_record *need_pair(const crossing *job, int32_t s_cell, int32_t t_cell) {
    cr_key key = {job->key.part, job->key.s, job->key.t, s_cell, t_cell};
    return cr_need_record(job->summary, job->table, key);
}

/* Times item k of (1, the segment's values). */
static inline cr_dd times(cr_dd factor, const cr_segment *segment, size_t k, size_t row) {
    return k ? cr_dd_mul(factor, cr_dd_of(cr_at(segment->values[k - 1], row))) : factor;
}

static bool add_each_row(const crossing *job, size_t left_width, size_t right_width) {
    const cr_gram_rows *rows = job->rows;
    for (size_t r = 0; r < rows->count; r++) {
        size_t row = cr_gram_row(rows, r);
        cr_record *record = need_pair(job, job->left->cells[row], job->right->cells[row]);
        if (!record) return false;
        cr_dd weight = cr_dd_of((rows->weights ? rows->weights[row] : 1) *
                                (rows->counts ? rows->counts[row] : 1));
        if (record->size == 1) {
            add_to(record, 0, weight);
            continue;
        }
        for (size_t k = 0, at = 0; k <= left_width; k++) {
            cr_dd factor = times(weight, job->left, k, row);
            for (size_t m = 0; m <= right_width; m++)
                add_to(record, at++, times(factor, job->right, m, row));
        }
    }
    return true;
}

/* For rows that each add 1, in few cells. */
static bool count_rows(const crossing *job, size_t height, size_t width) {
    const cr_gram_rows *rows = job->rows;
    const int32_t *left = job->left->cells, *right = job->right->cells;
    uint32_t counters[MOST_COUNTERS];
    memset(counters, 0, height * width * sizeof *counters);
    for (size_t r = 0; r < rows->count; r++) {
        size_t row = cr_gram_row(rows, r);
        counters[left[row] * width + right[row]]++;
    }
    for (size_t i = 0; i < height; i++) {
        for (size_t j = 0; j < width; j++) {
            if (!counters[i * width + j]) continue;
            cr_record *record = need_pair(job, (int32_t)i, (int32_t)j);
            if (!record) return false;
            add_to(record, 0, cr_dd_of(counters[i * width + j]));
        }
    }
    return true;
}

credo_status cr_add_pairs(cr_summary *summary, const cr_block *block, int32_t part,
                          const cr_gram_rows *rows, credo_error *err) {
    const size_t *widths = summary->shape.widths;
    for (size_t s = 2; s < summary->shape.n_segments; s++) {
        for (size_t t = 1; t < s; t++) {
            crossing job = {summary,
                            rows,
                            &block->segments[s],
                            &block->segments[t],
                            cr_table_of(summary, s, t),
                            {part, s, t, 0, 0}};
            /* The choice follows the codes, but whole numbers add up the same either way. */
            size_t height = summary->records.seen[s].extent;
            size_t width = summary->records.seen[t].extent;
            bool countable = !rows->weights && !rows->counts && widths[s] + widths[t] == 0 &&
                             height * width <= MOST_COUNTERS && height * width <= 2 * rows->count;
            if (!(countable ? count_rows(&job, height, width)
                            : add_each_row(&job, widths[s], widths[t])))
                return cr_no_memory(err);
        }
    }
    return CREDO_OK;
}
