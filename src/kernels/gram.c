/* The Gram matrix in plain doubles, and the test of whether that was enough. */
#include "kernels/gram_panel.h"

enum { SIDE = CR_REGISTERS == 32 ? 5 : 3 };
enum { BAND_ROWS = 30 }; /* Of the factor, which share each reading of the rows above them. */

typedef struct {
    const double *data;
    size_t stride;
} strip;

/* dots[i * SIDE + j] = a[i] . b[j] for i < height, and for j <= i alone on the diagonal. */
CR_INLINE void dot_tile(int height, bool diagonal, strip a, strip b, size_t length,
                        cr_lookahead *ahead, double *dots) {
    cr_vec sums[SIDE * SIDE] = {{0}};
    size_t rate = take_rounds(ahead);
    const char *const *next = ahead->next;
    for (size_t r = 0; r < length; r += CR_LANES) {
        cr_vec left[SIDE];
        UNROLLED for (int i = 0; i < height; i++) left[i] = cr_load(a.data + i * a.stride + r);
        UNROLLED for (int j = 0; j < row_length(diagonal, height - 1, SIDE); j++) {
            cr_vec right = cr_load(b.data + j * b.stride + r);
            UNROLLED for (int i = diagonal ? j : 0; i < height; i++) {
                sums[i * SIDE + j] = cr_madd(left[i], right, sums[i * SIDE + j]);
            }
        }
        next = fetch(next, rate);
    }
    ahead->next = next;
    total_each(sums, height * SIDE);
    UNROLLED for (int k = 0; k < height * SIDE; k += CR_LANES) {
        cr_store(dots + k, sums[k / CR_LANES]);
    }
}

typedef struct {
    cr_panel *panel;
    size_t length;
    bool weighted;
    cr_lookahead ahead;
    double *triangle;
} product;

CR_INLINE void add_tile(int height, bool diagonal, product *job, strip a, size_t i0, size_t j0) {
    double dots[SIDE * SIDE + CR_LANES];
    strip b = {job->panel->columns + j0 * STRIDE, STRIDE};
    dot_tile(height, diagonal, a, b, job->length, &job->ahead, dots);
    UNROLLED for (int i = 0; i < height; i++) {
        double *row = job->triangle + cr_triangle(i0 + i) + j0;
        UNROLLED for (int j = 0; j < row_length(diagonal, i, SIDE); j++) row[j] +=
            dots[i * SIDE + j];
    }
}

/* The triangle's rows from i0, in the cached columns from j0. */
CR_INLINE void add_strip(int height, product *job, size_t i0, size_t j0) {
    cr_panel *panel = job->panel;
    strip a = {panel->columns + i0 * STRIDE, STRIDE};
    if (job->weighted) {
        for (size_t r = 0, length = job->length; r < length; r += CR_LANES) {
            cr_vec weights = cr_load(panel->weights + r);
            UNROLLED for (int i = 0; i < height; i++) {
                cr_store(panel->strip + i * STRIDE + r, weights * cr_load(a.data + i * STRIDE + r));
            }
        }
        a.data = panel->strip;
    }
    size_t end = j0 + CACHED_COLUMNS;
    for (size_t j = j0; j < cr_smaller(i0, end); j += SIDE) add_tile(height, false, job, a, i0, j);
    if (i0 < end) add_tile(height, true, job, a, i0, i0);
}

static void add_panel(product *job, size_t n) {
    for (size_t j0 = 0; j0 < n; j0 += CACHED_COLUMNS) {
        size_t i0 = j0;
        for (; i0 + SIDE <= n; i0 += SIDE) add_strip(SIDE, job, i0, j0);
        if (n - i0 == 1) add_strip(1, job, i0, j0);
        if (n - i0 == 2) add_strip(2, job, i0, j0);
#if CR_REGISTERS == 32
        if (n - i0 == 3) add_strip(3, job, i0, j0);
        if (n - i0 == 4) add_strip(4, job, i0, j0);
#endif
    }
}

