/* Figures of compare, select and path. */
#include "base/sizes.h"
#include "report/figures/records.h"
#include "report/numbers.h"

#include <math.h>
#include <string.h>

enum { MOST_MODELS = 25, MOST_PATH_POINTS = 200 };

static void draw_degrees(cr_gallery *gallery, const json_t *models) {
    cr_ranked *order = cr_score_by(models, "degree", &gallery->arena);
    size_t count = 0;
    if (!order) return;
    cr_rank(order, json_array_size(models));
    for (; count < json_array_size(models) && !isnan(order[count].score); count++)
        if (count && order[count].score == order[count - 1].score) return; /* Several formulas. */
    if (count < 2) return;
    cr_figure(gallery, "degrees", CR_FULL_WIDTH, "Evidence against degree");
    cr_scale_axis(gallery, "x", "whole", "degree");
    cr_scale_axis(gallery, "y", "linear", "log Bayes factor against the best");
    cr_caption(gallery,
               "The evidence rises while a higher degree explains the rows, and falls once "
               "it only adds freedom. A drop of 3 is a factor of 20. ");
    cr_rule(gallery, "y", 0);
    for (int points = 0; points < 2; points++) {
        cr_layer(gallery, points ? "points" : "line", "fit", 0, NULL);
        for (size_t i = count; i-- > 0;)
            cr_put_point(
                gallery, order[i].score,
                cr_json_get(json_array_get(models, order[i].index), "log_bayes_factor_vs_best"));
    }
}

void cr_draw_compare(cr_gallery *gallery, const json_t *record) {
    const json_t *models = json_object_get(record, "models");
    draw_degrees(gallery, models);
    cr_figure(gallery, "models", CR_FULL_WIDTH, "The probability of each model");
    cr_scale_axis(gallery, "x", "percent", "probability");
    cr_limit_axis(gallery, "x", 0, 1);
    cr_caption(gallery, "If one of them is right, and all were equally likely beforehand. ");
    if (json_array_size(models) > MOST_MODELS)
        cr_caption(gallery, "These are the best %d of %zu. ", MOST_MODELS, json_array_size(models));
    cr_layer(gallery, "bars", "fit", 0, NULL);
    for (size_t i = 0; i < json_array_size(models) && i < MOST_MODELS; i++)
        cr_bar_row(gallery, cr_json_get_text(json_array_get(models, i), "formula"),
                   cr_json_get(json_array_get(models, i), "probability"));
}

static bool has_term(const json_t *model, const char *name) {
    const json_t *terms = json_object_get(model, "terms");
    for (size_t i = 0; i < json_array_size(terms); i++)
        if (strcmp(cr_json_text_at(terms, i), name) == 0) return true;
    return false;
}

static void draw_model_map(cr_gallery *gallery, const json_t *record, const cr_ranked *order,
                           size_t n_terms) {
    const json_t *terms = json_object_get(record, "terms"),
                 *models = json_object_get(record, "models");
    size_t count = cr_smaller(json_array_size(models), MOST_MODELS);
    double edges[MOST_MODELS + 1] = {0};
    size_t used = 0;
    for (size_t k = 0; k < count; k++) {
        edges[k + 1] = edges[k] + cr_json_get(json_array_get(models, k), "probability");
        used += json_array_size(json_object_get(json_array_get(models, k), "terms"));
    }
    if (count < 2 || !used) return;
    cr_figure(gallery, "map", CR_FULL_WIDTH, "The terms of the %zu best models", count);
    cr_scale_axis(gallery, "x", "percent", "probability, added up from the best model");
    cr_limit_axis(gallery, "x", 0, edges[count]);
    cr_caption(gallery,
               "Each column is a model, as wide as it is probable, and filled where it has "
               "the term. ");
    cr_layer(gallery, "bars", "fit", 0, NULL);
    for (size_t t = 0; t < n_terms; t++) {
        const char *name = cr_json_get_text(json_array_get(terms, order[t].index), "name");
        double row = NAN;
        for (size_t k = 0; k < count; k++) {
            if (!has_term(json_array_get(models, k), name)) continue;
            if (isnan(row)) row = cr_category(gallery, "y", "%s", name);
            cr_put(gallery, "y", row);
            cr_put_bounds(gallery, edges[k], edges[k + 1]);
        }
    }
}

void cr_draw_select(cr_gallery *gallery, const json_t *record) {
    const json_t *terms = json_object_get(record, "terms");
    size_t all = json_array_size(terms), count = cr_smaller(all, CR_MOST_ROWS);
    cr_ranked *order = cr_score_by(terms, "inclusion", &gallery->arena);
    if (order && count) {
        cr_rank(order, all);
        cr_figure(gallery, "inclusion", CR_FULL_WIDTH, "The probability that each term belongs");
        cr_scale_axis(gallery, "x", "percent", "inclusion probability");
        cr_limit_axis(gallery, "x", 0, 1);
        cr_caption(gallery, "The terms above one half make up the median model. ");
        if (count < all) cr_caption(gallery, "These are the likeliest %zu of %zu. ", count, all);
        for (size_t t = 0; t < count; t++) {
            cr_layer(gallery, "bars", "fit", order[t].score > 0.5 ? 0 : CR_NEUTRAL, NULL);
            cr_bar_row(gallery, cr_json_get_text(json_array_get(terms, order[t].index), "name"),
                       order[t].score);
        }
        cr_rule(gallery, "x", 0.5);
        draw_model_map(gallery, record, order, count);
    }
    cr_draw_coefficients(gallery, record);
}

