/* What the model predicts as one input varies and the others stay at typical values. A second
 * input may split the figure into series: the --by column, or one that interacts with the first. */
#include "base/error.h"
#include "base/sizes.h"
#include "report/figures/dates.h"
#include "report/figures/scene.h"

#include <math.h>

enum {
    MOST_EFFECTS = 13,
    MANY_GROUPS = 1000, /* Every prediction readies them all, so there is then only one figure. */
    CURVE_POINTS = 81,
    DRAWS = 24,
    MOST_NOISE_BANDS = 3,
    POINTS_IN_SMALL_FIGURE = 600,
    MOST_LEVELS = 30,
    MOST_HELD_NAMED = 4
};

typedef struct {
    const char *name;
    double value;     /* Of the second input. */
    double low, high; /* Of the first. */
} series;

typedef struct {
    cr_gallery *gallery;
    const cr_scene *scene;
    const cr_scene_input *input, *split;
    bool leads; /* The first figure is wide, and has lines from the posterior. */
    series series[CR_MOST_SERIES];
    size_t n_series;
    size_t length; /* Each series is this many rows of the probe. */
    cr_probe probe;
    /* Of a generative classifier each class is a series, and `centres` has one for each. */
    bool by_class;
    const double *centres[CR_MOST_SERIES], *model[2], *noise[2], *draws[DRAWS];
    size_t n_draws;
    const double *held; /* For each row of the sample, its mean with the other inputs typical. */
} effect;

static const char *value_name(const effect *self, const cr_scene_input *input, double value) {
    if (input->levels.count) return input->levels.items[(size_t)value];
    cr_shown shown = input->is_date         ? cr_show_date(value, CR_DAY)
                     : value == rint(value) ? cr_show_whole(value)
                                            : cr_show_within(value, input->high - input->low);
    const char *name = cr_arena_string(&self->gallery->arena, shown.text);
    return name ? name : "";
}

/* The commonest levels, in their order. */
static size_t choose_levels(const effect *self, const cr_scene_input *input, size_t most,
                            double *codes) {
    cr_ranked *order = CR_NEW(&self->gallery->arena, cr_ranked, input->levels.count);
    if (!order) return 0;
    for (size_t code = 0; code < input->levels.count; code++)
        order[code] = (cr_ranked){code, input->level_rows[code]};
    size_t count = cr_keep_highest(order, input->levels.count, most);
    for (size_t i = 0; i < count; i++) codes[i] = (double)order[i].index;
    return count;
}

/* The series that a row of the sample belongs to, or the nearest; n_series if there is none. */
static size_t series_of(const effect *self, size_t row) {
    if (isnan(self->scene->response[row])) return self->n_series;
    if (!self->split) return 0;
    size_t nearest = self->n_series;
    double least = self->split->levels.count ? 0.5 : INFINITY;
    for (size_t s = 0; s < self->n_series; s++) {
        double distance = fabs(self->split->sampled[row] - self->series[s].value);
        if (distance < least) least = distance, nearest = s;
    }
    return nearest;
}

/* A level's curve stops where its rows do. */
static void fit_range(const effect *self, size_t index, series *own) {
    double low = INFINITY, high = -INFINITY;
    for (size_t row = 0; row < self->scene->rows; row++) {
        if (series_of(self, row) != index) continue;
        low = fmin(low, self->input->sampled[row]);
        high = fmax(high, self->input->sampled[row]);
    }
    if (low < high) own->low = low, own->high = high;
}

static void choose_series(effect *self) {
    const cr_scene_input *split = self->split;
    double values[CR_MOST_SERIES] = {0};
    self->n_series = 1;
    if (split && split->levels.count) {
        self->n_series = choose_levels(self, split, CR_MOST_SERIES, values);
    } else if (split) {
        self->n_series = 0;
        double wanted[] = {split->low / 2 + split->typical / 2, split->typical,
                           split->typical / 2 + split->high / 2};
        if (split->typical == split->low || split->typical == split->high)
            wanted[0] = wanted[1] = split->low, wanted[2] = split->high;
        for (size_t i = 0; i < CR_COUNT(wanted); i++)
            if (!i || wanted[i] != wanted[i - 1]) values[self->n_series++] = wanted[i];
    }
    for (size_t s = 0; s < self->n_series; s++) {
        const char *name = split ? value_name(self, split, values[s]) : NULL;
        if (split && !split->levels.count)
            name = cr_arena_printf(&self->gallery->arena, "%s = %s", split->name, name);
        self->series[s] = (series){name, values[s], self->input->low, self->input->high};
    }
    for (size_t s = 0; split && split->levels.count && s < self->n_series; s++)
        fit_range(self, s, &self->series[s]);
}

