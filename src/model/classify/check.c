/* How well a classifier's probabilities fit a table's classes. */
#include "base/error.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "infer/classify/wishart.h"
#include "math/special.h"
#include "model/classify/drift.h"
#include "model/rows.h"

#include <string.h>

enum { BINS = 10, MOST_CONFUSED_CLASSES = 100, BATCH_ROWS = 1024 };

/* A bin is miscalibrated if it is out by this much, with a chance below that of being so. */
static const double NOTABLE_GAP = 0.05, NOTABLE_CHANCE = 0.001 / BINS;

typedef struct {
    double rows, weight, predicted, observed, variance;
} bin;

/* Nothing but sums, so that it adds as an array of doubles. Means are weighted by precisions. */
typedef struct {
    double rows, weight, loss, baseline_loss, correct, brier;
    double impossible; /* Rows of a class that their group never had. */
    bin bins[BINS];
    /* The rows of each class; then of each class, by the class predicted; then the drifts. */
    double by_class[];
} tally;

typedef struct {
    const credo_model *model;
    size_t n_classes, tally_size;
    bool leave_out;
    cr_judge *judges; /* By group. */
    tally *total, **tallies;
    double **scratch;
} checking;

static bool has_confusion(const checking *self) { return self->n_classes <= MOST_CONFUSED_CLASSES; }

static size_t class_cells(const checking *self) {
    return self->n_classes * (has_confusion(self) ? 1 + self->n_classes : 1);
}

static cr_drift *drifts_of(const checking *self, tally *sums) {
    return (cr_drift *)(sums->by_class + class_cells(self));
}

static int32_t place_among(const cr_classes *classes, int32_t code) {
    size_t k = (size_t)code < classes->count ? (size_t)code : classes->count - 1;
    while (k > 0 && classes->codes[k] > code) k--;
    return classes->codes[k] == code ? (int32_t)k : -1;
}

typedef struct {
    int32_t code, own;
    double count, weight, loss;
} scored_row;

/* With two classes the bins are of the second's probability, and otherwise of the likeliest's. */
static void calibrate(const checking *self, int32_t likeliest, double probability, scored_row row,
                      tally *sums) {
    bool two = self->n_classes == 2;
    if (two && likeliest == 0) probability = 1 - probability;
    bin *to = &sums->bins[(size_t)fmin(fmax(probability * BINS, 0), BINS - 1)];
    to->rows += row.count;
    to->weight += row.weight;
    to->predicted += row.weight * probability;
    to->observed += row.code == (two ? 1 : likeliest) ? row.weight : 0;
    to->variance += row.weight * row.weight / row.count * probability * (1 - probability);
}

static void add_row(const checking *self, const cr_classes *classes, const cr_slice *slice,
                    size_t i, size_t best, scored_row row, tally *sums) {
    int32_t likeliest = classes->codes[best];
    double brier = row.own < 0, left_out = slice->left_out ? slice->left_out[i] : 0;
    for (size_t k = 0; k < classes->count; k++) {
        double error = slice->scores[k * CR_SLICE_ROWS + i] - (row.own == (int32_t)k);
        brier += error * error;
    }
    double alike = row.own < 0 ? 0 : fmax(classes->weights[row.own] - left_out, 0) + CR_PRIOR_COUNT;
    double all = fmax(classes->weight - left_out, 0) + CR_PRIOR_COUNT * (double)classes->count;
    sums->rows += row.count;
    sums->weight += row.weight;
    sums->loss += row.weight * row.loss;
    sums->baseline_loss -= row.weight * log(alike / all);
    sums->correct += row.code == likeliest ? row.weight : 0;
    sums->brier += row.weight * brier / 2;
    sums->impossible += row.own < 0 ? row.count : 0;
    sums->by_class[row.code] += row.count;
    if (has_confusion(self))
        sums->by_class[(1 + (size_t)row.code) * self->n_classes + (size_t)likeliest] += row.count;
    calibrate(self, likeliest, slice->scores[best * CR_SLICE_ROWS + i], row, sums);
}

