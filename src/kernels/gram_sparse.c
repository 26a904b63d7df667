/* The Gram matrix of rows that are mostly zeros, such as one-hot columns, to about 100 bits. The
 * rows are searched a vector at a time, and only their other values are multiplied. */
#include "kernels/adjacent.h"
#include "kernels/gram_panel.h"

enum {
    WORD = 64, /* Bits. */
    SLAB_ROWS = WORD,
    FETCH_AHEAD = 512,
    SAMPLE_ROWS = 8,
    SHARE = 10 /* The other kernels are quicker once one value in so many is not zero. */
};

static double weight_of(const cr_gram_rows *rows, size_t r) {
    size_t row = cr_gram_row(rows, r);
    return (rows->weights ? rows->weights[row] : 1) * (rows->counts ? rows->counts[row] : 1);
}

static bool starts_sparse(const cr_gram_rows *rows) {
    size_t sample = cr_smaller(rows->count, SAMPLE_ROWS), found = sample;
    size_t most = sample * rows->n_views / SHARE;
    for (size_t j = 0; j < rows->n_views && found < most; j++)
        for (size_t r = 0; r < sample; r++)
            found += cr_at(rows->views[j], cr_gram_row(rows, r)) != 0;
    return found < most;
}

/* A column is shifted by the heaviest row's value only if all rows of any weight stay near it. One
 * that has zeros therefore keeps them. */
static void choose_shift(const cr_gram_rows *rows, double *shift) {
    size_t heaviest = 0;
    for (size_t r = 1; is_weighted(rows) && r < rows->count; r++)
        if (weight_of(rows, r) > weight_of(rows, heaviest)) heaviest = r;
    double light = weight_of(rows, heaviest) * 0x1p-16;
    for (size_t j = 0; j < rows->n_views; j++) {
        shift[j] = cr_at(rows->views[j], cr_gram_row(rows, heaviest));
        for (size_t r = 0; shift[j] != 0 && r < rows->count; r++)
            if (fabs(cr_at(rows->views[j], cr_gram_row(rows, r)) / shift[j] - 1) > 0.5 &&
                weight_of(rows, r) > light)
                shift[j] = 0;
    }
}

/* Some rows, and for each a list of where it differs from the shift, starting with the constant. */
typedef struct {
    const cr_gram_rows *rows;
    const double *shift;
    size_t top, count;
    uint32_t lengths[SLAB_ROWS];
    uint32_t *lists; /* The k-th of row r is at k * SLAB_ROWS + r. */
} slab;

CR_INLINE void note(slab *own, size_t r, size_t view) {
    own->lists[(size_t)own->lengths[r]++ * SLAB_ROWS + r] = (uint32_t)view + 1;
}

static void search_across(slab *own, size_t first, size_t end) {
    cr_view view = own->rows->views[first];
    const double *shift = own->shift + first;
    for (size_t r = 0, width = end - first; r < own->count; r++) {
        const double *row =
            view.data + (ptrdiff_t)cr_gram_row(own->rows, own->top + r) * view.stride;
        for (size_t j = 0; j < width; j += WORD) {
            uint64_t differ = 0;
            UNROLLED for (size_t k = 0; k < WORD; k += CR_LANES) {
                if (j + k >= width) break;
                size_t at = j + k;
                __builtin_prefetch(row + at + FETCH_AHEAD);
                differ |= (uint64_t)cr_lane_bits(cr_load(row + at) != cr_load(shift + at)) << k;
            }
            for (; differ; differ &= differ - 1)
                note(own, r, first + j + (size_t)__builtin_ctzll(differ));
        }
    }
}

static void search_down(slab *own, size_t j) {
    const cr_gram_rows *rows = own->rows;
    cr_view view = rows->views[j];
    uint64_t differ = 0;
    if (view.stride == 1 && !rows->index && own->count == SLAB_ROWS) {
        const double *column = view.data + rows->first + own->top;
        UNROLLED for (int r = 0; r < SLAB_ROWS; r += CR_LANES) {
            __builtin_prefetch(column + r + SLAB_ROWS, 0, 2);
            differ |= (uint64_t)cr_lane_bits(cr_load(column + r) != own->shift[j]) << r;
        }
    } else {
        for (size_t r = 0; r < own->count; r++)
            differ |= (uint64_t)(cr_at(view, cr_gram_row(rows, own->top + r)) != own->shift[j])
                      << r;
    }
    for (; differ; differ &= differ - 1) note(own, (size_t)__builtin_ctzll(differ), j);
}

static void search(slab *own) {
    const cr_gram_rows *rows = own->rows;
    for (size_t r = 0; r < own->count; r++) own->lists[r] = 0, own->lengths[r] = 1;
    for (size_t first = 0, end; first < rows->n_views; first = end) {
        end = first + cr_adjacent_columns(rows->views + first, rows->n_views - first);
        if (end > first)
            search_across(own, first, end);
        else
            search_down(own, end++);
    }
}

/* False if a square is out of range. `values` has room for the row. */
static bool add_row(const slab *own, size_t r, cr_dd *values, cr_sums triangle) {
    const uint32_t *list = own->lists + r;
    size_t row = cr_gram_row(own->rows, own->top + r);
    cr_dd weight = cr_dd_of(weight_of(own->rows, own->top + r));
    for (size_t k = 0; k < own->lengths[r]; k++) {
        size_t i = list[k * SLAB_ROWS];
        values[k] =
            i ? cr_two_sum(cr_at(own->rows->views[i - 1], row), -own->shift[i - 1]) : cr_dd_of(1);
        cr_dd weighted = cr_dd_mul(values[k], weight);
        double square = weighted.hi * values[k].hi;
        if (!(square >= CR_LEAST_SQUARE && square <= CR_MOST_SQUARE * 0x1p-32)) return false;
        cr_sums sums = cr_sums_from(triangle, cr_triangle(i));
        for (size_t m = 0; m <= k; m++) {
            size_t j = list[m * SLAB_ROWS];
            cr_sums_set(sums, j, cr_dd_add(cr_sums_get(sums, j), cr_dd_mul(weighted, values[m])));
        }
    }
    return true;
}

bool cr_gram_sparse(const cr_gram_rows *rows, double *scratch, double *shift, cr_sums triangle,
                    cr_weight_tally *tally) {
    if (!starts_sparse(rows)) return false;
    size_t n = rows->n_views + 1, products = 0, most = rows->count * cr_triangle(2 * n / SHARE);
    choose_shift(rows, shift);
    memset(triangle.hi, 0, cr_triangle(n) * sizeof(double));
    memset(triangle.lo, 0, cr_triangle(n) * sizeof(double));
    cr_panel *panel = (cr_panel *)scratch;
    cr_dd *values = (cr_dd *)(panel->columns + STRIDE);
    slab own = {rows, shift, .lists = (uint32_t *)(values + n)};
    for (; own.top < rows->count; own.top += SLAB_ROWS) {
        own.count = cr_smaller(rows->count - own.top, SLAB_ROWS);
        search(&own);
        for (size_t r = 0; r < own.count; r++) {
            products += cr_triangle(own.lengths[r]);
            if (products > most || !add_row(&own, r, values, triangle)) return false;
        }
        if (!rows->weights) continue;
        for (size_t r = 0; r < SLAB_ROWS; r++) panel->columns[r] = r < own.count;
        cr_pack_weights(rows, own.top, own.count, panel->columns, panel, tally);
    }
    return true;
}
