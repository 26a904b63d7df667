/* Logistic regression as a family. Its posterior is a normal, so linear regression's estimates,
 * draws and forecasts serve for the log odds. */
#include "base/error.h"
#include "base/threads.h"
#include "infer/classify/probability.h"
#include "infer/linear/student.h"
#include "model/classify/classifier.h"
#include "model/classify/search.h"
#include "model/linear/gaussian.h"

/* What the log odds' variance gains in a row that breaks an alias: the default prior's for a
 * column one standard deviation out. */
static const double UNKNOWN_EFFECT = 2.5 * 2.5;

typedef struct {
    const cr_layout *layout;
    cr_logistic_problem problem;
    cr_laplace laplace;
} solved_curve;

typedef struct {
    cr_classifier classifier;
    solved_curve curve;
    cr_posterior posterior;
    cr_gaussian_fit log_odds;
} logistic_fit;

static credo_status check_prior(const credo_prior *prior, credo_error *err) {
    return cr_logistic_scale(prior, &(double){0}, err);
}

static credo_status explain_failure(cr_verdict verdict, const cr_layout *layout, credo_error *err) {
    if (verdict.outcome == CR_SEPARATED && verdict.culprit >= 0 &&
        verdict.culprit < (double)layout->p)
        return cr_fail(err, CREDO_ESINGULAR,
                       "the classes are separated, above all by '%.200s', so under the flat prior "
                       "its slope is infinite; leave out --prior flat to get a finite one",
                       layout->names[(size_t)verdict.culprit]);
    if (verdict.outcome == CR_FAILED_BEFORE)
        return cr_fail(err, CREDO_ESINGULAR,
                       "its earlier rows had no posterior to update; fit all the rows together");
    return cr_fail(err, CREDO_ESINGULAR,
                   "Newton's method did not converge; remove columns that nearly repeat others, or "
                   "try a narrower prior, such as gaussian(1)");
}

static credo_status solve_curve(const credo_model *model, const cr_group *group, size_t group_index,
                                size_t curve, int workers, cr_arena *arena, solved_curve *out,
                                credo_error *err) {
    const cr_logistic_state *state = model->state;
    double scale;
    if (!state->likelihoods) return cr_refuse_mere_summary(err);
    CR_TRY(cr_logistic_scale(&model->prior, &scale, err));
    if (scale != state->scale)
        return cr_fail(err, CREDO_EARG,
                       "a logistic model needs its rows to take another prior, and does not keep "
                       "them; fit it again with --prior");
    CR_TRY(cr_pose_curve(model, group, curve, scale, workers, arena, &out->layout, &out->problem,
                         err));
    cr_verdict verdict = state->verdicts[curve * state->likelihoods->n_groups + group_index];
    if (verdict.outcome != CR_CONVERGED) return explain_failure(verdict, out->layout, err);
    cr_arena scratch = {0};
    cr_quadratic likelihood;
    credo_status status = cr_likelihood_of(state->likelihoods, curve, group_index, out->layout,
                                           &out->problem, &scratch, &likelihood, err);
    if (status == CREDO_OK)
        status = cr_laplace_solve(&out->problem, &likelihood, arena, &out->laplace, err);
    cr_arena_free(&scratch);
    return status;
}

/* The log likelihood and evidence of the intercept alone; NaN if the group has one class. */
static credo_status solve_null(const credo_model *model, const cr_group *group, size_t group_index,
                               const cr_logistic_problem *problem, cr_laplace *out,
                               credo_error *err) {
    const cr_design_info *about = cr_design_about(model->design);
    *out = (cr_laplace){.log_likelihood = cr_null_log_likelihood(problem),
                        .log_evidence = cr_null_log_evidence(problem)};
    if (!about->has_offset) return CREDO_OK;
    cr_arena arena = {0};
    solved_curve null = {.laplace = {.log_likelihood = NAN, .log_evidence = NAN}};
    credo_status status =
        solve_curve(model, group, group_index, about->formulas.count, 1, &arena, &null, err);
    out->log_likelihood = null.laplace.log_likelihood;
    out->log_evidence = null.laplace.log_evidence;
    cr_arena_free(&arena);
    return status == CREDO_ESINGULAR ? CREDO_OK : status;
}

