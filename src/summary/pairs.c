#include "summary/pairs.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_COUNTERS = 8192,
    LARGEST_GRID = 1 << 18,
    PAIRS_PER_ROW = 32 /* So many of a grid are merged in the time that one is hashed. */
};

typedef struct {
    cr_summary *summary;
    const cr_gram_rows *rows;
    const cr_segment *left, *right;
    cr_hash *table;
    cr_key key;
} crossing;

static inline void add_to(cr_sums sums, size_t i, cr_dd value) {
    cr_sums_set(sums, i, cr_dd_add(cr_sums_get(sums, i), value));
}

static inline bool in_grid(const cr_grid *grid, cr_key key) {
    return (size_t)key.s_cell < grid->height && (size_t)key.t_cell < grid->width;
}

static inline bool add_weight(cr_summary *summary, const cr_hash *table, cr_key key, cr_dd weight) {
    if (in_grid(&table->grid, key)) {
        add_to(table->grid.sums, key.s_cell * table->grid.width + key.t_cell, weight);
        return true;
    }
    cr_record *record = cr_need_record(summary, table, key);
    if (record) add_to(cr_record_sums(record), 0, weight);
    return record;
}

bool cr_add_to_pair(cr_summary *summary, cr_key key, cr_dd weight) {
    return add_weight(summary, cr_table_of(summary, key.s, key.t), key, weight);
}

cr_dd cr_pair_sum(const cr_summary *summary, cr_key key, size_t i) {
    const cr_grid *grid = &cr_table_of(summary, key.s, key.t)->grid;
    if (in_grid(grid, key)) return cr_sums_get(grid->sums, key.s_cell * grid->width + key.t_cell);
    cr_record *record = cr_find_record(summary, key);
    return record ? cr_sums_get(cr_record_sums(record), i) : cr_dd_of(0);
}

void cr_widen_grid(cr_summary *summary, size_t s, size_t t, size_t most) {
    cr_hash *table = cr_table_of(summary, s, t);
    cr_grid old = table->grid;
    size_t height = summary->records.seen[s].extent, width = summary->records.seen[t].extent;
    size_t size = height * width;
    if (summary->shape.has_parts || cr_record_size(&summary->shape, s, t) > 1 || table->count ||
        size <= old.height * old.width || size > most || size > LARGEST_GRID)
        return;
    double *hi = calloc(2 * size, sizeof *hi);
    if (!hi) return;
    double *lo = hi + size;
    for (size_t i = 0; i < old.height; i++) {
        memcpy(hi + i * width, old.sums.hi + i * old.width, old.width * sizeof *hi);
        memcpy(lo + i * width, old.sums.lo + i * old.width, old.width * sizeof *lo);
    }
    free(old.sums.hi);
    table->grid = (cr_grid){{hi, lo}, height, width};
}

static inline cr_key key_of(const crossing *job, int32_t s_cell, int32_t t_cell) {
    return (cr_key){job->key.part, job->key.s, job->key.t, s_cell, t_cell};
}

/* Times item k of (1, the segment's values). */
static inline cr_dd times(cr_dd factor, const cr_segment *segment, size_t k, size_t row) {
    return k ? cr_dd_mul(factor, cr_dd_of(cr_at(segment->values[k - 1], row))) : factor;
}

static bool add_each_row(const crossing *job, size_t left_width, size_t right_width) {
    const cr_gram_rows *rows = job->rows;
    for (size_t r = 0; r < rows->count; r++) {
        size_t row = cr_gram_row(rows, r);
        cr_key key = key_of(job, job->left->cells[row], job->right->cells[row]);
        cr_dd weight = cr_dd_of((rows->weights ? rows->weights[row] : 1) *
                                (rows->counts ? rows->counts[row] : 1));
        if (left_width + right_width == 0) {
            if (!add_weight(job->summary, job->table, key, weight)) return false;
            continue;
        }
        cr_record *record = cr_need_record(job->summary, job->table, key);
        if (!record) return false;
        for (size_t k = 0, at = 0; k <= left_width; k++) {
            cr_dd factor = times(weight, job->left, k, row);
            for (size_t m = 0; m <= right_width; m++)
                add_to(cr_record_sums(record), at++, times(factor, job->right, m, row));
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
            uint32_t count = counters[i * width + j];
            if (count && !add_weight(job->summary, job->table, key_of(job, i, j), cr_dd_of(count)))
                return false;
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
            cr_widen_grid(summary, s, t, PAIRS_PER_ROW * rows->count);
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
