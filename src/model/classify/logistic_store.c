/* What logistic regression keeps: a summary of the columns, which gives the prior and the start,
 * and the likelihood about the mode. Only learning sees rows, so the search happens there. */
#include "base/error.h"
#include "base/threads.h"
#include "math/special.h"
#include "model/classify/families.h"
#include "model/classify/search.h"
#include "table/remembered.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROW_MEGABYTES = 1024 };

static size_t verdict_count(const cr_likelihoods *likelihoods) {
    return likelihoods->n_curves * likelihoods->n_groups;
}

static void release(void *state) {
    cr_logistic_state *self = state;
    cr_summary_free(self->classes);
    cr_likelihoods_free(self->likelihoods);
    free(self);
}

static cr_occupancy occupancy(const void *state) {
    return cr_summary_occupancy(((const cr_logistic_state *)state)->classes);
}

static double rows(const void *state, int32_t part) {
    return cr_summary_rows(((const cr_logistic_state *)state)->classes, part);
}

static credo_status add_classes(cr_logistic_state *self, const cr_design *design,
                                const cr_summary *from, const cr_mapping *mapping,
                                credo_error *err) {
    if (!self->classes)
        CR_TRY(cr_summary_create(&cr_design_about(design)->shape, &self->classes, err));
    return cr_summary_merge(self->classes, from, mapping, 1, err);
}

static credo_status start_posterior(cr_logistic_state *self, const cr_design *design,
                                    credo_error *err) {
    CR_TRY(cr_likelihoods_create(design, &self->likelihoods, err));
    self->verdicts =
        CR_NEW(&self->likelihoods->arena, cr_verdict, verdict_count(self->likelihoods));
    return self->verdicts ? CREDO_OK : cr_no_memory(err);
}

/* The mapping's parts are groups. */
static credo_status copy_posterior(cr_logistic_state *self, const cr_design *design,
                                   const cr_logistic_state *from, const cr_mapping *mapping,
                                   credo_error *err) {
    CR_TRY(start_posterior(self, design, err));
    size_t had = from->likelihoods->n_groups, has = self->likelihoods->n_groups;
    for (size_t i = 0; i < verdict_count(from->likelihoods); i++) {
        size_t group = mapping && mapping->parts ? (size_t)mapping->parts[i % had] : i % had;
        self->verdicts[i / had * has + group] = from->verdicts[i];
    }
    self->scale = from->scale;
    self->updates = from->updates;
    return cr_likelihoods_merge(self->likelihoods, from->likelihoods, mapping, err);
}

static credo_status merge(void **into, const cr_design *design, const void *from,
                          const cr_mapping *mapping, credo_error *err) {
    cr_logistic_state *self = *into;
    const cr_logistic_state *added = from;
    if (self && (self->likelihoods || added->likelihoods))
        return cr_fail(err, CREDO_EARG,
                       "logistic models cannot be merged, because each has lost its rows; fit all "
                       "the files together, or update one model with the others' rows");
    if (!self && !(self = *into = calloc(1, sizeof *self))) return cr_no_memory(err);
    CR_TRY(add_classes(self, design, added->classes, mapping, err));
    /* A posterior is found for a tidy design, so a copy never renumbers it. */
    return added->likelihoods ? copy_posterior(self, design, added, NULL, err) : CREDO_OK;
}

/* The first pass is that of lda. */
static credo_status summarise(credo_model *model, const cr_logistic_state *before,
                              credo_table *table, double forget, const credo_run *run,
                              cr_scan_totals *totals, credo_error *err) {
    credo_model plain = {.family = &cr_lda_family, .design = model->design};
    credo_model previous = {.state = before ? before->classes : NULL};
    credo_status status =
        cr_summary_store.learn(&plain, before ? &previous : NULL, table, forget, run, totals, err);
    ((cr_logistic_state *)model->state)->classes = plain.state;
    return status;
}

/* Puts the previous posterior in the numbering of the model, which `mapping` has tidied. */
static credo_status carry_over(const credo_model *model, const credo_model *previous,
                               cr_mapping mapping, cr_arena *arena, cr_logistic_state *earlier,
                               credo_error *err) {
    const cr_design_info *then = cr_design_about(previous->design),
                         *now = cr_design_about(model->design);
    const cr_logistic_state *before = previous->state;
    size_t n_groups = before->likelihoods->n_groups;
    int32_t *groups = CR_NEW(arena, int32_t, n_groups);
    cr_segment_mapping *segments =
        cr_arena_copy(arena, mapping.segments, now->shape.n_segments, sizeof *segments);
    if (arena->failed) return cr_no_memory(err);
    for (size_t g = 0; now->by && g < n_groups; g++) {
        groups[g] = cr_levels_find(now->groups, cr_levels_name(then->groups, (int32_t)g));
        if (groups[g] == CR_GAP)
            return cr_fail(err, CREDO_EDATA, "the model has a group with no rows");
    }
    segments[0].values = NULL; /* Tidying moves no values, and here there is one more. */
    return copy_posterior(earlier, model->design, before, &(cr_mapping){segments, groups, n_groups},
                          err);
}

/* The search needs the baselines and the order of the classes, so it cannot wait to be tidied. */
static credo_status tidy(credo_model *model, const credo_model *previous,
                         cr_logistic_state *earlier, credo_error *err) {
    cr_logistic_state *self = model->state;
    cr_summary *untidy = self->classes;
    cr_arena arena = {0};
    cr_mapping mapping;
    self->classes = NULL;
    credo_status status =
        cr_design_tidy(model->design, cr_summary_occupancy(untidy), &arena, &mapping, err);
    if (status == CREDO_OK) status = add_classes(self, model->design, untidy, &mapping, err);
    if (status == CREDO_OK && previous)
        status = carry_over(model, previous, mapping, &arena, earlier, err);
    cr_summary_free(untidy);
    cr_arena_free(&arena);
    return status;
}

