/* Copies rows of any layout into a panel. */
#include "kernels/gram_panel.h"

#include "kernels/elementary.h"

#include <float.h>

enum { LINE = 8, SHORTEST_RUN = CR_LANES / 4 + 1 };

/* The rows of one panel. The last is listed again up to a whole vector. */
typedef struct {
    size_t first, count;
    bool consecutive;
    uint32_t at[CR_PANEL_ROWS];
} row_list;

static void list_rows(const cr_gram_rows *rows, row_list *list) {
    size_t count = cr_smaller(rows->count, CR_PANEL_ROWS);
    list->first = rows->first;
    list->count = count;
    list->consecutive = !rows->index;
    if (rows->index) {
        memcpy(list->at, rows->index + rows->first, count * sizeof *list->at);
    } else {
        uint32_t first = (uint32_t)rows->first;
        for (uint32_t r = 0; r < (uint32_t)count; r++) list->at[r] = first + r;
    }
    for (size_t r = count; r < whole_vectors(count); r++) list->at[r] = list->at[count - 1];
}

/* How many of the views lie side by side in a row-major matrix. */
static size_t run_length(const cr_view *views, size_t n) {
    size_t run = 1;
    while (run < n && views[run].stride == views->stride &&
           (uintptr_t)views[run].data == (uintptr_t)views->data + run * sizeof(double))
        run++;
    return run;
}

CR_INLINE void pack_column(cr_view view, const row_list *list, double shift, double *to) {
    size_t count = list->count, r = 0;
    if (list->consecutive && view.stride == 1) {
        const double *from = view.data + list->first;
        for (; r + CR_LANES <= count; r += CR_LANES) cr_store(to + r, cr_load(from + r) - shift);
        if (r < count) cr_store(to + r, cr_load_up_to(from + r, count - r) - shift);
        return;
    }
    for (; r < count; r += CR_LANES) {
        cr_vec values = {0};
        UNROLLED for (int k = 0; k < CR_LANES; k++) values[k] = cr_at(view, list->at[r + k]);
        cr_store(to + r, values - shift);
    }
}

CR_INLINE void pack_square(const double *const *from, size_t j, size_t width, const double *shift,
                           double *to) {
    cr_vec square[CR_LANES], less = shift ? cr_load_up_to(shift + j, width) : (cr_vec){0};
    UNROLLED for (int k = 0; k < CR_LANES; k++) square[k] =
        cr_load_up_to(from[k] + j, width) - less;
    cr_transpose(square);
    UNROLLED for (size_t k = 0; k < CR_LANES; k++) {
        if (k < width) cr_store(to + (j + k) * STRIDE, square[k]);
    }
}

static void pack_run(cr_view view, size_t run, const row_list *list, const double *shift,
                     double *to) {
    for (size_t r = 0, count = list->count; r < count; r += CR_LANES) {
        const double *from[CR_LANES];
        UNROLLED for (int k = 0; k < CR_LANES; k++) {
            from[k] = view.data + list->at[r + k] * view.stride;
        }
        size_t j = 0;
        for (; j + CR_LANES <= run; j += CR_LANES) pack_square(from, j, CR_LANES, shift, to + r);
        if (j < run) pack_square(from, j, run - j, shift, to + r);
    }
}

/* Clears the rows past the last in n columns. */
static void clear_padding(double *columns, size_t n, size_t count) {
    size_t used = count % CR_LANES;
    if (!used) return;
    for (size_t j = 0; j < n; j++) {
        double *last = columns + j * STRIDE + count - used;
        cr_store(last, cr_load_up_to(last, used));
    }
}

/* To about 1e-16 plus a few ulps for positive x, and finite at 0. */
CR_INLINE cr_vec logarithm(cr_vec x) {
    const int64_t one = (int64_t)0x3ff << 52, fraction = ((int64_t)1 << 52) - 1;
    cr_ivec subnormal = x < DBL_MIN, bits = (cr_ivec)cr_blend(subnormal, x * 0x1p54, x);
    cr_ivec exponent = (bits >> 52) - (subnormal & 54) - 1023;
    cr_vec twos = (cr_vec)(exponent + (cr_ivec)cr_splat(CR_ROUNDER)) - CR_ROUNDER;
    return cr_madd(twos, cr_splat(M_LN2), cr_log1p((cr_vec)((bits & fraction) | one) - 1));
}

