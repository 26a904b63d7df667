/* Adding one summary to another, and discounting. */
#include "base/error.h"
#include "summary/store.h"

#include <stdlib.h>
#include <string.h>

/* A shift is kept until the squares about it are this many times those about the mean. */
#define MOST_EXCESS 64.0

/* What a discount takes below this is forgotten, well before it would look like an underflow. */
#define FORGOTTEN (1e5 * CR_LEAST_SQUARE)

/* Sets summary->move to `from` less `to`. False if that is zero. */
static bool set_move(cr_summary *summary, const double *from, const double *to) {
    bool moves = false;
    for (size_t j = 0; j < summary->shape.widths[0]; j++) {
        cr_sums_set(summary->move, j + 1, cr_two_sum(from[j], -to[j]));
        moves |= from[j] != to[j];
    }
    return summary->moves = moves;
}

/* Gives a cell's sums `to` what those of `from` gain by summary->move. */
static void move_cell(const cr_summary *summary, cr_record *to, cr_record *from) {
    size_t n = summary->shape.widths[0] + 1;
    for (size_t k = 0; k <= summary->shape.widths[to->key.s]; k++)
        summary->kernels->add_multiple(n, cr_sums_from(cr_record_sums(to), k * n),
                                       cr_sums_get(cr_record_sums(from), k * n), summary->move);
}

static void change_shift(cr_summary *summary, cr_record *part, const double *shift) {
    size_t width = summary->shape.widths[0];
    if (!set_move(summary, cr_totals(part)->shift, shift)) return;
    memcpy(cr_totals(part)->shift, shift, width * sizeof *shift);
    cr_sums sums = cr_record_sums(part);
    summary->kernels->add_moved(width + 1, sums, sums, summary->move, summary->spare);
    for (cr_record *cell = part; cell->next;) {
        cell = cr_record_at(summary, cell->next);
        move_cell(summary, cell, cell);
    }
}

/* Keeps a's shift near the mean of a and b together, whichever rows came first. A constant column
 * has that constant as its shift in both, so it never moves. False if the sums would overflow. */
static bool follow_mean(cr_summary *summary, cr_record *a, cr_record *b) {
    const double *a_shift = cr_totals(a)->shift, *b_shift = cr_totals(b)->shift;
    double a_weight = a->data[0], b_weight = b->data[0], weight = a_weight + b_weight;
    double per_weight = weight >= CR_LEAST_SQUARE ? 1 / weight : 0;
    bool in_range = weight <= CR_MOST_SQUARE, strayed = false;
    for (size_t j = 0; j < summary->shape.widths[0]; j++) {
        size_t first = cr_triangle(j + 1), diagonal = first + j + 1;
        double gap = b_shift[j] - a_shift[j], own_sums = a->data[first] + b->data[first];
        double sum = own_sums + b_weight * gap;
        double square =
            a->data[diagonal] + b->data[diagonal] + gap * (2 * b->data[first] + b_weight * gap);
        in_range &= square <= CR_MOST_SQUARE;
        summary->new_shift[j] = a_shift[j];
        if (sum * per_weight * sum <= (1 - 1 / MOST_EXCESS) * square) continue;
        strayed = true;
        summary->new_shift[j] = a_weight >= b_weight
                                    ? a_shift[j] + sum * per_weight
                                    : b_shift[j] + (own_sums - a_weight * gap) * per_weight;
    }
    if (in_range && strayed) change_shift(summary, a, summary->new_shift);
    return in_range;
}

credo_status cr_merge_part(cr_summary *summary, int32_t code, cr_record *from, credo_error *err) {
    size_t n = summary->shape.widths[0] + 1;
    cr_record *part = cr_find_record(summary, (cr_key){.part = code});
    if (!part) {
        if (!(part = cr_make_record(summary, (cr_key){.part = code}))) return cr_no_memory(err);
        memcpy(part->data, from->data, cr_record_length(&summary->shape, 0, 0) * sizeof(double));
        set_move(summary, cr_totals(from)->shift, cr_totals(from)->shift);
        return CREDO_OK;
    }

    if (!follow_mean(summary, part, from))
        return cr_fail(err, CREDO_EDATA,
                       "a weighted sum of squares is too large to hold; rescale the column with "
                       "the largest values, or the weights");
    cr_part_totals *totals = cr_totals(part), *added = cr_totals(from);
    totals->rows = cr_dd_add(totals->rows, added->rows);
    totals->log_weights = cr_dd_add(totals->log_weights, added->log_weights);
    cr_sums sums = cr_record_sums(part);
    if (set_move(summary, added->shift, totals->shift))
        summary->kernels->add_moved(n, sums, cr_record_sums(from), summary->move, summary->spare);
    else
        summary->kernels->add(part->size, sums, cr_record_sums(from));
    return CREDO_OK;
}

/* A pair, or a cell of the part that was merged last. */
static credo_status merge_member(cr_summary *summary, cr_key key, cr_record *from,
                                 credo_error *err) {
    cr_record *record = cr_need_record(summary, cr_table_of(summary, key.s, key.t), key);
    if (!record) return cr_no_memory(err);
    cr_sums sums = cr_record_sums(record), added = cr_record_sums(from);
    if (record->size > 1)
        summary->kernels->add(record->size, sums, added);
    else
        cr_sums_set(sums, 0, cr_dd_add(cr_sums_get(sums, 0), cr_sums_get(added, 0)));
    if (key.t == 0 && summary->moves) move_cell(summary, record, from);
    return CREDO_OK;
}

static cr_dd discounted(cr_dd sum, double factor) {
    sum = cr_dd_mul(sum, cr_dd_of(factor));
    return fabs(sum.hi) < FORGOTTEN ? cr_dd_of(0) : sum;
}

static void discount_record(cr_record *record, double factor) {
    cr_sums sums = cr_record_sums(record);
    for (size_t i = 0; i < record->size; i++)
        cr_sums_set(sums, i, discounted(cr_sums_get(sums, i), factor));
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
    if (key.part == CR_GAP || key.s_cell == CR_GAP || key.t_cell == CR_GAP) return CREDO_OK;
    record = translate(how, record);
    return key.s ? merge_member(into, key, record, err)
                 : cr_merge_part(into, key.part, record, err);
}

static credo_status merge_pairs(cr_summary *into, const cr_summary *from, const translation *how,
                                size_t s, size_t t, credo_error *err) {
    enum { STRETCH = 256 };
    const cr_hash *source = cr_table_of(from, s, t);
    cr_key target = map_key(how, (cr_key){0, s, t, 0, 0});
    cr_hash *table = cr_table_of(into, target.s, target.t);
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
    for (size_t s = 2; s < from->shape.n_segments; s++)
        for (size_t t = 1; t < s; t++) CR_TRY(merge_pairs(into, from, how, s, t, err));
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
