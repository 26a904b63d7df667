/* Arms counted from the rows of a table. */
#include "table/table.h"
#include "base/error.h"
#include "base/threads.h"
#include "model/rate/formula.h"
#include "model/rate/outcome.h"
#include "model/rate/rate.h"
#include "model/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Whole numbers, so the order in which workers add them changes nothing. */
typedef struct {
    double of_kind[2]; /* With totals: failures, then successes. */
    uint64_t rows;
} count;

typedef struct {
    CR_PER_WORKER count *counts; /* By the code of the arm. */
    uint8_t *kinds;              /* By the code of the response: its kind plus 1, or 0 until met. */
    size_t counts_capacity, kinds_capacity;
    uint64_t dropped;
} tally;

typedef struct {
    cr_arena arena;
    cr_rate_formula formula;
    cr_outcome outcome;
    const char *trials, *repeats; /* Columns, or NULL. */
    cr_levels *arms;
    cr_request requests[4]; /* The response, then the trials, repeats and arm if there are any. */
    size_t n_requests;
    tally *tallies; /* One for each worker. */
    int workers;
    uint64_t rows;
} counter;

static credo_status kind_of(const counter *self, tally *mine, int32_t code, int32_t *kind,
                            credo_error *err) {
    if (!CR_RESERVE(mine->kinds, mine->kinds_capacity, (size_t)code + 1)) return cr_no_memory(err);
    if (!mine->kinds[code]) {
        CR_TRY(cr_outcome_kind(&self->outcome, code, kind, err));
        mine->kinds[code] = (uint8_t)(*kind + 1);
    }
    *kind = mine->kinds[code] - 1;
    return CREDO_OK;
}

static credo_status count_row(const counter *self, tally *mine, const cr_cells *cells, size_t row,
                              credo_error *err) {
    int32_t arm = self->formula.arm ? cells[self->n_requests - 1].codes[row] : 0, kind = 0;
    double successes = self->trials ? cr_at(cells[0].numbers, row) : 0;
    double trials = self->trials ? cr_at(cells[1].numbers, row) : 0;
    double repeats = self->repeats ? cr_at(cells[self->trials ? 2 : 1].numbers, row) : 1;
    if (arm == CR_GAP || isnan(repeats) ||
        (self->trials ? isnan(successes) || isnan(trials) : cells[0].codes[row] == CR_GAP)) {
        mine->dropped++;
        return CREDO_OK;
    }
    if (self->repeats && (repeats < 0 || repeats != floor(repeats) || isinf(repeats)))
        return cr_fail(err, CREDO_EDATA,
                       "--counts takes whole numbers from 0 up, but '%.200s' holds %.16g",
                       self->repeats, repeats);
    if (!CR_RESERVE(mine->counts, mine->counts_capacity, (size_t)arm + 1)) return cr_no_memory(err);
    count *total = &mine->counts[arm];
    total->rows++;
    if (self->trials) {
        total->of_kind[0] += repeats * (trials - successes);
        total->of_kind[1] += repeats * successes;
        return cr_check_counts(successes, trials, err);
    }
    CR_TRY(kind_of(self, mine, cells[0].codes[row], &kind, err));
    total->of_kind[kind] += repeats;
    return CREDO_OK;
}

static credo_status visit(void *context, int worker, cr_batch *batch, credo_error *err) {
    const counter *self = context;
    for (size_t row = 0; row < batch->rows; row++) {
        credo_status status = count_row(self, &self->tallies[worker], batch->cells, row, err);
        if (status == CREDO_OK) continue;
        batch->failed_row = row;
        return status;
    }
    return CREDO_OK;
}

static credo_status request(counter *self, const credo_table *table, const char *column,
                            cr_levels *levels, credo_error *err) {
    cr_request *next = &self->requests[self->n_requests++];
    *next = (cr_request){.as = levels ? CR_READ_LEVELS : CR_READ_NUMBERS, .levels = levels};
    return cr_table_find(table, column, &next->column, err);
}

static credo_status count_rows(counter *self, credo_table *table, const credo_run *run,
                               credo_error *err) {
    const cr_rate_formula *formula = &self->formula;
    if (self->trials && formula->value)
        return cr_fail(err, CREDO_EARG, "with --trials the response is a count, so leave out ==");
    self->outcome =
        (cr_outcome){formula->response, formula->value, cr_levels_create(), cr_levels_create()};
    self->arms = cr_levels_create();
    self->tallies = CR_NEW(&self->arena, tally, self->workers);
    if (!self->outcome.written || !self->outcome.kinds || !self->arms || !self->tallies)
        return cr_no_memory(err);
    CR_TRY(
        request(self, table, formula->response, self->trials ? NULL : self->outcome.written, err));
    if (self->trials) CR_TRY(request(self, table, self->trials, NULL, err));
    if (self->repeats) CR_TRY(request(self, table, self->repeats, NULL, err));
    if (formula->arm) CR_TRY(request(self, table, formula->arm, self->arms, err));
    cr_scan scan = {.requests = self->requests,
                    .n_requests = self->n_requests,
                    .visit = visit,
                    .context = self,
                    .workers = self->workers,
                    .run = run};
    return table->source->scan(table, &scan, err);
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const credo_arm *)left)->name, ((const credo_arm *)right)->name);
}

