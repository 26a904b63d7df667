/* Figures of rates. The record brings the densities, if it was asked for them. */
#include "base/sizes.h"
#include "report/figures/records.h"
#include "report/numbers.h"

#include <math.h>

enum { MOST_PRIORS = 4, MOST_GRIDS = 4 };

typedef struct {
    cr_gallery *gallery;
    const json_t *prior, *arms;
    const char *under; /* Ends each title, if there are several priors. */
    cr_shown level;
} drawing;

static const char *name_of(const json_t *arm) { return cr_json_get_text(arm, "name"); }

static const json_t *curve_of(const json_t *owner, const char *axis) {
    return json_object_get(json_object_get(owner, "density"), axis);
}

static void put_curve(cr_gallery *gallery, const json_t *owner) {
    const json_t *x = curve_of(owner, "x"), *y = curve_of(owner, "y");
    for (size_t i = 0; i < json_array_size(x); i++)
        cr_put_point(gallery, cr_json_at(x, i), cr_json_at(y, i));
}

/* The part of the curve that lies over the interval. */
static void put_shade(cr_gallery *gallery, const json_t *owner) {
    const json_t *x = curve_of(owner, "x"), *y = curve_of(owner, "y");
    double lower = cr_json_get(owner, "lower"), upper = cr_json_get(owner, "upper");
    for (size_t i = 0, count = json_array_size(x); i < count; i++) {
        double at = cr_json_at(x, i), clamped = fmin(fmax(at, lower), upper);
        size_t inner = at < lower ? i + 1 : at > upper ? i - 1 : i;
        double share = inner == i ? 0 : (clamped - at) / (cr_json_at(x, inner) - at);
        if (!(share >= 0 && share <= 1)) continue;
        cr_put(gallery, "x", clamped);
        cr_put_bounds(gallery, 0, (1 - share) * cr_json_at(y, i) + share * cr_json_at(y, inner));
    }
}

static void put_posterior(cr_gallery *gallery, const json_t *owner, int series, const char *name) {
    cr_layer(gallery, "band", "model", series, NULL);
    put_shade(gallery, owner);
    cr_layer(gallery, "line", "fit", series, name);
    put_curve(gallery, owner);
}

static void draw_densities(const drawing *self) {
    cr_gallery *gallery = self->gallery;
    size_t count = json_array_size(self->arms);
    double low = INFINITY, high = -INFINITY;
    cr_figure(gallery, "rates", CR_FULL_WIDTH, "%s%s",
              count > 1 ? "The rate of each arm" : "The rate", self->under);
    cr_scale_axis(gallery, "x", "percent", "rate");
    cr_scale_axis(gallery, "y", "density", "density");
    cr_caption(gallery,
               "The higher the curve, the more plausible the rate. The shaded part holds %s "
               "of the probability. ",
               self->level.text);
    if (curve_of(self->prior, "x")) {
        cr_layer(gallery, "line", "prior", CR_NEUTRAL, "prior");
        put_curve(gallery, self->prior);
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *arm = json_array_get(self->arms, i), *x = curve_of(arm, "x");
        put_posterior(gallery, arm, (int)i, count > 1 ? name_of(arm) : "posterior");
        low = fmin(low, cr_json_at(x, 0));
        high = fmax(high, cr_json_at(x, json_array_size(x) - 1));
    }
    bool broad = high - low > 0.4;
    cr_limit_axis(gallery, "x", broad ? 0 : low, broad ? 1 : high);
}

static void draw_differences(const drawing *self) {
    cr_gallery *gallery = self->gallery;
    size_t count = json_array_size(self->arms);
    const char *first = name_of(json_array_get(self->arms, 0));
    if (!curve_of(json_object_get(json_array_get(self->arms, 1), "difference"), "x")) return;
    cr_figure(gallery, "difference", CR_FULL_WIDTH, "%s minus %s%s",
              count > 2 ? "Each arm" : name_of(json_array_get(self->arms, 1)), first, self->under);
    cr_scale_axis(gallery, "x", "percent", "difference in rate");
    cr_scale_axis(gallery, "y", "density", "density");
    cr_caption(gallery, "The area to the right of zero is the probability of beating %s. ", first);
    for (size_t i = 1; i < count; i++) {
        const json_t *arm = json_array_get(self->arms, i);
        put_posterior(gallery, json_object_get(arm, "difference"), (int)i,
                      count > 2 ? name_of(arm) : NULL);
    }
    cr_rule(gallery, "x", 0);
}

