/* The formats of a result that have figures. */
#ifndef CR_REPORT_HTML_HTML_H
#define CR_REPORT_HTML_HTML_H

#include "base/memory.h"
#include "model/result.h"
#include "report/text/page.h"

/* As the table in report/render.c calls them. */
typedef credo_status cr_picture_writer(const credo_result *result, const credo_render_options *opts,
                                       cr_buffer *out, credo_error *err);
cr_picture_writer cr_write_html, cr_write_svg, cr_write_figures;

/* What was found, in plain sentences. Each kind of result has a writer, listed in report/kinds.c.
 */
typedef void cr_finding_writer(cr_page *page, const json_t *record, cr_arena *arena);
cr_finding_writer cr_find_linear, cr_find_logistic, cr_find_classifier, cr_find_select,
    cr_find_compare, cr_find_path, cr_find_check, cr_find_classifier_check, cr_find_rate;
void cr_state_finding(cr_page *page, const char *kind, const json_t *record);

#endif
