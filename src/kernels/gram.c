/* The Gram matrix in plain doubles, and the test of whether that was enough. */
#include "kernels/gram_panel.h"

enum { SIDE = CR_REGISTERS == 32 ? 5 : 3 };
enum {
    LEAST_LEAD = 2048,  /* Values between those being fetched and those being copied. */
    BAND_ROWS = 30      /* Of the factor, which share each reading of the rows above them. */
};

typedef struct {
    const double *data;
    size_t stride;
} strip;

/* The lanes of dots[i * SIDE + j] add up to a[i] . b[j], for i < height, and for j <= i alone on
 * the diagonal. */
CR_INLINE void dot_tile(int height, bool diagonal, strip a, strip b, size_t length, cr_vec *dots) {
    UNROLLED for (int k = 0; k < SIDE * SIDE; k++) dots[k] = (cr_vec){0};
    for (size_t r = 0; r < length; r += CR_LANES) {
        cr_vec left[SIDE];
        UNROLLED for (int i = 0; i < height; i++) left[i] = cr_load(a.data + i * a.stride + r);
        UNROLLED for (int j = 0; j < row_length(diagonal, height - 1, SIDE); j++) {
            cr_vec right = cr_load(b.data + j * b.stride + r);
            UNROLLED for (int i = diagonal ? j : 0; i < height; i++) {
                dots[i * SIDE + j] = cr_madd(left[i], right, dots[i * SIDE + j]);
            }
        }
    }
}

/* Makes a[i] . b[j] lane j of the vectors from dots[i * SIDE]. */
CR_INLINE void total_rows(int height, bool diagonal, cr_vec *dots) {
    UNROLLED for (int i = 0; i < height; i++) {
        total_each(dots + i * SIDE, row_length(diagonal, i, SIDE));
    }
}

/* One slab of rows is multiplied while the next is copied and a later one is fetched. */
typedef struct {
    cr_panel *panel;
    double *columns, *next_columns;
    size_t length;
    bool weighted;
    cr_walk copy, fetch;
    size_t products; /* Made of this slab so far. */
    double *triangle;
} product;

CR_INLINE void add_to_triangle(int height, bool diagonal, cr_vec *dots, double *triangle, size_t i0,
                               size_t j0) {
#define EACH_VECTOR                                                                                \
    UNROLLED for (int i = 0; i < height; i++)                                                      \
        UNROLLED for (int j = 0, left = row_length(diagonal, i, SIDE); left > 0;                   \
                      j++, left -= CR_LANES)
#define PLACE (triangle + cr_triangle(i0 + i) + j0 + j * CR_LANES)
    /* A partial load would wait for any store within its whole width, so the loads go first. */
    EACH_VECTOR dots[i * SIDE + j] += cr_load_up_to(PLACE, left);
    EACH_VECTOR cr_store_up_to(PLACE, left, dots[i * SIDE + j]);
}

CR_INLINE void add_tile(int height, bool diagonal, product *job, strip a, size_t i0, size_t j0) {
    cr_vec dots[SIDE * SIDE];
    /* The copying overlaps the products only if it comes before their totals. If the loop might not
     * run, GCC moves the totals up to it. */
    if (!job->length) __builtin_unreachable();
    dot_tile(height, diagonal, a, (strip){job->columns + j0 * STRIDE, STRIDE}, job->length, dots);
    job->products += tile_entries(diagonal, height, SIDE);
    fetch_up_to(&job->fetch, due(&job->fetch, job->products));
    copy_up_to(&job->copy, due(&job->copy, job->products), job->next_columns);
    total_rows(height, diagonal, dots);
    add_to_triangle(height, diagonal, dots, job->triangle, i0, j0);
}

/* The triangle's rows from i0, in the cached columns from j0. */
CR_INLINE void add_strip(int height, product *job, size_t i0, size_t j0) {
    cr_panel *panel = job->panel;
    strip a = {job->columns + i0 * STRIDE, STRIDE};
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

/* Two short slabs stay in the first-level cache, but a wide triangle is better visited less often.
 */
static size_t slab_rows(size_t n) {
    return n <= 64 ? 64 : n * 128 <= MOST_FETCHED ? 128 : CR_PANEL_ROWS;
}

static void plain(const cr_gram_rows *rows, const double *shift, double *scratch, double *triangle,
                  cr_weight_tally *tally) {
    size_t n = rows->n_views + 1, height = slab_rows(n), products = cr_triangle(n);
    size_t lead = cr_larger(height, LEAST_LEAD / n);
    cr_panel *panel = (cr_panel *)scratch;
    product job = {.panel = panel,
                   .columns = panel->columns + (height < CR_PANEL_ROWS ? height : n * STRIDE),
                   .next_columns = panel->columns,
                   .weighted = is_weighted(rows),
                   .copy = cr_plan_copy(rows, height, shift, room_for_steps(panel, rows))};
    job.triangle = triangle;
    job.fetch = cr_plan_fetch(rows, height, (cr_step *)job.copy.end);
    set_constant(job.columns, height);
    set_constant(job.next_columns, height);
    cr_enter_slab(&job.copy, 0, products);
    bool zeros = true;
    for (size_t top = 0; top < rows->count; top += height) {
        size_t count = job.copy.count;
        double *columns = job.next_columns;
        cr_finish_slab(&job.copy, columns);
        cr_enter_slab(&job.copy, top + height, products);
        cr_enter_slab(&job.fetch, top + height + lead, products);
        job.next_columns = job.columns;
        job.columns = columns;
        job.length = whole_vectors(count);
        job.products = 0;
        if (job.weighted) cr_pack_weights(rows, top, count, columns, panel, tally);
        add_panel(&job, n);
        zeros = zeros && cr_trace_underflow(columns, n, job.length, triangle);
    }
}

/* Finishes the tile at (i0, j0) of the Cholesky factor, whose rows are in `a` and `b` and whose
 * diagonal is kept apart, as reciprocals. Returns how many of the rows succeeded. */
CR_INLINE size_t factor_tile(const double *triangle, double least, size_t height, size_t i0,
                             size_t j0, double *a, size_t a_stride, strip b, double *reciprocals) {
    cr_vec dots[SIDE * SIDE];
    dot_tile(SIDE, false, (strip){a, a_stride}, b, whole_vectors(j0), dots);
    total_rows(SIDE, false, dots);
    for (size_t i = 0; i < height; i++) {
        const double *given = triangle + cr_triangle(i0 + i) + j0;
        double *row = a + i * a_stride + j0;
        UNROLLED for (size_t j = 0; j < SIDE; j++) {
            double rest = given[j] - dots[i * SIDE + j / CR_LANES][j % CR_LANES];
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
    size_t panel = sizeof(cr_panel) / sizeof(double) + 3 * n * STRIDE +
                   cr_most_steps(n_views) * sizeof(cr_step) / sizeof(double);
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
