/* The formats of a result that have figures. */
#ifndef CR_REPORT_HTML_HTML_H
#define CR_REPORT_HTML_HTML_H

#include "model/result.h"
#include "report/text/page.h"

/* As the table in report/render.c calls them. */
typedef credo_status cr_picture_writer(const credo_result *result, const credo_render_options *opts,
                                       cr_buffer *out, credo_error *err);
cr_picture_writer cr_write_html, cr_write_svg, cr_write_figures;

/* What sort of analysis a kind of result is, and what it found, in plain sentences. */
const char *cr_finding_subject(const char *kind);
void cr_state_finding(cr_page *page, const char *kind, const json_t *record);

#endif
