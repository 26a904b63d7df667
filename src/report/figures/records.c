#include "report/figures/records.h"

#include "report/kinds.h"

#include <string.h>

void cr_draw_record(cr_gallery *gallery, const char *kind, const json_t *record) {
    if (json_is_string(json_object_get(record, "by"))) {
        cr_draw_groups(gallery, record);
        return;
    }
    cr_kind_named(kind)->draw(gallery, record);
}

json_t *cr_result_figures(const credo_result *result) {
    json_t *ready = json_object_get(result->record, "figures");
    if (ready) return json_incref(ready);
    cr_gallery gallery = cr_gallery_open();
    cr_draw_record(&gallery, result->kind, result->record);
    return cr_gallery_close(&gallery);
}

const char *cr_kind_of_check(const json_t *check) {
    return json_object_get(check, "classes") ? "classifier_check" : "check";
}

const char *cr_outcome_name(const json_t *record, cr_arena *arena) {
    const char *formula = cr_json_get_text(record, "formula");
    const char *response = cr_json_get_text(record, "response");
    int length = (int)strcspn(formula, "~");
    while (length && formula[length - 1] == ' ') length--;
    if (!*response) response = cr_arena_printf(arena, "%.*s", length, formula);
    const json_t *classes = json_object_get(record, "classes");
    if (response && classes)
        response = cr_arena_printf(arena, "the log odds of %s = %s", response,
                                   cr_json_text_at(classes, 1));
    return response ? response : "";
}

bool cr_is_intercept(const json_t *coefficient) {
    return strcmp(cr_json_get_text(coefficient, "name"), "(Intercept)") == 0;
}
