/* The Gram matrix in plain doubles. */
#include "kernels/gram_panel.h"

enum {
    SIDE = CR_REGISTERS == 32 ? 5 : 3,
    LEAST_LEAD = 2048 /* Values between those being fetched and those being copied. */
};

/* The lanes of dots[i * SIDE + j] add up to a[i] . b[j], for i < height, and for j <= i alone on
 * the diagonal. */
CR_INLINE void dot_tile(int height, bool diagonal, const double *a, const double *b, size_t length,
                        cr_vec *dots) {
    UNROLLED for (int k = 0; k < SIDE * SIDE; k++) dots[k] = (cr_vec){0};
    for (size_t r = 0; r < length; r += CR_LANES) {
        cr_vec left[SIDE];
        UNROLLED for (int i = 0; i < height; i++) left[i] = cr_load(a + i * STRIDE + r);
        UNROLLED for (int j = 0; j < row_length(diagonal, height - 1, SIDE); j++) {
            cr_vec right = cr_load(b + j * STRIDE + r);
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

CR_INLINE void add_tile(int height, bool diagonal, product *job, const double *a, size_t i0,
                        size_t j0) {
    cr_vec dots[SIDE * SIDE];
    /* The copying overlaps the products only if it comes before their totals. If the loop might not
     * run, GCC moves the totals up to it. */
    if (!job->length) __builtin_unreachable();
    dot_tile(height, diagonal, a, job->columns + j0 * STRIDE, job->length, dots);
    job->products += tile_entries(diagonal, height, SIDE);
    fetch_up_to(&job->fetch, due(&job->fetch, job->products));
    copy_up_to(&job->copy, due(&job->copy, job->products), job->next_columns);
    total_rows(height, diagonal, dots);
    add_to_triangle(height, diagonal, dots, job->triangle, i0, j0);
}

/* The triangle's rows from i0, in the cached columns from j0. */
CR_INLINE void add_strip(int height, product *job, size_t i0, size_t j0) {
    cr_panel *panel = job->panel;
    const double *a = job->columns + i0 * STRIDE;
    if (job->weighted) {
        for (size_t r = 0, length = job->length; r < length; r += CR_LANES) {
            cr_vec weights = cr_load(panel->weights + r);
            UNROLLED for (int i = 0; i < height; i++) {
                cr_store(panel->strip + i * STRIDE + r, weights * cr_load(a + i * STRIDE + r));
            }
        }
        a = panel->strip;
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

static size_t scratch_size(size_t n_views) {
    size_t bytes = sizeof(cr_panel) + cr_most_steps(n_views) * sizeof(cr_step);
    return bytes / sizeof(double) + room_for_columns(n_views);
}

const cr_gram_kernels CR_KERNELS(cr_gram) = {
    .scratch_size = scratch_size,
    .plain = plain,
    .sparse = cr_gram_sparse,
    .exact = cr_gram_exact,
    .lay_rows = cr_lay_rows,
    .add_cells = cr_add_cells,

    .add = cr_add_sums,
    .add_multiple = cr_add_scaled_sums,
    .add_moved = cr_add_moved,
};
