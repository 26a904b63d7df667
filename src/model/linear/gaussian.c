#include "model/linear/gaussian.h"

#include "base/error.h"
#include "base/threads.h"
#include "summary/summary.h"

#include <string.h>

credo_status cr_gaussian_prepare(const credo_model *model, const cr_layout *layout, int32_t part,
                                 const credo_run *run, cr_arena *arena, cr_gaussian_fit **out,
                                 credo_error *err) {
    cr_gaussian_fit *fit = *out = CR_NEW(arena, cr_gaussian_fit, 1);
    if (!fit) return cr_no_memory(err);
    fit->regression = (cr_regression){.moments = &fit->moments,
                                      .intercept = layout->intercept,
                                      .names = layout->names,
                                      .prior = &model->prior,
                                      .run = run};
    const cr_pattern *pattern;
    CR_TRY(cr_pattern_find(layout, arena, &pattern, err));
    CR_TRY(
        cr_summary_moments(model->state, part, layout, true, pattern, arena, &fit->moments, err));
    fit->moments.workers = cr_workers(run);
    return CREDO_OK;
}

static credo_status solve(const credo_model *model, cr_group *group, const credo_run *run,
                          cr_arena *arena, credo_error *err) {
    cr_gaussian_fit *fit;
    CR_TRY(cr_gaussian_prepare(model, group->layout, group->first_part, run, arena, &fit, err));
    CR_TRY(cr_posterior_solve(&fit->regression, arena, &fit->posterior, err));
    fit->regression.run = NULL; /* The caller's, and the fit outlives the call. */
    group->fit = fit;
    return CREDO_OK;
}

static credo_status evidence(const credo_model *model, size_t formula, const credo_run *run,
                             double *log_evidence, double *log_bayes_factor, credo_error *err) {
    cr_arena arena = {0};
    const cr_layout *layout;
    cr_gaussian_fit *fit = NULL;
    credo_status status = cr_layout_create(
        model->design, formula, cr_summary_occupancy(model->state), 0, &arena, &layout, err);
    if (status == CREDO_OK) status = cr_gaussian_prepare(model, layout, 0, run, &arena, &fit, err);
    if (status == CREDO_OK)
        status = cr_posterior_solve(&fit->regression, &arena, &fit->posterior, err);
    if (status == CREDO_OK) {
        *log_evidence = fit->posterior->log_evidence;
        *log_bayes_factor = cr_posterior_log_bayes_factor(fit->posterior, &fit->regression);
    }
    cr_arena_free(&arena);
    return status;
}

void cr_gaussian_estimates(const cr_group *group, double level, cr_estimate *out) {
    const cr_posterior *posterior = ((const cr_gaussian_fit *)group->fit)->posterior;
    posterior->methods->estimates(posterior, level, out, NULL);
}

const cr_curve *cr_gaussian_curve(const cr_group *group, double *spread) {
    const cr_posterior *posterior = ((const cr_gaussian_fit *)group->fit)->posterior;
    *spread = cr_t_spread(posterior->df);
    return &posterior->curve;
}

void cr_gaussian_draw(const cr_group *group, cr_random *random, double *scratch, cr_draw *out) {
    const cr_gaussian_fit *fit = group->fit;
    const cr_posterior *posterior = fit->posterior;
    posterior->methods->draw(posterior, random, scratch, &out->level, out->slopes, &out->noise_sd);
    out->centre = posterior->curve.centre;
    out->mean_weight = fit->moments.mean_weight;
}

json_t *cr_coefficient_records(const cr_layout *layout, const cr_aliases *aliases,
                               const cr_estimate *estimates) {
    json_t *records = json_array();
    for (size_t j = !layout->intercept, alias = 0; j <= layout->p; j++) {
        cr_estimate estimate = estimates[j];
        bool aliased = j && alias < aliases->count && aliases->columns[alias] == j - 1;
        alias += aliased;
        /* A column that is left out counts as zero, which is no claim about its effect. */
        if (aliased && estimate.sd == 0) estimate = (cr_estimate){0, NAN, 0, NAN, NAN, NAN};
        cr_json_append(&records, cr_estimate_record(cr_coefficient_name(layout, j), &estimate));
    }
    return records;
}

