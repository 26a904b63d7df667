/* One function for each kind of mark. A layer's classes give it its colour and weight. */
#include "base/error.h"
#include "report/figures/figure.h"
#include "report/html/lettering.h"
#include "report/html/svg.h"

#include <math.h>
#include <string.h>

/* Points that share a path do not darken one another, so a path takes only a few. */
enum { POINTS_IN_PATH = 16, MANY_POINTS = 700 };

static size_t length_of(const json_t *layer, const char *key) {
    return json_array_size(json_object_get(layer, key));
}

static double across(const cr_canvas *canvas, const json_t *layer, const char *key, size_t i) {
    return cr_axis_pixel(&canvas->x, cr_json_at(json_object_get(layer, key), i));
}

static double down(const cr_canvas *canvas, const json_t *layer, const char *key, size_t i) {
    return cr_axis_pixel(&canvas->y, cr_json_at(json_object_get(layer, key), i));
}

static void begin_path(cr_buffer *out) { cr_buffer_puts(out, "<path d=\""); }
static void end_path(cr_buffer *out) { cr_buffer_puts(out, "\"/>"); }

static void put_rectangle(cr_buffer *out, double left, double top, double right, double bottom) {
    if (!isnan(left + top + right + bottom))
        cr_buffer_printf(out, "M%.1f %.1fH%.1fV%.1fH%.1fz", left, top, right, bottom, left);
}

static void put_line(const cr_canvas *canvas, const json_t *layer) {
    bool joined = false;
    begin_path(canvas->out);
    for (size_t i = 0; i < length_of(layer, "x"); i++) {
        double x = across(canvas, layer, "x", i), y = down(canvas, layer, "y", i);
        if (!isnan(x + y)) cr_buffer_printf(canvas->out, "%c%.1f %.1f", joined ? 'L' : 'M', x, y);
        joined = !isnan(x + y);
    }
    end_path(canvas->out);
}

static void put_band(const cr_canvas *canvas, const json_t *layer) {
    size_t count = length_of(layer, "x");
    begin_path(canvas->out);
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count; end++) {
            double x = across(canvas, layer, "x", end), y = down(canvas, layer, "upper", end);
            if (isnan(x + y + down(canvas, layer, "lower", end))) break;
            cr_buffer_printf(canvas->out, "%c%.1f %.1f", end > first ? 'L' : 'M', x, y);
        }
        for (size_t i = end; i-- > first;)
            cr_buffer_printf(canvas->out, "L%.1f %.1f", across(canvas, layer, "x", i),
                             down(canvas, layer, "lower", i));
    }
    end_path(canvas->out);
}

static void put_points(const cr_canvas *canvas, const json_t *layer) {
    size_t count = length_of(layer, "x");
    for (size_t first = 0; first < count; first += POINTS_IN_PATH) {
        cr_buffer_printf(canvas->out, "<path class=\"dot%s\" d=\"",
                         count > MANY_POINTS ? " many" : "");
        for (size_t i = first; i < count && i < first + POINTS_IN_PATH; i++) {
            double x = across(canvas, layer, "x", i), y = down(canvas, layer, "y", i);
            if (!isnan(x + y)) cr_buffer_printf(canvas->out, "M%.1f %.1fh0", x, y);
        }
        end_path(canvas->out);
    }
}

static void put_intervals(const cr_canvas *canvas, const json_t *layer) {
    begin_path(canvas->out);
    for (size_t i = 0; i < length_of(layer, "y"); i++) {
        double left = across(canvas, layer, "lower", i), right = across(canvas, layer, "upper", i);
        if (!isnan(left + right))
            cr_buffer_printf(canvas->out, "M%.1f %.1fH%.1f", left, down(canvas, layer, "y", i),
                             right);
    }
    end_path(canvas->out);
    put_points(canvas, layer);
}

/* Neighbours are kept apart by a hairline, where they can spare it. */
static double inset(double left, double right) { return right - left > 3 ? 0.5 : 0; }

static void put_bars(const cr_canvas *canvas, const json_t *layer) {
    begin_path(canvas->out);
    for (size_t i = 0; i < length_of(layer, "y"); i++) {
        double left = across(canvas, layer, "lower", i), right = across(canvas, layer, "upper", i);
        double y = down(canvas, layer, "y", i), reach = canvas->thickness / 2;
        put_rectangle(canvas->out, left, y - reach, right - 2 * inset(left, right), y + reach);
    }
    end_path(canvas->out);
}

