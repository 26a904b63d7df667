/* An average over subsets of the terms. */
#include "report/numbers.h"
#include "report/text/views.h"

/* With more terms than this, those that are very probably out are only counted. */
enum { MOST_TERMS_IN_FULL = 40 };
static const double LEAST_SHOWN = 0.05;

static void show_method(cr_page *page, const json_t *record) {
    const json_t *search = json_object_get(record, "search");
    double evaluated = cr_json_get(record, "models_evaluated");
    const char *model_prior = cr_json_get_text(record, "model_prior");
    if (!search) {
        cr_page_line(page, "Exact, over %s model%s; model prior: %s", cr_show_count(evaluated).text,
                     evaluated == 1 ? "" : "s", model_prior);
        return;
    }
    cr_page_line(
        page,
        "A search, as the models are too many to visit: %.0f chains of %s sweeps, seed "
        "%.0f; model prior: %s. The chains %s, with a Monte Carlo error of at most %.2g in "
        "the inclusion probabilities.",
        cr_json_get(search, "chains"), cr_show_count(cr_json_get(search, "sweeps")).text,
        cr_json_get(search, "seed"), model_prior,
        json_is_true(json_object_get(search, "converged")) ? "agree" : "DO NOT agree",
        cr_json_get(record, "monte_carlo_error"));
}

static bool is_shown(const json_t *terms, const json_t *item) {
    return json_array_size(terms) <= MOST_TERMS_IN_FULL ||
           cr_json_get(item, "inclusion") >= LEAST_SHOWN;
}

static void show_terms(cr_page *page, const json_t *terms) {
    const json_t *term;
    size_t i, hidden = 0;
    CR_PAGE_HEADER(page, "lrb", "term", "inclusion", "");
    json_array_foreach (terms, i, term) {
        if (!is_shown(terms, term)) {
            hidden++;
            continue;
        }
        double inclusion = cr_json_get(term, "inclusion");
        bool always = json_is_true(json_object_get(term, "always"));
        cr_page_cell(page, "%s", cr_json_get_text(term, "name"));
        cr_page_cell(page, "%s", always ? "always" : cr_show_probability(inclusion).text);
        cr_page_bar(page, 0, inclusion, inclusion, 0, 1);
    }
    cr_page_end_table(page);
    if (hidden)
        cr_page_line(page, "%zu more are below %g; --json lists them.", hidden, LEAST_SHOWN);
}

/* The right side of a formula. */
static const char *joined(const json_t *names, cr_buffer *text) {
    text->size = 0;
    for (size_t i = 0; i < json_array_size(names); i++)
        cr_buffer_printf(text, "%s%s", i ? " + " : "", cr_json_text_at(names, i));
    return text->size ? cr_buffer_text(text) : "(no terms)";
}

static void show_models(cr_page *page, const json_t *record) {
    const json_t *model;
    size_t i;
    cr_buffer text = {0};
    cr_page_line(page, "Median model: %s", joined(json_object_get(record, "median_model"), &text));
    cr_page_gap(page);
    CR_PAGE_HEADER(page, "rrl", "probability", "log Bayes factor", "best models");
    json_array_foreach (json_object_get(record, "models"), i, model) {
        cr_page_cell(page, "%s", cr_show_probability(cr_json_get(model, "probability")).text);
        cr_page_cell(page, "%.2f", cr_json_get(model, "log_bayes_factor"));
        cr_page_cell(page, "%s", joined(json_object_get(model, "terms"), &text));
    }
    cr_page_end_table(page);
    page->out.failed |= text.failed;
    cr_buffer_free(&text);
}

static void show_coefficients(cr_page *page, const json_t *record) {
    json_t *all = json_object_get(record, "coefficients"), *shown = json_array(), *coefficient;
    size_t i;
    json_array_foreach (all, i, coefficient)
        if (is_shown(json_object_get(record, "terms"), coefficient))
            cr_json_append(&shown, json_incref(coefficient));
    page->out.failed |= !shown;
    cr_page_line(page, "Coefficients averaged over the models, each zero where its term is out:");
    cr_page_coefficients(page, shown, cr_json_get(record, "level"));
    json_decref(shown);
}

void cr_text_select(cr_page *page, const json_t *record) {
    const json_t *noise = json_object_get(record, "noise_sd");
    cr_page_model_heading(page, "Model average", record);
    show_method(page, record);
    cr_page_gap(page);
    show_terms(page, json_object_get(record, "terms"));
    cr_page_gap(page);
    show_models(page, record);
    cr_page_gap(page);
    show_coefficients(page, record);
    cr_page_gap(page);
    cr_page_line(page, "Noise sd: %s, from %s to %s", cr_show(cr_json_get(noise, "mean")).text,
                 cr_show(cr_json_get(noise, "lower")).text,
                 cr_show(cr_json_get(noise, "upper")).text);
}