json_t *cr_alias_names(const cr_layout *layout, const cr_aliases *aliases) {
    json_t *names = json_array();
    for (size_t i = 0; i < aliases->count; i++)
        cr_json_append(&names, json_string(layout->names[aliases->columns[i]]));
    return names;
}

/* null where the rows are too few to determine it. */
static json_t *least_squares_record(const cr_layout *layout, const cr_least_squares *fit) {
    if (fit->df < 0 || (fit->df == 0 && fit->aliases.count)) return json_null();
    const cr_curve *curve = &fit->curve;
    double sd = fit->df > 0 ? sqrt(fit->residual / fit->df) : NAN;
    json_t *coefficients = json_array();
    for (size_t j = !layout->intercept, alias = 0; j <= layout->p; j++) {
        bool aliased = j && alias < fit->aliases.count && fit->aliases.columns[alias] == j - 1;
        double estimate = j ? curve->slopes[j - 1] : fit->intercept;
        double scale2 = j ? cr_curve_slope_scale2(curve, j - 1) : fit->intercept_scale2;
        alias += aliased;
        cr_json_append(&coefficients,
                       json_pack("{ss so so}", "name", cr_coefficient_name(layout, j), "estimate",
                                 cr_json_number(aliased ? NAN : estimate), "standard_error",
                                 cr_json_number(aliased ? NAN : sd * sqrt(scale2))));
    }
    return json_pack("{so so so}", "coefficients", coefficients, "residual_sd", cr_json_number(sd),
                     "r_squared",
                     cr_json_number(fit->explained / (fit->explained + fit->residual)));
}

static credo_status describe(const cr_group *group, double level, cr_arena *arena, json_t **record,
                             credo_error *err) {
    const cr_gaussian_fit *fit = group->fit;
    const cr_posterior *posterior = fit->posterior;
    const cr_layout *layout = group->layout;
    cr_regression regression = fit->regression;
    CR_TRY(cr_regression_least_squares(&regression, arena, err));
    cr_estimate *estimates = CR_NEW(arena, cr_estimate, layout->p + 1), noise;
    if (arena->failed) return cr_no_memory(err);
    posterior->methods->estimates(posterior, level, estimates, &noise);
    /* It is against the intercept alone, whose flat prior must be in both models to cancel. */
    double log_bayes_factor =
        layout->intercept ? cr_posterior_log_bayes_factor(posterior, &regression) : NAN;
    json_t *coefficients = cr_coefficient_records(layout, &posterior->aliases, estimates);
    cr_json_extend(record,
                   json_pack("{s{ss} so so so s{so so so} so so so}", "prior", "name",
                             posterior->prior, "df", cr_json_count(posterior->df), "aliased",
                             cr_alias_names(layout, &posterior->aliases), "coefficients",
                             coefficients, "noise_sd", "mean", cr_json_number(noise.mean), "lower",
                             cr_json_number(noise.lower), "upper", cr_json_number(noise.upper),
                             "log_evidence", cr_json_number(posterior->log_evidence),
                             "log_bayes_factor", cr_json_number(log_bayes_factor), "least_squares",
                             least_squares_record(layout, regression.least_squares)));
    if (strcmp(posterior->prior, "flat") == 0)
        cr_json_set(record, "bayes_factor_prior", json_string("jzs"));
    if (*record && posterior->methods->describe) posterior->methods->describe(posterior, record);
    return CREDO_OK;
}

credo_status cr_gaussian_describe(const credo_model *model, const cr_group *group, double level,
                                  json_t **record, credo_error *err) {
    (void)model;
    cr_arena arena = {0};
    credo_status status = describe(group, level, &arena, record, err);
    cr_arena_free(&arena);
    return status;
}

const cr_family cr_gaussian_family = {
    .id = "gaussian",
    .name = "gaussian",
    .kind = "linear",
    .store = &cr_summary_store,
    .check_prior = cr_prior_check,
    .solve = solve,
    .describe = cr_gaussian_describe,
    .estimates = cr_gaussian_estimates,
    .curve = cr_gaussian_curve,
    .prediction = &cr_gaussian_prediction,
    .draw = cr_gaussian_draw,
    .evidence = evidence,
    .check = cr_gaussian_check,
};