static void put_columns(const cr_canvas *canvas, const json_t *layer) {
    begin_path(canvas->out);
    for (size_t i = 0; i < length_of(layer, "y"); i++) {
        double left = across(canvas, layer, "lower", i), right = across(canvas, layer, "upper", i);
        put_rectangle(canvas->out, left + inset(left, right), down(canvas, layer, "y", i),
                      right - inset(left, right), cr_axis_pixel(&canvas->y, 0));
    }
    end_path(canvas->out);
}

static void put_cells(const cr_canvas *canvas, const json_t *layer) {
    double width = cr_axis_pixel(&canvas->x, 1) - cr_axis_pixel(&canvas->x, 0) - 2;
    for (size_t i = 0; i < length_of(layer, "x"); i++) {
        double x = across(canvas, layer, "x", i), y = down(canvas, layer, "y", i);
        const char *text = cr_json_text_at(json_object_get(layer, "text"), i);
        /* Never so strong that the page's ink cannot be read on it. */
        cr_buffer_printf(canvas->out, "<path opacity=\"%.2f\" d=\"",
                         0.04 + 0.5 * sqrt(cr_json_at(json_object_get(layer, "shade"), i)));
        put_rectangle(canvas->out, x - width / 2, y - canvas->thickness / 2, x + width / 2,
                      y + canvas->thickness / 2);
        end_path(canvas->out);
        if (cr_label_width(text) <= width)
            cr_put_label(canvas->out, x, y, "middle", "name", text, width);
    }
}

static void put_rule(const cr_canvas *canvas, const json_t *layer) {
    double x = across(canvas, layer, "x", 0), y = down(canvas, layer, "y", 0);
    if (!isnan(x))
        cr_buffer_printf(canvas->out, "<path d=\"M%.1f %.1fV%.1f\"/>", x, canvas->y.from,
                         canvas->y.to);
    if (!isnan(y))
        cr_buffer_printf(canvas->out, "<path d=\"M%.1f %.1fH%.1f\"/>", canvas->x.from, y,
                         canvas->x.to);
}

static const struct {
    const char *name;
    void (*put)(const cr_canvas *canvas, const json_t *layer);
    bool filled, stroked, dotted; /* What its key shows. */
} MARKS[] = {
    {"line", put_line, .stroked = true},      {"rule", put_rule, .stroked = true},
    {"points", put_points, .dotted = true},   {"intervals", put_intervals, .stroked = true},
    {"band", put_band, .filled = true},       {"bars", put_bars, .filled = true},
    {"columns", put_columns, .filled = true}, {"cells", put_cells, .filled = true},
};

/* Opens the layer's group, and returns its mark. */
static size_t begin_layer(cr_buffer *out, const json_t *layer) {
    const json_t *series = json_object_get(layer, "series");
    size_t mark = CR_COUNT(MARKS) - 1;
    while (mark && strcmp(MARKS[mark].name, cr_json_get_text(layer, "mark")) != 0) mark--;
    cr_buffer_printf(out, "<g class=\"%s %s %s", MARKS[mark].filled ? "filled" : "stroked",
                     MARKS[mark].name, cr_json_get_text(layer, "role"));
    if (series) cr_buffer_printf(out, " s%d", (int)json_integer_value(series));
    cr_buffer_puts(out, "\">");
    return mark;
}

void cr_put_layer(const cr_canvas *canvas, const json_t *layer) {
    MARKS[begin_layer(canvas->out, layer)].put(canvas, layer);
    cr_buffer_puts(canvas->out, "</g>\n");
}

void cr_put_key(cr_buffer *out, const json_t *layer, double x, double y) {
    size_t mark = begin_layer(out, layer);
    cr_buffer_puts(out, MARKS[mark].dotted ? "<path class=\"dot\" d=\"" : "<path d=\"");
    if (MARKS[mark].filled) put_rectangle(out, x, y - 6, x + CR_KEY_WIDTH, y + 6);
    if (MARKS[mark].stroked) cr_buffer_printf(out, "M%.1f %.1fh%d", x + 2, y, CR_KEY_WIDTH - 4);
    if (MARKS[mark].dotted) cr_buffer_printf(out, "M%.1f %.1fh0", x + CR_KEY_WIDTH / 2.0, y);
    cr_buffer_puts(out, "\"/></g>");
}
