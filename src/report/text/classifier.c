/* Classifiers, and checks of them. */
#include "report/numbers.h"
#include "report/text/views.h"

#include <math.h>
#include <string.h>

/* With more classes, a table that has a column for each is too wide to read. */
enum { MOST_CLASS_COLUMNS = 8 };

void cr_text_logistic(cr_page *page, const json_t *record) {
    const json_t *classes = json_object_get(record, "classes");
    bool approximate = json_is_true(json_object_get(record, "approximate"));
    cr_page_model_heading(
        page, approximate ? "Logistic regression (approximate update)" : "Logistic regression",
        record);
    cr_page_line(page, "Log odds of %s against %s, by the Laplace approximation:",
                 cr_json_text_at(classes, 1), cr_json_text_at(classes, 0));
    cr_page_coefficients(page, json_object_get(record, "coefficients"),
                         cr_json_get(record, "level"));
    cr_page_gap(page);
    cr_page_line(page, "Deviance: %.2f, against %.2f with no predictors",
                 cr_json_get(record, "deviance"), cr_json_get(record, "null_deviance"));
    cr_page_evidence(page, record);
    cr_page_aliases(page, json_object_get(record, "aliased"));
}

static void begin_class_table(cr_page *page, const char *corner, const json_t *classes) {
    static const char *const alignments[MOST_CLASS_COLUMNS] = {
        "lr", "lrr", "lrrr", "lrrrr", "lrrrrr", "lrrrrrr", "lrrrrrrr", "lrrrrrrrr"};
    cr_page_table(page, alignments[json_array_size(classes) - 1]);
    cr_page_cell(page, "%s", corner);
    for (size_t k = 0; k < json_array_size(classes); k++)
        cr_page_cell(page, "%s", cr_json_text_at(classes, k));
}

static void show_classes(cr_page *page, const json_t *record, const json_t *classes) {
    CR_PAGE_HEADER(page, "lrr", "class", "rows", "probability");
    for (size_t k = 0; k < json_array_size(classes); k++) {
        double rows = cr_json_at(json_object_get(record, "class_rows"), k);
        if (isnan(rows)) continue;
        cr_page_cell(page, "%s", cr_json_text_at(classes, k));
        cr_page_cell(page, "%s", cr_show_count(rows).text);
        cr_page_cell(
            page, "%s",
            cr_show_probability(cr_json_at(json_object_get(record, "class_probabilities"), k))
                .text);
    }
    cr_page_end_table(page);
}

static void show_by_class(cr_page *page, const char *corner, const json_t *list,
                          const json_t *classes) {
    if (!json_array_size(list)) return;
    cr_page_gap(page);
    begin_class_table(page, corner, classes);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *row = json_array_get(list, i);
        cr_page_cell(page, "%s", cr_json_get_text(row, "name"));
        for (size_t k = 0; k < json_array_size(classes); k++) {
            double mean = cr_json_at(json_object_get(row, "means"), k),
                   sd = cr_json_at(json_object_get(row, "sds"), k);
            if (isnan(mean))
                cr_page_cell(
                    page, "%s",
                    cr_show_probability(cr_json_at(json_object_get(row, "probabilities"), k)).text);
            else
                cr_page_cell(page, "%s (%s)", cr_show_within(mean, sd).text,
                             cr_show_within(sd, sd).text);
        }
    }
    cr_page_end_table(page);
}

static const char *family_title(const char *family) {
    if (strcmp(family, "naive") == 0) return "Naive Bayes";
    return strcmp(family, "lda") == 0 ? "Linear discriminant analysis"
                                      : "Quadratic discriminant analysis";
}

void cr_text_classifier(cr_page *page, const json_t *record) {
    const json_t *classes = json_object_get(record, "classes"),
                 *aliased = json_object_get(record, "aliased");
    cr_page_model_heading(page, family_title(cr_json_get_text(record, "family")), record);
    show_classes(page, record, classes);
    if (json_array_size(classes) <= MOST_CLASS_COLUMNS) {
        show_by_class(page, "mean (sd)", json_object_get(record, "columns"), classes);
        show_by_class(page, "probability", json_object_get(record, "levels"), classes);
    } else {
        cr_page_gap(page);
        cr_page_line(page, "--json gives each class's means and spreads.");
    }
    if (json_array_size(aliased)) cr_page_gap(page);
    cr_page_aliases(page, aliased);
}

static void show_calibration(cr_page *page, const json_t *bins, const json_t *classes) {
    cr_page_table(page, "lrrr");
    if (json_array_size(classes) == 2)
        cr_page_cell(page, "probability of %s", cr_json_text_at(classes, 1));
    else
        cr_page_cell(page, "probability of the likeliest");
    cr_page_cell(page, "rows");
    cr_page_cell(page, "predicted");
    cr_page_cell(page, "observed");
    for (size_t i = 0; i < json_array_size(bins); i++) {
        const json_t *bin = json_array_get(bins, i);
        cr_page_cell(page, "%.1f to %.1f", cr_json_get(bin, "lower"), cr_json_get(bin, "upper"));
        cr_page_cell(page, "%s", cr_show_count(cr_json_get(bin, "rows")).text);
        cr_page_cell(page, "%.3f", cr_json_get(bin, "predicted"));
        cr_page_cell(page, "%.3f", cr_json_get(bin, "observed"));
    }
    cr_page_end_table(page);
}

static void show_confusion(cr_page *page, const json_t *confusion, const json_t *classes) {
    cr_page_gap(page);
    begin_class_table(page, "actual \\ predicted", classes);
    for (size_t k = 0; k < json_array_size(classes); k++) {
        cr_page_cell(page, "%s", cr_json_text_at(classes, k));
        for (size_t j = 0; j < json_array_size(classes); j++)
            cr_page_cell(page, "%s",
                         cr_show_count(cr_json_at(json_array_get(confusion, k), j)).text);
    }
    cr_page_end_table(page);
}

void cr_text_classifier_check(cr_page *page, const json_t *record) {
    const json_t *classes = json_object_get(record, "classes"),
                 *warnings = json_object_get(record, "warnings");
    cr_page_model_heading(page, "Check", record);
    cr_page_line(page, "Scores are %s.", cr_json_get_text(record, "scoring"));
    cr_page_line(page, "Log loss: %s, against %s for the classes' frequencies alone",
                 cr_show(cr_json_get(record, "log_loss")).text,
                 cr_show(cr_json_get(record, "baseline_log_loss")).text);
    cr_page_line(page, "Accuracy: %.1f%%", 100 * cr_json_get(record, "accuracy"));
    cr_page_line(page, "Brier score: %s", cr_show(cr_json_get(record, "brier")).text);
    cr_page_gap(page);
    show_calibration(page, json_object_get(record, "calibration"), classes);
    if (json_array_size(classes) <= MOST_CLASS_COLUMNS)
        show_confusion(page, json_object_get(record, "confusion"), classes);
    if (json_array_size(warnings)) cr_page_gap(page);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        cr_page_line(page, "Warning: %s.", cr_json_text_at(warnings, i));
}
