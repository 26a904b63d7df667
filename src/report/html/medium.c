/* The text views' headings, paragraphs and tables, as HTML. */
#include "report/html/lettering.h"
#include "report/text/page.h"

#include <math.h>
#include <string.h>

enum { BAR_WIDTH = 96, BAR_MARGIN = 5 };
/* Once a page is this long, its tables show only their first rows. */
enum { FULL_PAGE_BYTES = 600 * 1000, FIRST_ROWS = 12 };

static void element(cr_page *page, const char *tag, const char *text) {
    cr_buffer_printf(&page->out, "<%s>", tag);
    cr_put_escaped(&page->out, text);
    cr_buffer_printf(&page->out, "</%s>\n", tag);
}

static void heading(cr_page *page, const char *text) { element(page, "h3", text); }
static void line(cr_page *page, const char *text) { element(page, "p", text); }
static void gap(cr_page *page) { (void)page; }

static double pixel(double share) { return BAR_MARGIN + share * (BAR_WIDTH - 2 * BAR_MARGIN); }

static void bar(cr_page *page, cr_bar shares) {
    cr_buffer_printf(&page->cells, "<svg width=\"%d\" height=\"16\" aria-hidden=\"true\">",
                     BAR_WIDTH);
    if (!isnan(shares.zero))
        cr_buffer_printf(&page->cells, "<path class=\"axis\" d=\"M%.1f 0v16\"/>",
                         pixel(shares.zero));
    cr_buffer_printf(&page->cells,
                     "<g class=\"stroked s0\"><path d=\"M%.1f 8H%.1f\"/><path stroke-width=\"7\" "
                     "d=\"M%.1f 8h0\"/></g></svg>",
                     pixel(shares.lower), pixel(shares.upper), pixel(shares.centre));
}

static void table(cr_page *page) {
    cr_buffer *out = &page->out;
    size_t columns = strlen(page->alignment), index = 0;
    const char *cell = page->cells.data, *end = cell + page->cells.size;
    cr_buffer_puts(out, "<div class=\"table\"><table>\n");
    for (; cell < end; cell += strlen(cell) + 1, index++) {
        if (index % columns == 0 && index / columns > FIRST_ROWS && out->size > FULL_PAGE_BYTES)
            break;
        char alignment = page->alignment[index % columns];
        const char *tag = index < columns ? "th" : "td";
        cr_buffer_printf(out, "%s<%s%s>", index % columns ? "" : "<tr>", tag,
                         alignment == 'l' ? " class=\"l\"><span" : "");
        if (alignment == 'b' && index >= columns)
            cr_buffer_puts(out, cell);
        else
            cr_put_escaped(out, cell);
        cr_buffer_printf(out, "%s</%s>%s", alignment == 'l' ? "</span>" : "", tag,
                         (index + 1) % columns ? "" : "</tr>\n");
    }
    cr_buffer_puts(out, "</table></div>\n");
    if (cell < end) line(page, "The table is cut short here; --json gives all its rows.");
}

const cr_medium cr_html_medium = {heading, line, gap, bar, table};
