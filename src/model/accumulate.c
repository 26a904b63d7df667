#include "model/accumulate.h"

#include "base/error.h"
#include "base/threads.h"

#include <math.h>
#include <stdlib.h>

/* Counts must stay positive, and their products clear of slow subnormal numbers. */
static const double FAINTEST = 1e-100;

typedef struct {
    void *sums;
    double rows; /* Since the last commit, with repeats; counted only when forgetting. */
    double *counts;
    size_t capacity;
} worker_sums;

typedef struct {
    const cr_accumulator *accumulator;
    const cr_design_info *about;
    void *total;
    worker_sums *workers;
    double log_forget;
} pass;

/* Fades each row by those after it in the block, and the worker's earlier rows by all of them. A
 * row repeated c times fades as c rows in turn would. */
static credo_status add_fading(const pass *self, worker_sums *own, const cr_block *block,
                               credo_error *err) {
    if (!CR_RESERVE(own->counts, own->capacity, block->rows)) return cr_no_memory(err);
    double later = 0, one_row = expm1(self->log_forget);
    for (size_t row = block->rows; row-- > 0;) {
        double repeats = block->counts ? block->counts[row] : 1;
        double fresh = repeats == 1 ? 1 : expm1(repeats * self->log_forget) / one_row;
        own->counts[row] = fmax(fresh * exp(later * self->log_forget), FAINTEST);
        later += repeats;
    }
    cr_block faded = *block;
    faded.counts = own->counts;
    own->rows += later;
    self->accumulator->discount(own->sums, fmax(exp(later * self->log_forget), FAINTEST));
    return self->accumulator->add(own->sums, &faded, err);
}

static credo_status visit(void *context, int worker, cr_block *block, credo_error *err) {
    const pass *self = context;
    worker_sums *own = &self->workers[worker];
    if (block->rows == 0) return CREDO_OK;
    if (!own->sums) CR_TRY(self->accumulator->create(&self->about->shape, &own->sums, err));
    if (self->log_forget < 0) return add_fading(self, own, block, err);
    return self->accumulator->add(own->sums, block, err);
}

static credo_status commit(void *context, int worker, credo_error *err) {
    const pass *self = context;
    worker_sums *own = &self->workers[worker];
    if (own->rows > 0)
        self->accumulator->discount(self->total, fmax(exp(own->rows * self->log_forget), FAINTEST));
    own->rows = 0;
    return own->sums ? self->accumulator->drain(self->total, own->sums, err) : CREDO_OK;
}

credo_status cr_accumulate_into(const cr_accumulator *accumulator, void *total, void **sums,
                                cr_design *design, credo_table *table, double forget,
                                const credo_run *run, cr_scan_totals *totals, credo_error *err) {
    int workers = cr_workers(run);
    pass self = {accumulator, cr_design_about(design), total,
                 calloc((size_t)workers, sizeof(worker_sums)), log(forget)};
    if (!self.workers) return cr_no_memory(err);
    for (int i = 0; i < workers; i++) self.workers[i].sums = sums[i];
    cr_block_scan scan = {.response = true,
                          .keep_gaps = accumulator->keep_gaps,
                          .optimistic = accumulator->optimistic && forget == 1,
                          .batch_rows = accumulator->batch_rows,
                          .visit = visit,
                          .commit = commit,
                          .context = &self,
                          .workers = workers,
                          .run = run};
    credo_status status = cr_design_scan(design, table, &scan, totals, err);
    for (int i = 0; i < workers; i++) {
        sums[i] = self.workers[i].sums;
        free(self.workers[i].counts);
    }
    free(self.workers);
    return status;
}

credo_status cr_accumulate(const cr_accumulator *accumulator, credo_model *model,
                           const credo_model *previous, credo_table *table, double forget,
                           const credo_run *run, cr_scan_totals *totals, credo_error *err) {
    const cr_family_store *store = model->family->store;
    const cr_design_info *about = cr_design_about(model->design);
    CR_TRY(previous ? store->merge(&model->state, model->design, previous->state, NULL, err)
                    : accumulator->create(&about->shape, &model->state, err));
    credo_run fixed = CR_OPTIONS(credo_run, run);
    fixed.threads = cr_workers(run);
    void **sums = calloc((size_t)fixed.threads, sizeof *sums);
    if (!sums) return cr_no_memory(err);
    credo_status status = cr_accumulate_into(accumulator, model->state, sums, model->design, table,
                                             forget, &fixed, totals, err);
    for (int i = 0; i < fixed.threads; i++)
        if (sums[i]) store->free(sums[i]);
    free(sums);
    return status;
}