/* The intercept's prior is improper, so its constant cancels only if both models have one. */
static double log_bayes_factor(const solved_curve *curve, const cr_laplace *null) {
    if (!curve->layout->intercept || isnan(curve->laplace.log_evidence)) return NAN;
    return curve->laplace.normal.rank ? curve->laplace.log_evidence - null->log_evidence : 0;
}

static credo_status evidence(const credo_model *model, size_t formula, const credo_run *run,
                             double *log_evidence, double *log_factor, credo_error *err) {
    cr_arena arena = {0};
    cr_group *groups;
    solved_curve curve = {0};
    cr_laplace null;
    credo_status status = cr_find_groups(model, &arena, &groups, &(size_t){0}, err);
    if (status == CREDO_OK)
        status = solve_curve(model, groups, 0, formula, cr_workers(run), &arena, &curve, err);
    if (status == CREDO_OK) status = solve_null(model, groups, 0, &curve.problem, &null, err);
    if (status == CREDO_OK) {
        *log_evidence = curve.laplace.log_evidence;
        *log_factor = log_bayes_factor(&curve, &null);
    }
    cr_arena_free(&arena);
    return status;
}

const cr_gaussian_fit *cr_logistic_log_odds(const cr_group *group) {
    return &((const logistic_fit *)group->fit)->log_odds;
}

static cr_group as_linear(const cr_group *group) {
    return (cr_group){.layout = group->layout, .fit = cr_logistic_log_odds(group)};
}

static credo_status prepare(const cr_group *group, cr_arena *arena, const void **prepared,
                            size_t *scratch, credo_error *err) {
    cr_group linear = as_linear(group);
    const cr_forecaster *forecaster;
    CR_TRY(cr_forecaster_create(&linear, true, arena, &forecaster, scratch, err));
    *prepared = forecaster;
    *scratch += 2 * (size_t)CR_SLICE_ROWS;
    return CREDO_OK;
}

/* Divides the row's own quadratic out of the normal posterior of its log odds. */
static void leave_out(bool success, double weight, double *mean, double *variance) {
    double miss = 1 / (1 + exp(success ? *mean : -*mean));
    *variance /= fmax(1 - weight * miss * (1 - miss) * *variance, 1e-12);
    *mean -= (success ? 1 : -1) * weight * miss * *variance;
}

static void score(const void *prepared, const cr_slice *slice) {
    size_t rows = slice->rows->rows;
    double *mean = slice->scratch, *variance = mean + CR_SLICE_ROWS;
    double *failure = slice->scores, *success = failure + CR_SLICE_ROWS;
    cr_forecast(prepared, slice->rows, variance + CR_SLICE_ROWS, mean,
                slice->order_only ? NULL : variance);
    if (slice->order_only) {
        for (size_t i = 0; i < rows; i++) failure[i] = 0 * mean[i], success[i] = mean[i];
        return;
    }
    for (size_t i = 0; slice->left_out && i < rows; i++)
        leave_out(slice->own[i], slice->left_out[i], &mean[i], &variance[i]);
    for (size_t i = 0; i < rows; i++) mean[i] += 0 * mean[i]; /* Infinity becomes NaN. */
    cr_average_odds(slice->kernels, rows, mean, variance, failure, success);
    if (!slice->quantile) return;
    double *lower = success + CR_SLICE_ROWS, *upper = lower + CR_SLICE_ROWS;
    for (size_t i = 0; i < rows; i++) {
        double reach = slice->quantile * sqrt(variance[i]);
        lower[i] = mean[i] - reach;
        upper[i] = mean[i] + reach;
    }
    slice->kernels->squash(rows, lower);
    slice->kernels->squash(rows, upper);
}

