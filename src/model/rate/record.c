/* The JSON of rates. */
#include "model/rate/rate.h"

#include <math.h>

static void set_number(json_t **record, const char *key, double value) {
    cr_json_set(record, key, cr_json_number(value));
}

static json_t *spread_record(cr_spread spread) {
    return json_pack("{so so so so}", "mean", cr_json_number(spread.mean), "sd",
                     cr_json_number(spread.sd), "lower", cr_json_number(spread.lower), "upper",
                     cr_json_number(spread.upper));
}

static void set_density(json_t **record, const cr_density *density) {
    if (!density) return;
    cr_json_set(record, "density",
                json_pack("{so so}", "x", cr_json_numbers(density->x, CR_DENSITY_POINTS), "y",
                          cr_json_numbers(density->y, CR_DENSITY_POINTS)));
}

static void set_contrast(json_t **record, const cr_contrast *contrast) {
    json_t *difference = spread_record(contrast->difference);
    set_number(&difference, "p_positive", contrast->p_positive);
    set_number(&difference, "p_negative", contrast->p_negative);
    set_density(&difference, contrast->density);
    cr_json_set(record, "difference", difference);
    cr_json_set(record, "lift", spread_record(contrast->lift));
}

static json_t *forecast_record(const cr_rate_forecast *forecast, double trials) {
    json_t *record = spread_record(forecast->count);
    cr_json_set(&record, "lower", cr_json_count(forecast->count.lower));
    cr_json_set(&record, "upper", cr_json_count(forecast->count.upper));
    cr_json_set(&record, "trials", cr_json_count(trials));
    if (forecast->probabilities)
        cr_json_set(&record, "probabilities",
                    cr_json_numbers(forecast->probabilities, (size_t)trials + 1));
    return record;
}

static json_t *grid_record(const cr_rate_answer *grid, const cr_rate_arm *arm) {
    json_t *rows = json_array();
    for (size_t k = 0; k < grid->n_values; k++)
        cr_json_append(&rows, json_pack("{sf sf sf so so}", "value", grid->values[k], "prior",
                                        grid->weights[k], "likelihood", exp(arm->log_likelihood[k]),
                                        "log_likelihood", cr_json_number(arm->log_likelihood[k]),
                                        "posterior", cr_json_number(arm->posterior[k])));
    return rows;
}

static json_t *arm_record(json_t *name, credo_arm counts, const cr_rate_arm *arm) {
    json_t *record = json_object();
    cr_json_set(&record, "name", json_incref(name));
    cr_json_set(&record, "successes", cr_json_count(counts.successes));
    cr_json_set(&record, "trials", cr_json_count(counts.trials));
    set_number(&record, "alpha", arm->alpha);
    set_number(&record, "beta", arm->beta);
    set_number(&record, "mean", arm->rate.mean);
    set_number(&record, "sd", arm->rate.sd);
    set_number(&record, "map", arm->map);
    if (arm->map_note) cr_json_set(&record, "map_note", json_string(arm->map_note));
    set_number(&record, "mle", counts.trials ? counts.successes / counts.trials : NAN);
    set_number(&record, "lower", arm->rate.lower);
    set_number(&record, "upper", arm->rate.upper);
    set_number(&record, "predictive", arm->rate.mean);
    set_number(&record, "p_best", arm->p_best);
    set_number(&record, "expected_loss", arm->expected_loss);
    if (arm->contrast) set_contrast(&record, arm->contrast);
    set_density(&record, arm->density);
    return record;
}

static json_t *arms_record(const cr_rate_question *question, const json_t *names,
                           const cr_rate_answer *answer) {
    json_t *arms = json_array();
    for (size_t i = 0; i < question->count && arms; i++) {
        const cr_rate_arm *arm = &answer->arms[i];
        json_t *record = arm_record(json_array_get(names, i), question->arms[i], arm);
        if (question->next > 0 && !isnan(arm->rate.mean))
            cr_json_set(&record, "next", forecast_record(&arm->forecast, question->next));
        if (answer->n_values) cr_json_set(&record, "grid", grid_record(answer, arm));
        cr_json_append(&arms, record);
    }
    return arms;
}

json_t *cr_rate_prior_record(const char *prior, const cr_rate_question *question,
                             const json_t *names, const cr_rate_answer *answer) {
    json_t *record = json_pack("{ss ss}", "prior", prior, "family", answer->family);
    set_number(&record, "alpha", answer->alpha);
    set_number(&record, "beta", answer->beta);
    set_number(&record, "log_evidence", cr_rate_best_fit(question) + answer->log_occam);
    /* These two keep their place, ahead of the arms, until all priors are known. */
    set_number(&record, "probability", NAN);
    set_number(&record, "log_bayes_factor", NAN);
    if (question->count > 1)
        set_number(&record, "log_bayes_factor_differ",
                   cr_rate_cost_of_one_rate(question) + answer->log_occam - answer->log_occam_same);
    if (answer->new_arm) cr_json_set(&record, "new_arm", spread_record(*answer->new_arm));
    set_density(&record, answer->density);
    cr_json_set(&record, "arms", arms_record(question, names, answer));
    return record;
}
