/* A model for each group. */
#include "model/result.h"
#include "report/kinds.h"
#include "report/numbers.h"
#include "report/text/views.h"

void cr_text_groups(cr_page *page, const json_t *record) {
    const json_t *groups = json_object_get(record, "groups");
    const char *by = cr_json_get_text(record, "by");
    size_t count = json_array_size(groups), shown = 0, named = 0;
    double fitted = cr_json_get(record, "groups_fitted"),
           failed = cr_json_get(record, "groups_failed");
    for (size_t i = 0; i < count; i++) {
        const json_t *group = json_array_get(groups, i);
        if (json_object_get(group, "error") || ++shown > CR_GROUPS_SHOWN) continue;
        cr_page_heading(page, "%s = %s", by, cr_json_get_text(group, "group"));
        cr_kind_named(page->kind)->show(page, group);
        cr_page_gap(page);
    }
    cr_page_line(page, "%s of %s groups fitted%s", cr_show_count(fitted).text,
                 cr_show_count(fitted + failed).text,
                 fitted > CR_GROUPS_SHOWN ? "; the first are shown, and --json gives them all."
                                          : ".");
    for (size_t i = 0; i < count; i++) {
        const json_t *group = json_array_get(groups, i);
        if (json_object_get(group, "error") && ++named <= CR_GROUPS_SHOWN)
            cr_page_line(page, "Not fitted, %s = %s: %s", by, cr_json_get_text(group, "group"),
                         cr_json_get_text(group, "error"));
    }
    if (failed > CR_GROUPS_SHOWN)
        cr_page_line(page, "And %.0f more not fitted.", failed - CR_GROUPS_SHOWN);
}