static void plain(const cr_gram_rows *rows, const double *shift, double *scratch, double *triangle,
                  cr_weight_tally *tally) {
    size_t n = rows->n_views + 1, tiles = cr_triangle((n + SIDE - 1) / SIDE);
    product job = {.panel = (cr_panel *)scratch, .weighted = is_weighted(rows)};
    job.triangle = triangle;
    for (cr_gram_rows rest = *rows; rest.count;) {
        size_t count = cr_smaller(rest.count, CR_PANEL_ROWS);
        cr_pack_panel(&rest, shift, job.panel, tally);
        job.length = whole_vectors(count);
        job.ahead = cr_look_ahead(&rest, tiles, job.panel);
        add_panel(&job, n);
        cr_trace_underflow(job.panel, n, job.length, triangle);
        rest.first += count;
        rest.count -= count;
    }
}

/* Finishes the tile at (i0, j0) of the Cholesky factor, whose rows are in `a` and `b` and whose
 * diagonal is kept apart, as reciprocals. Returns how many of the rows succeeded. */
CR_INLINE size_t factor_tile(const double *triangle, double least, size_t height, size_t i0,
                             size_t j0, double *a, size_t a_stride, strip b, double *reciprocals) {
    double dots[SIDE * SIDE + CR_LANES];
    dot_tile(SIDE, false, (strip){a, a_stride}, b, whole_vectors(j0), &(cr_lookahead){0}, dots);
    for (size_t i = 0; i < height; i++) {
        const double *given = triangle + cr_triangle(i0 + i) + j0;
        double *row = a + i * a_stride + j0;
        UNROLLED for (size_t j = 0; j < SIDE; j++) {
            double rest = given[j] - dots[i * SIDE + j];
            UNROLLED for (size_t k = 0; k < j; k++) rest -= row[k] * b.data[j * b.stride + j0 + k];
            if (j0 + j < i0 + i) {
                row[j] = rest * reciprocals[j0 + j];
                continue;
            }
            rest -= least * given[j];
            bool sound = rest > 0 && given[j] >= CR_LEAST_SQUARE && given[j] <= CR_MOST_SQUARE;
            if (!sound && given[j] != 0) return i;
            reciprocals[j0 + j] = sound ? 1 / sqrt(rest) : 0;
            break;
        }
    }
    return height;
}

/* They are the rows of G - least * diag(G) that have a Cholesky factor. LAPACK's would make the
 * workers take turns. */
static size_t conditioned_rows(size_t n, const double *triangle, double least, double *scratch) {
    double *reciprocals = scratch, *factor = scratch + whole_vectors(n), *band = factor;
    for (size_t top = 0; top < n; top += BAND_ROWS) {
        size_t bottom = cr_smaller(top + BAND_ROWS, n);
        strip b = {factor, 0};
        double *a = band;
        for (size_t j0 = 0; j0 < bottom; j0 += SIDE) {
            b = (strip){b.data + SIDE * b.stride, whole_vectors(j0 + SIDE)};
            a = band;
            for (size_t i0 = top, stride; i0 < bottom; i0 += SIDE, a += SIDE * stride) {
                size_t height = cr_smaller(SIDE, n - i0);
                stride = whole_vectors(i0 + SIDE);
                if (j0 == 0) memset(a, 0, SIDE * stride * sizeof *a);
                if (i0 < j0) continue;
                size_t done =
                    factor_tile(triangle, least, height, i0, j0, a, stride, b, reciprocals);
                if (done < height) return i0 + done;
            }
        }
        band = a;
    }
    return n;
}

/* The panel is followed by its rows as double-doubles; the factor takes the place of both. */
static size_t scratch_size(size_t n_views) {
    size_t n = n_views + 1 + CR_LANES + SIDE;
    size_t panel = sizeof(cr_panel) / sizeof(double) + 3 * n * STRIDE;
    size_t factor = cr_triangle(n) + n * (CR_LANES + SIDE);
    return cr_larger(panel, factor);
}

const cr_gram_kernels CR_KERNELS(cr_gram) = {
    .scratch_size = scratch_size,
    .plain = plain,
    .conditioned_rows = conditioned_rows,
    .exact = cr_gram_exact,
    .lay_rows = cr_lay_rows,
    .add_cells = cr_add_cells,

    .add = cr_add_sums,
    .add_multiple = cr_add_scaled_sums,
    .add_moved = cr_add_moved,
};
