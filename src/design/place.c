/* Puts a block's rows in a layout's columns. */
#include "base/error.h"
#include "design/placement.h"
#include "design/plan.h"
#include "design/scan/gather.h"

#include <math.h>
#include <stdlib.h>

/* A copy of the levels of a segment's cells, so that rows take no lock. */
typedef struct {
    int32_t *levels;
    size_t count, capacity;
} cell_list;

struct cr_placer {
    const cr_design *design;
    bool drop_unseen;
    cr_scratch scratch;
    cr_view *dense;
    cr_sparse_entry *sparse;
    uint32_t *known_rows;
    size_t dense_capacity, sparse_capacity, row_capacity;
    size_t n_segments;
    cell_list cells[];
};

cr_placer *cr_placer_create(const cr_design *design, bool drop_unseen) {
    size_t n_segments = design->info.shape.n_segments;
    cr_placer *placer = calloc(1, sizeof *placer + n_segments * sizeof *placer->cells);
    if (!placer) return NULL;
    placer->design = design;
    placer->drop_unseen = drop_unseen;
    placer->n_segments = n_segments;
    return placer;
}

void cr_placer_free(cr_placer *placer) {
    if (!placer) return;
    for (size_t s = 0; s < placer->n_segments; s++) free(placer->cells[s].levels);
    cr_scratch_free(&placer->scratch);
    free(placer->dense);
    free(placer->sparse);
    free(placer->known_rows);
    free(placer);
}

static bool copy_new_cells(cr_placer *placer) {
    for (size_t s = 1; s < placer->n_segments; s++) {
        const cr_crossing *crossing = &placer->design->segments[s].crossing;
        cell_list *list = &placer->cells[s];
        size_t width = crossing->features.count;
        size_t count = width > 1 ? cr_count_cells(placer->design, crossing) : 0;
        if (!CR_RESERVE(list->levels, list->capacity, count * width)) return false;
        for (; list->count < count; list->count++)
            cr_cell_levels(placer->design, crossing, (int32_t)list->count,
                           list->levels + list->count * width);
    }
    return true;
}

/* One factor's levels in a block. */
typedef struct {
    const int32_t *cells;
    const int32_t *levels; /* NULL if the cells are the levels. */
    size_t width;
} level_column;

static level_column column_of(const cr_placer *placer, const cr_block *block, const cr_axis *axis) {
    const int32_t *levels = placer->cells[axis->segment].levels;
    return (level_column){block->segments[axis->segment].cells,
                          levels ? levels + axis->place : NULL,
                          placer->design->segments[axis->segment].crossing.features.count};
}

static int32_t level_at(level_column column, size_t row) {
    int32_t cell = column.cells[row];
    return column.levels && cell != CR_GAP ? column.levels[(size_t)cell * column.width] : cell;
}

static bool is_unseen(const cr_known_levels *levels, int32_t code) {
    return code != CR_GAP && cr_rank_of(levels, code) == CR_GAP;
}

static bool any_unseen(const cr_placer *placer, const struct cr_placement *placement,
                       const cr_block *block, cr_row_list rows) {
    for (size_t a = 0; a < placement->n_axes; a++) {
        const cr_axis *axis = &placement->axes[a];
        level_column column = column_of(placer, block, axis);
        for (size_t i = 0; i < rows.count; i++)
            if (is_unseen(axis->levels, level_at(column, cr_selected(rows, i)))) return true;
    }
    return false;
}

/* Such a row would not be here if the block had been checked. */
static bool has_unchecked_gap(const cr_block *block, size_t row) {
    for (size_t s = 0; block->unchecked && s < block->shape->n_segments; s++)
        for (size_t v = 0; v < block->shape->widths[s]; v++) {
            cr_view value = block->segments[s].values[v];
            if (value.data && !isfinite(cr_at(value, row))) return true;
        }
    return false;
}

static credo_status refuse_level(const cr_placer *placer, const cr_block *block,
                                 const cr_axis *axis, size_t row, credo_error *err) {
    const cr_feature *feature = &placer->design->features[axis->levels->feature];
    const cr_node *argument = feature->variable->argument;
    int32_t level = level_at(column_of(placer, block, axis), row);
    block->batch->failed_row = block->source_rows ? block->source_rows[row] : row;
    return cr_fail(err, CREDO_EDATA,
                   "column '%.200s' has the level '%.200s', which the model was not fitted with%s; "
                   "--unseen missing leaves such rows empty",
                   argument->kind == CR_NODE_NAME ? argument->name : feature->variable->name,
                   cr_levels_name(feature->factor.levels, level).data,
                   block->groups ? " in this group" : "");
}

