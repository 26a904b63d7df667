/* The table of output formats. */
#include "base/error.h"
#include "model/result.h"
#include "report/html/html.h"
#include "report/kinds.h"
#include "report/text/views.h"
#include "table/json_text.h"

typedef credo_status format_writer(const credo_result *result, const credo_render_options *opts,
                                   cr_buffer *out, credo_error *err);

static credo_status write_text(const credo_result *result, const credo_render_options *opts,
                               cr_buffer *out, credo_error *err) {
    (void)err;
    cr_page page = {.options = *opts, .kind = result->kind};
    if (json_is_string(json_object_get(result->record, "by")))
        cr_text_groups(&page, result->record);
    else
        cr_kind_named(result->kind)->show(&page, result->record);
    cr_buffer_free(&page.cells);
    *out = page.out;
    return CREDO_OK;
}

static credo_status write_json(const credo_result *result, const credo_render_options *opts,
                               cr_buffer *out, credo_error *err) {
    (void)opts, (void)err;
    cr_put_json(out, result->record);
    return CREDO_OK;
}

static format_writer *const FORMATS[] = {
    [CREDO_TEXT] = write_text,  [CREDO_JSON] = write_json,          [CREDO_HTML] = cr_write_html,
    [CREDO_SVG] = cr_write_svg, [CREDO_FIGURES] = cr_write_figures,
};

credo_status credo_result_write(const credo_result *result, const credo_render_options *opts,
                                credo_writer to, credo_error *err) {
    credo_render_options options = CR_OPTIONS(credo_render_options, opts);
    if ((size_t)options.format >= CR_COUNT(FORMATS))
        return cr_fail(err, CREDO_EARG, "unknown output format %d", (int)options.format);
    cr_buffer out = {0};
    credo_status status = FORMATS[options.format](result, &options, &out, err);
    if (status == CREDO_OK) status = cr_buffer_flush(&out, to, err);
    cr_buffer_free(&out);
    return status;
}