static credo_status lay_out_probe(effect *self, credo_error *err) {
    double levels[MOST_LEVELS];
    bool factor = self->input->levels.count;
    self->length = factor ? choose_levels(self, self->input, MOST_LEVELS, levels) : CURVE_POINTS;
    size_t rows = self->n_series * self->length;
    double *first = CR_NEW(&self->gallery->arena, double, rows);
    double *second = CR_NEW(&self->gallery->arena, double, rows);
    if (self->gallery->arena.failed) return cr_no_memory(err);
    for (size_t row = 0; row < rows; row++) {
        const series *own = &self->series[row / self->length];
        double along = (double)(row % self->length) / (CURVE_POINTS - 1);
        first[row] =
            factor ? levels[row % self->length] : (1 - along) * own->low + along * own->high;
        second[row] = own->value;
    }
    self->probe = (cr_probe){rows, {self->input, self->split}, {first, second}};
    return CREDO_OK;
}

static credo_status ask_classifier(effect *self, credo_error *err) {
    const cr_levels *classes = cr_design_about(self->scene->model->design)->classes;
    size_t count = cr_levels_count(classes), first = self->by_class ? 0 : count - 1;
    const char *names[CR_MOST_SERIES];
    if (self->by_class) self->n_series = cr_smaller(count, CR_MOST_SERIES);
    for (size_t k = 0; k < (self->by_class ? self->n_series : 1); k++) {
        const char *name = cr_levels_name(classes, (int32_t)(first + k)).data;
        names[k] = cr_arena_printf(&self->gallery->arena, "p_%s", name);
        if (!names[k]) return cr_no_memory(err);
        if (self->by_class) self->series[k].name = name;
    }
    if (self->by_class)
        return cr_probe_predict(self->scene, &self->probe, NULL,
                                (credo_strings){names, self->n_series}, self->centres, err);
    CR_TRY(cr_probe_predict(self->scene, &self->probe, NULL, (credo_strings){names, 1},
                            self->centres, err));
    return cr_probe_predict(self->scene, &self->probe, NULL,
                            (credo_strings){(const char *[]){"lower", "upper"}, 2}, self->model,
                            err);
}

static credo_status ask_regression(effect *self, credo_error *err) {
    const cr_scene *scene = self->scene;
    credo_strings mean = {(const char *[]){"mean"}, 1};
    credo_strings bounds = {(const char *[]){"lower", "upper"}, 2};
    CR_TRY(cr_probe_predict(scene, &self->probe, NULL, mean, self->centres, err));
    CR_TRY(cr_probe_predict(scene, &self->probe, "mean", bounds, self->model, err));
    if (self->n_series <= MOST_NOISE_BANDS)
        CR_TRY(cr_probe_predict(scene, &self->probe, "observation", bounds, self->noise, err));
    if (!scene->rows || self->input->levels.count) return CREDO_OK;
    cr_probe rows = {scene->rows,
                     {self->input, self->split},
                     {self->input->sampled, self->split ? self->split->sampled : NULL}};
    return cr_probe_predict(scene, &rows, NULL, mean, &self->held, err);
}

static credo_status ask(effect *self, credo_error *err) {
    choose_series(self);
    CR_TRY(lay_out_probe(self, err));
    CR_TRY((self->scene->model->family->classes ? ask_classifier : ask_regression)(self, err));
    if (!self->leads || self->by_class || self->input->levels.count) return CREDO_OK;
    self->n_draws = self->n_series > 1 ? DRAWS / self->n_series : DRAWS;
    return cr_probe_draw(self->scene, &self->probe, self->n_draws, self->draws, err);
}

static size_t first_row(const effect *self, size_t s) {
    return self->by_class ? 0 : s * self->length;
}

static const double *centres_of(const effect *self, size_t s) {
    return self->centres[self->by_class ? s : 0];
}

/* Where a probe's row stands on the input's axis. Series of a factor stand side by side. */
static double place_of(const effect *self, size_t s, size_t i) {
    if (!self->input->levels.count) return self->probe.values[0][first_row(self, s) + i];
    return (double)i + 0.6 * (((double)s + 0.5) / (double)self->n_series - 0.5);
}

static void put_ranges(const effect *self, size_t s, const char *role, const char *name,
                       const double *const bounds[2]) {
    bool factor = self->input->levels.count;
    cr_layer(self->gallery, factor ? "intervals" : "band", role, (int)s, name);
    for (size_t i = 0, row = first_row(self, s); i < self->length; i++, row++) {
        cr_put(self->gallery, factor ? "y" : "x", place_of(self, s, i));
        cr_put_bounds(self->gallery, bounds[0][row], bounds[1][row]);
    }
}