static double number_of(const credo_arm *arm) { return cr_level_number(cr_as_text(arm->name)); }

static int by_number(const void *left, const void *right) {
    double a = number_of(left), b = number_of(right);
    return a == b ? by_name(left, right) : a < b ? -1 : 1;
}

/* The arms that have rows, in order, with those of kind 1 as their successes. */
static credo_status list_arms(counter *self, credo_arm **out, size_t *n_arms, credo_error *err) {
    size_t codes = self->formula.arm ? cr_levels_count(self->arms) : 1, n = 0;
    credo_arm *arms = CR_NEW(&self->arena, credo_arm, codes);
    if (!arms) return cr_no_memory(err);
    bool numeric = true;
    for (size_t code = 0; code < codes; code++) {
        credo_arm arm = {0};
        arm.name = self->formula.arm ? cr_levels_name(self->arms, (int32_t)code).data : "all";
        uint64_t rows_before = self->rows;
        for (const tally *part = self->tallies; part < self->tallies + self->workers; part++) {
            if (code >= part->counts_capacity) continue;
            arm.successes += part->counts[code].of_kind[1];
            arm.trials += part->counts[code].of_kind[0] + part->counts[code].of_kind[1];
            self->rows += part->counts[code].rows;
        }
        if (self->rows == rows_before) continue;
        numeric = numeric && !isnan(number_of(&arm));
        arms[n++] = arm;
    }
    qsort(arms, n, sizeof *arms, numeric ? by_number : by_name);
    *out = arms;
    *n_arms = n;
    return CREDO_OK;
}

static json_t *describe_source(const counter *self, const char *formula, cr_success success) {
    uint64_t dropped = 0;
    for (int worker = 0; worker < self->workers; worker++) dropped += self->tallies[worker].dropped;
    json_t *record = json_pack("{ss sI sI}", "formula", formula, "rows", (json_int_t)self->rows,
                               "rows_dropped", (json_int_t)dropped);
    if (success.value) cr_json_set(&record, "success", json_string(success.value));
    return record;
}

static credo_status answer(counter *self, const char *formula, const credo_table *table,
                           const credo_rate_options *options, credo_result **out,
                           credo_error *err) {
    credo_arm *arms = NULL;
    size_t n_arms = 0;
    CR_TRY(list_arms(self, &arms, &n_arms, err));
    if (!n_arms)
        return cr_fail(err, CREDO_EDATA, "%.200s has no rows to count, or all of them have gaps",
                       table->name);
    cr_success success = {.kind = 1};
    if (!self->trials) CR_TRY(cr_outcome_success(&self->outcome, &success, err));
    for (size_t i = 0; success.kind == 0 && i < n_arms; i++)
        arms[i].successes = arms[i].trials - arms[i].successes;
    CR_TRY(credo_rate(arms, n_arms, options, out, err));
    json_t *record = describe_source(self, formula, success);
    cr_json_extend(&record, json_incref((*out)->record));
    if (success.guessed)
        cr_add_note(&record,
                    "counting '%.100s' as a success; to choose, write '%.100s == VALUE ~ ...'",
                    success.value, self->formula.response);
    credo_result_free(*out);
    return cr_result_create("rate", record, out, err);
}

credo_status credo_rate_table(const char *formula, credo_table *table,
                              const credo_rate_options *opts, credo_result **out,
                              credo_error *err) {
    *out = NULL;
    credo_rate_options options = CR_OPTIONS(credo_rate_options, opts);
    counter self = {
        .trials = options.trials, .repeats = options.counts, .workers = cr_workers(options.run)};
    options.trials = options.counts = NULL;
    credo_status status = cr_rate_formula_parse(formula, &self.arena, &self.formula, err);
    if (status == CREDO_OK) status = count_rows(&self, table, options.run, err);
    if (status == CREDO_OK) status = answer(&self, formula, table, &options, out, err);
    for (int worker = 0; self.tallies && worker < self.workers; worker++) {
        free(self.tallies[worker].counts);
        free(self.tallies[worker].kinds);
    }
    cr_levels_free(self.outcome.written);
    cr_levels_free(self.outcome.kinds);
    cr_levels_free(self.arms);
    cr_arena_free(&self.arena);
    return status;
}
