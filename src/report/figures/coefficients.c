/* Coefficients: side by side, across groups, and against their priors. */
#include "math/special.h"
#include "report/figures/records.h"
#include "report/numbers.h"

#include <math.h>
#include <string.h>

enum { MOST_GROUPS = 30, MOST_PANELS = 6, CURVE_POINTS = 101 };

static bool crosses_zero(const json_t *estimate) {
    return !(cr_json_get(estimate, "lower") > 0 || cr_json_get(estimate, "upper") < 0);
}

/* By how clearly they differ from zero. The intercept counts only if it is alone. */
static size_t choose_coefficients(cr_gallery *gallery, const json_t *list, size_t most,
                                  cr_ranked **out, size_t *eligible) {
    *out = CR_NEW(&gallery->arena, cr_ranked, json_array_size(list));
    *eligible = 0;
    for (size_t i = 0; *out && i < json_array_size(list); i++) {
        const json_t *own = json_array_get(list, i);
        double mean = cr_json_get(own, "mean");
        double width = cr_json_get(own, "upper") - cr_json_get(own, "lower");
        if (isfinite(width) && (!cr_is_intercept(own) || json_array_size(list) == 1))
            (*out)[(*eligible)++] = (cr_ranked){i, fabs(mean) / width};
    }
    return *eligible ? cr_keep_highest(*out, *eligible, most) : 0;
}

void cr_draw_coefficients(cr_gallery *gallery, const json_t *record) {
    const json_t *list = json_object_get(record, "coefficients");
    cr_ranked *chosen;
    size_t eligible, count = choose_coefficients(gallery, list, CR_MOST_ROWS, &chosen, &eligible);
    if (!count) return;
    const json_t *first = json_array_get(list, chosen->index);
    bool stepped = json_object_get(first, "step");
    cr_figure(gallery, "coefficients", CR_FULL_WIDTH, "Coefficients");
    cr_scale_axis(gallery, "x", "linear", "%s%s", cr_is_intercept(first) ? "" : "change in ",
                  cr_outcome_name(record, &gallery->arena));
    cr_caption(gallery, "Posterior means and %s intervals; those that include zero are grey. ",
               cr_show_percent(cr_json_get(record, "level")).text);
    if (!cr_is_intercept(first))
        cr_caption(gallery,
                   stepped ? "So that they can be compared, a number's coefficient is given for "
                             "one standard deviation of it, and a level's as it is. "
                           : "Each is for one unit of its own column. ");
    if (count < eligible)
        cr_caption(gallery, "These are the %zu clearest of %zu. ", count, eligible);
    if (!cr_is_intercept(first)) cr_rule(gallery, "x", 0);
    for (size_t i = 0; i < count; i++) {
        const json_t *own = json_array_get(list, chosen[i].index);
        cr_layer(gallery, "intervals", "fit", crosses_zero(own) ? CR_NEUTRAL : 0, NULL);
        cr_interval_row(gallery, cr_json_get_text(own, "name"), own,
                        stepped ? cr_json_get(own, "step") : 1);
    }
}

static const json_t *named(const json_t *list, const char *name) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(cr_json_get_text(json_array_get(list, i), "name"), name) == 0)
            return json_array_get(list, i);
    return NULL;
}

static const json_t *in_group(const json_t *groups, size_t group, const char *name) {
    return named(json_object_get(json_array_get(groups, group), "coefficients"), name);
}

static void draw_across_groups(cr_gallery *gallery, const json_t *record, const char *name,
                               cr_ranked *order) {
    const json_t *groups = json_object_get(record, "groups");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(groups); i++) {
        double mean = cr_json_get(in_group(groups, i, name), "mean");
        if (isfinite(mean)) order[count++] = (cr_ranked){i, mean};
    }
    if (!count) return;
    size_t shown = count < MOST_GROUPS ? count : MOST_GROUPS;
    if (shown < count) cr_rank(order, count);
    cr_figure(gallery, "groups", CR_HALF_WIDTH, "%s, by %s", name, cr_json_get_text(record, "by"));
    cr_scale_axis(gallery, "x", "linear", "coefficient, with its %s interval",
                  cr_show_percent(cr_json_get(record, "level")).text);
    if (shown < count)
        cr_caption(gallery, "%zu of %s groups, evenly spaced from the highest to the lowest. ",
                   shown, cr_show_count((double)count).text);
    cr_layer(gallery, "intervals", "fit", 0, NULL);
    for (size_t i = 0; i < shown; i++) {
        size_t group = order[i ? i * (count - 1) / (shown - 1) : 0].index;
        cr_interval_row(gallery, cr_json_get_text(json_array_get(groups, group), "group"),
                        in_group(groups, group, name), 1);
    }
}

void cr_draw_groups(cr_gallery *gallery, const json_t *record) {
    const json_t *groups = json_object_get(record, "groups"), *fullest = NULL;
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *list = json_object_get(json_array_get(groups, i), "coefficients");
        if (json_array_size(list) > json_array_size(fullest)) fullest = list;
    }
    cr_ranked *order = CR_NEW(&gallery->arena, cr_ranked, json_array_size(groups));
    for (size_t j = 0; order && j < json_array_size(fullest) && j < MOST_PANELS; j++)
        draw_across_groups(gallery, record, cr_json_get_text(json_array_get(fullest, j), "name"),
                           order);
}

/* Student's t; an infinite `df` is the normal. */
typedef struct {
    double df, location, scale;
} student;

static double density(student t, double x) {
    double z = (x - t.location) / t.scale;
    if (isinf(t.df)) return exp(-z * z / 2) / (sqrt(2 * M_PI) * t.scale);
    return exp(-(t.df + 1) / 2 * log1p(z * z / t.df)) /
           (cr_gamma_ratio(t.df / 2, 0.5) * sqrt(t.df * M_PI) * t.scale);
}