static void put_values(const effect *self, size_t s, const char *role, const char *name,
                       const double *values) {
    bool factor = self->input->levels.count;
    cr_layer(self->gallery, factor ? "points" : "line", role, (int)s, name);
    for (size_t i = 0; i < self->length; i++) {
        cr_put(self->gallery, factor ? "y" : "x", place_of(self, s, i));
        cr_put(self->gallery, factor ? "x" : "y", values[first_row(self, s) + i]);
    }
}

static bool holds_others(const effect *self) { return self->scene->n_inputs > 1u + !!self->split; }

static bool has_points(const effect *self) {
    return self->scene->rows && !self->input->levels.count && !self->by_class;
}

/* A row keeps its residual when the other inputs are made typical. Classes are spread inwards from
 * 0 and 1, so that they do not hide one another. */
static double height_of(const effect *self, size_t row) {
    const cr_scene *scene = self->scene;
    if (scene->model->family->classes)
        return fabs(scene->response[row] - 0.04 * fmod((double)row * M_SQRT2, 1));
    return scene->response[row] + (holds_others(self) ? self->held[row] - scene->fitted[row] : 0);
}

static size_t rows_shown(const effect *self) {
    size_t rows = self->scene->rows;
    return self->leads || rows < POINTS_IN_SMALL_FIGURE ? rows : POINTS_IN_SMALL_FIGURE;
}

static void put_layers(const effect *self) {
    bool keyed = self->n_series == 1 && self->leads;
    cr_shown level = cr_show_percent(self->scene->options.level);
    cr_arena *arena = &self->gallery->arena;
    const char *noise = keyed ? cr_arena_printf(arena, "%s of new rows", level.text) : NULL;
    const char *model = keyed ? cr_arena_printf(arena, "%s interval%s", level.text,
                                                self->noise[0] ? " of the mean" : "")
                              : NULL;
    for (size_t s = 0; self->noise[0] && s < self->n_series; s++)
        put_ranges(self, s, "noise", noise, self->noise);
    for (size_t s = 0; has_points(self) && s < self->n_series; s++) {
        cr_layer(self->gallery, "points", "data", self->split ? (int)s : CR_NEUTRAL, NULL);
        for (size_t row = 0; row < rows_shown(self); row++)
            if (series_of(self, row) == s)
                cr_put_point(self->gallery, self->input->sampled[row], height_of(self, row));
    }
    for (size_t s = 0; self->model[0] && s < self->n_series; s++)
        put_ranges(self, s, "model", model, self->model);
    for (size_t s = 0; s < self->n_series; s++)
        for (size_t k = 0; k < self->n_draws; k++)
            put_values(self, s, "draw", keyed && !k ? "posterior draws" : NULL, self->draws[k]);
    for (size_t s = 0; s < self->n_series; s++)
        put_values(self, s, "fit", self->series[s].name, centres_of(self, s));
}

static void name_held_inputs(const effect *self) {
    const cr_scene *scene = self->scene;
    size_t held = 0;
    for (const cr_scene_input *own = scene->inputs; own < scene->inputs + scene->n_inputs; own++)
        if (own != self->input && own != self->split && ++held <= MOST_HELD_NAMED)
            cr_caption(self->gallery, "%s%s = %s", held == 1 ? "Held at " : ", ", own->name,
                       value_name(self, own, own->typical));
    if (held > MOST_HELD_NAMED)
        cr_caption(self->gallery, " and typical values of %zu more", held - MOST_HELD_NAMED);
    if (held) cr_caption(self->gallery, ". ");
}

static void explain(const effect *self) {
    cr_gallery *gallery = self->gallery;
    bool factor = self->input->levels.count, classes = self->scene->model->family->classes;
    cr_shown level = cr_show_percent(self->scene->options.level);
    if (self->model[0] && (self->leads || factor)) {
        cr_caption(gallery, "The %s is the %s interval of the %s",
                   factor           ? "thick line"
                   : self->noise[0] ? "darker band"
                                    : "band",
                   level.text, classes ? "probability" : "mean");
        if (self->noise[0])
            cr_caption(gallery, ", and the %s one should hold %s of new rows",
                       factor ? "thin" : "paler", level.text);
        cr_caption(gallery, self->n_draws ? "; thin lines are drawn from the posterior. " : ". ");
    }
    name_held_inputs(self);
    if (has_points(self) && (self->scene->is_subset || rows_shown(self) < self->scene->rows))
        cr_caption(gallery, "Points are a sample of %s rows. ",
                   cr_show_count((double)rows_shown(self)).text);
    if (has_points(self) && holds_others(self))
        cr_caption(gallery, classes
                                ? "Points are rows as observed, whatever their other values. "
                                : "Each point is moved to those values, keeping its residual. ");
    if (!self->scene->rows && !factor && self->leads)
        cr_caption(gallery, "The range is a guess from the model's summary of its rows. ");
    if (factor && self->length < self->input->levels.count)
        cr_caption(gallery, "%zu of %zu levels are shown. ", self->length,
                   self->input->levels.count);
    size_t all = self->by_class
                     ? cr_levels_count(cr_design_about(self->scene->model->design)->classes)
                 : self->split ? self->split->levels.count
                               : 0;
    if (self->n_series < all)
        cr_caption(gallery, "%zu of %s %s are shown. ", self->n_series,
                   cr_show_count((double)all).text, self->by_class ? "classes" : "groups");
}