static credo_status iterate(cr_search *search, const cr_likelihoods *earlier, credo_table *table,
                            double forget, const credo_run *run, cr_likelihoods **total,
                            credo_error *err) {
    if (!earlier) CR_TRY(cr_search_head_start(search, table, forget, run, err));
    do {
        cr_likelihoods_free(*total);
        CR_TRY(cr_likelihoods_create(search->model->design, total, err));
        if (earlier) CR_TRY(cr_likelihoods_merge(*total, earlier, NULL, err));
        CR_TRY(cr_search_pass(search, table, forget, run, *total, err));
        CR_TRY(cr_search_step(search, *total, run, err));
    } while (search->searching);
    return CREDO_OK;
}

/* `previous` is NULL or has a posterior. */
static credo_status find_mode(credo_model *model, const credo_model *previous, credo_table *table,
                              double forget, const credo_run *run, credo_error *err) {
    cr_logistic_state *self = model->state, earlier = {0};
    cr_search search = {0};
    cr_likelihoods *total = NULL;
    credo_status status = tidy(model, previous, &earlier, err);
    if (status == CREDO_OK)
        status = cr_search_create(model, previous ? &earlier : NULL, cr_workers(run), &search, err);
    if (status == CREDO_OK)
        status = iterate(&search, earlier.likelihoods, table, forget, run, &total, err);
    if (status == CREDO_OK) status = cr_search_finish(&search, &total, self, err);
    self->updates = previous ? earlier.updates + 1 : 0;
    cr_likelihoods_free(total);
    cr_likelihoods_free(earlier.likelihoods);
    cr_arena_free(&search.arena);
    return status;
}

/* A table that knows its length is in memory already. */
static size_t row_budget(const credo_table *table) {
    const char *setting = getenv("CREDO_ROW_MEGABYTES");
    double megabytes = DEFAULT_ROW_MEGABYTES;
    if (setting) cr_parse_double(setting, setting + strlen(setting), &megabytes);
    return table->rows >= 0 || !(megabytes > 0)
               ? 0
               : (size_t)fmin(megabytes * 0x1p20, (double)(SIZE_MAX / 4));
}

static credo_status learn(credo_model *model, const credo_model *previous, credo_table *table,
                          double forget, const credo_run *run, cr_scan_totals *totals,
                          credo_error *err) {
    const cr_logistic_state *before = previous ? previous->state : NULL;
    bool has_posterior = before && before->likelihoods;
    if (!(model->state = calloc(1, sizeof(cr_logistic_state)))) return cr_no_memory(err);
    if (model->summary_only && !has_posterior)
        return summarise(model, before, table, forget, run, totals, err);
    if (before && !has_posterior && rows(before, CR_ANY_PART) > 0)
        return cr_refuse_mere_summary(err);
    credo_table *kept;
    CR_TRY(cr_table_remember(table, row_budget(table), &kept, err));
    credo_status status = summarise(model, before, kept, forget, run, totals, err);
    if (status == CREDO_OK && rows(model->state, CR_ANY_PART) > 0)
        status = find_mode(model, has_posterior ? previous : NULL, kept, forget, run, err);
    credo_table_free(kept);
    return status;
}

/* The summary; then, if there is a posterior, its scale, updates, verdicts and likelihoods. */
static void pack(const void *state, cr_buffer *out) {
    const cr_logistic_state *self = state;
    size_t begun = cr_begin_run(out);
    cr_summary_pack(self->classes, out);
    cr_end_run(out, begun);
    if (!self->likelihoods) return;
    begun = cr_begin_run(out);
    cr_pack(out, self->scale);
    cr_pack(out, self->updates);
    cr_buffer_add(out, self->verdicts, verdict_count(self->likelihoods) * sizeof(cr_verdict));
    cr_end_run(out, begun);
    cr_likelihoods_pack(self->likelihoods, out);
}

static credo_status unpack_into(cr_logistic_state *self, const cr_design *design, cr_unpacking in,
                                credo_error *err) {
    cr_unpacking run = cr_unpack_run(&in);
    void *classes = NULL;
    credo_status status = cr_summary_store.unpack(design, run.next, run.left, &classes, err);
    self->classes = classes;
    if (status != CREDO_OK || !in.left) return status;
    CR_TRY(start_posterior(self, design, err));
    run = cr_unpack_run(&in);
    self->scale = cr_unpack(&run, DBL_TRUE_MIN, INFINITY);
    self->updates = cr_unpack(&run, 0, INFINITY);
    cr_unpack_array(&run, (double *)self->verdicts, 2 * verdict_count(self->likelihoods));
    if (run.damaged || run.left)
        return cr_fail(err, CREDO_EDATA, "its logistic posterior is damaged");
    return cr_likelihoods_unpack(self->likelihoods, design, in, err);
}

static credo_status unpack(const cr_design *design, const double *packed, size_t count,
                           void **state, credo_error *err) {
    cr_logistic_state *self = calloc(1, sizeof *self);
    if (!self) return cr_no_memory(err);
    credo_status status = unpack_into(self, design, (cr_unpacking){packed, count, false}, err);
    if (status != CREDO_OK) release(self);
    *state = status == CREDO_OK ? self : NULL;
    return status;
}

const cr_family_store cr_logistic_store = {learn, merge, occupancy, rows, pack, unpack, release};
