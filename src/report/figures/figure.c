#include "report/figures/figure.h"

#include "base/buffer.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

cr_gallery cr_gallery_open(void) { return (cr_gallery){.figures = json_array()}; }

json_t *cr_gallery_close(cr_gallery *gallery) {
    bool failed = gallery->arena.failed;
    cr_arena_free(&gallery->arena);
    if (failed) json_decref(gallery->figures);
    return failed ? NULL : gallery->figures;
}

/* These take ownership of `item`, and lend it back unless they fail. */
static json_t *set(cr_gallery *gallery, json_t *object, const char *key, json_t *item) {
    gallery->arena.failed |= json_object_set_new(object, key, item) != 0;
    return gallery->arena.failed ? NULL : item;
}

static json_t *append(cr_gallery *gallery, json_t *list, json_t *item) {
    gallery->arena.failed |= json_array_append_new(list, item) != 0;
    return gallery->arena.failed ? NULL : item;
}

static json_t *list_in(cr_gallery *gallery, json_t *object, const char *key) {
    json_t *list = json_object_get(object, key);
    return list ? list : set(gallery, object, key, json_array());
}

static json_t *formatted(const char *before, const char *format, va_list args) {
    cr_buffer text = {0};
    cr_buffer_puts(&text, before);
    cr_buffer_vprintf(&text, format, args);
    if (!text.failed) cr_make_printable(text.data, text.size, false);
    const char *whole = cr_buffer_text(&text);
    json_t *string = text.failed ? NULL : json_string(whole);
    cr_buffer_free(&text);
    return string;
}

void cr_figure(cr_gallery *gallery, const char *kind, cr_figure_width width, const char *title,
               ...) {
    va_list args;
    va_start(args, title);
    gallery->figure = append(gallery, gallery->figures,
                             json_pack("{ss so ss sb s{} s{} s[]}", "kind", kind, "title",
                                       formatted("", title, args), "caption", "", "wide",
                                       width == CR_FULL_WIDTH, "x", "y", "layers"));
    va_end(args);
}

void cr_caption(cr_gallery *gallery, const char *format, ...) {
    va_list args;
    va_start(args, format);
    set(gallery, gallery->figure, "caption",
        formatted(cr_json_get_text(gallery->figure, "caption"), format, args));
    va_end(args);
}

void cr_scale_axis(cr_gallery *gallery, const char *axis, const char *scale, const char *label,
                   ...) {
    va_list args;
    va_start(args, label);
    set(gallery, json_object_get(gallery->figure, axis), "scale", json_string(scale));
    set(gallery, json_object_get(gallery->figure, axis), "label", formatted("", label, args));
    va_end(args);
}

void cr_limit_axis(cr_gallery *gallery, const char *axis, double low, double high) {
    if (isfinite(high - low) && low < high)
        set(gallery, json_object_get(gallery->figure, axis), "limits",
            json_pack("[ff]", low, high));
}

double cr_category(cr_gallery *gallery, const char *axis, const char *name, ...) {
    json_t *names = list_in(gallery, json_object_get(gallery->figure, axis), "categories");
    va_list args;
    va_start(args, name);
    append(gallery, names, formatted("", name, args));
    va_end(args);
    return (double)json_array_size(names) - 1;
}

void cr_layer(cr_gallery *gallery, const char *mark, const char *role, int series,
              const char *name) {
    gallery->layer = append(gallery, json_object_get(gallery->figure, "layers"),
                            json_pack("{ss ss}", "mark", mark, "role", role));
    if (series != CR_NEUTRAL) set(gallery, gallery->layer, "series", json_integer(series));
    if (name) set(gallery, gallery->layer, "name", json_string(name));
}

void cr_put(cr_gallery *gallery, const char *key, double value) {
    append(gallery, list_in(gallery, gallery->layer, key), cr_json_number(value));
}

void cr_put_point(cr_gallery *gallery, double x, double y) {
    cr_put(gallery, "x", x);
    cr_put(gallery, "y", y);
}

void cr_put_bounds(cr_gallery *gallery, double lower, double upper) {
    cr_put(gallery, "lower", lower);
    cr_put(gallery, "upper", upper);
}

void cr_put_text(cr_gallery *gallery, const char *text) {
    append(gallery, list_in(gallery, gallery->layer, "text"), json_string(text));
}

void cr_rule(cr_gallery *gallery, const char *axis, double value) {
    cr_layer(gallery, "rule", "guide", CR_NEUTRAL, NULL);
    cr_put(gallery, axis, value);
}

void cr_bar_row(cr_gallery *gallery, const char *name, double value) {
    cr_put(gallery, "y", cr_category(gallery, "y", "%s", name));
    cr_put_bounds(gallery, 0, value);
}

void cr_interval_row(cr_gallery *gallery, const char *name, const json_t *estimate, double unit) {
    cr_put_point(gallery, unit * cr_json_get(estimate, "mean"),
                 cr_category(gallery, "y", "%s", name));
    cr_put_bounds(gallery, unit * cr_json_get(estimate, "lower"),
                  unit * cr_json_get(estimate, "upper"));
}

static int by_index(const void *left, const void *right) {
    const cr_ranked *a = left, *b = right;
    return (a->index > b->index) - (a->index < b->index);
}

static int by_score(const void *left, const void *right) {
    double a = fmax(((const cr_ranked *)left)->score, -INFINITY);
    double b = fmax(((const cr_ranked *)right)->score, -INFINITY);
    return a != b ? (a < b) - (a > b) : by_index(left, right);
}

void cr_rank(cr_ranked *items, size_t count) { qsort(items, count, sizeof *items, by_score); }

size_t cr_keep_highest(cr_ranked *items, size_t count, size_t most) {
    cr_rank(items, count);
    if (count > most) count = most;
    qsort(items, count, sizeof *items, by_index);
    return count;
}

cr_ranked *cr_score_by(const json_t *list, const char *key, cr_arena *arena) {
    cr_ranked *items = CR_NEW(arena, cr_ranked, json_array_size(list));
    for (size_t i = 0; items && i < json_array_size(list); i++)
        items[i] = (cr_ranked){i, cr_json_get(json_array_get(list, i), key)};
    return items;
}
