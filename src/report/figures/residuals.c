/* The sample's residuals, in units of each row's noise so that weights and groups can share axes.
 */
#include "math/special.h"
#include "report/figures/scene.h"
#include "report/numbers.h"

#include <math.h>

enum { MOST_STRETCHES = 12, ROWS_IN_STRETCH = 25, MOST_BINS = 40, CURVE_POINTS = 81, REACH = 5 };

static double residual(const cr_scene *scene, size_t row) {
    return (scene->response[row] - scene->fitted[row]) / scene->sd[row];
}

static void draw_against_fit(cr_gallery *gallery, const cr_scene *scene, const cr_ranked *rows,
                             size_t count) {
    cr_figure(gallery, "residuals", CR_HALF_WIDTH, "Residuals against the fit");
    cr_scale_axis(gallery, "x", "linear", "fitted %s",
                  cr_design_about(scene->model->design)->response);
    cr_scale_axis(gallery, "y", "linear", "residual, in noise sds");
    cr_caption(gallery, "They should form a level band. A bend calls for another term, and a fan "
                        "for weights or a log. ");
    cr_rule(gallery, "y", 0);
    cr_layer(gallery, "points", "data", CR_NEUTRAL, NULL);
    for (size_t i = 0; i < count; i++)
        cr_put_point(gallery, rows[i].score, residual(scene, rows[i].index));
    size_t stretches =
        count / ROWS_IN_STRETCH < MOST_STRETCHES ? count / ROWS_IN_STRETCH : MOST_STRETCHES;
    if (stretches < 2) return;
    cr_caption(gallery, "The line is their local mean. ");
    cr_layer(gallery, "line", "fit", 1, NULL);
    for (size_t k = 0, first = 0; k < stretches && first < count; k++) {
        size_t end = first;
        double x = 0, y = 0;
        /* Rows with one fitted value stay together. */
        for (; end < count && (end < (k + 1) * count / stretches || end == first ||
                               rows[end].score == rows[end - 1].score);
             end++) {
            x += rows[end].score;
            y += residual(scene, rows[end].index);
        }
        cr_put_point(gallery, x / (double)(end - first), y / (double)(end - first));
        first = end;
    }
}

static void draw_shape(cr_gallery *gallery, const cr_scene *scene, const cr_ranked *rows,
                       size_t count) {
    size_t bins = count < 500 ? MOST_BINS / 2 : MOST_BINS, beyond = 0;
    double width = 2.0 * REACH / (double)bins, tally[MOST_BINS] = {0};
    for (size_t i = 0; i < count; i++) {
        double bin = floor((residual(scene, rows[i].index) + REACH) / width);
        if (bin >= 0 && bin < (double)bins)
            tally[(size_t)bin]++;
        else
            beyond++;
    }
    cr_figure(gallery, "noise", CR_HALF_WIDTH, "The shape of the noise");
    cr_scale_axis(gallery, "x", "linear", "residual, in noise sds");
    cr_scale_axis(gallery, "y", "whole", "rows");
    cr_caption(gallery, "The line is the normal that the model assumes. ");
    if (beyond) cr_caption(gallery, "Beyond the ends: %zu more. ", beyond);
    cr_layer(gallery, "columns", "model", 0, NULL);
    for (size_t bin = 0; bin < bins; bin++) {
        cr_put(gallery, "y", tally[bin]);
        cr_put_bounds(gallery, (double)bin * width - REACH, (double)(bin + 1) * width - REACH);
    }
    cr_layer(gallery, "line", "fit", 0, NULL);
    for (size_t i = 0; i < CURVE_POINTS; i++) {
        double x = REACH * (2 * (double)i / (CURVE_POINTS - 1) - 1);
        cr_put_point(gallery, x,
                     (double)count * (cr_normal_cdf(x + width / 2) - cr_normal_cdf(x - width / 2)));
    }
}

void cr_draw_residuals(cr_gallery *gallery, const cr_scene *scene) {
    cr_ranked *rows = CR_NEW(&gallery->arena, cr_ranked, scene->rows);
    size_t count = 0;
    for (size_t row = 0; rows && scene->fitted && row < scene->rows; row++)
        if (isfinite(residual(scene, row))) rows[count++] = (cr_ranked){row, scene->fitted[row]};
    if (!count) return;
    cr_rank(rows, count);
    bool varies = rows[0].score > rows[count - 1].score;
    if (varies) draw_against_fit(gallery, scene, rows, count);
    if (varies && scene->is_subset)
        cr_caption(gallery, "From a sample of %s rows. ", cr_show_count((double)count).text);
    draw_shape(gallery, scene, rows, count);
}
