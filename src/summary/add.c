/* Adding a block: its rows are sorted by part, and each part's go the plain way or the exact. */
#include "base/error.h"
#include "summary/pairs.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_PLAIN_ROWS = 1024, /* Fewer go the exact way, which then costs next to nothing. */
    SAMPLE_ROWS = 16,
    FETCHED_ROWS = 64,
    BATCH_ROWS = 2048,
    NARROW = 64,
    FACTORS_BATCH_ROWS = 8192,
    TURN_ROWS = 4096,
    PARTS_BATCH_VALUES = 1 << 20
};

/* Plain sums are kept if the rows' own Gram matrix, scaled to a unit diagonal, has no eigenvalue
 * below these. Their rounding is then small beside those rows' squares in every direction, and so
 * beside the squares of any table that has the rows. The last column, the response, is allowed to
 * come closer to the others: that costs digits of the residual, not of the coefficients. */
#define LEAST_EIGENVALUE 0x1p-12
#define LEAST_WITH_RESPONSE 0x1p-20

typedef struct cr_workspace {
    size_t n_views;
    cr_view *views; /* Of all the segments, in order. */
    double *scratch;
    cr_record *fresh; /* The part's record of the rows in hand. */
    cr_summary *trial;
    uint32_t *order, *present, *ends; /* See sort_rows(). */
    size_t order_capacity, present_capacity, ends_capacity;
} workspace;

void cr_workspace_free(workspace *work) {
    if (!work) return;
    cr_summary_free(work->trial);
    free(work->order);
    free(work->present);
    free(work->ends);
    free(work->scratch);
}

static size_t count_views(const cr_shape *shape) {
    size_t count = 0;
    for (size_t s = 0; s < shape->n_segments; s++) count += shape->widths[s];
    return count;
}

static bool make_workspace(cr_summary *summary) {
    cr_arena *arena = &summary->arena;
    size_t n_views = count_views(&summary->shape);
    size_t fresh_size =
        sizeof(cr_record) + cr_record_length(&summary->shape, 0, 0) * sizeof(double);
    workspace *work = CR_NEW(arena, workspace, 1);
    cr_view *views = CR_NEW(arena, cr_view, n_views);
    cr_record *fresh = cr_arena_alloc(arena, 1, fresh_size);
    /* Not from the arena: to zero it would take longer than a small table does. */
    size_t size = (summary->kernels->scratch_size(n_views) / 8 + 1) * 64;
    double *scratch = arena->failed ? NULL : aligned_alloc(64, size);
    if (!scratch) return false;
    cr_advise_huge(scratch, size);
    fresh->size = (uint32_t)cr_record_size(&summary->shape, 0, 0);
    *work = (workspace){.n_views = n_views, .views = views, .scratch = scratch, .fresh = fresh};
    summary->workspace = work;
    return true;
}

size_t cr_summary_batch_rows(const cr_shape *shape) {
    size_t n = count_views(shape) + shape->n_segments;
    /* Long enough to pay for the test of conditioning, or for committing many parts or cells. */
    size_t rows = 3 * n > BATCH_ROWS ? 3 * n : BATCH_ROWS;
    if (shape->n_segments > 1) rows = n <= NARROW ? FACTORS_BATCH_ROWS : BATCH_ROWS;
    if (shape->has_parts && PARTS_BATCH_VALUES / n > rows) rows = PARTS_BATCH_VALUES / n;
    return rows / CR_PANEL_ROWS * CR_PANEL_ROWS;
}