static credo_status keep_known(cr_placer *placer, const struct cr_placement *placement,
                               const cr_block *block, cr_row_list *rows, credo_error *err) {
    if (!CR_RESERVE(placer->known_rows, placer->row_capacity, rows->count))
        return cr_no_memory(err);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = cr_selected(*rows, i);
        const cr_axis *axis = placement->axes, *end = axis + placement->n_axes;
        while (axis < end &&
               !is_unseen(axis->levels, level_at(column_of(placer, block, axis), row)))
            axis++;
        if (axis == end)
            placer->known_rows[kept++] = (uint32_t)row;
        else if (!placer->drop_unseen && !has_unchecked_gap(block, row))
            return refuse_level(placer, block, axis, row, err);
    }
    *rows = (cr_row_list){placer->known_rows, kept};
    return CREDO_OK;
}

static cr_view value_of(const cr_block *block, cr_column column) {
    static const double one = 1;
    return column.value ? block->segments[column.segment].values[column.value - 1]
                        : (cr_view){&one, 0};
}

static cr_sparse_entry follow(cr_placer *placer, const cr_route *route, const cr_block *block,
                              cr_row_list rows) {
    cr_scratch *scratch = &placer->scratch;
    int32_t *restrict columns = cr_scratch_codes(scratch), any_gap = 0;
    for (size_t i = 0; i < rows.count; i++) columns[i] = route->first;
    for (const cr_axis *axis = route->axes; axis < route->axes + route->n_axes; axis++) {
        level_column column = column_of(placer, block, axis);
        const cr_known_levels levels = *axis->levels;
        for (size_t i = 0; i < rows.count; i++) {
            int32_t code = level_at(column, cr_selected(rows, i));
            int32_t step = cr_rank_of(&levels, code) - axis->skipped;
            /* All ones, which is CR_GAP, if either is negative: baselines are too common to
             * branch on. */
            columns[i] = (columns[i] + step * axis->stride) | -((step | columns[i]) < 0);
            any_gap |= code;
        }
    }
    cr_view values = value_of(block, route->source);
    if (any_gap >= 0) return (cr_sparse_entry){columns, cr_gather(scratch, values, rows)};
    const int32_t *cells = block->segments[route->source.segment].cells;
    double *with_gaps = cr_scratch_numbers(scratch, 1);
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = cr_selected(rows, i);
        with_gaps[i] = cells[row] == CR_GAP ? NAN : cr_at(values, row);
    }
    return (cr_sparse_entry){columns, {with_gaps, 1}};
}

credo_status cr_place(cr_placer *placer, const cr_layout *layout, const cr_block *block,
                      const uint32_t *subset, size_t n_subset, cr_rows *out, credo_error *err) {
    enum { OTHER_NUMBERS = 4, OTHER_CODES = 2 };
    cr_scratch *scratch = &placer->scratch;
    cr_row_list rows = {subset, subset ? n_subset : block->rows};
    if (!copy_new_cells(placer)) return cr_no_memory(err);
    if (any_unseen(placer, layout->placement, block, rows))
        CR_TRY(keep_known(placer, layout->placement, block, &rows, err));
    size_t numbers = layout->n_sparse + (rows.rows ? layout->n_dense + OTHER_NUMBERS : 0);
    if (!CR_RESERVE(placer->dense, placer->dense_capacity, layout->n_dense) ||
        !CR_RESERVE(placer->sparse, placer->sparse_capacity, layout->n_sparse) ||
        !cr_scratch_reset(scratch, rows.count, numbers,
                          layout->n_sparse + (rows.rows ? OTHER_CODES : 0)))
        return cr_no_memory(err);
    for (size_t j = 0; j < layout->n_dense; j++)
        placer->dense[j] =
            cr_gather(scratch, value_of(block, layout->columns[layout->dense[j]]), rows);
    for (size_t j = 0; j < layout->n_sparse; j++)
        placer->sparse[j] = follow(placer, &layout->placement->routes[j], block, rows);
    *out = (cr_rows){rows.count, layout, placer->dense, placer->sparse, .source_rows = rows.rows};
    if (!placer->design->classes)
        out->response =
            cr_gather(scratch, block->segments[0].values[block->shape->widths[0] - 1], rows);
    out->classes = cr_gather_codes(scratch, block->classes, rows);
    out->weights = cr_gather_array(scratch, (cr_view){block->weights, 1}, rows);
    out->counts = cr_gather_array(scratch, (cr_view){block->counts, 1}, rows);
    out->offset = cr_gather_array(scratch, (cr_view){block->offset, 1}, rows);
    if (block->source_rows)
        out->source_rows =
            (const uint32_t *)cr_gather_codes(scratch, (const int32_t *)block->source_rows, rows);
    return CREDO_OK;
}
