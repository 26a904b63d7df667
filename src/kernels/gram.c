/* The Gram matrix in plain doubles. While it is made, each band of SIDE rows of the triangle holds
 * its entries a tile at a time, so that a tile's totals are added as whole vectors. */
#include "kernels/gram_panel.h"

enum {
    SIDE = CR_REGISTERS == 32 ? 5 : 3,
    LEAST_LEAD = 2048 /* Values between those being fetched and those being copied. */
};

/* The lanes of dots[k] add up to the tile's entry k, a[i] . b[j]. A diagonal tile has j <= i alone,
 * and `mirrored` says that its a is its b. */
CR_INLINE void dot_tile(int height, bool diagonal, bool mirrored, const double *a, const double *b,
                        size_t length, cr_vec *dots) {
    UNROLLED for (int k = 0; k < SIDE * SIDE; k++) dots[k] = (cr_vec){0};
    for (size_t r = 0; r < length; r += CR_LANES) {
        cr_vec left[SIDE];
        UNROLLED for (int i = 0; i < height; i++) left[i] = cr_load(a + i * STRIDE + r);
        UNROLLED for (int j = 0; j < row_length(diagonal, height - 1, SIDE); j++) {
            cr_vec right = mirrored ? left[j] : cr_load(b + j * STRIDE + r);
            UNROLLED for (int i = diagonal ? j : 0; i < height; i++) {
                int k = tile_entries(diagonal, i, SIDE) + j;
                dots[k] = cr_madd(left[i], right, dots[k]);
            }
        }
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

CR_INLINE void add_tile(int height, bool diagonal, bool mirrored, product *job, const double *a,
                        size_t i0, size_t j0) {
    cr_vec dots[SIDE * SIDE];
    int entries = tile_entries(diagonal, height, SIDE);
    /* The copying overlaps the products only if it comes before their totals. If the loop might not
     * run, GCC moves the totals up to it. */
    if (!job->length) __builtin_unreachable();
    dot_tile(height, diagonal, mirrored, a, job->columns + j0 * STRIDE, job->length, dots);
    job->products += entries;
    fetch_up_to(&job->fetch, due(&job->fetch, job->products));
    copy_up_to(&job->copy, due(&job->copy, job->products), job->next_columns);
    total_each(dots, entries);
    double *tile = job->triangle + cr_triangle(i0) + j0 * height;
    UNROLLED for (int k = 0; k < entries; k += CR_LANES) {
        if (entries - k == 1)
            tile[k] += dots[k / CR_LANES][0];
        else
            cr_store_up_to(tile + k, entries - k,
                           cr_load_up_to(tile + k, entries - k) + dots[k / CR_LANES]);
    }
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
    for (size_t j = j0; j < cr_smaller(i0, end); j += SIDE)
        add_tile(height, false, false, job, a, i0, j);
    if (i0 >= end) return;
    if (job->weighted)
        add_tile(height, true, false, job, a, i0, i0);
    else
        add_tile(height, true, true, job, a, i0, i0);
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

/* Puts the triangle in the order of tiles, or back in that of rows. `spare` has room for a band. */
static void reorder(bool to_tiles, size_t n, double *triangle, double *spare) {
    for (size_t i0 = SIDE; i0 < n; i0 += SIDE) {
        size_t height = cr_smaller(SIDE, n - i0);
        double *band = triangle + cr_triangle(i0);
        memcpy(spare, band, (cr_triangle(i0 + height) - cr_triangle(i0)) * sizeof *band);
        for (size_t i = 0, by_rows = 0; i < height; i++) {
            for (size_t j0 = 0; j0 <= i0; j0 += SIDE) {
                size_t by_tiles = j0 * height + tile_entries(j0 == i0, i, SIDE);
                for (int j = 0; j < row_length(j0 == i0, i, SIDE); j++, by_rows++, by_tiles++)
                    band[to_tiles ? by_tiles : by_rows] = spare[to_tiles ? by_rows : by_tiles];
            }
        }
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
    reorder(true, n, triangle, panel->columns);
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
        zeros = zeros && cr_trace_underflow(columns, n, job.length, SIDE, triangle);
    }
    reorder(false, n, triangle, panel->columns);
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