/* Completes work->fresh, whose sums are set, and adds it to the part. */
static credo_status add_fresh(cr_summary *summary, int32_t part, const cr_gram_rows *rows,
                              cr_tally tally, credo_error *err) {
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

/* Of work->fresh. `leniency` scales the limits. */
static bool well_conditioned(const cr_summary *summary, double leniency) {
    const workspace *work = summary->workspace;
    const cr_gram_kernels *kernels = summary->kernels;
    const double *triangle = work->fresh->data;
    size_t n = work->n_views + 1;
    size_t good =
        kernels->conditioned_rows(n, triangle, leniency * LEAST_EIGENVALUE, work->scratch);
    if (good == n - 1)
        good =
            kernels->conditioned_rows(n, triangle, leniency * LEAST_WITH_RESPONSE, work->scratch);
    return good == n;
}

/* Sums the rows into work->fresh in plain doubles, and says whether that was accurate enough. A
 * poor shift fails the test as any other near dependence does, and so does a NaN. */
static bool sum_plainly(cr_summary *summary, const cr_gram_rows *rows, cr_tally *tally) {
    workspace *work = summary->workspace;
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
        if (!well_conditioned(summary, 1.0 / 8)) return false;
        rest.first += head.count;
        rest.count -= head.count;
    }
    kernels->plain(&rest, shift, work->scratch, triangle, tally);
    return well_conditioned(summary, 1);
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
    workspace *work = summary->workspace;
    for (;; rows.first += CR_PANEL_ROWS, rows.count -= CR_PANEL_ROWS) {
        cr_tally tally = {0};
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
static credo_status add_part(cr_summary *summary, const cr_block *block, int32_t part,
                             const cr_gram_rows *rows, credo_error *err) {
    cr_tally tally = {0};
    if (summary->shape.n_segments == 1 && rows->count >= FEWEST_PLAIN_ROWS &&
        rows->count > rows->n_views && sum_plainly(summary, rows, &tally))
        return add_fresh(summary, part, rows, tally, err);
    CR_TRY(add_exactly(summary, block, part, *rows, err));
    return cr_add_pairs(summary, block, part, rows, err);
}

/* A stable counting sort. It lists the parts that are present, and puts their rows in work->order;
 * those of part k end at ends[k], which the caller sets back to 0. */
static bool sort_rows(workspace *work, const cr_block *block, size_t *n_present) {
    const int32_t *parts = block->parts;
    int32_t last = 0;
    size_t rows = block->rows, count = 0;
    for (size_t r = 0; r < rows; r++) last = parts[r] > last ? parts[r] : last;
    if (!CR_RESERVE(work->ends, work->ends_capacity, (size_t)last + 1) ||
        !CR_RESERVE(work->present, work->present_capacity, (size_t)last + 1) ||
        !CR_RESERVE(work->order, work->order_capacity, rows))
        return false;
    uint32_t *ends = work->ends, *order = work->order, *present = work->present, start = 0;
    for (size_t r = 0; r < rows; r++)
        if (ends[parts[r]]++ == 0) present[count++] = (uint32_t)parts[r];
    for (size_t k = 0; k < count; k++) {
        uint32_t size = ends[present[k]];
        ends[present[k]] = start;
        start += size;
    }
    for (size_t r = 0; r < rows; r++) order[ends[parts[r]]++] = (uint32_t)r;
    *n_present = count;
    return true;
}

/* The rows of small parts lie far apart, so each part asks for those of a later one. */
static void fetch_part(const cr_summary *summary, size_t k) {
    const workspace *work = summary->workspace;
    uint32_t start = work->ends[work->present[k - 1]], end = work->ends[work->present[k]];
    cr_fetch_record(summary, (cr_key){.part = (int32_t)work->present[k]});
    if (end - start > FETCHED_ROWS || work->order[end - 1] - work->order[start] < end - start)
        return;
    for (size_t j = 0; j < work->n_views; j++) {
        cr_view view = work->views[j];
        for (size_t r = start; r < end; r++)
            __builtin_prefetch(view.data + work->order[r] * view.stride, 0, 2);
    }
}

/* A few interleaved parts take turns, so that each finds the rows of the others in the cache. */
static credo_status add_sorted(cr_summary *summary, const cr_block *block, cr_gram_rows rows,
                               size_t n_present, credo_error *err) {
    const workspace *work = summary->workspace;
    size_t turns = block->rows / (n_present * (TURN_ROWS + 4 * work->n_views)) + 1;
    for (size_t turn = 0; turn < turns; turn++) {
        for (size_t k = 0; k < n_present; k++) {
            uint32_t part = work->present[k], start = k ? work->ends[work->present[k - 1]] : 0;
            size_t size = work->ends[part] - start, done = size * turn / turns;
            const uint32_t *order = work->order + start + done;
            if (k + 1 < n_present) fetch_part(summary, k + 1);
            if (!(rows.count = size * (turn + 1) / turns - done)) continue;
            bool consecutive = order[rows.count - 1] - order[0] == rows.count - 1;
            rows.index = consecutive ? NULL : order;
            rows.first = consecutive ? order[0] : 0;
            CR_TRY(add_part(summary, block, (int32_t)part, &rows, err));
        }
    }
    return CREDO_OK;
}

static credo_status add_block(cr_summary *summary, const cr_block *block, credo_error *err) {
    if (!summary->workspace && !make_workspace(summary)) return cr_no_memory(err);
    workspace *work = summary->workspace;
    for (size_t s = 0, j = 0; s < summary->shape.n_segments; s++)
        for (size_t k = 0; k < summary->shape.widths[s]; k++)
            work->views[j++] = block->segments[s].values[k];
    cr_gram_rows rows = {work->n_views,  work->views,  0, block->rows, NULL,
                         block->weights, block->counts};
    if (!summary->shape.has_parts || !block->parts) return add_part(summary, block, 0, &rows, err);

    size_t n_present;
    if (!sort_rows(work, block, &n_present)) return cr_no_memory(err);
    credo_status status = add_sorted(summary, block, rows, n_present, err);
    for (size_t k = 0; k < n_present; k++) work->ends[work->present[k]] = 0;
    return status;
}

/* An unchecked block goes into an empty summary, which can be emptied again. */
credo_status cr_summary_add(cr_summary *summary, cr_block *block, credo_error *err) {
    if (block->rows == 0) return CREDO_OK;
    if (!block->unchecked) return add_block(summary, block, err);
    cr_summary *trial = summary;
    if (summary->records.used) {
        if (!summary->workspace && !make_workspace(summary)) return cr_no_memory(err);
        if (!summary->workspace->trial)
            CR_TRY(cr_summary_create(&summary->shape, &summary->workspace->trial, err));
        trial = summary->workspace->trial;
    }
    credo_status status = add_block(trial, block, err);
    if (status == CREDO_OK)
        return trial == summary ? status : cr_summary_drain(summary, trial, err);
    cr_summary_clear(trial);
    block->recheck = status == CREDO_EDATA;
    return block->recheck ? CREDO_OK : status;
}
