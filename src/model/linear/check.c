/* The pass that checks a linear regression. */
#include "model/linear/check.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "model/linear/gaussian.h"
#include "model/rows.h"

#include <stdlib.h>

enum { DEFAULT_TOP = 5, BATCH_ROWS = 2 * CR_CHECK_ROWS };

/* What a worker has found since its last commit. Rows are numbered from the start of its chunk. */
typedef struct {
    CR_PER_WORKER cr_check_slice slice;
    cr_arena arena;
    double *scratch, *forecasts;
    size_t capacity;            /* Of `forecasts`. */
    cr_residual_tally *tallies; /* By group, made when first needed. */
    size_t *touched, n_touched; /* The groups that have rows. */
    cr_ranking ranking;
    uint64_t rows_read, first_unscored;
} worker_space;

typedef struct {
    cr_check found;
    const cr_forecaster **forecasters; /* By group. */
    worker_space *workers;
    uint64_t rows_read;
} checking;

static uint64_t row_number(const worker_space *own, const cr_rows *rows, size_t row) {
    return own->rows_read + cr_output_row(rows, row);
}

/* Cook's distance, or for new rows the squared standardised error. */
static bool rank_rows(const cr_subject *subject, size_t group, const cr_rows *rows, size_t first,
                      worker_space *own) {
    const cr_check_slice *s = &own->slice;
    double share = subject->leave_out ? 1 / fmax(subject->rank, 1) : 1;
    if (subject->exact_fit && subject->leave_out) return true;
    if (subject->kernels->largest(s, s->influence) * share < own->ranking.floor) return true;
    for (size_t i = 0; i < s->rows; i++) {
        if (!(s->influence[i] * share >= own->ranking.floor) || s->scored[i] == 0) continue;
        double observed = s->response[i] + (rows->offset ? rows->offset[first + i] : 0);
        double t = s->error[i] / subject->downdate.noise_scale / sqrt(s->variance[i]);
        cr_ranked_row row = {
            s->influence[i] * share, row_number(own, rows, first + i), group,         observed,
            observed - s->error[i],  subject->has_density ? t : NAN,   s->leverage[i]};
        if (!cr_ranking_add(&own->ranking, row)) return false;
    }
    return true;
}

static void find_unscored(const cr_rows *rows, size_t first, worker_space *own) {
    size_t i = 0;
    if (!memcmp(own->slice.scored, own->slice.count, own->slice.rows * sizeof(double))) return;
    while (own->slice.scored[i] > 0) i++;
    uint64_t row = row_number(own, rows, first + i) + 1;
    if (!own->first_unscored || row < own->first_unscored) own->first_unscored = row;
}

static credo_status visit(void *context, int worker, size_t group, const cr_rows *rows,
                          credo_error *err) {
    const checking *self = context;
    const cr_subject *subject = &self->found.subjects[group];
    worker_space *own = &self->workers[worker];
    cr_residual_tally *tally = &own->tallies[group];
    if (!tally->powers) *tally = cr_residual_tally_create(subject, &own->arena);
    if (own->arena.failed || !CR_RESERVE(own->forecasts, own->capacity, 2 * rows->rows))
        return cr_no_memory(err);
    if (tally->sums.rows == 0) own->touched[own->n_touched++] = group;

    double *mean = own->forecasts, *scale2 = mean + rows->rows;
    cr_rows less_offset = *rows; /* As the response is. */
    less_offset.offset = NULL;
    cr_forecast(self->forecasters[group], &less_offset, own->scratch, mean, scale2);
    cr_check_slice *slice = &own->slice;
    for (size_t first = 0; first < rows->rows; first += slice->rows) {
        slice->rows = cr_smaller(rows->rows - first, CR_CHECK_ROWS);
        memcpy(slice->mean, mean + first, slice->rows * sizeof *mean);
        memcpy(slice->scale2, scale2 + first, slice->rows * sizeof *scale2);
        cr_subject_predict(subject, rows, first, slice);
        cr_residual_tally_add(subject, rows, first, slice, tally);
        find_unscored(rows, first, own);
        if (!subject->leave_out && (own->first_unscored || isinf(tally->most_t2)))
            return cr_fail(err, CREDO_EDATA,
                           "a row lies so far from the model, by a factor above 1e150, that it "
                           "cannot be scored; check the table's units");
        if (!rank_rows(subject, group, rows, first, own)) return cr_no_memory(err);
    }
    return CREDO_OK;
}

static credo_status end_block(void *context, int worker, cr_block *block, credo_error *err) {
    (void)err;
    worker_space *own = &((checking *)context)->workers[worker];
    own->rows_read += block->batch->rows;
    return CREDO_OK;
}

static credo_status commit(void *context, int worker, credo_error *err) {
    checking *self = context;
    cr_check *found = &self->found;
    worker_space *own = &self->workers[worker];
    for (size_t i = 0; i < own->n_touched; i++) {
        size_t group = own->touched[i];
        cr_residual_tally_drain(&found->subjects[group], &found->tallies[group],
                                &own->tallies[group]);
    }
    if (!cr_ranking_drain(&found->ranking, &own->ranking, self->rows_read))
        return cr_no_memory(err);
    if (own->first_unscored && !found->first_unscored)
        found->first_unscored = self->rows_read + own->first_unscored;
    self->rows_read += own->rows_read;
    own->n_touched = own->rows_read = own->first_unscored = 0;
    return CREDO_OK;
}

