#include "kernels/marginals.h"

#include "kernels/adjacent.h"
#include "kernels/elementary.h"

enum { PREFETCH_BYTES = 2048 };

/* Welford's update of one vector of columns by one row. Returns which lanes are infinite. */
CR_INLINE cr_ivec add_values(cr_strip *strips, size_t column, cr_vec value, cr_vec mass) {
    cr_strip *strip = strips + column / CR_STRIP;
    size_t lane = column % CR_STRIP;
    cr_vec weight = cr_load(strip->weight + lane), mean = cr_load(strip->mean + lane);
    cr_ivec known = cr_magnitude(value) <= INFINITY;
    cr_vec origin = cr_blend(known & (weight == 0), value, cr_load(strip->origin + lane));
    cr_vec gap = cr_blend(known, (value - origin) - mean, cr_splat(0));
    cr_vec total = weight + mass, move = gap * (mass / total);
    cr_store(strip->origin + lane, origin);
    cr_store(strip->weight + lane, cr_blend(known, total, weight));
    cr_store(strip->mean + lane, mean + move);
    cr_store(strip->scatter + lane, cr_madd(weight * gap, move, cr_load(strip->scatter + lane)));
    return cr_magnitude(value) == INFINITY;
}

CR_INLINE cr_vec mass_of(const cr_marginal_rows *in, size_t row) {
    return cr_splat(in->mass ? in->mass[row] : 1);
}

static cr_ivec add_adjacent(const cr_marginal_rows in, size_t first, size_t count) {
    cr_ivec infinite = {0};
    const cr_view view = in.columns[first];
    for (size_t row = 0; row < in.rows; row++) {
        const double *values = view.data + (ptrdiff_t)row * view.stride;
        cr_strip *strips = in.strips[in.parts[row]];
        cr_vec mass = mass_of(&in, row);
        for (size_t j = 0; j < count; j += CR_LANES) {
            __builtin_prefetch((const char *)(values + j) + PREFETCH_BYTES);
            infinite |= add_values(strips, first + j, cr_load(values + j), mass);
        }
    }
    return infinite;
}

/* Up to a vector of rows of one column; a column past the last is all zero. */
CR_INLINE cr_vec load_column(const cr_marginal_rows *in, size_t column, size_t row) {
    cr_vec values = {0};
    if (column >= in->width) return values;
    cr_view view = in->columns[column];
    if (view.stride == 1) return cr_load_up_to(view.data + row, in->rows - row);
    for (size_t i = 0; i < CR_LANES && row + i < in->rows; i++) values[i] = cr_at(view, row + i);
    return values;
}

static cr_ivec add_scattered(const cr_marginal_rows in, size_t first) {
    cr_ivec infinite = {0};
    for (size_t row = 0; row < in.rows; row += CR_LANES) {
        cr_vec square[CR_LANES];
#pragma GCC unroll 8
        for (size_t j = 0; j < CR_LANES; j++) square[j] = load_column(&in, first + j, row);
        cr_transpose(square);
        for (size_t i = 0; i < CR_LANES && row + i < in.rows; i++)
            infinite |=
                add_values(in.strips[in.parts[row + i]], first, square[i], mass_of(&in, row + i));
    }
    return infinite;
}

static bool add(const cr_marginal_rows *rows) {
    cr_ivec infinite = {0};
    for (size_t first = 0; first < rows->width;) {
        size_t count = cr_adjacent_columns(rows->columns + first, rows->width - first);
        infinite |= count ? add_adjacent(*rows, first, count) : add_scattered(*rows, first);
        first += count ? count : CR_LANES;
    }
    for (int lane = 0; lane < CR_LANES; lane++)
        if (infinite[lane]) return false;
    return true;
}

const cr_marginal_kernels CR_KERNELS(cr_marginal) = {add};
