/* A figure's record as SVG. Its colours come from CR_FIGURE_STYLE, inside an element of the class
 * "credo". */
#ifndef CR_REPORT_HTML_SVG_H
#define CR_REPORT_HTML_SVG_H

#include "base/buffer.h"
#include "report/html/axis.h"

enum { CR_WIDE_FIGURE = 740, CR_NARROW_FIGURE = 350 };

extern const char CR_FIGURE_STYLE[], CR_PAGE_STYLE[];

/* Laid out for that many pixels. One that is `alone` is a document, with a style and a title. */
void cr_put_svg(cr_buffer *out, const json_t *figure, double width, bool alone);

typedef struct {
    cr_buffer *out;
    cr_axis_layout x, y;
    double thickness; /* Of a bar or a cell, in pixels. */
} cr_canvas;

void cr_put_layer(const cr_canvas *canvas, const json_t *layer);
/* A sample of the layer for the legend, CR_KEY_WIDTH wide from `x` and centred on `y`. */
enum { CR_KEY_WIDTH = 20 };
void cr_put_key(cr_buffer *out, const json_t *layer, double x, double y);

#endif
