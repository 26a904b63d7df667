/* Text in markup. A page cannot measure its fonts without a script, so widths are upper bounds for
 * the common sans-serif faces. */
#ifndef CR_REPORT_HTML_LETTERING_H
#define CR_REPORT_HTML_LETTERING_H

#include "base/buffer.h"

enum { CR_FONT_SIZE = 12 };

void cr_put_escaped(cr_buffer *out, const char *text);

/* In pixels, at CR_FONT_SIZE. */
double cr_label_width(const char *text);

/* An SVG label, centred on `y`; `anchor` is "start", "middle" or "end". One that is wider than
 * `room` loses its middle, and shows in full under the pointer. */
void cr_put_label(cr_buffer *out, double x, double y, const char *anchor, const char *class,
                  const char *text, double room);

#endif