static credo_status visit(void *context, int worker, size_t group, const cr_rows *rows,
                          credo_error *err) {
    (void)err;
    const checking *self = context;
    const cr_classes *classes = &self->judges[group].fit->classes;
    int32_t own[CR_SLICE_ROWS];
    double weights[CR_SLICE_ROWS], left_out[CR_SLICE_ROWS], loss[CR_SLICE_ROWS],
        best[CR_SLICE_ROWS];
    scored_row scored[CR_SLICE_ROWS];
    for (size_t first = 0, count; first < rows->rows; first += count) {
        bool all_known = true;
        count = cr_smaller(rows->rows - first, CR_SLICE_ROWS);
        for (size_t i = 0, row = first; i < count; i++, row++) {
            double repeats = rows->counts ? rows->counts[row] : 1;
            double precision = rows->weights ? rows->weights[row] / classes->mean_weight : 1;
            own[i] = place_among(classes, rows->classes[row]);
            all_known &= own[i] >= 0;
            left_out[i] = fmin(repeats, 1) * precision;
            weights[i] = repeats * precision;
            scored[i] = (scored_row){rows->classes[row], own[i], repeats, weights[i], 0};
        }
        if (self->leave_out)
            cr_drift_add(self->judges[group].fit, rows, first, count, weights,
                         drifts_of(self, self->tallies[worker]));
        cr_slice slice = {.own = own, .left_out = self->leave_out && all_known ? left_out : NULL};
        cr_judge_slice(&self->judges[group], rows, first, self->scratch[worker], &slice, loss);
        slice.kernels->likeliest(count, classes->count, CR_SLICE_ROWS, slice.scores, best);
        for (size_t i = 0; i < count; i++) {
            scored[i].loss = loss[i];
            add_row(self, classes, &slice, i, (size_t)best[i], scored[i], self->tallies[worker]);
        }
    }
    return CREDO_OK;
}

static credo_status commit(void *context, int worker, credo_error *err) {
    (void)err;
    const checking *self = context;
    double *total = (double *)self->total, *own = (double *)self->tallies[worker];
    for (size_t i = 0; i < self->tally_size; i++) total[i] += own[i];
    memset(own, 0, self->tally_size * sizeof *own);
    return CREDO_OK;
}