/* A coefficient's prior; its scale is NaN if it is flat. Some are proper only given the noise. */
static student prior_of(const json_t *record, size_t index, bool *given_noise) {
    const json_t *coefficient = json_array_get(json_object_get(record, "coefficients"), index);
    const json_t *prior = json_object_get(record, "prior");
    const char *name = cr_json_get_text(coefficient, "name"),
               *kind = cr_json_get_text(prior, "name");
    const json_t *belief = named(json_object_get(prior, "coef"), name);
    bool alone = json_array_size(json_object_get(record, "coefficients")) == 1;
    if (belief) return (student){INFINITY, cr_json_get(belief, "mean"), cr_json_get(belief, "sd")};
    if (cr_is_intercept(coefficient) && !(alone && strcmp(kind, "nig") == 0))
        return (student){.scale = NAN};
    if (strcmp(kind, "normal") == 0)
        return (student){INFINITY, 0, 1 / sqrt(cr_json_get(prior, "alpha"))};
    double shape = cr_json_get(prior, "shape"), rate = cr_json_get(prior, "rate");
    double mean = cr_json_get(prior, "mean"), precision = cr_json_get(prior, "precision");
    if (shape > 0 && rate > 0) return (student){2 * shape, mean, sqrt(rate / shape / precision)};

    *given_noise = true;
    double noise = cr_json_get(json_object_get(record, "noise_sd"), "mean");
    const json_t *fit = json_object_get(record, "least_squares");
    const json_t *fitted = json_array_get(json_object_get(fit, "coefficients"), index);
    double error = cr_json_get(fitted, "standard_error") * noise / cr_json_get(fit, "residual_sd");
    if (strcmp(kind, "nig") == 0) return (student){INFINITY, mean, noise / sqrt(precision)};
    if (strcmp(kind, "ridge") == 0)
        return (student){INFINITY, 0,
                         noise * cr_json_get(prior, "tau") / cr_json_get(coefficient, "column_sd")};
    if (strcmp(kind, "g") == 0)
        return (student){INFINITY, 0, sqrt(cr_json_get(prior, "g")) * error};
    if (strcmp(kind, "jzs") != 0) return (student){.scale = NAN};
    return (student){1, 0, cr_json_get(prior, "r") * sqrt(cr_json_get(record, "rows")) * error};
}

/* Each curve has points of its own, as one may be far narrower than the other. */
static void put_density(cr_gallery *gallery, student t, double low, double high, bool filled) {
    for (size_t i = 0; i < CURVE_POINTS; i++) {
        double x = low + (high - low) * (double)i / (CURVE_POINTS - 1);
        cr_put(gallery, "x", x);
        if (filled)
            cr_put_bounds(gallery, 0, density(t, x));
        else
            cr_put(gallery, "y", density(t, x));
    }
}

static void draw_prior(cr_gallery *gallery, const json_t *record, size_t index) {
    const json_t *coefficient = json_array_get(json_object_get(record, "coefficients"), index);
    bool given_noise = false;
    student prior = prior_of(record, index, &given_noise);
    double lower = cr_json_get(coefficient, "lower"), upper = cr_json_get(coefficient, "upper");
    double df = cr_json_get(record, "df"), tail = (1 - cr_json_get(record, "level")) / 2;
    if (isnan(df)) df = INFINITY;
    student posterior = {df, lower / 2 + upper / 2, (lower - upper) / 2 / cr_t_quantile(df, tail)};
    if (!isnormal(prior.scale) || !isnormal(posterior.scale)) return;
    double reach = posterior.scale * fmin(-cr_t_quantile(df, 1e-4), 8);
    double near[] = {posterior.location - reach, posterior.location + reach};
    double low = fmin(near[0], prior.location - fmin(3 * prior.scale, 4 * reach));
    double high = fmax(near[1], prior.location + fmin(3 * prior.scale, 4 * reach));
    const char *name = cr_json_get_text(coefficient, "name");
    bool first = strcmp(cr_json_get_text(gallery->figure, "kind"), "prior") != 0;
    cr_figure(gallery, "prior", CR_HALF_WIDTH, "Before and after: %s", name);
    cr_scale_axis(gallery, "x", "linear", "coefficient");
    cr_scale_axis(gallery, "y", "density", "%s", "");
    if (first)
        cr_caption(
            gallery,
            "Each posterior is drawn as the t curve that has its %s interval, which is shaded. %s",
            cr_show_percent(1 - 2 * tail).text,
            given_noise ? "The prior is shown at the estimates of its scale and of the noise. "
                        : "");
    cr_layer(gallery, "line", "prior", CR_NEUTRAL, "prior");
    put_density(gallery, prior, fmax(low, prior.location - 20 * prior.scale),
                fmin(high, prior.location + 20 * prior.scale), false);
    cr_layer(gallery, "band", "model", 0, NULL);
    put_density(gallery, posterior, lower, upper, true);
    cr_layer(gallery, "line", "fit", 0, "posterior");
    put_density(gallery, posterior, near[0], near[1], false);
}

static void draw_priors(cr_gallery *gallery, const json_t *record) {
    const json_t *list = json_object_get(record, "coefficients");
    size_t most = json_array_size(gallery->figures) + MOST_PANELS;
    for (size_t i = 0; i < json_array_size(list) && json_array_size(gallery->figures) < most; i++)
        draw_prior(gallery, record, i);
}

void cr_draw_regression(cr_gallery *gallery, const json_t *record) {
    cr_draw_coefficients(gallery, record);
    draw_priors(gallery, record);
}
