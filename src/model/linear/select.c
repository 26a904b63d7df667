#include "model/linear/select.h"

#include "base/error.h"
#include "base/text.h"
#include "infer/spec.h"

#include <credo/choice.h>
#include <string.h>

enum { DEFAULT_TOP = 10, MOST_TOP = 1 << 20 };

/* Beyond these, rounding would hide the slopes or their uncertainty. */
static const double LEAST_SCALE = 1e-4, MOST_G = 1e100;

const char *const CR_MODEL_PRIORS[2] = {"beta-binomial", "uniform"};

static credo_status read_prior(const credo_prior *given, cr_arena *arena, cr_slope_prior *out,
                               credo_error *err) {
    credo_prior prior = CR_OPTIONS(credo_prior, given);
    if (!prior.prior || strcmp(prior.prior, "auto") == 0) prior.prior = "jzs";
    cr_spec spec;
    CR_TRY(cr_spec_parse(prior.prior, arena, &spec, err));
    *out = (cr_slope_prior){strcmp(spec.name, "g") == 0,
                            spec.n_arguments ? spec.arguments[0].value : NAN};
    if (!out->fixed && strcmp(spec.name, "jzs") != 0)
        return cr_fail(err, CREDO_EARG,
                       "an average over subsets takes the prior jzs or g, not '%s'", spec.name);
    if (prior.noise_sd != 0)
        return cr_fail(err, CREDO_EARG,
                       "an average over subsets estimates the noise; leave out --noise-sd");
    CR_TRY(cr_prior_check(&prior, err));
    double most = out->fixed ? MOST_G : 1 / LEAST_SCALE;
    if (out->value < LEAST_SCALE || out->value > most)
        return cr_fail(err, CREDO_EARG, "in an average over subsets, %s must lie between %g and %g",
                       out->fixed ? "g" : "r", LEAST_SCALE, most);
    return CREDO_OK;
}

static credo_status check_prior(const credo_prior *prior, credo_error *err) {
    cr_arena arena = {0};
    credo_status status = read_prior(prior, &arena, &(cr_slope_prior){0}, err);
    cr_arena_free(&arena);
    return status;
}

static credo_status read_model_prior(const char *name, bool *uniform, credo_error *err) {
    size_t index;
    CR_TRY(cr_choose("model prior", name, (credo_strings){CR_MODEL_PRIORS, 2}, &index, err));
    *uniform = index;
    return CREDO_OK;
}

/* Spaces and backticks do not count, as they do not in a formula. */
static bool same_spelling(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " `");
        b += strspn(b, " `");
        if (*a != *b || !*a) return *a == *b;
    }
}

static credo_status mark_always(const cr_layout *layout, const json_t *wanted, cr_arena *arena,
                                bool *always, credo_error *err) {
    const char **names = CR_NEW(arena, const char *, layout->n_terms);
    if (!names) return cr_no_memory(err);
    for (size_t t = 0; t < layout->n_terms; t++) names[t] = layout->terms[t].name;
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        const char *name = json_string_value(json_array_get(wanted, i));
        if (!name) return cr_fail(err, CREDO_EDATA, "the model file's list of terms is damaged");
        size_t t = 0;
        while (t < layout->n_terms && strcmp(name, names[t]) != 0) t++;
        if (t == layout->n_terms)
            for (t = 0; t < layout->n_terms && !same_spelling(name, names[t]);) t++;
        if (t == layout->n_terms) {
            credo_status status = cr_fail_unknown(err, "term", name, (credo_strings){names, t});
            cr_error_prefix(err, "--always: ");
            return status;
        }
        always[t] = true;
    }
    return CREDO_OK;
}

/* In 0 + a + b, a keeps all its levels and stands in for the intercept. Without it, b's baseline
 * would be fixed at zero, and the answer would depend on which level that is. */
static void keep_stand_in(const cr_layout *layout, bool *always) {
    size_t stand_in = SIZE_MAX;
    for (size_t t = 0; !layout->intercept && t < layout->n_terms; t++) {
        const cr_term_columns *term = &layout->terms[t];
        if (term->baseline && stand_in != SIZE_MAX) always[stand_in] = true;
        if (stand_in == SIZE_MAX && term->count && layout->columns[term->first].segment != 0)
            stand_in = t;
    }
}

