/* Adding a block: its rows are sorted by part, and summed a part at a time. */
#include "summary/add.h"

#include "base/error.h"
#include "base/sizes.h"

#include <stdlib.h>

enum {
    BATCH_ROWS = 2048,
    FACTORS_BATCH_ROWS = 8192, /* For designs of at most NARROW values. */
    NARROW = 64,
    PARTS_BATCH_VALUES = 1 << 20,
    TURN_ROWS = 4096,
    FETCHED_ROWS = 64
};

void cr_workspace_free(cr_workspace *work) {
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
    cr_workspace *work = CR_NEW(arena, cr_workspace, 1);
    cr_view *views = CR_NEW(arena, cr_view, n_views);
    cr_record *fresh = cr_arena_alloc(arena, 1, fresh_size);
    /* Not from the arena: to zero it would take longer than a small table does. */
    size_t size = (summary->kernels->scratch_size(n_views) / 8 + 1) * 64;
    double *scratch = arena->failed ? NULL : aligned_alloc(64, size);
    if (!scratch) return false;
    cr_advise_huge(scratch, size);
    fresh->size = (uint32_t)cr_record_size(&summary->shape, 0, 0);
    *work = (cr_workspace){.n_views = n_views, .views = views, .scratch = scratch, .fresh = fresh};
    summary->workspace = work;
    return true;
}

size_t cr_summary_batch_rows(const cr_shape *shape) {
    size_t n = count_views(shape) + shape->n_segments;
    /* Long enough to pay for the test of conditioning, or for committing many parts or cells. */
    size_t rows = cr_larger(3 * n, BATCH_ROWS);
    if (shape->n_segments > 1) rows = n <= NARROW ? FACTORS_BATCH_ROWS : BATCH_ROWS;
    if (shape->has_parts && PARTS_BATCH_VALUES / n > rows) rows = PARTS_BATCH_VALUES / n;
    return rows / CR_PANEL_ROWS * CR_PANEL_ROWS;
}

/* A stable counting sort. It lists the parts that are present, and puts their rows in work->order;
 * those of part k end at ends[k], which the caller sets back to 0. */
static bool sort_rows(cr_workspace *work, const cr_block *block, size_t *n_present) {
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
    const cr_workspace *work = summary->workspace;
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
    const cr_workspace *work = summary->workspace;
    size_t turns = n_present ? block->rows / (n_present * (TURN_ROWS + 4 * work->n_views)) + 1 : 0;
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
            CR_TRY(cr_add_part(summary, block, (int32_t)part, &rows, err));
        }
    }
    return CREDO_OK;
}

static credo_status add_block(cr_summary *summary, const cr_block *block, credo_error *err) {
    if (!summary->workspace && !make_workspace(summary)) return cr_no_memory(err);
    cr_workspace *work = summary->workspace;
    for (size_t s = 0, j = 0; s < summary->shape.n_segments; s++)
        for (size_t k = 0; k < summary->shape.widths[s]; k++)
            work->views[j++] = block->segments[s].values[k];
    cr_gram_rows rows = {.n_views = work->n_views,
                         .views = work->views,
                         .count = block->rows,
                         .weights = block->weights,
                         .counts = block->counts};
    if (!summary->shape.has_parts || !block->parts)
        return cr_add_part(summary, block, 0, &rows, err);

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