static void pack_weights(const cr_gram_rows *rows, const row_list *list, cr_panel *panel,
                         cr_weight_tally *tally) {
    bool both = rows->weights && rows->counts;
    const double *counts = both ? panel->counts : panel->columns;
    pack_column((cr_view){rows->weights ? rows->weights : rows->counts, 1}, list, 0,
                panel->weights);
    clear_padding(panel->weights, 1, list->count);
    if (both) {
        pack_column((cr_view){rows->counts, 1}, list, 0, panel->counts);
        clear_padding(panel->counts, 1, list->count);
    }
    if (tally && rows->weights) {
        cr_vec count_sum = {0}, log_sum = {0};
        for (size_t r = 0; r < list->count; r += CR_LANES) {
            count_sum += cr_load(counts + r);
            log_sum += cr_load(counts + r) * logarithm(cr_load(panel->weights + r));
        }
        tally->counts += total(count_sum);
        tally->log_weights += total(log_sum);
    }
    for (size_t r = 0; both && r < list->count; r += CR_LANES)
        cr_store(panel->weights + r, cr_load(panel->weights + r) * cr_load(counts + r));
}

void cr_pack_panel(const cr_gram_rows *rows, const double *shift, cr_panel *panel,
                   cr_weight_tally *tally) {
    row_list list;
    list_rows(rows, &list);
    for (size_t r = 0; r < list.count; r += CR_LANES) cr_store(panel->columns + r, cr_splat(1));
    for (size_t j = 0, run; j < rows->n_views; j += run) {
        double *to = panel->columns + (j + 1) * STRIDE;
        run = run_length(rows->views + j, rows->n_views - j);
        if (run >= SHORTEST_RUN) {
            pack_run(rows->views[j], run, &list, shift ? shift + j : NULL, to);
        } else {
            run = 1;
            pack_column(rows->views[j], &list, shift ? shift[j] : 0, to);
        }
    }
    clear_padding(panel->columns, rows->n_views + 1, list.count);
    if (is_weighted(rows)) pack_weights(rows, &list, panel, tally);
}

/* The span need not start a line, so its last number is listed too. */
static size_t list_span(const double *from, size_t length, const char **lines, size_t used) {
    size_t count = cr_smaller((length - 1 + LINE - 1) / LINE, MOST_LINES - used);
    for (size_t k = 0; k < count; k++) lines[used + k] = (const char *)(from + k * LINE);
    used += count;
    if (used < MOST_LINES) lines[used++] = (const char *)(from + length - 1);
    return used;
}

static size_t list_lines(cr_view view, size_t run, const cr_gram_rows *rows, const char **lines,
                         size_t used) {
    size_t first = rows->first, last = first + rows->count - 1;
    size_t low = rows->index ? rows->index[first] : first;
    size_t high = rows->index ? rows->index[last] : last;
    size_t span = (high - low) * (size_t)view.stride + run;
    if (view.stride >= 0 && high >= low && span <= rows->count * (run + LINE))
        return list_span(view.data + (ptrdiff_t)low * view.stride, span, lines, used);
    for (size_t r = first; r <= last; r++) {
        const double *row = view.data + (ptrdiff_t)(rows->index ? rows->index[r] : r) * view.stride;
        used = list_span(row, run, lines, used);
    }
    return used;
}

cr_lookahead cr_look_ahead(const cr_gram_rows *rows, size_t tiles, cr_panel *panel) {
    size_t used = 0;
    if (rows->count > CR_PANEL_ROWS && rows->n_views < CACHED_COLUMNS) {
        cr_gram_rows next = *rows;
        next.first += CR_PANEL_ROWS;
        next.count = cr_smaller(rows->count - CR_PANEL_ROWS, CR_PANEL_ROWS);
        for (size_t j = 0, run; j < rows->n_views; j += run) {
            run = run_length(rows->views + j, rows->n_views - j);
            used = list_lines(rows->views[j], run, &next, panel->lines, used);
        }
        if (rows->weights)
            used = list_lines((cr_view){rows->weights, 1}, 1, &next, panel->lines, used);
        if (rows->counts)
            used = list_lines((cr_view){rows->counts, 1}, 1, &next, panel->lines, used);
    }
    for (; used % ROUND; used++) panel->lines[used] = panel->lines[0];
    return (cr_lookahead){panel->lines, (uint32_t)(used / ROUND), (uint32_t)tiles};
}

void cr_trace_underflow(const cr_panel *panel, size_t n, size_t length, double *triangle) {
    for (size_t i = 0; i < n; i++) {
        if (triangle[cr_triangle(i) + i] != 0) continue;
        cr_ivec nonzero = {0};
        for (size_t r = 0; r < length; r += CR_LANES)
            nonzero |= cr_load(panel->columns + i * STRIDE + r) != 0;
        if (cr_any_lane(nonzero)) triangle[cr_triangle(i) + i] = DBL_MIN;
    }
}
