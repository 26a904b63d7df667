#include "report/text/page.h"

#include "base/text.h"
#include "report/numbers.h"

#include <math.h>

static const cr_medium *medium(const cr_page *page) {
    return page->options.format == CREDO_HTML ? &cr_html_medium : &cr_terminal_medium;
}

static void add_printable(cr_buffer *to, const char *format, va_list args) {
    size_t start = to->size;
    cr_buffer_vprintf(to, format, args);
    if (!to->failed) cr_make_printable(to->data + start, to->size - start, false);
}

static void add_block(cr_page *page, void (*add)(cr_page *, const char *), const char *format,
                      va_list args) {
    cr_buffer text = {0};
    add_printable(&text, format, args);
    add(page, cr_buffer_text(&text));
    page->out.failed |= text.failed;
    cr_buffer_free(&text);
}

void cr_page_heading(cr_page *page, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_block(page, medium(page)->heading, format, args);
    va_end(args);
}

void cr_page_line(cr_page *page, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_block(page, medium(page)->line, format, args);
    va_end(args);
}

void cr_page_gap(cr_page *page) { medium(page)->gap(page); }

void cr_page_table(cr_page *page, const char *alignment) {
    page->alignment = alignment;
    page->cells.size = 0;
}

void cr_page_header(cr_page *page, const char *alignment, const char *const *titles) {
    cr_page_table(page, alignment);
    for (size_t i = 0; alignment[i]; i++) cr_page_cell(page, "%s", titles[i]);
}

void cr_page_cell(cr_page *page, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_printable(&page->cells, format, args);
    va_end(args);
    cr_buffer_add(&page->cells, "", 1);
}

static double share(double value, double low, double high) {
    return fmin(fmax((value - low) / (high - low), 0), 1);
}

void cr_page_bar(cr_page *page, double lower, double centre, double upper, double low,
                 double high) {
    if (high > low && isfinite(high - low + centre))
        medium(page)->bar(page, (cr_bar){share(lower, low, high), share(centre, low, high),
                                         share(upper, low, high),
                                         low <= 0 && high >= 0 ? share(0, low, high) : NAN});
    cr_buffer_add(&page->cells, "", 1);
}

void cr_page_end_table(cr_page *page) {
    page->out.failed |= page->cells.failed;
    if (!page->out.failed && *page->alignment && page->cells.size) medium(page)->table(page);
}

void cr_page_coefficients(cr_page *page, const json_t *coefficients, double level) {
    cr_page_table(page, "lrrrrrb");
    cr_page_cell(page, "coefficient");
    cr_page_cell(page, "mean");
    cr_page_cell(page, "sd");
    cr_page_cell(page, "lower %s", cr_show_percent(level).text);
    cr_page_cell(page, "upper %s", cr_show_percent(level).text);
    cr_page_cell(page, "P(>0)");
    cr_page_cell(page, "%s", "");
    for (size_t i = 0; i < json_array_size(coefficients); i++) {
        const json_t *row = json_array_get(coefficients, i);
        double mean = cr_json_get(row, "mean"), sd = cr_json_get(row, "sd");
        double lower = cr_json_get(row, "lower"), upper = cr_json_get(row, "upper");
        double spread = (upper - lower) / 4;
        bool pruned = json_is_true(json_object_get(row, "pruned"));
        cr_page_cell(page, "%s%s", cr_json_get_text(row, "name"), pruned ? " (pruned)" : "");
        cr_page_cell(page, "%s", cr_show_within(mean, spread).text);
        if (sd == 0 || isnan(lower)) { /* Fitted exactly, or left out: it has no interval. */
            for (int cell = 0; cell < 5; cell++) cr_page_cell(page, "%s", cell < 4 ? "-" : "");
            continue;
        }
        cr_page_cell(page, "%s", cr_show(sd).text);
        cr_page_cell(page, "%s", cr_show_within(lower, spread).text);
        cr_page_cell(page, "%s", cr_show_within(upper, spread).text);
        double positive = cr_json_get(row, "p_positive");
        cr_page_cell(page, "%s", positive < 0.001 ? "<0.001" : cr_show_probability(positive).text);
        /* Coefficients have their own units, so each bar has its own axis, centred on zero. */
        double reach = fmax(fabs(lower), fabs(upper));
        cr_page_bar(page, lower, mean, upper, -reach, reach);
    }
    cr_page_end_table(page);
}

void cr_page_model_heading(cr_page *page, const char *title, const json_t *record) {
    double rows = cr_json_get(record, "rows"), dropped = cr_json_get(record, "rows_dropped");
    json_t *prior = json_object_get(record, "prior"), *value;
    const char *key;
    cr_buffer line = {0};
    cr_buffer_printf(&line, "%s row%s", cr_show_count(rows).text, rows == 1 ? "" : "s");
    if (dropped > 0)
        cr_buffer_printf(&line, " (%s with gaps dropped)", cr_show_count(dropped).text);
    if (prior) cr_buffer_printf(&line, "; prior: %s", cr_json_get_text(prior, "name"));
    json_object_foreach (prior, key, value)
        if (json_is_number(value))
            cr_buffer_printf(&line, ", %s %.4g", key, json_number_value(value));
    cr_page_heading(page, "%s: %s", title, cr_json_get_text(record, "formula"));
    cr_page_line(page, "%s", cr_buffer_text(&line));
    cr_page_gap(page);
    page->out.failed |= line.failed;
    cr_buffer_free(&line);
}
