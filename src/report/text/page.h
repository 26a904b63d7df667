/* Headings, paragraphs and tables, for a terminal or as HTML. Whatever passes through here is made
 * printable. */
#ifndef CR_REPORT_TEXT_PAGE_H
#define CR_REPORT_TEXT_PAGE_H

#include "base/buffer.h"
#include "base/json.h"

#include <credo/result.h>

typedef struct {
    cr_buffer out;
    credo_render_options options;
    const char *kind; /* Of the result. */
    /* The table being built: cells, each ended by NUL. */
    cr_buffer cells;
    const char *alignment;
} cr_page;

/* Places on a bar's axis, from 0 to 1. `zero` is NaN if the axis does not reach it. */
typedef struct {
    double lower, centre, upper, zero;
} cr_bar;

/* How a page is written; its format chooses. `bar` adds to `cells`, and the rest to `out`. */
typedef struct {
    void (*heading)(cr_page *page, const char *text);
    void (*line)(cr_page *page, const char *text);
    void (*gap)(cr_page *page);
    void (*bar)(cr_page *page, cr_bar shares);
    void (*table)(cr_page *page);
} cr_medium;

extern const cr_medium cr_terminal_medium, cr_html_medium;

/* Each kind of result has one of these, listed in report/kinds.c. */
typedef void cr_text_view(cr_page *page, const json_t *record);

#define CR_PRINTF __attribute__((format(printf, 2, 3)))
void cr_page_heading(cr_page *page, const char *format, ...) CR_PRINTF;
/* A paragraph, wrapped. */
void cr_page_line(cr_page *page, const char *format, ...) CR_PRINTF;
void cr_page_gap(cr_page *page);

/* A table has a column for each letter of `alignment`: l for left, r for right, and b for a last
 * column of bars that is shown only where the terminal has room. Its first row is the header. */
void cr_page_table(cr_page *page, const char *alignment);
/* The same, with that row: a title for each letter. */
#define CR_PAGE_HEADER(page, alignment, ...)                                                       \
    cr_page_header(page, alignment, (const char *[]){__VA_ARGS__})
void cr_page_header(cr_page *page, const char *alignment, const char *const *titles);
void cr_page_cell(cr_page *page, const char *format, ...) CR_PRINTF;
/* A `b` cell: an interval and its centre, on an axis from `low` to `high` that marks zero. */
void cr_page_bar(cr_page *page, double lower, double centre, double upper, double low, double high);
void cr_page_end_table(cr_page *page);

/* The usual table of {name, mean, sd, lower, upper, p_positive}. */
void cr_page_coefficients(cr_page *page, const json_t *coefficients, double level);

/* What was fitted, to how many rows, and under which prior if the record names one. */
void cr_page_model_heading(cr_page *page, const char *title, const json_t *record);

#endif
