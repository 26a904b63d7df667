/* How well a linear regression predicts, and where it does not fit. */
#include "report/numbers.h"
#include "report/text/views.h"

#include <math.h>
#include <string.h>

enum { MOST_GROUPS_SHOWN = 20 };

static cr_shown show_coverage(const json_t *record) {
    double coverage = cr_json_get(record, "coverage");
    return isnan(coverage) ? cr_show(NAN) : cr_show_percent(round(1000 * coverage) / 1000);
}

static void show_scores(cr_page *page, const json_t *record) {
    double elpd = cr_json_get(record, "elpd"), error = cr_json_get(record, "elpd_se");
    double rmse = cr_json_get(record, "rmse");
    const char *held = cr_json_get_text(record, "held_fixed");
    if (isfinite(elpd))
        cr_page_line(page, "Log score (elpd): %.2f, standard error %s; %s a row", elpd,
                     cr_show(error).text, cr_show(elpd / cr_json_get(record, "rows_scored")).text);
    if (isfinite(rmse)) cr_page_line(page, "Root mean square error: %s", cr_show(rmse).text);
    if (isfinite(elpd))
        cr_page_line(page, "Coverage of %s intervals: %s",
                     cr_show_percent(cr_json_get(record, "level")).text,
                     show_coverage(record).text);
    if (*held) cr_page_line(page, "Held fixed: %s", held);
    cr_page_gap(page);
}

static void show_groups(cr_page *page, const json_t *record) {
    const json_t *groups = json_object_get(record, "groups");
    size_t count = json_array_size(groups);
    if (!count) return;
    CR_PAGE_HEADER(page, "lrrrrr", cr_json_get_text(record, "grouped_by"), "rows", "elpd", "rmse",
                   "coverage", "warnings");
    for (size_t i = 0; i < count && i < MOST_GROUPS_SHOWN; i++) {
        const json_t *group = json_array_get(groups, i);
        cr_page_cell(page, "%s", cr_json_get_text(group, "group"));
        cr_page_cell(page, "%s", cr_show_count(cr_json_get(group, "rows")).text);
        cr_page_cell(
            page, "%s",
            cr_show_within(cr_json_get(group, "elpd"), cr_json_get(group, "elpd_se")).text);
        cr_page_cell(page, "%s", cr_show(cr_json_get(group, "rmse")).text);
        cr_page_cell(page, "%s", show_coverage(group).text);
        cr_page_cell(page, "%zu", json_array_size(json_object_get(group, "warnings")));
    }
    cr_page_end_table(page);
    if (count > MOST_GROUPS_SHOWN)
        cr_page_line(page, "And %s more groups; --json gives them all.",
                     cr_show_count((double)(count - MOST_GROUPS_SHOWN)).text);
    cr_page_gap(page);
}

static void show_rows(cr_page *page, const json_t *record, bool new_rows) {
    const json_t *rows = json_object_get(record, "influential");
    if (!json_array_size(rows)) return;
    cr_page_heading(page, new_rows ? "Worst predicted rows" : "Most influential rows");
    CR_PAGE_HEADER(page, new_rows ? "rrrrrl" : "rrrrrrl", "row", "observed", "predicted", "t",
                   "leverage", new_rows ? "why" : "Cook's D", "why");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        double observed = cr_json_get(row, "observed"), predicted = cr_json_get(row, "predicted");
        double t = cr_json_get(row, "t"), error = fabs(observed - predicted);
        cr_page_cell(page, "%.0f", cr_json_get(row, "row"));
        cr_page_cell(page, "%s", cr_show_within(observed, error).text);
        cr_page_cell(page, "%s", cr_show_within(predicted, error).text);
        cr_page_cell(page, "%s", cr_show(t).text);
        cr_page_cell(page, "%s", cr_show(cr_json_get(row, "leverage")).text);
        if (!new_rows) cr_page_cell(page, "%s", cr_show(cr_json_get(row, "cooks_distance")).text);
        cr_page_cell(page, "%s", cr_json_get_text(row, "reason"));
    }
    cr_page_end_table(page);
    cr_page_gap(page);
}

static bool was_tested(const json_t *record) {
    const json_t *groups = json_object_get(record, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (json_is_number(json_object_get(
                json_array_get(json_object_get(json_array_get(groups, i), "diagnostics"), 0),
                "p_value")))
            return true;
    return isfinite(
        cr_json_get(json_array_get(json_object_get(record, "diagnostics"), 0), "p_value"));
}

static void show_warnings(cr_page *page, const json_t *record) {
    const json_t *warnings = json_object_get(record, "warnings");
    size_t count = json_array_size(warnings);
    for (size_t i = 0; i < count; i++)
        cr_page_line(page, "Warning, %s.", cr_json_text_at(warnings, i));
    if (count > 1)
        cr_page_line(page, "Mend the first and check again: it may be the cause of the rest.");
    if (count == 0)
        cr_page_line(page, was_tested(record)
                               ? "No sign of lack of fit."
                               : "Too little is left in the residuals to test the fit.");
}

void cr_text_check(cr_page *page, const json_t *record) {
    const char *scoring = cr_json_get_text(record, "scoring");
    bool new_rows = strcmp(scoring, "held-out") == 0;
    cr_page_model_heading(page,
                          new_rows ? "Held-out check"
                          : strcmp(scoring, "leave-one-out") == 0
                              ? "Leave-one-out check"
                              : "Approximate leave-one-out check",
                          record);
    show_scores(page, record);
    show_groups(page, record);
    show_rows(page, record, new_rows);
    show_warnings(page, record);
}
