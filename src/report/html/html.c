/* One page for any result: its finding, its figures, and the tables of its text view. */
#include "report/html/html.h"

#include "base/error.h"
#include "report/figures/records.h"
#include "report/html/lettering.h"
#include "report/html/svg.h"
#include "report/kinds.h"
#include "report/text/views.h"
#include "table/json_text.h"

static void put_element(cr_buffer *out, const char *open, const char *text, const char *close) {
    if (!*text) return;
    cr_buffer_puts(out, open);
    cr_put_escaped(out, text);
    cr_buffer_puts(out, close);
}

static void put_title(cr_buffer *out, const char *open, const credo_result *result,
                      const char *close) {
    const char *formula = cr_json_get_text(result->record, "formula");
    const char *response = cr_json_get_text(result->record, "response");
    const char *by = cr_json_get_text(result->record, "by");
    cr_buffer_puts(out, open);
    if (*formula)
        cr_put_escaped(out, formula);
    else if (*response)
        put_element(out, "Which model of ", response, "?");
    else
        cr_buffer_puts(out, "What the trials show");
    put_element(out, ", by ", by, "");
    cr_buffer_puts(out, close);
}

static void put_head(cr_buffer *out, const credo_result *result) {
    cr_buffer_puts(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                        "<meta name=\"color-scheme\" content=\"light dark\">\n");
    put_title(out, "<title>", result, "</title>\n");
    cr_buffer_printf(out, "<style>\n%s%s</style>\n</head>\n<body>\n<main class=\"credo\">\n",
                     CR_FIGURE_STYLE, CR_PAGE_STYLE);
    put_element(out, "<p class=\"kind\">", cr_kind_named(result->kind)->subject, "</p>\n");
    put_title(out, "<h1>", result, "</h1>\n");
}

static void put_each(cr_buffer *out, const char *open, const json_t *sentences) {
    for (size_t i = 0; i < json_array_size(sentences); i++)
        put_element(out, open, cr_json_text_at(sentences, i), "</p>\n");
}

static void put_finding(cr_page *page, const credo_result *result) {
    const json_t *check = json_object_get(result->record, "check");
    cr_buffer_puts(&page->out, "<section class=\"finding\">\n");
    cr_state_finding(page, result->kind, result->record);
    if (check) cr_state_finding(page, cr_kind_of_check(check), check);
    put_each(&page->out, "<p class=\"warning\"><b>Warning:</b> ",
             json_object_get(check ? check : result->record, "warnings"));
    cr_buffer_puts(&page->out, "</section>\n");
}

/* Text cannot scale with a figure and stay legible, so a wide one is laid out again for phones. */
static void put_figure(cr_buffer *out, const json_t *figure) {
    bool wide = json_is_true(json_object_get(figure, "wide"));
    cr_buffer_puts(out, wide ? "<figure class=\"full\">" : "<figure>");
    put_element(out, "<h3>", cr_json_get_text(figure, "title"), "</h3>\n");
    if (wide) cr_put_svg(out, figure, CR_WIDE_FIGURE, false);
    cr_put_svg(out, figure, CR_NARROW_FIGURE, false);
    put_element(out, "<figcaption>", cr_json_get_text(figure, "caption"), "</figcaption>");
    cr_buffer_puts(out, "</figure>\n");
}

static void put_numbers(cr_page *page, const credo_result *result) {
    const json_t *check = json_object_get(result->record, "check");
    cr_buffer_puts(&page->out, "<section class=\"numbers\">\n<h2>The numbers</h2>\n");
    if (json_is_string(json_object_get(result->record, "by")))
        cr_text_groups(page, result->record);
    else
        cr_kind_named(result->kind)->show(page, result->record);
    if (check) cr_kind_named(cr_kind_of_check(check))->show(page, check);
    put_each(&page->out, "<p><b>Note:</b> ", json_object_get(result->record, "notes"));
    put_each(&page->out, "<p><b>Note:</b> ", json_object_get(check, "notes"));
    cr_buffer_puts(&page->out, "</section>\n");
}

credo_status cr_write_html(const credo_result *result, const credo_render_options *opts,
                           cr_buffer *out, credo_error *err) {
    json_t *figures = cr_result_figures(result);
    if (!figures) return cr_no_memory(err);
    cr_page page = {.options = *opts, .kind = result->kind};
    put_head(&page.out, result);
    put_finding(&page, result);
    cr_buffer_puts(&page.out, "<section class=\"figures\">\n");
    for (size_t i = 0; i < json_array_size(figures); i++)
        put_figure(&page.out, json_array_get(figures, i));
    cr_buffer_puts(&page.out, "</section>\n");
    put_numbers(&page, result);
    cr_buffer_printf(&page.out, "<footer>Made with credo %s.</footer>\n</main>\n</body>\n</html>\n",
                     credo_version());
    json_decref(figures);
    cr_buffer_free(&page.cells);
    *out = page.out;
    return CREDO_OK;
}

credo_status cr_write_svg(const credo_result *result, const credo_render_options *opts,
                          cr_buffer *out, credo_error *err) {
    (void)opts;
    json_t *figures = cr_result_figures(result);
    if (!figures) return cr_no_memory(err);
    size_t count = json_array_size(figures);
    if (count) cr_put_svg(out, json_array_get(figures, 0), CR_WIDE_FIGURE, true);
    json_decref(figures);
    return count ? CREDO_OK : cr_fail(err, CREDO_EARG, "this result has no figure to draw");
}

credo_status cr_write_figures(const credo_result *result, const credo_render_options *opts,
                              cr_buffer *out, credo_error *err) {
    (void)opts;
    json_t *figures = cr_result_figures(result);
    if (!figures) return cr_no_memory(err);
    cr_put_json(out, figures);
    json_decref(figures);
    return CREDO_OK;
}
