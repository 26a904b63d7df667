/* The evidence for several formulas, from one summary of the rows that all of them can use. */
#include "base/error.h"
#include "base/threads.h"
#include "infer/spec.h"
#include "model/compare/degrees.h"
#include "model/model.h"

#include <credo/choice.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t formula;
    bool intercept;
    double log_evidence, log_bayes_factor;
    double score; /* One of those two, the same for all models. */
} entry;

typedef struct {
    cr_arena arena;
    cr_candidates candidates;
    const cr_family *family;
    credo_prior prior;
    const char *prior_name;
    credo_model *model;
    entry *entries;
} comparison;

static credo_status choose_prior(comparison *c, const credo_fit_options *fit, credo_error *err) {
    CR_TRY(cr_family_named(fit->family, &c->family, err));
    if (!c->family->evidence)
        return cr_fail(err, CREDO_EARG,
                       "the family '%s' has no evidence to compare; use gaussian or logistic",
                       c->family->name);
    c->prior = CR_OPTIONS(credo_prior, fit->prior);
    c->prior.struct_size = sizeof c->prior;
    if (c->prior.coef.count)
        return cr_fail(err, CREDO_EARG,
                       "--coef leaves the other coefficients with an improper flat prior, under "
                       "which models cannot be compared; leave it out");
    if (!c->prior.prior || strcmp(c->prior.prior, "auto") == 0)
        c->prior.prior = c->family->classes ? "gaussian" : "jzs";
    cr_spec spec;
    CR_TRY(cr_spec_parse(c->prior.prior, &c->arena, &spec, err));
    c->prior_name = spec.name;
    if (strcmp(spec.name, "ard") == 0 || strcmp(spec.name, "laplace") == 0)
        return cr_fail(
            err, CREDO_EARG,
            "the prior '%s' has no evidence that charges for extra columns, so it cannot "
            "rank models; leave out --prior",
            spec.name);
    if (strcmp(spec.name, "flat") != 0) return CREDO_OK;
    return cr_fail(err, CREDO_EARG,
                   "the prior 'flat' is improper: its arbitrary constants do not cancel between "
                   "models, so their evidence cannot be compared; leave out --prior");
}

static credo_status weigh(comparison *c, size_t formula, const credo_run *run, credo_error *err) {
    const credo_model *model = c->model;
    entry *e = &c->entries[formula];
    cr_arena arena = {0};
    const cr_layout *layout;
    cr_occupancy occupancy = c->family->store->occupancy(model->state);
    credo_status status =
        cr_layout_create(model->design, formula, occupancy, CR_ANY_PART, &arena, &layout, err);
    *e = (entry){.formula = formula, .intercept = status == CREDO_OK && layout->intercept};
    cr_arena_free(&arena);
    CR_TRY(status);
    CR_TRY(c->family->evidence(model, formula, run, &e->log_evidence, &e->log_bayes_factor, err));
    if (isfinite(e->log_evidence) || isfinite(e->log_bayes_factor)) return CREDO_OK;
    if (e->log_bayes_factor == INFINITY)
        return cr_fail(err, CREDO_ESINGULAR,
                       "it fits the rows exactly, so its evidence is infinite; --prior g keeps it "
                       "finite");
    return cr_fail(
        err, CREDO_ESINGULAR,
        "its evidence is undefined under the prior '%s'; the response may be constant, or "
        "the rows too few",
        c->prior_name);
}

static int best_first(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    return a->formula < b->formula ? -1 : 1;
}

