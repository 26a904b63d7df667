/* Figures of checks, and of the classifiers that have no coefficients. */
#include "report/figures/records.h"
#include "report/numbers.h"

#include <math.h>
#include <string.h>

enum { MOST_CLASSES = 20, MOST_COLUMNS = 12, ROOM_FOR_NAMES = 24, NARROW_CONFUSION = 5 };

static void draw_calibration(cr_gallery *gallery, const json_t *list, const char *promised,
                             const char *found) {
    cr_limit_axis(gallery, "x", 0, 1);
    cr_limit_axis(gallery, "y", 0, 1);
    cr_layer(gallery, "line", "guide", CR_NEUTRAL, NULL);
    cr_put_point(gallery, 0, 0);
    cr_put_point(gallery, 1, 1);
    for (int points = 0; points < 2; points++) {
        cr_layer(gallery, points ? "points" : "line", "fit", 0, NULL);
        for (size_t i = 0; i < json_array_size(list); i++)
            cr_put_point(gallery, cr_json_get(json_array_get(list, i), promised),
                         cr_json_get(json_array_get(list, i), found));
    }
}

void cr_draw_check(cr_gallery *gallery, const json_t *record) {
    const json_t *levels = json_object_get(record, "calibration");
    if (!json_array_size(levels)) return;
    cr_figure(gallery, "calibration", CR_HALF_WIDTH, "Do the intervals hold?");
    cr_scale_axis(gallery, "x", "percent", "the interval's probability");
    cr_scale_axis(gallery, "y", "percent", "rows inside it");
    cr_caption(gallery,
               "Over all %s rows, %s. Below the diagonal the intervals are too narrow, and "
               "above it too wide. ",
               cr_show_count(cr_json_get(record, "rows")).text,
               cr_json_get_text(record, "scoring"));
    draw_calibration(gallery, levels, "level", "coverage");
}

/* Columns are numbered where the classes' names would not fit beside one another. */
static void name_classes(cr_gallery *gallery, const json_t *classes) {
    size_t count = json_array_size(classes);
    bool numbered = false;
    for (size_t k = 0; k < count; k++)
        numbered |= strlen(cr_json_text_at(classes, k)) * count > ROOM_FOR_NAMES + 3 * count / 2;
    for (size_t k = 0; k < count; k++) {
        if (numbered) {
            cr_category(gallery, "x", "%zu", k + 1);
            cr_category(gallery, "y", "%s (%zu)", cr_json_text_at(classes, k), k + 1);
        } else {
            cr_category(gallery, "x", "%s", cr_json_text_at(classes, k));
            cr_category(gallery, "y", "%s", cr_json_text_at(classes, k));
        }
    }
}

static void draw_confusion(cr_gallery *gallery, const json_t *classes, const json_t *confusion) {
    size_t count = json_array_size(confusion);
    if (!count || count > MOST_CLASSES) return;
    cr_figure(gallery, "confusion", count > NARROW_CONFUSION ? CR_FULL_WIDTH : CR_HALF_WIDTH,
              "Which classes are confused");
    cr_scale_axis(gallery, "x", "linear", "predicted class");
    cr_scale_axis(gallery, "y", "linear", "actual class");
    cr_caption(gallery, "Counts of rows, shaded by their share of the actual class. ");
    name_classes(gallery, classes);
    cr_layer(gallery, "cells", "fit", 0, NULL);
    for (size_t actual = 0; actual < count; actual++) {
        const json_t *row = json_array_get(confusion, actual);
        double total = 0;
        for (size_t k = 0; k < count; k++) total += cr_json_at(row, k);
        for (size_t k = 0; k < count; k++) {
            cr_put_point(gallery, (double)k, (double)actual);
            cr_put(gallery, "shade", total > 0 ? cr_json_at(row, k) / total : 0);
            cr_put_text(gallery, cr_show_count(cr_json_at(row, k)).text);
        }
    }
}

void cr_draw_classifier_check(cr_gallery *gallery, const json_t *record) {
    const json_t *classes = json_object_get(record, "classes");
    cr_figure(gallery, "calibration", CR_HALF_WIDTH, "Do the probabilities hold?");
    cr_scale_axis(gallery, "x", "percent", "predicted probability of %s",
                  json_array_size(classes) == 2 ? cr_json_text_at(classes, 1)
                                                : "the likeliest class");
    cr_scale_axis(gallery, "y", "percent", "how often it happens");
    cr_caption(gallery,
               "All %s rows, %s, in ten bins. Honest probabilities follow the diagonal, mostly "
               "within the band of two standard errors. ",
               cr_show_count(cr_json_get(record, "rows")).text,
               cr_json_get_text(record, "scoring"));
    const json_t *bins = json_object_get(record, "calibration");
    cr_layer(gallery, "band", "noise", 0, NULL);
    for (size_t i = 0; i < json_array_size(bins); i++) {
        double p = cr_json_get(json_array_get(bins, i), "predicted");
        double reach = 2 * sqrt(p * (1 - p) / cr_json_get(json_array_get(bins, i), "rows"));
        cr_put(gallery, "x", p);
        cr_put_bounds(gallery, fmax(p - reach, 0), fmin(p + reach, 1));
    }
    draw_calibration(gallery, bins, "predicted", "observed");
    draw_confusion(gallery, classes, json_object_get(record, "confusion"));
}

static void draw_column(cr_gallery *gallery, const json_t *classes, const json_t *column,
                        const cr_ranked *shown, size_t count) {
    cr_figure(gallery, "column", CR_HALF_WIDTH, "%s in each class",
              cr_json_get_text(column, "name"));
    cr_scale_axis(gallery, "x", "linear", "mean, and one sd either side");
    for (size_t i = 0; i < count; i++) {
        double mean = cr_json_at(json_object_get(column, "means"), shown[i].index);
        double sd = cr_json_at(json_object_get(column, "sds"), shown[i].index);
        cr_layer(gallery, "intervals", "fit", count <= CR_MOST_SERIES ? (int)i : 0, NULL);
        cr_put_point(gallery, mean,
                     cr_category(gallery, "y", "%s", cr_json_text_at(classes, shown[i].index)));
        cr_put_bounds(gallery, mean - sd, mean + sd);
    }
}

void cr_draw_classifier(cr_gallery *gallery, const json_t *record) {
    const json_t *classes = json_object_get(record, "classes"),
                 *columns = json_object_get(record, "columns");
    size_t all = json_array_size(classes);
    cr_ranked *shown = CR_NEW(&gallery->arena, cr_ranked, all);
    if (!shown) return;
    for (size_t k = 0; k < all; k++)
        shown[k] = (cr_ranked){k, cr_json_at(json_object_get(record, "class_probabilities"), k)};
    size_t count = cr_keep_highest(shown, all, MOST_CLASSES);
    for (size_t j = 0; j < json_array_size(columns) && j < MOST_COLUMNS; j++)
        draw_column(gallery, classes, json_array_get(columns, j), shown, count);
    cr_figure(gallery, "classes", CR_HALF_WIDTH, "How common each class is");
    cr_scale_axis(gallery, "x", "percent", "probability before the columns are seen");
    if (count < all) cr_caption(gallery, "The commonest %zu of %zu. ", count, all);
    for (size_t i = 0; i < count; i++) {
        cr_layer(gallery, "bars", "fit", count <= CR_MOST_SERIES ? (int)i : 0, NULL);
        cr_bar_row(gallery, cr_json_text_at(classes, shown[i].index), shown[i].score);
    }
}
