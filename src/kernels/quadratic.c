/* Rows are turned into a panel with a column's values side by side, so that each lane is a row. The
 * means of a row-major matrix are found where it lies, by the same sums in the same order: a row's
 * answer does not depend on its neighbours, its place or the layout. */
#include "kernels/quadratic.h"

#include "base/sizes.h"
#include "kernels/vector.h"

enum { STRIPS = 3, ROWS = STRIPS * CR_LANES, WIDTH = CR_REGISTERS / 4, LINE = 8 };
enum { FETCH_AHEAD = 512 }; /* Doubles. */

CR_INLINE bool are_side_by_side(const cr_view *columns, size_t count) {
    bool adjacent = true;
    UNROLLED for (size_t i = 1; i < count; i++) adjacent &=
        (uintptr_t)columns[i].data == (uintptr_t)columns[0].data + i * sizeof(double) &&
        columns[i].stride == columns[0].stride;
    return adjacent;
}

CR_INLINE void pack_square(cr_view first, size_t row, const double *centre, double *panel) {
    const double *from = first.data + (ptrdiff_t)row * first.stride;
    cr_vec shift = cr_load(centre);
    UNROLLED for (int strip = 0; strip < STRIPS; strip++) {
        cr_vec square[CR_LANES];
        UNROLLED for (int i = 0; i < CR_LANES; i++, from += first.stride) {
            square[i] = cr_load(from) - shift;
            __builtin_prefetch(from + 2 * ROWS * first.stride, 0, 2);
        }
        cr_transpose(square);
        UNROLLED for (int i = 0; i < CR_LANES; i++)
            cr_store(panel + i * ROWS + strip * CR_LANES, square[i]);
    }
}

static void pack_column(cr_view column, size_t row, size_t count, double centre, double *panel) {
    if (count == ROWS && column.stride == 1) {
        UNROLLED for (int i = 0; i < ROWS; i += CR_LANES)
            cr_store(panel + i, cr_load(column.data + row + i) - centre);
        UNROLLED for (int i = 0; i < ROWS; i += LINE)
            __builtin_prefetch(column.data + row + 4 * ROWS + i, 0, 2);
        return;
    }
    for (size_t i = 0; i < count; i++) panel[i] = cr_at(column, row + i) - centre;
    for (size_t i = count; i < ROWS; i++) panel[i] = 0;
}

static void pack(const cr_quadratic_form *form, const cr_view *columns, size_t row, size_t count,
                 double *panel) {
    for (size_t j = 0; j < form->p;) {
        /* A last square may overlap the one before it. */
        size_t start = j + CR_LANES <= form->p || form->p < CR_LANES ? j : form->p - CR_LANES;
        if (count == ROWS && form->p >= CR_LANES && columns[j].stride != 1 &&
            are_side_by_side(columns + start, CR_LANES)) {
            pack_square(columns[start], row, form->centre + start, panel + start * ROWS);
            j = start + CR_LANES;
        } else {
            pack_column(columns[j], row, count, form->centre[j], panel + j * ROWS);
            j++;
        }
    }
}

CR_INLINE void add_column(const double *column, const double *weights, int from,
                          cr_vec sums[WIDTH][STRIPS]) {
    cr_vec values[STRIPS];
    UNROLLED for (int s = 0; s < STRIPS; s++) values[s] = cr_load(column + s * CR_LANES);
    UNROLLED for (int k = from; k < WIDTH; k++) UNROLLED for (int s = 0; s < STRIPS; s++)
        sums[k][s] = cr_madd(cr_splat(weights[k]), values[s], sums[k][s]);
}

static void add_squares(const cr_quadratic_form *form, const double *panel, cr_vec totals[STRIPS]) {
    const double *tile = form->tiles;
    for (size_t first = 0; first < form->p; first += WIDTH) {
        cr_vec sums[WIDTH][STRIPS];
        UNROLLED for (int k = 0; k < WIDTH; k++) UNROLLED for (int s = 0; s < STRIPS; s++)
            sums[k][s] = (cr_vec){0};
        size_t full = form->triangular ? first : form->p;
        for (size_t j = 0; j < full; j++, tile += WIDTH)
            add_column(panel + j * ROWS, tile, 0, sums);
        UNROLLED for (int i = 0; i < WIDTH; i++) {
            if (full + i >= form->p) break;
            add_column(panel + (full + i) * ROWS, tile, i, sums);
            tile += WIDTH;
        }
        UNROLLED for (int k = 0; k < WIDTH; k++) UNROLLED for (int s = 0; s < STRIPS; s++)
            totals[s] = cr_madd(sums[k][s], sums[k][s], totals[s]);
    }
}

