/* Summing one part's rows: in plain doubles if that proves accurate enough, and else exactly. */
#include "base/error.h"
#include "base/sizes.h"
#include "math/matrix.h"
#include "summary/add.h"
#include "summary/pairs.h"

#include <string.h>

enum {
    FEWEST_PLAIN_ROWS = 1024, /* Fewer go the exact way, which then costs next to nothing. */
    SAMPLE_ROWS = 16
};

/* Plain sums are kept if the rows' own Gram matrix, scaled to a unit diagonal, has no eigenvalue
 * below these. Their rounding is then small beside those rows' squares in every direction, and so
 * beside the squares of any table that has the rows. The last column, the response, is allowed to
 * come closer to the others: that costs digits of the residual, not of the coefficients. */
#define LEAST_EIGENVALUE 0x1p-12
#define LEAST_WITH_RESPONSE 0x1p-20

/* Completes work->fresh, whose sums are set, and adds it to the part. */
static credo_status add_fresh(cr_summary *summary, int32_t part, const cr_gram_rows *rows,
                              cr_weight_tally tally, credo_error *err) {
    cr_record *fresh = summary->workspace->fresh;
    cr_part_totals *totals = cr_totals(fresh);
    totals->rows = rows->weights ? cr_dd_of(tally.counts) : cr_sums_get(cr_record_sums(fresh), 0);
    totals->log_weights = cr_dd_of(tally.log_weights);
    return cr_merge_part(summary, part, fresh, err);
}

/* The mean of the first rows, in a form that is exact for a constant. */
static double rough_mean(cr_view view, const cr_gram_rows *rows) {
    double first = cr_at(view, cr_gram_row(rows, 0)), sum = 0;
    for (size_t r = 1; r < SAMPLE_ROWS; r++) sum += cr_at(view, cr_gram_row(rows, r)) - first;
    return first + sum / SAMPLE_ROWS;
}

/* How many leading rows of work->fresh, scaled to a unit diagonal, make a matrix with no eigenvalue
 * below `least`: those of G - least * diag(G) that have a Cholesky factor. A column of zeros is
 * passed over, and one out of range ends them. */
static size_t conditioned_rows(const cr_workspace *work, double least) {
    enum { BAND = 32 }; /* Rows read together, so that whole cache lines are written. */
    const double *triangle = work->fresh->data;
    size_t n = work->n_views + 1;
    for (size_t top = 0; top < n; top += BAND)
        for (size_t j = 0, bottom = cr_smaller(top + BAND, n); j < bottom; j++)
            for (size_t i = cr_larger(top, j); i < bottom; i++)
                work->square[j * n + i] = triangle[cr_triangle(i) + j];
    for (double *pivot = work->square; pivot < work->square + n * n; pivot += n + 1) {
        bool in_range = *pivot >= CR_LEAST_SQUARE && *pivot <= CR_MOST_SQUARE;
        *pivot = in_range ? *pivot - least * *pivot : *pivot == 0;
    }
    return cr_cholesky(n, work->square);
}

/* `leniency` scales the limits. */
static bool well_conditioned(const cr_workspace *work, double leniency) {
    size_t n = work->n_views + 1, good = conditioned_rows(work, leniency * LEAST_EIGENVALUE);
    if (good == n - 1) good = conditioned_rows(work, leniency * LEAST_WITH_RESPONSE);
    return good == n;
}

/* Sums the rows into work->fresh in plain doubles, and says whether that was accurate enough. A
 * poor shift fails the test as any other near dependence does, and so does a NaN. */
static bool sum_plainly(cr_summary *summary, const cr_gram_rows *rows, cr_weight_tally *tally) {
    cr_workspace *work = summary->workspace;
    double *triangle = work->fresh->data, *shift = cr_totals(work->fresh)->shift;
    for (size_t j = 0; j < rows->n_views; j++) shift[j] = rough_mean(rows->views[j], rows);
    memset(triangle, 0, 2 * sizeof *triangle * work->fresh->size);

    /* A look at the first rows saves most of the work on data that is plainly hopeless. */
    const cr_gram_kernels *kernels = summary->kernels;
    size_t n = rows->n_views + 1;
    cr_gram_rows head = *rows, rest = *rows;
    head.count = (2 * n / CR_PANEL_ROWS + 1) * CR_PANEL_ROWS;
    if (16 * head.count <= rows->count) {
        kernels->plain(&head, shift, work->scratch, triangle, tally);
        if (!well_conditioned(work, 1.0 / 8)) return false;
        rest.first += head.count;
        rest.count -= head.count;
    }
    kernels->plain(&rest, shift, work->scratch, triangle, tally);
    return well_conditioned(work, 1);
}