static credo_status prepare_group(checking *self, size_t index, const cr_subject *previous,
                                  cr_arena *arena, size_t *scratch, credo_error *err) {
    cr_check *found = &self->found;
    cr_group group = found->model->groups[index];
    cr_subject *subject = &found->subjects[index];
    const cr_gaussian_fit *fit = group.fit;
    CR_TRY(cr_subject_create(fit->posterior, &fit->moments, group.layout, !found->options.new_rows,
                             found->options.level, previous, arena, subject, err));
    found->tallies[index] = cr_residual_tally_create(subject, arena);
    cr_gaussian_fit *judged = cr_arena_copy(arena, fit, 1, sizeof *fit);
    if (arena->failed) return cr_no_memory(err);
    judged->posterior = &subject->posterior;
    group.fit = judged;
    return cr_forecaster_create(&group, true, arena, &self->forecasters[index], scratch, err);
}

static credo_status prepare(checking *self, int workers, cr_arena *arena, credo_error *err) {
    size_t groups = self->found.model->n_groups, most_scratch = 0, scratch;
    self->found.subjects = CR_NEW(arena, cr_subject, groups);
    self->found.tallies = CR_NEW(arena, cr_residual_tally, groups);
    self->forecasters = CR_NEW(arena, const cr_forecaster *, groups);
    self->workers = CR_NEW(arena, worker_space, (size_t)workers);
    if (arena->failed) return cr_no_memory(err);
    const cr_subject *previous = NULL;
    for (size_t i = 0; i < groups; i++) {
        if (!self->found.model->groups[i].fit) continue;
        CR_TRY(prepare_group(self, i, previous, arena, &scratch, err));
        previous = &self->found.subjects[i];
        if (scratch > most_scratch) most_scratch = scratch;
    }
    for (worker_space *own = self->workers; own < self->workers + workers; own++) {
        own->scratch = CR_NEW(arena, double, most_scratch);
        own->tallies = CR_NEW(arena, cr_residual_tally, groups);
        own->touched = CR_NEW(arena, size_t, groups);
        own->ranking.most = self->found.ranking.most;
    }
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status require_fitted_rows(const cr_check *found, size_t group, const char *table,
                                        credo_error *err) {
    const cr_subject *subject = &found->subjects[group];
    const char *column, *name = found->model->groups[group].name;
    if (cr_are_fitted_rows(subject, &found->tallies[group], &column)) return CREDO_OK;
    double rows = found->tallies[group].sums.rows, fitted = subject->moments->rows;
    cr_buffer why = {0};
    if (name) cr_buffer_printf(&why, "in the group '%.60s', ", name);
    if (fabs(rows - fitted) > 1e-9 * fitted)
        cr_buffer_printf(&why, "it has %.0f rows and the model %s%.0f", rows,
                         fitted == round(fitted) ? "" : "about ", fitted);
    else
        cr_buffer_printf(&why, "the values%s%.60s differ", column ? " of " : "",
                         column ? column : "");
    credo_status status = cr_fail(err, CREDO_EDATA,
                                  "leave-one-out needs exactly the rows that the model was fitted "
                                  "to, and %.100s is not them: %s. "
                                  "For rows that it has not seen, pass --new. After an update or "
                                  "merge, give all the files; after --forget, only --new applies",
                                  table, cr_buffer_text(&why));
    cr_buffer_free(&why);
    return status;
}

static credo_status run(checking *self, credo_table *table, int workers, cr_arena *arena,
                        credo_error *err) {
    cr_check *found = &self->found;
    cr_row_scan scan = {.blocks = {.response = true,
                                   .batch_rows = BATCH_ROWS,
                                   .visit = end_block,
                                   .commit = commit,
                                   .context = self,
                                   .workers = workers,
                                   .run = found->options.run},
                        .visit = visit};
    CR_TRY(prepare(self, workers, arena, err));
    CR_TRY(cr_choose_unseen(found->options.unseen, &scan.drop_unseen, err));
    CR_TRY(cr_model_scan(found->model, table, &scan, &found->totals, err));
    cr_ranking_settle(&found->ranking);
    double rows = 0;
    for (size_t i = 0; i < found->model->n_groups; i++) rows += found->tallies[i].sums.rows;
    if (rows == 0)
        return cr_fail(err, CREDO_EDATA, "%.200s has no complete rows to check", table->name);
    for (size_t i = 0; i < found->model->n_groups; i++)
        if (found->subjects[i].leave_out) CR_TRY(require_fitted_rows(found, i, table->name, err));
    return CREDO_OK;
}

credo_status cr_gaussian_check(const credo_model *model, credo_table *table,
                               const credo_check_options *opts, credo_result **out,
                               credo_error *err) {
    checking self = {.found = {.model = model,
                               .options = *opts,
                               .ranking = {.most = opts->top ? opts->top : DEFAULT_TOP}}};
    int workers = cr_workers(opts->run);
    cr_arena arena = {0};
    credo_status status = run(&self, table, workers, &arena, err);
    if (status == CREDO_OK)
        status = cr_result_create("check", cr_check_record(&self.found), out, err);
    for (int i = 0; self.workers && i < workers; i++) {
        cr_arena_free(&self.workers[i].arena);
        free(self.workers[i].forecasts);
        free(self.workers[i].ranking.rows);
    }
    free(self.found.ranking.rows);
    cr_arena_free(&arena);
    return status;
}