static credo_status rank(comparison *c, credo_error *err) {
    credo_strings formulas = c->candidates.formulas;
    entry *entries = c->entries;
    bool by_factor = true;
    for (size_t i = 0; i < formulas.count; i++) {
        bool alike = entries[i].intercept == entries[0].intercept;
        if (!alike && !c->prior.shrink_intercept)
            return cr_fail(
                err, CREDO_EARG,
                "'%.200s' has an intercept and '%.200s' has none, and the constant of the "
                "intercept's improper flat prior does not cancel; give both one%s",
                formulas.items[entries[0].intercept ? 0 : i],
                formulas.items[entries[0].intercept ? i : 0],
                c->family->classes ? "" : ", or use --prior normal --shrink-intercept");
        by_factor &= alike && isfinite(entries[i].log_bayes_factor);
    }
    for (size_t i = 0; i < formulas.count; i++) {
        entries[i].score = by_factor ? entries[i].log_bayes_factor : entries[i].log_evidence;
        if (!isfinite(entries[i].score))
            return cr_fail(err, CREDO_ESINGULAR, "the evidence of '%.200s' is undefined",
                           formulas.items[i]);
    }
    qsort(entries, formulas.count, sizeof *entries, best_first);
    return CREDO_OK;
}

static json_t *record_of(const comparison *c) {
    size_t count = c->candidates.formulas.count;
    const entry *best = c->entries;
    double total = 0;
    for (const entry *e = best; e < best + count; e++) total += exp(e->score - best->score);
    json_t *models = json_array(), *record = cr_model_record(c->model);
    for (const entry *e = best; e < best + count; e++) {
        json_t *one = json_pack(
            "{ss so so sf sf}", "formula", c->candidates.formulas.items[e->formula],
            "log_bayes_factor", cr_json_number(e->log_bayes_factor), "log_evidence",
            cr_json_number(e->log_evidence), "probability", exp(e->score - best->score) / total,
            "log_bayes_factor_vs_best", e->score - best->score);
        int degree = c->candidates.degrees[e->formula];
        if (degree >= 0) cr_json_set(&one, "degree", json_integer(degree));
        cr_json_append(&models, one);
    }
    json_object_del(record, "formula");
    cr_json_extend(&record, json_pack("{ss s{ss ss} so}", "response",
                                      cr_design_about(c->model->design)->response, "prior", "name",
                                      c->prior_name, "text", c->prior.prior, "models", models));
    return record;
}

static credo_status compare(comparison *c, credo_strings formulas, credo_table *table,
                            const credo_compare_options *options, credo_error *err) {
    credo_fit_options fit = CR_OPTIONS(credo_fit_options, options->fit);
    if (!formulas.count) return cr_fail(err, CREDO_EARG, "there are no formulas to compare");
    if (fit.by) return cr_fail(err, CREDO_EARG, "models are compared on all rows, not by group");
    CR_TRY(choose_prior(c, &fit, err));
    CR_TRY(cr_expand_degrees(formulas, options->degrees, &c->arena, &c->candidates, err));
    formulas = c->candidates.formulas;
    fit.prior = &c->prior;
    CR_TRY(cr_model_learn(c->family, formulas, table, &fit, NULL, &c->model, err));
    CR_TRY(cr_require_rows(c->model, err));
    c->entries = CR_NEW(&c->arena, entry, formulas.count);
    if (!c->entries) return cr_no_memory(err);
    for (size_t i = 0; i < formulas.count; i++) {
        CR_TRY(
            cr_progress(fit.run, (credo_progress){"comparing", "models", i, formulas.count}, err));
        credo_status status = weigh(c, i, fit.run, err);
        if (status == CREDO_OK) continue;
        cr_error_prefix(err, "%.200s: ", formulas.items[i]);
        return status;
    }
    return rank(c, err);
}

credo_status credo_compare(credo_strings formulas, credo_table *table,
                           const credo_compare_options *opts, credo_result **out,
                           credo_error *err) {
    credo_compare_options options = CR_OPTIONS(credo_compare_options, opts);
    comparison c = {0};
    *out = NULL;
    credo_status status = compare(&c, formulas, table, &options, err);
    status = cr_explain_memory(c.model, status, err);
    if (status == CREDO_OK) status = cr_result_create("compare", record_of(&c), out, err);
    credo_model_free(c.model);
    cr_arena_free(&c.arena);
    return status;
}
