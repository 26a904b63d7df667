/* A path in outline: the lasso's steps, some points of a ridge path, or one point in full. */
#include "report/numbers.h"
#include "report/text/views.h"

#include <math.h>
#include <string.h>

enum { RIDGE_STRIDE = 10 };

static void show_point(cr_page *page, const json_t *names, const json_t *point) {
    const json_t *coefficients = json_object_get(point, "coefficients");
    double intercept = cr_json_get(point, "intercept");
    cr_page_table(page, "lr");
    cr_page_cell(page, "coefficient");
    cr_page_cell(page, "at penalty %s", cr_show(cr_json_get(point, "penalty")).text);
    if (!isnan(intercept)) {
        cr_page_cell(page, "(Intercept)");
        cr_page_cell(page, "%s", cr_show(intercept).text);
    }
    for (size_t j = 0; j < json_array_size(names); j++) {
        cr_page_cell(page, "%s", cr_json_text_at(names, j));
        cr_page_cell(page, "%s", cr_show(cr_json_at(coefficients, j)).text);
    }
    cr_page_end_table(page);
}

static void show_fit(cr_page *page, const json_t *point, int df_decimals) {
    cr_page_cell(page, "%s", cr_show(cr_json_get(point, "penalty")).text);
    cr_page_cell(page, "%.*f", df_decimals, cr_json_get(point, "df"));
    double r_squared = cr_json_get(point, "r_squared");
    if (isnan(r_squared))
        cr_page_cell(page, "-");
    else
        cr_page_cell(page, "%.4f", r_squared);
}

static void show_steps(cr_page *page, const json_t *points, const json_t *steps) {
    size_t next = 0;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i), *step = json_array_get(steps, next);
        double penalty = cr_json_get(point, "penalty");
        if (penalty == 0) {
            show_fit(page, point, 0);
            cr_page_cell(page, "(least squares)");
        }
        for (; cr_json_get(step, "penalty") == penalty; step = json_array_get(steps, ++next)) {
            show_fit(page, point, 0);
            cr_page_cell(page, "%s %ss", cr_json_get_text(step, "term"),
                         cr_json_get_text(step, "action"));
        }
    }
}

void cr_text_path(cr_page *page, const json_t *record) {
    const json_t *points = json_object_get(record, "points");
    bool ridge = strcmp(cr_json_get_text(record, "method"), "ridge") == 0;
    cr_page_model_heading(page, ridge ? "Ridge path" : "Lasso path", record);
    if (json_array_size(points) == 1) {
        show_point(page, json_object_get(record, "names"), json_array_get(points, 0));
        return;
    }
    cr_page_table(page, ridge ? "rrr" : "rrrl");
    cr_page_cell(page, "penalty");
    cr_page_cell(page, ridge ? "effective columns" : "columns");
    cr_page_cell(page, "R²");
    if (ridge) {
        for (size_t i = 0; i < json_array_size(points); i += RIDGE_STRIDE)
            show_fit(page, json_array_get(points, i), 2);
    } else {
        cr_page_cell(page, "then");
        show_steps(page, points, json_object_get(record, "steps"));
    }
    cr_page_end_table(page);
}
