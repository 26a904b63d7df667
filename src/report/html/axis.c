#include "report/html/axis.h"

#include "base/text.h"
#include "report/figures/dates.h"
#include "report/figures/figure.h"
#include "report/html/lettering.h"

#include <math.h>
#include <string.h>

enum { PIXELS_FOR_A_COLUMN = 62, PIXELS_FOR_A_ROW = 38, BETWEEN_LABELS = 14, FARTHEST = 9999 };
static const double MARGIN = 0.04, LARGEST = 1e300;

static bool is_mark(const json_t *layer, const char *mark) {
    return strcmp(cr_json_get_text(layer, "mark"), mark) == 0;
}

static bool is_scale(const cr_axis_layout *axis, const char *scale) {
    return strcmp(axis->scale, scale) == 0;
}

static void cover(cr_axis_layout *axis, const json_t *values) {
    for (size_t i = 0; i < json_array_size(values); i++) {
        double value = cr_json_at(values, i);
        if (!(fabs(value) < LARGEST)) continue;
        axis->low = fmin(axis->low, value);
        axis->high = fmax(axis->high, value);
    }
}

static void find_range(cr_axis_layout *axis, const json_t *layers, const char *name) {
    bool vertical = *name == 'y', from_zero = is_scale(axis, "density");
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        from_zero |= is_mark(layer, vertical ? "columns" : "bars");
        cover(axis, json_object_get(layer, name));
        /* A band's bounds lie along the y axis, and other marks' along the x axis. */
        if (vertical != is_mark(layer, "band")) continue;
        cover(axis, json_object_get(layer, "lower"));
        cover(axis, json_object_get(layer, "upper"));
    }
    if (axis->low > axis->high) axis->low = axis->high = 0;
    if (from_zero) axis->low = fmin(axis->low, 0);
    double size = fmax(fabs(axis->low), fabs(axis->high)),
           margin = MARGIN * (axis->high - axis->low);
    if (margin <= 1e-14 * size || margin < 1 / LARGEST)
        margin = size > 1 / LARGEST ? 0.1 * size : 1;
    if (!from_zero || axis->low < 0) axis->low -= margin;
    axis->high += margin;
}

cr_axis_layout cr_axis_of(const json_t *figure, const char *name) {
    const json_t *record = json_object_get(figure, name),
                 *limits = json_object_get(record, "limits");
    cr_axis_layout axis = {.label = cr_json_get_text(record, "label"),
                           .scale = cr_json_get_text(record, "scale"),
                           .categories = json_object_get(record, "categories"),
                           .low = INFINITY,
                           .high = -INFINITY};
    if (axis.categories) {
        axis.low = -0.5;
        axis.high = (double)json_array_size(axis.categories) - 0.5;
    } else if (limits) {
        cover(&axis, limits);
    } else {
        find_range(&axis, json_object_get(figure, "layers"), name);
    }
    return axis;
}