static credo_status describe_rows(const cr_moments *spread, cr_arena *arena, cr_classifier *out,
                                  credo_error *err) {
    double *means = CR_NEW(arena, double, spread->p);
    for (size_t j = 0; means && j < spread->p; j++) means[j] = spread->mean[j].hi;
    out->means = means;
    double successes = spread->rows * spread->mean[spread->p].hi;
    out->classes = (cr_classes){
        2, cr_arena_copy(arena, (int32_t[]){0, 1}, 2, sizeof(int32_t)),
        cr_arena_copy(arena, (double[]){spread->rows - successes, successes}, 2, sizeof(double)),
        spread->rows, spread->mean_weight};
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status solve(const credo_model *model, cr_group *group, const credo_run *run,
                          cr_arena *arena, credo_error *err) {
    static const cr_class_scorer scorer = {false, prepare, score};
    logistic_fit *fit = CR_NEW(arena, logistic_fit, 1);
    if (!fit) return cr_no_memory(err);
    CR_TRY(solve_curve(model, group, (size_t)(group - model->groups), 0, cr_workers(run), arena,
                       &fit->curve, err));
    cr_student normal = {.fit = &fit->curve.laplace.normal, .shrinkage = 1, .noise = {.sd = 1}};
    CR_TRY(cr_student_posterior(&normal, arena, &fit->posterior, err));
    fit->posterior.aliases = fit->curve.problem.linear.aliases;
    fit->posterior.response_scale2 = UNKNOWN_EFFECT;
    fit->log_odds =
        (cr_gaussian_fit){.moments = fit->curve.problem.spread, .posterior = &fit->posterior};
    fit->classifier.scorer = &scorer;
    CR_TRY(describe_rows(&fit->curve.problem.spread, arena, &fit->classifier, err));
    group->fit = fit;
    return CREDO_OK;
}

static void estimates(const cr_group *group, double level, cr_estimate *out) {
    cr_group linear = as_linear(group);
    cr_gaussian_estimates(&linear, level, out);
}

static const cr_curve *log_odds_curve(const cr_group *group, double *spread) {
    cr_group linear = as_linear(group);
    return cr_gaussian_curve(&linear, spread);
}

static void draw(const cr_group *group, cr_random *random, double *scratch, cr_draw *out) {
    cr_group linear = as_linear(group);
    cr_gaussian_draw(&linear, random, scratch, out);
    out->noise_sd = NAN;
}

static double inverse_link(double log_odds) { return 1 / (1 + exp(-log_odds)); }

static json_t *coefficient_records(const cr_group *group, double level) {
    const cr_layout *layout = group->layout;
    cr_arena arena = {0};
    cr_estimate *values = CR_NEW(&arena, cr_estimate, layout->p + 1);
    const cr_aliases *aliases = &((const logistic_fit *)group->fit)->posterior.aliases;
    if (values) estimates(group, level, values);
    json_t *records = values ? cr_coefficient_records(layout, aliases, values) : NULL;
    cr_arena_free(&arena);
    return records;
}

static credo_status describe(const credo_model *model, const cr_group *group, double level,
                             json_t **record, credo_error *err) {
    const cr_logistic_state *state = model->state;
    const logistic_fit *fit = group->fit;
    const cr_laplace *laplace = &fit->curve.laplace;
    cr_laplace null;
    CR_TRY(
        solve_null(model, group, (size_t)(group - model->groups), &fit->curve.problem, &null, err));
    json_t *aliased = cr_alias_names(group->layout, &fit->posterior.aliases);
    json_t *prior = isinf(state->scale)
                        ? json_pack("{ss}", "name", "flat")
                        : json_pack("{ss sf}", "name", "gaussian", "scale", state->scale);
    cr_json_extend(record,
                   json_pack("{so so sn so so so so so so sb}", "prior", prior, "classes",
                             cr_class_names(model), "df", "aliased", aliased, "coefficients",
                             coefficient_records(group, level), "log_evidence",
                             cr_json_number(laplace->log_evidence), "log_bayes_factor",
                             cr_json_number(log_bayes_factor(&fit->curve, &null)), "deviance",
                             cr_json_number(-2 * laplace->log_likelihood), "null_deviance",
                             cr_json_number(-2 * null.log_likelihood), "approximate",
                             state->updates > 0));
    if (state->updates > 0 && !group->name)
        cr_add_note(
            record,
            "this update is approximate: the earlier rows enter through their last posterior");
    return CREDO_OK;
}

const cr_family cr_logistic_family = {
    .id = "logistic",
    .name = "logistic",
    .kind = "logistic",
    .classes = true,
    .store = &cr_logistic_store,
    .check_prior = check_prior,
    .solve = solve,
    .describe = describe,
    .estimates = estimates,
    .curve = log_odds_curve,
    .prediction = &cr_classifier_prediction,
    .draw = draw,
    .inverse_link = inverse_link,
    .evidence = evidence,
    .check = cr_classifier_check,
};
