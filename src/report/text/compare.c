/* Models ranked by their evidence. */
#include "report/numbers.h"
#include "report/text/views.h"

#include <math.h>
#include <string.h>

static void show_verdict(cr_page *page, const json_t *best, const json_t *second) {
    double lead = -cr_json_get(second, "log_bayes_factor_vs_best");
    cr_page_gap(page);
    cr_page_line(page, "The rows favour %s over %s by a factor of %s: %s.",
                 cr_json_get_text(best, "formula"), cr_json_get_text(second, "formula"),
                 cr_show_exp(lead).text, cr_evidence_wording(lead));
}

void cr_text_compare(cr_page *page, const json_t *record) {
    const json_t *models = json_object_get(record, "models"), *model;
    double rows = cr_json_get(record, "rows"), dropped = cr_json_get(record, "rows_dropped");
    const char *prior = cr_json_get_text(json_object_get(record, "prior"), "text");
    cr_page_heading(page, "Models of %s, by evidence", cr_json_get_text(record, "response"));
    if (dropped > 0)
        cr_page_line(page, "%s rows that all models can use (%s with gaps dropped); prior: %s",
                     cr_show_count(rows).text, cr_show_count(dropped).text, prior);
    else
        cr_page_line(page, "%s row%s; prior: %s", cr_show_count(rows).text, rows == 1 ? "" : "s",
                     prior);
    cr_page_gap(page);

    /* Under Zellner's priors only differences of the log evidence mean anything. */
    const char *name = cr_json_get_text(json_object_get(record, "prior"), "name");
    bool factors = strcmp(name, "jzs") == 0 || strcmp(name, "g") == 0 ||
                   isnan(cr_json_get(json_array_get(models, 0), "log_evidence"));
    CR_PAGE_HEADER(page, "lrrl", "model", factors ? "log Bayes factor" : "log evidence",
                   "probability", "evidence against");
    size_t i;
    json_array_foreach (models, i, model) {
        double behind = cr_json_get(model, "log_bayes_factor_vs_best");
        cr_page_cell(page, "%s", cr_json_get_text(model, "formula"));
        cr_page_cell(page, "%.2f",
                     cr_json_get(model, factors ? "log_bayes_factor" : "log_evidence"));
        double probability = cr_json_get(model, "probability");
        cr_page_cell(page, "%s",
                     probability > 0 ? cr_show_probability(probability).text
                                     : cr_show_exp(behind).text);
        cr_page_cell(page, "%s", i ? cr_evidence_wording(behind) : "(the best)");
    }
    cr_page_end_table(page);
    if (i > 1) show_verdict(page, json_array_get(models, 0), json_array_get(models, 1));
}
