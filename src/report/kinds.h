/* How each kind of result is shown. */
#ifndef CR_REPORT_KINDS_H
#define CR_REPORT_KINDS_H

#include "report/figures/records.h"
#include "report/html/html.h"
#include "report/text/views.h"

typedef struct {
    const char *name;    /* As a credo_result has it. */
    const char *subject; /* Above a page's title. */
    cr_text_view *show;
    cr_finding_writer *find;
    cr_record_drawer *draw;
} cr_result_kind;

/* Every kind that a result can have is listed. */
const cr_result_kind *cr_kind_named(const char *name);

#endif
