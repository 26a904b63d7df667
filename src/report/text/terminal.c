/* Aligned text for a terminal. */
#include "base/text.h"
#include "report/text/page.h"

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

static void style(cr_page *page, const char *code) {
    if (page->options.colour) cr_buffer_puts(&page->out, code);
}

static void gap(cr_page *page) { cr_buffer_puts(&page->out, "\n"); }

static void heading(cr_page *page, const char *text) {
    style(page, BOLD);
    cr_buffer_puts(&page->out, text);
    style(page, PLAIN);
    gap(page);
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

static void line(cr_page *page, const char *text) {
    size_t start = page->out.size;
    cr_buffer_puts(&page->out, text);
    int width = page->options.width;
    if (!page->out.failed)
        wrap(page->out.data + start, page->out.size - start,
             width > 0 && width < WRAP ? (size_t)width : WRAP);
    gap(page);
}

static int bar_place(double share) {
    return isnan(share) ? -1 : (int)rint(share * (BAR_WIDTH - 1));
}

static void bar(cr_page *page, cr_bar shares) {
    bool crosses = shares.lower <= shares.zero && shares.upper >= shares.zero;
    for (int i = 0; page->options.width > 0 && i < BAR_WIDTH; i++) {
        bool inside = i >= bar_place(shares.lower) && i <= bar_place(shares.upper);
        cr_buffer_puts(&page->cells, i == bar_place(shares.centre) ? "●"
                                     : i == bar_place(shares.zero) ? (crosses ? "┼" : "│")
                                     : inside                      ? "─"
                                                                   : " ");
    }
}

static void end_row(cr_page *page, bool header) {
    cr_buffer *out = &page->out;
    while (!out->failed && out->size && out->data[out->size - 1] == ' ') out->size--;
    if (header) style(page, PLAIN);
    gap(page);
}

static void table(cr_page *page) {
    size_t widths[MOST_COLUMNS] = {0}, columns = strnlen(page->alignment, MOST_COLUMNS);
    if (!columns) return;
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

const cr_medium cr_terminal_medium = {heading, line, gap, bar, table};