static credo_status prepare(checking *self, int workers, cr_arena *arena, credo_error *err) {
    const credo_model *model = self->model;
    size_t scratch = 0, drifts = cr_drift_count(model) * sizeof(cr_drift);
    self->tally_size = (sizeof(tally) + drifts) / sizeof(double) + class_cells(self);
    self->judges = CR_NEW(arena, cr_judge, model->n_groups);
    self->total = (tally *)CR_NEW(arena, double, self->tally_size);
    self->tallies = CR_NEW(arena, tally *, (size_t)workers);
    self->scratch = CR_NEW(arena, double *, (size_t)workers);
    if (arena->failed) return cr_no_memory(err);
    for (size_t g = 0; g < model->n_groups; g++) {
        if (model->groups[g].fit)
            CR_TRY(cr_judge_create(&model->groups[g], arena, &self->judges[g], err));
        if (self->judges[g].scratch > scratch) scratch = self->judges[g].scratch;
    }
    for (int i = 0; i < workers; i++) {
        self->tallies[i] = (tally *)CR_NEW(arena, double, self->tally_size);
        self->scratch[i] = CR_NEW(arena, double, scratch);
    }
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

/* Whether each class has as many rows as the fitted groups had, and each column the same mean. */
static bool are_fitted_rows(const checking *self, double *fitted) {
    const credo_model *model = self->model;
    for (const cr_group *group = model->groups; group < model->groups + model->n_groups; group++)
        for (int32_t k = 0, code; group->fit && k < group->n_parts; k++) {
            cr_design_part(model->design, group->first_part + k, &(int32_t){0}, &code);
            fitted[code] += model->family->store->rows(model->state, group->first_part + k);
        }
    for (size_t k = 0; k < self->n_classes; k++)
        if (fabs(self->total->by_class[k] - fitted[k]) > 1e-10 * fitted[k]) return false;
    return self->total->impossible == 0 && !cr_has_drifted(model, drifts_of(self, self->total));
}

static json_t *calibration_record(const tally *total) {
    json_t *bins = json_array();
    for (size_t i = 0; i < BINS; i++) {
        const bin *own = &total->bins[i];
        if (own->rows > 0)
            cr_json_append(&bins, json_pack("{sf sf so so so}", "lower", (double)i / BINS, "upper",
                                            (double)(i + 1) / BINS, "predicted",
                                            cr_json_number(own->predicted / own->weight),
                                            "observed", cr_json_number(own->observed / own->weight),
                                            "rows", cr_json_count(own->rows)));
    }
    return bins;
}

static json_t *confusion_record(const checking *self) {
    if (!has_confusion(self)) return json_null();
    json_t *table = json_array();
    for (size_t k = 0; k < self->n_classes; k++) {
        json_t *row = json_array();
        for (size_t j = 0; j < self->n_classes; j++)
            cr_json_append(&row,
                           cr_json_count(self->total->by_class[(1 + k) * self->n_classes + j]));
        cr_json_append(&table, row);
    }
    return table;
}

/* The binomial's tail is bounded through its relative entropy, which holds for few rows too. */
static double chance_of_gap(const bin *own) {
    double p = own->predicted / own->weight, q = own->observed / own->weight;
    double rows =
        own->variance > 0 ? own->weight * own->weight * p * (1 - p) / own->variance : own->rows;
    double entropy = (q > 0 ? q * log(q / p) : 0) + (q < 1 ? (1 - q) * log((1 - q) / (1 - p)) : 0);
    return 2 * cr_normal_cdf(-sqrt(2 * fmin(rows, own->rows) * entropy));
}

static json_t *warnings_record(const checking *self, bool unexpected_rows) {
    const tally *total = self->total;
    json_t *warnings = json_array();
    const bin *worst = NULL;
    for (const bin *own = total->bins; own < total->bins + BINS; own++)
        if (fabs(own->observed - own->predicted) > NOTABLE_GAP * own->weight &&
            chance_of_gap(own) < (worst ? chance_of_gap(worst) : NOTABLE_CHANCE))
            worst = own;
    if (unexpected_rows)
        cr_json_append(&warnings,
                       json_string("these are not the rows that the model holds, so none was left "
                                   "out, and any that it "
                                   "has seen flatter the score; pass --new if it has seen none"));
    if (total->impossible > 0)
        cr_json_append(
            &warnings,
            json_string(
                "some rows have a class that their group never had, so the log loss is infinite"));
    if (worst)
        cr_json_append(
            &warnings,
            json_sprintf(
                "the probabilities are miscalibrated: where they average %d%%, it happens %d%% of "
                "the time; try another family, or terms that bend or interact",
                (int)lround(100 * worst->predicted / worst->weight),
                (int)lround(100 * worst->observed / worst->weight)));
    if (total->loss > 1.001 * total->baseline_loss)
        cr_json_append(
            &warnings,
            json_string("the classes' frequencies alone have a lower log loss than the model"));
    return warnings;
}

static json_t *check_record(const checking *self, bool new_rows, uint64_t dropped) {
    const credo_model *model = self->model;
    const tally *total = self->total;
    const char *scoring = new_rows                               ? "held-out"
                          : !self->leave_out                     ? "in-sample"
                          : model->family == &cr_logistic_family ? "approximate leave-one-out"
                                                                 : "leave-one-out";
    return json_pack("{ss ss so sI ss so so so so so so so so so}", "formula",
                     cr_design_about(model->design)->formulas.items[0], "family",
                     model->family->name, "rows", cr_json_count(total->rows), "rows_dropped",
                     (json_int_t)dropped, "scoring", scoring, "log_loss",
                     cr_json_number(total->loss / total->weight), "baseline_log_loss",
                     cr_json_number(total->baseline_loss / total->weight), "elpd",
                     cr_json_number(-total->loss / total->weight * total->rows), "accuracy",
                     cr_json_number(total->correct / total->weight), "brier",
                     cr_json_number(total->brier / total->weight), "classes", cr_class_names(model),
                     "calibration", calibration_record(total), "confusion", confusion_record(self),
                     "warnings", warnings_record(self, !new_rows && !self->leave_out));
}

static credo_status run(checking *self, credo_table *table, const credo_check_options *opts,
                        cr_arena *arena, credo_result **out, credo_error *err) {
    cr_scan_totals totals;
    cr_row_scan scan = {.blocks = {.response = true,
                                   .again = self->leave_out,
                                   .batch_rows = BATCH_ROWS,
                                   .commit = commit,
                                   .context = self,
                                   .workers = cr_workers(opts->run),
                                   .run = opts->run},
                        .visit = visit};
    CR_TRY(cr_choose_unseen(opts->unseen, &scan.drop_unseen, err));
    double *fitted = CR_NEW(arena, double, self->n_classes);
    CR_TRY(prepare(self, scan.blocks.workers, arena, err));
    CR_TRY(cr_model_scan(self->model, table, &scan, &totals, err));
    if (self->total->rows == 0) return cr_fail(err, CREDO_EDATA, "there are no rows to check");
    if (self->leave_out && !are_fitted_rows(self, fitted)) {
        self->leave_out = scan.blocks.again = false;
        memset(self->total, 0, self->tally_size * sizeof(double));
        CR_TRY(cr_model_scan(self->model, table, &scan, &totals, err));
    }
    json_t *record = check_record(self, opts->new_rows, totals.rows_dropped);
    cr_note_skipped(&record, &totals);
    return cr_result_create("classifier_check", record, out, err);
}

credo_status cr_classifier_check(const credo_model *model, credo_table *table,
                                 const credo_check_options *opts, credo_result **out,
                                 credo_error *err) {
    checking self = {.model = model,
                     .n_classes = cr_levels_count(cr_design_about(model->design)->classes),
                     .leave_out = !opts->new_rows};
    cr_arena arena = {0};
    credo_status status = run(&self, table, opts, &arena, out, err);
    cr_arena_free(&arena);
    return status;
}
