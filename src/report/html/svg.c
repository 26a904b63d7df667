/* Lays a figure out from the top: title, legend, the y axis's label, the plot and the x axis. */
#include "report/html/svg.h"

#include "report/figures/figure.h"
#include "report/html/lettering.h"

#include <math.h>
#include <string.h>

enum {
    LINE = 19,
    GAP = 8,
    ROW = 22,
    CELL_ROW = 36,
    EDGE = 2,
    PADDING = 16,
    TALL_PLOT = 450,
    BLEED = 5
};

typedef struct {
    cr_canvas canvas;
    const json_t *layers;
    double width, cursor; /* `cursor` is how far down the figure has come. */
    bool names_above;     /* Rows' names are too long to stand beside them. */
    bool has_cells;
    double name_rise; /* Then, how far above its row each stands. */
} layout;

static void put_legend(layout *self) {
    double x = EDGE;
    for (size_t i = 0; i < json_array_size(self->layers); i++) {
        const json_t *layer = json_array_get(self->layers, i);
        const char *name = cr_json_get_text(layer, "name");
        if (!*name) continue;
        double room = self->width - CR_KEY_WIDTH - 2 * GAP;
        double width = CR_KEY_WIDTH + 5 + fmin(cr_label_width(name), room);
        if (x > EDGE && x + width > self->width) x = EDGE, self->cursor += LINE;
        cr_put_key(self->canvas.out, layer, x, self->cursor + LINE / 2.0);
        cr_put_label(self->canvas.out, x + CR_KEY_WIDTH + 5, self->cursor + LINE / 2.0, "start",
                     "name", name, room);
        x += width + GAP;
    }
    if (x > EDGE) self->cursor += LINE + GAP / 2.0;
}

static void put_heading(layout *self, const char *class, const char *text, double room) {
    if (!*text) return;
    cr_put_label(self->canvas.out, EDGE, self->cursor + LINE / 2.0, "start", class, text, room);
    self->cursor += LINE + GAP / 2.0;
}

/* Series that stand side by side in a row are off its centre, and make it taller. */
static double row_height(layout *self) {
    double series = 1;
    for (size_t i = 0; i < json_array_size(self->layers); i++) {
        const json_t *layer = json_array_get(self->layers, i);
        double y = cr_json_at(json_object_get(layer, "y"), 0);
        if (fabs(y - rint(y)) > 0) series = fmax(series, 1 + cr_json_get(layer, "series"));
        self->has_cells |= strcmp(cr_json_get_text(layer, "mark"), "cells") == 0;
    }
    size_t rows = json_array_size(self->canvas.y.categories);
    return self->has_cells ? CELL_ROW : fmax(rows <= 6 ? ROW + GAP : ROW, 16 * series);
}

/* The y axis sets the left margin, and the x axis's last label the right one. */
static void place_axes(layout *self) {
    cr_axis_layout *x = &self->canvas.x, *y = &self->canvas.y;
    double height = self->width > CR_NARROW_FIGURE ? 300 : 210, left;
    if (y->categories) {
        double row = row_height(self), widest = cr_axis_widest_label(y);
        self->names_above = widest > 0.46 * self->width;
        self->canvas.thickness = self->has_cells ? row - 2 : ROW - 7;
        height = (row + (self->names_above ? LINE : 0)) * (y->high - y->low);
        self->name_rise = LINE / 2.0 + (row > ROW + GAP ? row / 2 : self->canvas.thickness / 2);
        left = self->names_above ? GAP : EDGE + widest + GAP;
        if (height > TALL_PLOT && !x->categories) self->cursor += LINE;
        double top = self->cursor + (self->names_above ? LINE / 2.0 : 0);
        cr_axis_place(y, top, top + height, false);
    } else {
        cr_axis_place(y, self->cursor + GAP + height, self->cursor + GAP, false);
        left = EDGE + cr_axis_widest_label(y) + GAP;
    }
    cr_axis_place(x, left, self->width - GAP, true);
    for (int pass = 0; pass < 2 && x->n_ticks; pass++) {
        double reach = cr_axis_widest_label(x) / 2 + EDGE;
        double before = fmax(reach - cr_axis_pixel(x, x->ticks[0]), 0);
        double after = fmax(cr_axis_pixel(x, x->ticks[x->n_ticks - 1]) + reach - self->width, 0);
        cr_axis_place(x, x->from + before, x->to - after, true);
    }
    self->cursor = fmax(y->from, y->to);
}

static void put_grid(const layout *self) {
    const cr_axis_layout *x = &self->canvas.x, *y = &self->canvas.y;
    cr_buffer *out = self->canvas.out;
    cr_buffer_puts(out, "<path class=\"grid\" d=\"");
    for (size_t i = 0; i < x->n_ticks; i++)
        cr_buffer_printf(out, "M%.1f %.1fV%.1f", cr_axis_pixel(x, x->ticks[i]), y->from, y->to);
    for (size_t i = 0; i < y->n_ticks; i++)
        cr_buffer_printf(out, "M%.1f %.1fH%.1f", x->from, cr_axis_pixel(y, y->ticks[i]), x->to);
    bool guides = !self->names_above && !self->has_cells;
    for (size_t i = 0; guides && i < json_array_size(y->categories); i++)
        cr_buffer_printf(out, "M%.1f %.1fH%.1f", x->from, cr_axis_pixel(y, (double)i), x->to);
    cr_buffer_puts(out, "\"/>");
    if (!self->has_cells)
        cr_buffer_printf(out, "<path class=\"axis\" d=\"M%.1f %.1fH%.1f\"/>", x->from, self->cursor,
                         x->to);
}