/* Everything but the findings. */
static credo_status prepare(const credo_model *model, cr_group *group, const credo_run *run,
                            cr_arena *arena, cr_average_fit **out, credo_error *err) {
    const cr_layout *layout = group->layout;
    cr_gaussian_fit *gaussian;
    CR_TRY(cr_gaussian_prepare(model, layout, group->first_part, NULL, arena, &gaussian, err));
    cr_average_fit *fit = *out = CR_NEW(arena, cr_average_fit, 1);
    bool *always = CR_NEW(arena, bool, layout->n_terms);
    if (arena->failed) return cr_no_memory(err);
    fit->gaussian = *gaussian;
    keep_stand_in(layout, always);
    cr_selection selection = {
        .moments = &gaussian->moments,
        .intercept = layout->intercept,
        .terms = layout->terms,
        .n_terms = layout->n_terms,
        .always = always,
        .top = (size_t)fmin(fmax(cr_json_get(model->settings, "top"), 1), MOST_TOP),
        .seed = model->prior.seed,
        .run = run};
    CR_TRY(read_prior(&model->prior, arena, &selection.prior, err));
    CR_TRY(read_model_prior(cr_json_get_text(model->settings, "model_prior"), &selection.uniform,
                            err));
    CR_TRY(mark_always(layout, json_object_get(model->settings, "always"), arena, always, err));
    return cr_space_create(&selection, arena, &fit->space, err);
}

static credo_status finish(cr_average_fit *fit, cr_group *group, cr_arena *arena,
                           credo_error *err) {
    cr_average *average;
    cr_space *space = &fit->space;
    CR_TRY(cr_average_create(space, &fit->findings, arena, &average, err));
    space->selection.run = NULL; /* The caller's, and the fit outlives the call. */
    CR_TRY(cr_regression_least_squares(&fit->gaussian.regression, arena, err));
    /* With more columns than rows, they are combinations of one another only by accident. */
    if (space->fixed + space->room == space->p)
        average->posterior.aliases = fit->gaussian.regression.least_squares->aliases;
    fit->average = average;
    fit->gaussian.posterior = &average->posterior;
    group->fit = fit;
    return CREDO_OK;
}

static credo_status solve(const credo_model *model, cr_group *group, const credo_run *run,
                          cr_arena *arena, credo_error *err) {
    cr_average_fit *fit;
    CR_TRY(prepare(model, group, run, arena, &fit, err));
    CR_TRY(cr_find_subsets(&fit->space, arena, &fit->findings, err));
    return finish(fit, group, arena, err);
}

static void pack_fit(const cr_group *group, cr_buffer *out) {
    const cr_average_fit *fit = group->fit;
    cr_findings_pack(&fit->space, &fit->findings, out);
}

static credo_status unpack_fit(const credo_model *model, cr_group *group, const double *packed,
                               size_t count, cr_arena *arena, credo_error *err) {
    cr_average_fit *fit;
    CR_TRY(prepare(model, group, NULL, arena, &fit, err));
    CR_TRY(cr_findings_unpack(&fit->space, packed, count, arena, &fit->findings, err));
    return finish(fit, group, arena, err);
}

const cr_family cr_average_family = {
    .id = "average",
    .name = "gaussian",
    .kind = "select",
    .store = &cr_summary_store,
    .check_prior = check_prior,
    .solve = solve,
    .pack_fit = pack_fit,
    .unpack_fit = unpack_fit,
    .describe = cr_average_describe,
    .estimates = cr_gaussian_estimates,
    .prediction = &cr_gaussian_prediction,
    .draw = cr_gaussian_draw,
    .curve = cr_gaussian_curve,
    .check = cr_gaussian_check,
};

credo_status credo_select(const char *formula, credo_table *table, const credo_select_options *opts,
                          credo_model **out, credo_error *err) {
    credo_select_options options = CR_OPTIONS(credo_select_options, opts);
    credo_fit_options fit = CR_OPTIONS(credo_fit_options, options.fit);
    bool uniform;
    *out = NULL;
    CR_TRY(read_model_prior(options.model_prior, &uniform, err));
    if (fit.family && strcmp(fit.family, cr_average_family.name) != 0)
        return cr_fail(err, CREDO_EARG,
                       "select averages gaussian models only; for the family '%s', use compare",
                       fit.family);
    if (options.top > MOST_TOP)
        return cr_fail(err, CREDO_EARG, "--top can list at most %d models", MOST_TOP);
    for (size_t i = 0; i < options.always.count; i++)
        if (!cr_is_utf8(options.always.items[i], strlen(options.always.items[i])))
            return cr_fail(err, CREDO_EARG, "the terms of --always must be UTF-8");
    json_t *settings = json_pack("{ss so si}", "model_prior", CR_MODEL_PRIORS[uniform], "always",
                                 cr_json_strings(options.always), "top",
                                 options.top ? (int)options.top : DEFAULT_TOP);
    if (!settings) return cr_no_memory(err);
    credo_status status = cr_model_learn(&cr_average_family, (credo_strings){&formula, 1}, table,
                                         &fit, settings, out, err);
    json_decref(settings);
    if (status == CREDO_OK && !fit.summary_only) status = cr_model_solve(*out, fit.run, err);
    return cr_model_keep_if_ok(out, cr_explain_memory(*out, status, err));
}
