/* The text of each kind of result. */
#ifndef CR_REPORT_TEXT_VIEWS_H
#define CR_REPORT_TEXT_VIEWS_H

#include "report/text/page.h"

cr_text_view cr_text_linear, cr_text_groups, cr_text_compare, cr_text_select, cr_text_rate,
    cr_text_logistic, cr_text_classifier, cr_text_classifier_check, cr_text_check, cr_text_path;

/* Parts of the linear view that others share. */
void cr_page_evidence(cr_page *page, const json_t *record);
void cr_page_aliases(cr_page *page, const json_t *aliased);

#endif
