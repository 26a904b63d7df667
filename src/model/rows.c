#include "model/rows.h"

#include "base/error.h"
#include "model/result.h"

#include <stdlib.h>

typedef struct {
    cr_placer *placer;
    uint32_t *next_row; /* For each group: 0 between blocks, and a place in `order` within one. */
    uint32_t *order;    /* The block's rows by group, then the groups that have any. */
    size_t capacity;
    uint64_t visited, skipped; /* Of this block, and of all. */
} router;

typedef struct {
    const credo_model *model;
    const cr_row_scan *scan;
    cr_design *design;
    router *routers;
} routing;

credo_status cr_choose_unseen(const char *choice, bool *drop, credo_error *err) {
    static const char *const choices[] = {"error", "missing"};
    size_t index;
    credo_status status = cr_choose("value for --unseen", choice,
                                    (credo_strings){choices, CR_COUNT(choices)}, &index, err);
    *drop = index == 1;
    return status;
}

static void blame(cr_block *block, size_t row) {
    block->batch->failed_row = block->source_rows ? block->source_rows[row] : row;
}

static credo_status refuse_new_classes(const routing *self, cr_block *block, credo_error *err) {
    const cr_design_info *fitted = cr_design_about(self->model->design);
    size_t known = cr_levels_count(fitted->classes);
    for (size_t row = 0; row < block->rows; row++) {
        if ((size_t)block->classes[row] < known) continue;
        blame(block, row);
        return cr_fail(
            err, CREDO_EDATA, "column '%s' has the class '%.200s', which the model has not seen",
            fitted->response,
            cr_levels_name(cr_design_about(self->design)->classes, block->classes[row]).data);
    }
    return CREDO_OK;
}

static credo_status visit_group(const routing *self, int worker, size_t group,
                                const cr_block *block, const uint32_t *subset, size_t count,
                                credo_error *err) {
    const cr_group *fitted = &self->model->groups[group];
    if (!fitted->fit) return CREDO_OK;
    cr_rows rows;
    CR_TRY(
        cr_place(self->routers[worker].placer, fitted->layout, block, subset, count, &rows, err));
    self->routers[worker].visited += rows.rows;
    return rows.rows ? self->scan->visit(self->scan->blocks.context, worker, group, &rows, err)
                     : CREDO_OK;
}

/* A counting sort that touches only the groups in the block. */
static credo_status visit_groups(const routing *self, int worker, cr_block *block,
                                 credo_error *err) {
    router *own = &self->routers[worker];
    size_t n_groups = self->model->n_groups, n_present = 0;
    if (!own->next_row) own->next_row = calloc(n_groups, sizeof *own->next_row);
    if (!own->next_row || !CR_RESERVE(own->order, own->capacity, 2 * block->rows))
        return cr_no_memory(err);
    uint32_t *present = own->order + block->rows, start = 0;
    for (size_t row = 0; row < block->rows; row++) {
        uint32_t group = (uint32_t)block->groups[row];
        if (group < n_groups) {
            if (own->next_row[group]++ == 0) present[n_present++] = group;
        } else if (!self->scan->drop_unseen) {
            const cr_design_info *about = cr_design_about(self->design);
            blame(block, row);
            return cr_fail(err, CREDO_EDATA,
                           "column '%s' has the group '%.200s', which the model has not seen; "
                           "--unseen missing leaves such rows empty",
                           about->by, cr_levels_name(about->groups, (int32_t)group).data);
        }
    }
    /* If many are present, take them in the order in which their fits lie in memory. */
    for (size_t group = 0, i = 0; 8 * n_present > n_groups && i < n_present; group++)
        if (own->next_row[group]) present[i++] = (uint32_t)group;
    for (size_t i = 0; i < n_present; i++) {
        uint32_t count = own->next_row[present[i]];
        own->next_row[present[i]] = start;
        start += count;
    }
    for (uint32_t row = 0; row < block->rows; row++)
        if ((size_t)block->groups[row] < n_groups)
            own->order[own->next_row[block->groups[row]]++] = row;
    start = 0;
    for (size_t i = 0; i < n_present; i++) {
        uint32_t end = own->next_row[present[i]];
        own->next_row[present[i]] = 0;
        CR_TRY(visit_group(self, worker, present[i], block, own->order + start, end - start, err));
        start = end;
    }
    return CREDO_OK;
}

static credo_status visit(void *context, int worker, cr_block *block, credo_error *err) {
    const routing *self = context;
    const cr_row_scan *scan = self->scan;
    router *own = &self->routers[worker];
    if (!own->placer) own->placer = cr_placer_create(self->design, scan->drop_unseen);
    if (!own->placer) return cr_no_memory(err);
    if (block->classes) CR_TRY(refuse_new_classes(self, block, err));
    if (scan->begin) CR_TRY(scan->begin(scan->blocks.context, worker, block, err));
    own->visited = 0;
    if (block->rows)
        CR_TRY(self->model->groups[0].name ? visit_groups(self, worker, block, err)
                                           : visit_group(self, worker, 0, block, NULL, 0, err));
    if (scan->blocks.visit) CR_TRY(scan->blocks.visit(scan->blocks.context, worker, block, err));
    if (!block->recheck) own->skipped += block->rows - own->visited;
    return CREDO_OK;
}

static credo_status commit(void *context, int worker, credo_error *err) {
    const cr_block_scan *blocks = &((const routing *)context)->scan->blocks;
    return blocks->commit ? blocks->commit(blocks->context, worker, err) : CREDO_OK;
}

credo_status cr_model_scan(const credo_model *model, credo_table *table, const cr_row_scan *scan,
                           cr_scan_totals *totals, credo_error *err) {
    routing self = {model, scan, NULL, calloc((size_t)scan->blocks.workers, sizeof(router))};
    if (!self.routers) return cr_no_memory(err);
    cr_block_scan blocks = scan->blocks;
    blocks.keep_gaps = model->family->keeps_gaps;
    blocks.visit = visit;
    blocks.commit = commit;
    blocks.context = &self;
    /* Scanning adds levels, and the model is shared. */
    credo_status status = cr_design_copy(model->design, &self.design, err);
    if (status == CREDO_OK) status = cr_design_scan(self.design, table, &blocks, totals, err);
    for (int i = 0; i < blocks.workers; i++) {
        if (totals && status == CREDO_OK) totals->rows_skipped += self.routers[i].skipped;
        cr_placer_free(self.routers[i].placer);
        free(self.routers[i].next_row);
        free(self.routers[i].order);
    }
    free(self.routers);
    cr_design_free(self.design);
    return status;
}

void cr_note_skipped(json_t **record, const cr_scan_totals *totals) {
    if (totals->rows_skipped)
        cr_add_note(record, "rows whose group or level has no fit are left out: %llu here",
                    (unsigned long long)totals->rows_skipped);
}