static double standardised(const json_t *record, size_t point, size_t column) {
    const json_t *own = json_array_get(json_object_get(record, "points"), point);
    return cr_json_at(json_object_get(own, "coefficients"), column) *
           cr_json_at(json_object_get(record, "norms"), column);
}

/* The lasso's lines are straight against this, and ridge's are smooth. */
static double freedom(const json_t *record, size_t point) {
    bool lasso = strcmp(cr_json_get_text(record, "method"), "lasso") == 0;
    return cr_json_get(json_array_get(json_object_get(record, "points"), point),
                       lasso ? "l1_norm" : "df");
}

static void label_freedom(cr_gallery *gallery, const json_t *record) {
    bool lasso = strcmp(cr_json_get_text(record, "method"), "lasso") == 0;
    cr_scale_axis(gallery, "x", "linear",
                  lasso ? "total size of the coefficients" : "degrees of freedom");
}

/* Very long paths are thinned, keeping both ends. */
static size_t next_point(size_t point, size_t count) {
    size_t next = point + 1 + count / MOST_PATH_POINTS;
    return point + 1 < count && next >= count ? count - 1 : next;
}

static void draw_path_lines(cr_gallery *gallery, const json_t *record, const cr_ranked *order,
                            size_t count) {
    const json_t *names = json_object_get(record, "names"),
                 *points = json_object_get(record, "points");
    size_t n_points = json_array_size(points);
    cr_figure(gallery, "path", CR_FULL_WIDTH, "The %s path", cr_json_get_text(record, "method"));
    label_freedom(gallery, record);
    cr_scale_axis(gallery, "y", "linear", "standardised coefficient");
    cr_caption(gallery, "The penalty falls from left to right, and sets the coefficients free. ");
    if (count > CR_MOST_SERIES)
        cr_caption(gallery, "The %d that are largest along the way are named. ", CR_MOST_SERIES);
    if (count < json_array_size(names))
        cr_caption(gallery, "%zu of %zu are drawn. ", count, json_array_size(names));
    cr_rule(gallery, "y", 0);
    for (size_t i = 0; i < count; i++) {
        bool named = i < CR_MOST_SERIES;
        cr_layer(gallery, "line", named ? "fit" : "draw", named ? (int)i : CR_NEUTRAL,
                 named ? cr_json_text_at(names, order[i].index) : NULL);
        for (size_t k = 0; k < n_points; k = next_point(k, n_points))
            cr_put_point(gallery, freedom(record, k), standardised(record, k, order[i].index));
    }
    cr_figure(gallery, "explained", CR_FULL_WIDTH, "What each step buys");
    label_freedom(gallery, record);
    cr_scale_axis(gallery, "y", "percent", "variation explained, in the fitted rows");
    cr_layer(gallery, "line", "fit", 0, NULL);
    for (size_t k = 0; k < n_points; k = next_point(k, n_points))
        cr_put_point(gallery, freedom(record, k),
                     cr_json_get(json_array_get(points, k), "r_squared"));
}

void cr_draw_path(cr_gallery *gallery, const json_t *record) {
    const json_t *names = json_object_get(record, "names"),
                 *points = json_object_get(record, "points");
    size_t all = json_array_size(names), n_points = json_array_size(points);
    cr_ranked *order = CR_NEW(&gallery->arena, cr_ranked, all);
    if (!order || !all || !n_points) return;
    for (size_t j = 0; j < all; j++) {
        order[j].index = j;
        for (size_t k = 0; k < n_points; k = next_point(k, n_points))
            order[j].score += fabs(standardised(record, k, j));
    }
    cr_rank(order, all);
    size_t count = cr_smaller(all, CR_MOST_ROWS);
    if (n_points > 1) {
        draw_path_lines(gallery, record, order, count);
        return;
    }
    cr_figure(gallery, "coefficients", CR_FULL_WIDTH, "Coefficients at the penalty %s",
              cr_show(cr_json_get(json_array_get(points, 0), "penalty")).text);
    cr_scale_axis(gallery, "x", "linear", "standardised coefficient");
    cr_layer(gallery, "bars", "fit", 0, NULL);
    for (size_t i = 0; i < count; i++)
        cr_bar_row(gallery, cr_json_text_at(names, order[i].index),
                   standardised(record, 0, order[i].index));
    cr_rule(gallery, "x", 0);
}