/* The least of 1, 2 and 5 times a power of ten that is not below `least`. */
static double round_step(double least) {
    double power = pow(10, floor(log10(least))), leading = least / power * (1 - 1e-9);
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

static cr_shown tick_label(const cr_axis_layout *axis, double value, double step) {
    bool percent = is_scale(axis, "percent");
    double unit = percent ? 100 : 1, size = unit * fmax(fabs(axis->low), fabs(axis->high));
    int decimals = (int)-floor(log10(unit * step) + 1e-9), magnitude = (int)floor(log10(size));
    cr_shown number, label;
    if (value == 0)
        number = (cr_shown){"0"};
    else if (magnitude < -4 || (magnitude >= 7 && decimals < -3) || magnitude >= 15)
        cr_format(number.text, sizeof number.text, "%.*g", (int)fmin(magnitude + decimals + 1, 17),
                  unit * value);
    else if (decimals > 0)
        cr_format(number.text, sizeof number.text, "%.*f", decimals, unit * value);
    else
        number = (size < 1e4 ? cr_show_whole : cr_show_count)(rint(unit * value));
    bool negative = number.text[0] == '-';
    cr_format(label.text, sizeof label.text, "%s%s%s", negative ? "−" : "", number.text + negative,
              percent ? "%" : "");
    return label;
}

static void add_tick(cr_axis_layout *axis, double value, cr_shown label) {
    double slack = 1e-9 * (axis->high - axis->low);
    if (axis->n_ticks == CR_MOST_TICKS || value < axis->low - slack || value > axis->high + slack)
        return;
    axis->ticks[axis->n_ticks] = value;
    axis->tick_labels[axis->n_ticks++] = label;
}

static void tick_numbers(cr_axis_layout *axis, double least) {
    double step = round_step(is_scale(axis, "whole") ? fmax(least, 1) : least);
    for (int i = 0; i <= CR_MOST_TICKS; i++) {
        double value = (floor(axis->low / step) + i) * step;
        add_tick(axis, value, tick_label(axis, value, step));
    }
}

static void tick_dates(cr_axis_layout *axis, double least) {
    enum { FIRST_YEAR = 1900, LONGEST_MONTH = 31, YEAR = 366 };
    if (least <= 14) {
        double step = least <= 2 ? ceil(least) : 7 * ceil(least / 7);
        for (int i = 0; i <= CR_MOST_TICKS; i++) {
            double day = (floor(axis->low / step) + i) * step;
            add_tick(axis, day, cr_show_date(day, CR_DAY));
        }
        return;
    }
    double months = ceil(least / LONGEST_MONTH);
    int step = months <= 3   ? (int)months
               : months <= 6 ? 6
                             : 12 * (int)round_step(fmin(fmax(least / YEAR, 1), 1e6));
    struct tm start = cr_calendar(axis->low);
    int first = (12 * (start.tm_year + FIRST_YEAR) + start.tm_mon) / step * step;
    for (int i = 0; i <= CR_MOST_TICKS; i++) {
        double day = cr_days(-FIRST_YEAR, first + i * step, 1);
        add_tick(axis, day, cr_show_date(day, step < 12 ? CR_MONTH : CR_YEAR));
    }
}

static bool is_crowded(const cr_axis_layout *axis) {
    return axis->n_ticks > 1 &&
           cr_axis_pixel(axis, axis->ticks[1]) - cr_axis_pixel(axis, axis->ticks[0]) <
               cr_axis_widest_label(axis) + BETWEEN_LABELS;
}

static void keep_end_ticks(cr_axis_layout *axis) {
    axis->ticks[1] = axis->ticks[axis->n_ticks - 1];
    axis->tick_labels[1] = axis->tick_labels[axis->n_ticks - 1];
    axis->n_ticks = 2;
    axis->n_ticks -= is_crowded(axis);
}

static void tick(cr_axis_layout *axis, double share) {
    axis->n_ticks = 0;
    (is_scale(axis, "date") ? tick_dates : tick_numbers)(axis, share * (axis->high - axis->low));
}

void cr_axis_place(cr_axis_layout *axis, double from, double to, bool horizontal) {
    axis->from = from;
    axis->to = to;
    if (axis->categories || is_scale(axis, "density")) return;
    /* One tick gives no scale, and a round step can be well over twice what is asked. */
    double share =
        fmin((horizontal ? PIXELS_FOR_A_COLUMN : PIXELS_FOR_A_ROW) / fabs(to - from), 0.15);
    tick(axis, share);
    while (horizontal && is_crowded(axis)) {
        cr_axis_layout sparser = *axis;
        tick(&sparser, share *= 1.3);
        if (sparser.n_ticks > 1)
            *axis = sparser;
        else
            keep_end_ticks(axis);
    }
}

double cr_axis_pixel(const cr_axis_layout *axis, double value) {
    double pixel =
        axis->from + (value - axis->low) / (axis->high - axis->low) * (axis->to - axis->from);
    return isnan(pixel) ? NAN : fmin(fmax(pixel, -FARTHEST), FARTHEST);
}

double cr_axis_widest_label(const cr_axis_layout *axis) {
    double widest = 0;
    for (size_t i = 0; i < axis->n_ticks; i++)
        widest = fmax(widest, cr_label_width(axis->tick_labels[i].text));
    for (size_t i = 0; i < json_array_size(axis->categories); i++)
        widest = fmax(widest, cr_label_width(cr_json_text_at(axis->categories, i)));
    return widest;
}
