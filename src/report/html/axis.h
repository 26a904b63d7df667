/* From a figure's numbers to pixels, with round ticks that have room for their labels. */
#ifndef CR_REPORT_HTML_AXIS_H
#define CR_REPORT_HTML_AXIS_H

#include "base/json.h"
#include "report/numbers.h"

enum { CR_MOST_TICKS = 16 };

typedef struct {
    const char *label, *scale;
    const json_t *categories; /* Or NULL. */
    double low, high;
    double from, to; /* The pixels of `low` and `high`. */
    size_t n_ticks;
    double ticks[CR_MOST_TICKS];
    cr_shown tick_labels[CR_MOST_TICKS];
} cr_axis_layout;

/* Reads the figure's axis "x" or "y", and finds its range. */
cr_axis_layout cr_axis_of(const json_t *figure, const char *name);

/* Sets the pixels, and the ticks unless it has categories. */
void cr_axis_place(cr_axis_layout *axis, double from, double to, bool horizontal);

/* Never far outside the figure, so that it prints in few digits. */
double cr_axis_pixel(const cr_axis_layout *axis, double value);

double cr_axis_widest_label(const cr_axis_layout *axis);

#endif