static void put_frame(const effect *self) {
    const cr_design_info *about = cr_design_about(self->scene->model->design);
    const cr_scene_input *input = self->input;
    cr_gallery *gallery = self->gallery;
    const char *value_axis = input->levels.count ? "x" : "y";
    cr_figure(gallery, "effect", self->leads ? CR_FULL_WIDTH : CR_HALF_WIDTH, "%s%s%s%s%s",
              self->leads ? about->response : "The effect of", self->leads ? " against " : " ",
              input->name, self->split ? ", by " : "", self->split ? self->split->name : "");
    if (!about->classes)
        cr_scale_axis(gallery, value_axis, "linear", "%s", about->response);
    else if (self->by_class)
        cr_scale_axis(gallery, value_axis, "percent", "probability");
    else
        cr_scale_axis(
            gallery, value_axis, "percent", "P(%s = %s)", about->response,
            cr_levels_name(about->classes, (int32_t)cr_levels_count(about->classes) - 1).data);
    if (about->classes && (has_points(self) || self->by_class))
        cr_limit_axis(gallery, value_axis, 0, 1);
    if (!input->levels.count)
        cr_scale_axis(gallery, "x", input->is_date ? "date" : "linear", "%s", input->name);
    for (size_t i = 0; input->levels.count && i < self->length; i++)
        cr_category(gallery, "y", "%s", value_name(self, input, self->probe.values[0][i]));
}

/* With nothing better to split it by, the first figure takes the chief factor, if it is small. */
static const cr_scene_input *choose_split(const effect *self) {
    const cr_scene *scene = self->scene;
    const cr_scene_input *chief = NULL;
    for (const cr_scene_input *own = scene->inputs; own < scene->inputs + scene->n_inputs; own++) {
        if (own == self->input || !own->levels.count) continue;
        if (own->is_group) return own;
        if (own->levels.count <= MOST_NOISE_BANDS &&
            (!chief || own->importance > chief->importance))
            chief = own;
    }
    const cr_scene_input *partner = cr_scene_partner(scene, self->input);
    /* A number's own figure already shows how it goes with a factor. */
    if (partner && self->input->levels.count && !partner->levels.count) partner = NULL;
    return partner ? partner : self->leads ? chief : NULL;
}

static credo_status draw_effect(effect *self, credo_error *err) {
    self->by_class = !self->scene->model->family->curve;
    if (!self->by_class) self->split = choose_split(self);
    credo_status status = ask(self, err);
    /* Typical values need not go together: log(a - b) may have no value at them. */
    if (status == CREDO_EDATA) return CREDO_OK;
    CR_TRY(status);
    put_frame(self);
    put_layers(self);
    explain(self);
    return CREDO_OK;
}

credo_status cr_draw_effects(cr_gallery *gallery, const cr_scene *scene, credo_error *err) {
    cr_ranked *order = CR_NEW(&gallery->arena, cr_ranked, scene->n_inputs);
    if (!order) return cr_no_memory(err);
    size_t count = 0, most = scene->model->n_groups > MANY_GROUPS ? 1 : MOST_EFFECTS;
    for (size_t i = 0; i < scene->n_inputs; i++) {
        const cr_scene_input *input = &scene->inputs[i];
        if (isnan(input->typical)) return CREDO_OK;
        if (input->in_term && (input->levels.count > 1 || input->low < input->high))
            order[count++] = (cr_ranked){i, input->importance};
    }
    cr_rank(order, count);
    /* A curve makes the better first figure. */
    size_t lead = 0;
    while (lead < count && scene->inputs[order[lead].index].levels.count) lead++;
    if (lead < count) order[lead].score = INFINITY;
    cr_rank(order, count);
    for (size_t i = 0; i < count && i < most; i++)
        CR_TRY(draw_effect(&(effect){gallery, scene, &scene->inputs[order[i].index], .leads = !i},
                           err));
    return CREDO_OK;
}