/* Adds the panel that was just added to the part to its cells too. */
static credo_status add_cells(cr_summary *summary, const cr_block *block, int32_t part,
                              const cr_gram_rows *rows, credo_error *err) {
    const size_t *widths = summary->shape.widths;
    double *scratch = summary->workspace->scratch;
    summary->kernels->lay_rows(rows, widths[0], scratch, summary->move);
    cr_view_range own = {0, widths[0]};
    for (size_t s = 1; s < summary->shape.n_segments; s++) {
        const cr_hash *table = cr_table_of(summary, s, 0);
        const int32_t *cells = block->segments[s].cells;
        cr_slot slots[CR_PANEL_ROWS];
        for (size_t r = 0; r < rows->count && r < CR_PANEL_ROWS; r++) {
            cr_key key = {part, s, 0, cells[cr_gram_row(rows, r)], 0};
            const cr_record *cell = cr_need_record(summary, table, key);
            if (!cell) return cr_no_memory(err);
            slots[r] = (cr_slot)(cell->data - summary->records.pool);
        }
        own = (cr_view_range){own.first + own.width, widths[s]};
        summary->kernels->add_cells(rows, widths[0], scratch, own,
                                    (cr_targets){summary->records.pool, slots});
    }
    return CREDO_OK;
}

static credo_status refuse_values(const cr_gram_rows *rows, credo_error *err) {
    double largest = 0;
    for (size_t r = 0; r < rows->count && r < CR_PANEL_ROWS; r++) {
        for (size_t j = 0; j < rows->n_views; j++) {
            double value = cr_at(rows->views[j], cr_gram_row(rows, r));
            if (fabs(value) > fabs(largest) || isnan(value)) largest = value;
        }
    }
    return cr_fail(err, CREDO_EDATA,
                   "values such as %g are too large to square and sum; rescale their column%s",
                   largest, rows->weights || rows->counts ? ", or the weights or counts" : "");
}

static credo_status add_exactly(cr_summary *summary, const cr_block *block, int32_t part,
                                cr_gram_rows rows, credo_error *err) {
    cr_workspace *work = summary->workspace;
    for (;; rows.first += CR_PANEL_ROWS, rows.count -= CR_PANEL_ROWS) {
        cr_weight_tally tally = {0};
        if (!summary->kernels->exact(&rows, summary->shape.widths[0], work->scratch,
                                     cr_totals(work->fresh)->shift, cr_record_sums(work->fresh),
                                     &tally))
            return refuse_values(&rows, err);
        CR_TRY(add_fresh(summary, part, &rows, tally, err));
        if (summary->shape.n_segments > 1) CR_TRY(add_cells(summary, block, part, &rows, err));
        if (rows.count <= CR_PANEL_ROWS) return CREDO_OK;
    }
}

/* Factors could explain a column almost perfectly without the test seeing it, so they always go the
 * exact way. */
credo_status cr_add_part(cr_summary *summary, const cr_block *block, int32_t part,
                         const cr_gram_rows *rows, credo_error *err) {
    cr_workspace *work = summary->workspace;
    size_t n = rows->n_views + 1;
    if (summary->shape.n_segments == 1) {
        cr_weight_tally tally = {0};
        if (summary->kernels->sparse(rows, work->scratch, cr_totals(work->fresh)->shift,
                                     cr_record_sums(work->fresh), &tally))
            return add_fresh(summary, part, rows, tally, err);
    }
    if (summary->shape.n_segments == 1 && rows->count >= cr_larger(FEWEST_PLAIN_ROWS, n)) {
        cr_weight_tally tally = {0};
        if (!work->square) work->square = cr_arena_alloc(&summary->arena, n, n * sizeof(double));
        if (!work->square) return cr_no_memory(err);
        if (sum_plainly(summary, rows, &tally)) return add_fresh(summary, part, rows, tally, err);
    }
    CR_TRY(add_exactly(summary, block, part, *rows, err));
    return cr_add_pairs(summary, block, part, rows, err);
}
