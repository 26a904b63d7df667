/* The result of `select`. */
#include "base/error.h"
#include "model/linear/select.h"

static json_t *terms_record(const cr_average *average) {
    const cr_selection *selection = &average->space->selection;
    json_t *terms = json_array();
    for (size_t t = 0; t < selection->n_terms; t++) {
        double error, inclusion = cr_term_inclusion(average, t, &error);
        cr_json_append(&terms, json_pack("{ss sf sf sb}", "name", selection->terms[t].name,
                                         "inclusion", inclusion, "monte_carlo_error", error,
                                         "always", average->space->roles[t] == CR_TERM_ALWAYS));
    }
    return terms;
}

static json_t *median_model(const cr_average *average) {
    const cr_selection *selection = &average->space->selection;
    json_t *names = json_array();
    for (size_t t = 0; t < selection->n_terms; t++)
        if (cr_term_inclusion(average, t, &(double){0}) > 0.5)
            cr_json_append(&names, json_string(selection->terms[t].name));
    return names;
}

static json_t *model_record(const cr_space *space, const cr_subset *subset) {
    json_t *names = json_array();
    for (size_t t = 0; t < space->selection.n_terms; t++)
        if (space->roles[t] == CR_TERM_FREE ? cr_has(subset->model, space->numbers[t])
                                            : space->roles[t] == CR_TERM_ALWAYS)
            cr_json_append(&names, json_string(space->selection.terms[t].name));
    double log_prior = space->log_prior[cr_model_size(space, subset->model)];
    double log_factor = json_array_size(names) ? subset->log_weight - log_prior : 0;
    return json_pack("{so so so}", "terms", names, "probability",
                     cr_json_number(subset->probability), "log_bayes_factor",
                     cr_json_number(log_factor));
}

static void describe_search(const cr_average_fit *fit, json_t **record) {
    double worst = 0;
    for (size_t t = 0; t < fit->space.n_terms; t++) worst = fmax(worst, fit->findings.errors[t]);
    cr_json_set(record, "monte_carlo_error", json_real(worst));
    if (fit->findings.sums) return;
    cr_json_set(record, "search",
                json_pack("{si so so sb}", "chains", CR_CHAINS, "sweeps",
                          cr_json_count(fit->findings.sweeps), "seed",
                          cr_json_count((double)fit->space.selection.seed), "converged",
                          worst <= CR_AGREEMENT));
    if (worst > CR_AGREEMENT)
        cr_add_note(record,
                    "the search reached its limit before its chains agreed: an inclusion "
                    "probability has a Monte Carlo error of %.2g; offer fewer terms, or name those "
                    "that you are sure of with --always",
                    worst);
}

static void add_notes(const cr_space *space, json_t **record) {
    size_t constant = 0, first = 0;
    for (size_t t = 0; t < space->selection.n_terms; t++)
        if (space->roles[t] == CR_TERM_CONSTANT && !constant++) first = t;
    if (constant)
        cr_add_note(record, "'%s'%s constant, and so in no model",
                    space->selection.terms[first].name,
                    constant > 1 ? " and other terms are" : " is");
    if (space->fixed + space->room < space->p)
        cr_add_note(record, "with so few rows, only models of at most %zu columns are considered",
                    space->fixed + space->room);
    if (space->scorer.least_unexplained > space->factor[0] &&
        space->fixed + space->room == space->p)
        cr_add_note(record, "the terms fit the response exactly, so the noise is only rounding");
}

credo_status cr_average_describe(const credo_model *model, const cr_group *group, double level,
                                 json_t **record, credo_error *err) {
    const cr_average_fit *fit = group->fit;
    const cr_space *space = &fit->space;
    CR_TRY(cr_gaussian_describe(model, group, level, record, err));
    json_t *models = json_array();
    for (size_t i = 0; i < fit->findings.best.count; i++)
        cr_json_append(&models, model_record(space, &fit->findings.best.items[i]));
    cr_json_extend(
        record,
        json_pack("{s{ss sf} ss sb so so so so}", "prior", "name", fit->average->posterior.prior,
                  space->selection.prior.fixed ? "g" : "r", space->selection.prior.value,
                  "model_prior", CR_MODEL_PRIORS[space->selection.uniform], "exact",
                  fit->findings.sums != NULL, "models_evaluated",
                  cr_json_count(fit->findings.evaluated), "terms", terms_record(fit->average),
                  "median_model", median_model(fit->average), "models", models));
    json_t *coefficients = json_object_get(*record, "coefficients");
    for (size_t i = 0; i < json_array_size(coefficients); i++) {
        double inclusion = fit->average->inclusion[i + !space->selection.intercept];
        if (json_object_set_new(json_array_get(coefficients, i), "inclusion", json_real(inclusion)))
            return cr_no_memory(err);
    }
    describe_search(fit, record);
    add_notes(space, record);
    return CREDO_OK;
}
