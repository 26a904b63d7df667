#include "report/text/page.h"

#include "base/text.h"
#include "report/numbers.h"

#include <locale.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

enum { WRAP = 88, MOST_COLUMNS = 64, GUTTER = 2, BAR_WIDTH = 19 };

static const char BOLD[] = "\033[1m", DIM[] = "\033[2m", PLAIN[] = "\033[0m";

/* Terminal columns: East Asian characters take two and combining marks none. */
static size_t display_width(const char *text, size_t size) {
    size_t width = 0, at = 0;
    while (at < size && (unsigned char)text[at] < 0x80) at++, width++;
    if (at == size) return width;
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), previous = uselocale(utf8);
    for (size_t length = 1; at < size && length; at += length) {
        uint32_t code = 0;
        length = cr_utf8_next(text + at, size - at, &code);
        int columns = wcwidth((wchar_t)code);
        width += columns < 0 ? 1 : (size_t)columns;
    }
    uselocale(previous);
    if (utf8) freelocale(utf8);
    return width;
}

static void add_printable(cr_buffer *to, const char *format, va_list args) {
    size_t start = to->size;
    cr_buffer_vprintf(to, format, args);
    if (!to->failed) cr_make_printable(to->data + start, to->size - start, false);
}

static void style(cr_page *page, const char *code) {
    if (page->options.colour) cr_buffer_puts(&page->out, code);
}

void cr_page_heading(cr_page *page, const char *format, ...) {
    va_list args;
    va_start(args, format);
    style(page, BOLD);
    add_printable(&page->out, format, args);
    style(page, PLAIN);
    va_end(args);
    cr_page_gap(page);
}

/* Turns spaces into line breaks. */
static void wrap(char *text, size_t size, size_t limit) {
    size_t used = 0;
    for (size_t at = 0; at < size;) {
        const char *space = memchr(text + at, ' ', size - at);
        size_t length = space ? (size_t)(space - text) - at : size - at;
        size_t width = display_width(text + at, length);
        if (used && used + width > limit) {
            text[at - 1] = '\n';
            used = 0;
        }
        used += width + 1;
        at += length + 1;
    }
}

void cr_page_line(cr_page *page, const char *format, ...) {
    size_t start = page->out.size;
    va_list args;
    va_start(args, format);
    add_printable(&page->out, format, args);
    va_end(args);
    int width = page->options.width;
    if (!page->out.failed)
        wrap(page->out.data + start, page->out.size - start,
             width > 0 && width < WRAP ? (size_t)width : WRAP);
    cr_page_gap(page);
}

void cr_page_gap(cr_page *page) { cr_buffer_puts(&page->out, "\n"); }

void cr_page_table(cr_page *page, const char *alignment) {
    page->alignment = alignment;
    page->cells.size = 0;
}

void cr_page_cell(cr_page *page, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_printable(&page->cells, format, args);
    va_end(args);
    cr_buffer_add(&page->cells, "", 1);
}

static int bar_place(double value, double low, double high) {
    return (int)rint(fmin(fmax((value - low) / (high - low), 0), 1) * (BAR_WIDTH - 1));
}

void cr_page_bar(cr_page *page, double lower, double centre, double upper, double low,
                 double high) {
    bool drawable = page->options.width > 0 && high > low && isfinite(high - low + centre);
    int zero = low <= 0 && high >= 0 ? bar_place(0, low, high) : -1;
    for (int i = 0; drawable && i < BAR_WIDTH; i++) {
        bool inside = i >= bar_place(lower, low, high) && i <= bar_place(upper, low, high);
        bool crosses = lower <= 0 && upper >= 0;
        cr_buffer_puts(&page->cells, i == bar_place(centre, low, high) ? "●"
                                     : i == zero                       ? (crosses ? "┼" : "│")
                                     : inside                          ? "─"
                                                                       : " ");
    }
    cr_buffer_add(&page->cells, "", 1);
}

static void end_row(cr_page *page, bool header) {
    cr_buffer *out = &page->out;
    while (!out->failed && out->size && out->data[out->size - 1] == ' ') out->size--;
    if (header) style(page, PLAIN);
    cr_page_gap(page);
}

void cr_page_end_table(cr_page *page) {
    size_t widths[MOST_COLUMNS] = {0}, columns = strnlen(page->alignment, MOST_COLUMNS);
    page->out.failed |= page->cells.failed;
    if (page->out.failed || !columns || !page->cells.size) return;
    const char *first = page->cells.data, *end = first + page->cells.size;
    size_t index = 0, total = 0;
    for (const char *cell = first; cell < end; cell += strlen(cell) + 1, index++) {
        size_t width = display_width(cell, strlen(cell));
        if (width > widths[index % columns]) widths[index % columns] = width;
    }
    for (size_t i = 0; i < columns; i++) total += GUTTER + widths[i];
    bool bars = (int)total <= page->options.width + GUTTER;

    index = 0;
    for (const char *cell = first; cell < end; cell += strlen(cell) + 1, index++) {
        size_t column = index % columns;
        char alignment = page->alignment[column];
        if (index == 0) style(page, DIM);
        if (alignment != 'b' || bars) {
            size_t padding = widths[column] - display_width(cell, strlen(cell));
            cr_buffer_repeat(&page->out, " ", (column ? GUTTER : 0) + (alignment == 'r') * padding);
            cr_buffer_puts(&page->out, cell);
            cr_buffer_repeat(&page->out, " ", (alignment != 'r') * padding);
        }
        if (column == columns - 1) end_row(page, index < columns);
    }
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
        double mean = cr_json_get(row, "mean");
        double lower = cr_json_get(row, "lower"), upper = cr_json_get(row, "upper");
        double spread = (upper - lower) / 4;
        cr_page_cell(page, "%s", cr_json_get_text(row, "name"));
        cr_page_cell(page, "%s", cr_show_within(mean, spread).text);
        cr_page_cell(page, "%s", cr_show(cr_json_get(row, "sd")).text);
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
