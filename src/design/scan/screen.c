/* Decides which rows are usable. A column gets a quick look a stretch at a time, and only a stretch
 * that holds something amiss is gone through row by row. */
#include "base/error.h"
#include "design/scan/encoder.h"

#include <math.h>

enum { GAP = 1, WEIGHTLESS = 2, SUSPECT = 4 };
enum { STRETCH = 32 };

static bool stretch_is_finite(cr_view view, size_t first) {
    const double *data = view.data + (ptrdiff_t)first * view.stride;
    return view.stride == 1 ? cr_all_finite(STRETCH, data)
                            : cr_view_is_finite((cr_view){data, view.stride}, STRETCH);
}

static uint8_t *marks_of(cr_encoder *e) {
    if (!e->marked) e->marks = memset(cr_scratch_codes(&e->computed), 0, e->batch->rows);
    e->marked = true;
    return e->marks;
}

/* Returns how many are NaN. */
static size_t mark_numbers(cr_encoder *e, cr_view view, uint8_t for_nan) {
    size_t rows = e->batch->rows, count = 0;
    for (size_t first = 0; view.data && first < rows; first += STRETCH) {
        if (first + STRETCH <= rows && stretch_is_finite(view, first)) continue;
        for (size_t i = first; i < first + STRETCH && i < rows; i++) {
            double value = cr_at(view, i);
            if (isfinite(value)) continue;
            count += isnan(value) != 0;
            marks_of(e)[i] |= isnan(value) ? for_nan : SUSPECT;
        }
    }
    return count;
}

static size_t mark_gaps(cr_encoder *e, const int32_t *codes, uint8_t mark) {
    size_t rows = e->batch->rows;
    uint32_t count = 0;
    for (size_t i = 0; i < rows; i++) count += codes[i] == CR_GAP;
    if (!count) return 0;
    uint8_t *restrict marks = marks_of(e);
    for (size_t i = 0; i < rows; i++) marks[i] |= codes[i] == CR_GAP ? mark : 0;
    return count;
}

static void mark_inputs(cr_encoder *e, bool plain) {
    const cr_reader *reader = e->reader;
    for (size_t r = reader->first; r < reader->count; r++) {
        const cr_channel *channel = &reader->channels[r];
        if (channel->plain != plain) continue;
        const cr_cells *cells = &e->batch->cells[r];
        uint8_t mark = channel->essential || !e->scan->keep_gaps ? GAP : 0;
        size_t gaps = channel->feature == CR_GAP ? mark_numbers(e, cells->numbers, mark)
                                                 : mark_gaps(e, cells->codes, mark);
        if (mark) e->gaps[r] += gaps;
    }
}

static void mark_weightless(cr_encoder *e, cr_view weights) {
    for (size_t i = 0, rows = e->batch->rows; weights.data && i < rows; i++)
        if (cr_at(weights, i) <= 0) marks_of(e)[i] |= cr_at(weights, i) < 0 ? SUSPECT : WEIGHTLESS;
}

void cr_screen_hidden(cr_encoder *e) {
    const cr_design *design = e->design;
    mark_inputs(e, false);
    for (size_t f = 0; e->n_numbers && f < design->feature_keys.count; f++) {
        const cr_feature *feature = &design->features[f];
        for (size_t j = 0; feature->encoding != CR_PLAIN && j < feature->call.width; j++)
            mark_numbers(e, e->columns[feature->first_column + j], SUSPECT);
    }
    mark_numbers(e, e->offset, SUSPECT);
    mark_weightless(e, e->weights);
    mark_weightless(e, e->counts);
}

static credo_status cannot_compute(const cr_encoder *e, const cr_feature *feature, size_t row,
                                   credo_error *err) {
    const cr_variable *variable = feature->variable;
    if (!feature->learned)
        return cr_fail(err, CREDO_EDATA, "%.200s had no values to learn from; fit the model again",
                       variable->name);
    cr_buffer where = {0};
    for (size_t i = 0; err && i < variable->inputs.count; i++) {
        int32_t input = variable->inputs.items[i];
        cr_buffer_printf(&where, "%s%s is %.15g", i ? " and " : " where ",
                         e->design->inputs[input].name, cr_at(e->inputs[input], row));
    }
    credo_fail(err, CREDO_EDATA,
               "%.200s has no finite value%.400s; change the term, or remove the row",
               variable->name, cr_buffer_text(&where));
    cr_buffer_free(&where);
    return CREDO_EDATA;
}

