/* The posterior of a linear regression. */
#include "report/numbers.h"
#include "report/text/views.h"

#include <math.h>

enum { MOST_ALIASES_NAMED = 12 };

static void show_noise(cr_page *page, const json_t *record) {
    const json_t *noise = json_object_get(record, "noise_sd");
    double lower = cr_json_get(noise, "lower"), upper = cr_json_get(noise, "upper");
    double mean = cr_json_get(noise, "mean"), spread = (upper - lower) / 4;
    if (lower == upper)
        cr_page_line(page, "Noise sd: %s", cr_show(mean).text);
    else
        cr_page_line(page, "Noise sd: %s, from %s to %s", cr_show_within(mean, spread).text,
                     cr_show_within(lower, spread).text, cr_show_within(upper, spread).text);
}

/* The posterior's peak and the least-squares fit, where they are not just its mean again. */
static void show_point_estimates(cr_page *page, const json_t *record) {
    const json_t *coefficients = json_object_get(record, "coefficients");
    const json_t *least_squares =
        json_object_get(json_object_get(record, "least_squares"), "coefficients");
    bool differ = false;
    for (size_t i = 0; i < json_array_size(coefficients); i++) {
        const json_t *row = json_array_get(coefficients, i);
        double mean = cr_json_get(row, "mean"), visible = 1e-9 * fabs(mean);
        differ |= fabs(cr_json_get(row, "map") - mean) > visible ||
                  fabs(cr_json_get(json_array_get(least_squares, i), "estimate") - mean) > visible;
    }
    if (!differ) return;
    CR_PAGE_HEADER(page, least_squares ? "lrrr" : "lr", "point estimates", "MAP", "least squares",
                   "standard error");
    for (size_t i = 0; i < json_array_size(coefficients); i++) {
        const json_t *row = json_array_get(coefficients, i),
                     *fit = json_array_get(least_squares, i);
        double sd = cr_json_get(row, "sd"), error = cr_json_get(fit, "standard_error");
        cr_page_cell(page, "%s", cr_json_get_text(row, "name"));
        cr_page_cell(page, "%s", cr_show_within(cr_json_get(row, "map"), sd).text);
        if (!least_squares) continue;
        cr_page_cell(page, "%s", cr_show_within(cr_json_get(fit, "estimate"), error).text);
        cr_page_cell(page, "%s", cr_show(error).text);
    }
    cr_page_end_table(page);
    cr_page_gap(page);
}

static void show_sampling(cr_page *page, const json_t *record) {
    const json_t *sampler = json_object_get(record, "sampler");
    const json_t *lambda = json_object_get(record, "lambda");
    if (!sampler) return;
    if (lambda)
        cr_page_line(page, "Lambda: %s, from %s to %s", cr_show(cr_json_get(lambda, "median")).text,
                     cr_show(cr_json_get(lambda, "lower")).text,
                     cr_show(cr_json_get(lambda, "upper")).text);
    cr_page_line(page, "The MAP is the lasso at penalty %s",
                 cr_show(cr_json_get(record, "map_penalty")).text);
    cr_page_line(page, "Sampler: %s draws; at worst, R-hat %.3f and effective sample size %s",
                 cr_show_count(cr_json_get(sampler, "draws")).text, cr_json_get(sampler, "r_hat"),
                 cr_show_count(cr_json_get(sampler, "effective_size")).text);
}

void cr_page_evidence(cr_page *page, const json_t *record) {
    double evidence = cr_json_get(record, "log_evidence");
    double factor = cr_json_get(record, "log_bayes_factor");
    const char *borrowed = cr_json_get_text(record, "bayes_factor_prior");
    if (isfinite(evidence)) cr_page_line(page, "Log evidence: %.2f", evidence);
    if (!isfinite(factor) || factor == 0) return;
    cr_page_line(page, "Bayes factor against no predictors%s%s%s: %s (%s, %s them)",
                 *borrowed ? " (" : "", borrowed, *borrowed ? " prior)" : "",
                 cr_show_exp(factor).text, cr_evidence_wording(factor),
                 factor > 0 ? "for" : "against");
}

void cr_page_aliases(cr_page *page, const json_t *aliased) {
    size_t count = json_array_size(aliased);
    if (!count) return;
    cr_buffer names = {0};
    const char *first[MOST_ALIASES_NAMED];
    for (size_t i = 0; i < MOST_ALIASES_NAMED; i++) first[i] = cr_json_text_at(aliased, i);
    cr_buffer_list(&names, (credo_strings){first, count}, MOST_ALIASES_NAMED, -1);
    cr_page_line(page, "Left out, as constant or an exact combination of earlier columns: %s",
                 cr_buffer_text(&names));
    page->out.failed |= names.failed;
    cr_buffer_free(&names);
}

void cr_text_linear(cr_page *page, const json_t *record) {
    const json_t *least_squares = json_object_get(record, "least_squares");
    cr_page_model_heading(page, "Linear regression", record);
    cr_page_coefficients(page, json_object_get(record, "coefficients"),
                         cr_json_get(record, "level"));
    cr_page_gap(page);
    show_point_estimates(page, record);
    show_noise(page, record);
    show_sampling(page, record);
    if (isfinite(cr_json_get(least_squares, "r_squared")))
        cr_page_line(page, "Least squares: R² %.4f, residual sd %s",
                     cr_json_get(least_squares, "r_squared"),
                     cr_show(cr_json_get(least_squares, "residual_sd")).text);
    cr_page_evidence(page, record);
    cr_page_aliases(page, json_object_get(record, "aliased"));
}