/* An inner <svg> clips what it holds. */
static void put_layers(const layout *self) {
    const cr_axis_layout *x = &self->canvas.x, *y = &self->canvas.y;
    double left = x->from - BLEED, top = fmin(y->from, y->to) - BLEED;
    double width = x->to + BLEED - left, height = self->cursor + BLEED - top;
    cr_buffer_printf(self->canvas.out,
                     "<svg x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" viewBox=\"%.1f "
                     "%.1f %.1f %.1f\">\n",
                     left, top, width, height, left, top, width, height);
    for (size_t i = 0; i < json_array_size(self->layers); i++)
        cr_put_layer(&self->canvas, json_array_get(self->layers, i));
    cr_buffer_puts(self->canvas.out, "</svg>");
}

static void label_y_axis(const layout *self) {
    const cr_axis_layout *x = &self->canvas.x, *y = &self->canvas.y;
    cr_buffer *out = self->canvas.out;
    for (size_t i = 0; i < y->n_ticks; i++)
        cr_put_label(out, x->from - GAP, cr_axis_pixel(y, y->ticks[i]), "end", "tick",
                     y->tick_labels[i].text, INFINITY);
    for (size_t i = 0; i < json_array_size(y->categories); i++) {
        const char *name = cr_json_text_at(y->categories, i);
        if (self->names_above)
            cr_put_label(out, EDGE, cr_axis_pixel(y, (double)i) - self->name_rise, "start",
                         "name halo", name, self->width - 2 * EDGE);
        else
            cr_put_label(out, x->from - GAP, cr_axis_pixel(y, (double)i), "end", "name", name,
                         INFINITY);
    }
}

static void put_ticks(const layout *self, double y) {
    const cr_axis_layout *x = &self->canvas.x;
    for (size_t i = 0; i < x->n_ticks; i++)
        cr_put_label(self->canvas.out, cr_axis_pixel(x, x->ticks[i]), y, "middle", "tick",
                     x->tick_labels[i].text, INFINITY);
    /* Cells need every name, if only in part; elsewhere crowded names are thinned. */
    double slot = cr_axis_pixel(x, 1) - cr_axis_pixel(x, 0), widest = cr_axis_widest_label(x);
    bool shorten = self->has_cells && slot > 3 * CR_FONT_SIZE;
    size_t count = json_array_size(x->categories);
    size_t stride = shorten || !count ? 1 : (size_t)ceil((widest + GAP / 2.0) / slot);
    for (size_t i = stride / 2; i + stride / 2 < count; i += stride)
        cr_put_label(self->canvas.out, cr_axis_pixel(x, (double)i), y, "middle", "name",
                     cr_json_text_at(x->categories, i), (double)stride * slot - GAP / 2.0);
}

static void label_x_axis(layout *self) {
    const cr_axis_layout *x = &self->canvas.x, *y = &self->canvas.y;
    if (y->to - y->from > TALL_PLOT && !x->categories)
        put_ticks(self, y->from - (self->names_above ? LINE : LINE / 2.0));
    put_ticks(self, self->cursor + GAP + LINE / 2.0 - 2);
    self->cursor += GAP + LINE;
    double reach = fmin(cr_label_width(x->label), self->width - 2 * EDGE) / 2;
    cr_put_label(self->canvas.out,
                 fmin(fmax((x->from + x->to) / 2, reach + EDGE), self->width - EDGE - reach),
                 self->cursor + LINE / 2.0, "middle", "label", x->label, self->width - 2 * EDGE);
    self->cursor += LINE + EDGE;
}

void cr_put_svg(cr_buffer *out, const json_t *figure, double width, bool alone) {
    const char *title = cr_json_get_text(figure, "title");
    cr_buffer body = {0};
    layout self = {.canvas = {&body, cr_axis_of(figure, "x"), cr_axis_of(figure, "y"), 0},
                   .layers = json_object_get(figure, "layers"),
                   .width = width};
    if (alone) put_heading(&self, "title", title, 0.65 * width);
    put_legend(&self);
    put_heading(&self, "label", self.canvas.y.label, width - 2 * EDGE);
    place_axes(&self);
    put_grid(&self);
    put_layers(&self);
    label_y_axis(&self);
    label_x_axis(&self);

    double pad = alone ? PADDING : 0, outer[] = {width + 2 * pad, ceil(self.cursor) + 2 * pad};
    cr_buffer_printf(out,
                     "<svg %s viewBox=\"%.0f %.0f %.0f %.0f\" width=\"%.0f\" height=\"%.0f\" "
                     "role=\"img\" aria-label=\"",
                     alone ? "xmlns=\"http://www.w3.org/2000/svg\" class=\"credo\""
                     : width > CR_NARROW_FIGURE ? "class=\"wide\""
                                                : "class=\"narrow\"",
                     0 - pad, 0 - pad, outer[0], outer[1], outer[0], outer[1]);
    cr_put_escaped(out, title);
    cr_buffer_puts(out, "\">\n");
    if (alone)
        cr_buffer_printf(out,
                         "<style>%s</style><rect class=\"paper\" x=\"%.0f\" y=\"%.0f\" "
                         "width=\"100%%\" height=\"100%%\" rx=\"6\"/>\n",
                         CR_FIGURE_STYLE, -pad, -pad);
    cr_buffer_puts(out, cr_buffer_text(&body));
    cr_buffer_puts(out, "</svg>\n");
    out->failed |= body.failed;
    cr_buffer_free(&body);
}
