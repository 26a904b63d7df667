/* Adding records that were summed about another shift. */
#include "base/error.h"
#include "summary/pairs.h"

#include <string.h>

/* A shift is kept until the squares about it are this many times those about the mean. */
#define MOST_EXCESS 64.0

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

credo_status cr_merge_member(cr_summary *summary, cr_key key, cr_record *from, credo_error *err) {
    if (key.t > 0 && from->size == 1)
        return cr_add_to_pair(summary, key, cr_sums_get(cr_record_sums(from), 0))
                   ? CREDO_OK
                   : cr_no_memory(err);
    cr_record *record = cr_need_record(summary, cr_table_of(summary, key.s, key.t), key);
    if (!record) return cr_no_memory(err);
    summary->kernels->add(record->size, cr_record_sums(record), cr_record_sums(from));
    if (key.t == 0 && summary->moves) move_cell(summary, record, from);
    return CREDO_OK;
}