static credo_status check_feature(const cr_encoder *e, const cr_feature *feature, size_t row,
                                  credo_error *err) {
    cr_ids inputs = feature->variable->inputs;
    bool has_gap = false;
    for (size_t i = 0; i < inputs.count; i++) {
        double value = cr_at(e->inputs[inputs.items[i]], row);
        has_gap = has_gap || isnan(value);
        if (isinf(value))
            return cr_fail(err, CREDO_EDATA,
                           "column '%.200s' holds %g; only finite numbers can be used, so correct "
                           "the cell or leave it empty",
                           e->design->inputs[inputs.items[i]].name, value);
    }
    for (size_t j = 0; !has_gap && j < feature->call.width; j++)
        if (!isfinite(cr_at(e->columns[feature->first_column + j], row)))
            return cannot_compute(e, feature, row, err);
    return CREDO_OK;
}

/* A suspect row is sound if all that is amiss comes from gaps that are being kept. */
static credo_status check_values(const cr_encoder *e, size_t row, credo_error *err) {
    const cr_design *design = e->design;
    for (size_t f = 0; f < design->feature_keys.count; f++)
        if (e->reader->wanted[f] && cr_reads_numbers(&design->features[f]))
            CR_TRY(check_feature(e, &design->features[f], row, err));
    bool overflows = !e->scan->keep_gaps || (e->offset.data && isinf(e->offset.data[row]));
    for (size_t v = 0; v < design->n_values; v++)
        overflows = overflows || (e->values[v].data && isinf(cr_at(e->values[v], row)));
    if (!overflows) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA,
                   "an interaction or an offset overflows; rescale the columns in it");
}

static credo_status check_weight(cr_view weights, size_t row, const char *column, const char *what,
                                 credo_error *err) {
    double weight = weights.data ? cr_at(weights, row) : 1;
    if (weight >= 0 && isfinite(weight)) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA,
                   "column '%.200s' holds %.15g, but %s must be finite and not negative", column,
                   weight, what);
}

static credo_status judge(cr_encoder *e, size_t row, credo_error *err) {
    const cr_design_info *info = &e->design->info;
    CR_TRY(check_weight(e->weights, row, info->weights, "weights", err));
    CR_TRY(check_weight(e->counts, row, info->counts, "counts", err));
    if (e->scan->response) CR_TRY(check_values(e, row, err));
    e->marks[row] = e->scan->response || check_values(e, row, NULL) == CREDO_OK ? 0 : GAP;
    return CREDO_OK;
}

static void mark_products(cr_encoder *e) {
    const cr_design *design = e->design;
    for (size_t v = 0; e->n_numbers && v < design->value_keys.count; v++) {
        cr_ids key = cr_keys_ids(&design->value_keys, v);
        size_t place = design->segments[key.items[0]].first_value + design->value_places[v];
        if (key.count > 2) mark_numbers(e, e->values[place], SUSPECT);
    }
    if (e->offset.data && !design->classes)
        mark_numbers(e, e->values[design->info.shape.widths[0] - 1], SUSPECT);
}

credo_status cr_screen_rest(cr_encoder *e, credo_error *err) {
    mark_inputs(e, true);
    mark_products(e);
    if (!e->marked) return CREDO_OK;
    uint32_t *usable = (uint32_t *)cr_scratch_codes(&e->computed);
    size_t rows = e->batch->rows, count = 0, dropped = 0;
    for (size_t i = 0; i < rows; i++) {
        credo_status status = e->marks[i] == SUSPECT ? judge(e, i, err) : CREDO_OK;
        if (status != CREDO_OK) {
            e->batch->failed_row = i;
            return status;
        }
        usable[count] = (uint32_t)i;
        count += !e->marks[i];
        dropped += (e->marks[i] & (GAP | WEIGHTLESS)) == GAP;
    }
    e->rows_dropped += dropped;
    if (count < rows) e->usable = (cr_row_list){usable, count};
    return CREDO_OK;
}

void cr_name_huge_term(const cr_encoder *e, credo_error *err) {
    const cr_design *design = e->design;
    const cr_feature *culprit = NULL;
    double largest = 1e140;
    for (size_t f = 0; f < design->feature_keys.count; f++) {
        const cr_feature *feature = &design->features[f];
        for (size_t j = 0; j < feature->call.width; j++) {
            cr_view column = e->columns[feature->first_column + j];
            for (size_t i = 0; column.data && i < e->batch->rows; i++) {
                double size = fabs(cr_at(column, i));
                if (size > largest && !(e->marked && e->marks[i]))
                    largest = size, culprit = feature;
            }
        }
    }
    if (culprit) cr_error_prefix(err, "in '%.200s', ", culprit->variable->name);
}