CR_INLINE void put(const cr_vec values[STRIPS], double plus, size_t count, double *to) {
    UNROLLED for (size_t s = 0, at = 0; s < STRIPS; s++, at += CR_LANES) {
        if (at < count) cr_store_up_to(to + at, count - at, values[s] + plus);
    }
}

/* A mean is the total of CR_LANES sums, each of every CR_LANES-th column. */
CR_INLINE void add_means(const cr_quadratic_form *form, const double *panel, cr_vec means[STRIPS]) {
    for (size_t lane = 0; lane < cr_smaller(form->p, CR_LANES); lane++) {
        cr_vec sums[STRIPS] = {{0}};
        for (size_t j = lane; j < form->p; j += CR_LANES)
            UNROLLED for (int s = 0; s < STRIPS; s++) sums[s] = cr_madd(
                cr_splat(form->slopes[j]), cr_load(panel + j * ROWS + s * CR_LANES), sums[s]);
        UNROLLED for (int s = 0; s < STRIPS; s++) means[s] += sums[s];
    }
}

/* A vector's worth of columns from j, of which `left` remain, in CR_LANES rows. Later rows are
 * fetched in the order in which they lie in a whole matrix. */
CR_INLINE void add_square(const cr_quadratic_form *form, cr_view rows, size_t j, size_t left,
                          cr_vec sums[CR_LANES]) {
    const double *ahead = rows.data + CR_LANES * (rows.stride + (ptrdiff_t)j) + FETCH_AHEAD;
    const double *row = rows.data + j;
    cr_vec centre = cr_load_up_to(form->centre + j, left);
    cr_vec slopes = cr_load_up_to(form->slopes + j, left);
    UNROLLED for (int i = 0; i < CR_LANES; i++, row += rows.stride) {
        __asm__(""
                : "+r"(row), "+r"(ahead)); /* Or GCC keeps a pointer for each, and spills them. */
        __builtin_prefetch(ahead + i * CR_LANES);
        sums[i] = cr_madd(slopes, cr_load_up_to(row, left) - centre, sums[i]);
    }
}

/* Returns how many of the rows make whole vectors. */
static size_t means_in_place(cr_quadratic_form form, cr_view matrix, size_t rows, double level,
                             double *means) {
    size_t rest = form.p % CR_LANES, row = 0;
    for (; row + CR_LANES <= rows; row += CR_LANES, matrix.data += CR_LANES * matrix.stride) {
        cr_vec sums[CR_LANES], total = {0};
        UNROLLED for (int i = 0; i < CR_LANES; i++) sums[i] = (cr_vec){0};
        for (size_t j = 0; j < form.p - rest; j += CR_LANES)
            add_square(&form, matrix, j, CR_LANES, sums);
        if (rest) add_square(&form, matrix, form.p - rest, rest, sums);
        cr_transpose(sums);
        UNROLLED for (int lane = 0; lane < CR_LANES; lane++) total += sums[lane];
        cr_store(means + row, level + total);
    }
    return row;
}

static void evaluate(const cr_quadratic_form *form, const cr_view *columns, size_t rows,
                     double level, double floor, double *panel, double *means, double *squares) {
    size_t row = 0;
    if (!squares && form->p >= CR_LANES / 2 && are_side_by_side(columns, form->p))
        row = means_in_place(*form, *columns, rows, level, means);
    for (; row < rows; row += ROWS) {
        size_t count = cr_smaller(rows - row, ROWS);
        pack(form, columns, row, count, panel);
        cr_vec sums[STRIPS] = {{0}}, totals[STRIPS] = {{0}};
        add_means(form, panel, sums);
        put(sums, level, count, means + row);
        if (!squares) continue;
        add_squares(form, panel, totals);
        put(totals, floor, count, squares + row);
    }
}

const cr_quadratic_kernels CR_KERNELS(cr_quadratic) = {WIDTH, ROWS, evaluate};