static void draw_intervals(const drawing *self) {
    cr_gallery *gallery = self->gallery;
    size_t count = json_array_size(self->arms), shown = cr_smaller(count, CR_MOST_ROWS);
    cr_ranked *order = cr_score_by(self->arms, "mean", &gallery->arena);
    if (!order) return;
    cr_rank(order, count);
    cr_figure(gallery, "rates", CR_FULL_WIDTH, "The rate of each arm%s", self->under);
    cr_scale_axis(gallery, "x", "percent", "rate");
    if (shown < count)
        cr_caption(gallery, "%zu of %s arms, evenly spaced from the highest to the lowest. ", shown,
                   cr_show_count((double)count).text);
    const json_t *arms[CR_MOST_ROWS];
    for (size_t i = 0; i < shown; i++)
        arms[i] = json_array_get(self->arms, order[i ? i * (count - 1) / (shown - 1) : 0].index);
    cr_layer(gallery, "intervals", "fit", 0,
             cr_arena_printf(&gallery->arena, "posterior mean and %s interval", self->level.text));
    for (size_t i = 0; i < shown; i++) cr_interval_row(gallery, name_of(arms[i]), arms[i], 1);
    cr_layer(gallery, "points", "observed", 1, "observed");
    for (size_t i = 0; i < shown; i++)
        cr_put_point(gallery, cr_json_get(arms[i], "mle"), (double)i);
}

static void draw_grid(const drawing *self, const json_t *arm) {
    cr_gallery *gallery = self->gallery;
    const json_t *grid = json_object_get(arm, "grid");
    bool several = json_array_size(self->arms) > 1;
    cr_ranked *order = cr_score_by(grid, "value", &gallery->arena);
    size_t count = json_array_size(grid);
    if (!order) return;
    cr_rank(order, count);
    cr_figure(gallery, "grid", several ? CR_HALF_WIDTH : CR_FULL_WIDTH, "Before and after%s%s%s",
              several ? ": " : " the trials", several ? name_of(arm) : "", self->under);
    cr_scale_axis(gallery, "x", "linear", "rate");
    cr_scale_axis(gallery, "y", "percent", "probability");
    for (size_t k = count; k-- > 0;) cr_category(gallery, "x", "%.3g", order[k].score);
    for (int after = 0; after < 2; after++) {
        const char *key = after ? "posterior" : "prior";
        cr_layer(gallery, "columns", after ? "fit" : "prior", after ? 0 : CR_NEUTRAL, key);
        for (size_t k = 0; k < count; k++) {
            cr_put(gallery, "y",
                   cr_json_get(json_array_get(grid, order[count - 1 - k].index), key));
            cr_put_bounds(gallery, (double)k + 0.38 * (after - 1), (double)k + 0.38 * after);
        }
    }
}

static void draw_forecast(const drawing *self, const json_t *next) {
    const json_t *chances = json_object_get(next, "probabilities");
    if (!chances) return;
    cr_figure(self->gallery, "forecast", CR_FULL_WIDTH, "The next %s trials%s",
              cr_show_count(cr_json_get(next, "trials")).text, self->under);
    cr_scale_axis(self->gallery, "x", "whole", "successes");
    cr_scale_axis(self->gallery, "y", "percent", "probability");
    cr_layer(self->gallery, "columns", "fit", 0, NULL);
    for (size_t k = 0; k < json_array_size(chances); k++) {
        if (cr_json_at(chances, k) < 1e-3 / (double)json_array_size(chances)) continue;
        cr_put(self->gallery, "y", cr_json_at(chances, k));
        cr_put_bounds(self->gallery, (double)k - 0.45, (double)k + 0.45);
    }
}

static void draw_under_prior(const drawing *self) {
    const json_t *first = json_array_get(self->arms, 0);
    size_t count = json_array_size(self->arms);
    if (isnan(cr_json_get(first, "mean"))) return;
    if (json_object_get(first, "grid") && count <= MOST_GRIDS) {
        for (size_t i = 0; i < count; i++) draw_grid(self, json_array_get(self->arms, i));
    } else if (curve_of(first, "x") && count <= CR_MOST_SERIES) {
        draw_densities(self);
        draw_differences(self);
    } else {
        draw_intervals(self);
    }
    if (count == 1) draw_forecast(self, json_object_get(first, "next"));
}

void cr_draw_rate(cr_gallery *gallery, const json_t *record) {
    const json_t *priors = json_object_get(record, "priors");
    size_t count = json_array_size(priors);
    cr_ranked *order = cr_score_by(priors, "probability", &gallery->arena);
    if (!order) return;
    cr_rank(order, count);
    for (size_t i = 0; i < count && i < MOST_PRIORS; i++) {
        const json_t *prior = json_array_get(priors, order[i].index);
        const char *under =
            cr_arena_printf(&gallery->arena, ", under %s", cr_json_get_text(prior, "prior"));
        draw_under_prior(&(drawing){gallery, prior, json_object_get(prior, "arms"),
                                    count > 1 && under ? under : "",
                                    cr_show_percent(cr_json_get(record, "level"))});
    }
    if (count < 2) return;
    cr_figure(gallery, "priors", CR_FULL_WIDTH, "Which prior foresaw the data best");
    cr_scale_axis(gallery, "x", "percent", "probability, if one of them is right");
    cr_limit_axis(gallery, "x", 0, 1);
    cr_layer(gallery, "bars", "fit", 0, NULL);
    for (size_t i = 0; i < count && i < CR_MOST_ROWS; i++)
        cr_bar_row(gallery, cr_json_get_text(json_array_get(priors, order[i].index), "prior"),
                   order[i].score);
}
