#include "model/result.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

credo_status cr_result_create(const char *kind, json_t *record, credo_result **out,
                              credo_error *err) {
    *out = record ? malloc(sizeof **out) : NULL;
    if (!*out) {
        json_decref(record);
        return cr_no_memory(err);
    }
    **out = (credo_result){kind, record};
    return CREDO_OK;
}

void credo_result_free(credo_result *result) {
    if (result) json_decref(result->record);
    free(result);
}

const char *credo_result_note(const credo_result *result, size_t index) {
    return json_string_value(json_array_get(json_object_get(result->record, "notes"), index));
}

json_t *cr_estimate_record(const char *name, const cr_estimate *estimate) {
    return json_pack("{ss so so so so so so}", "name", name, "mean", cr_json_number(estimate->mean),
                     "sd", cr_json_number(estimate->sd), "map", cr_json_number(estimate->map),
                     "lower", cr_json_number(estimate->lower), "upper",
                     cr_json_number(estimate->upper), "p_positive",
                     cr_json_number(estimate->p_positive));
}

void cr_add_note(json_t **record, const char *format, ...) {
    char note[1024];
    va_list args;
    va_start(args, format);
    cr_vformat(note, sizeof note, format, args);
    va_end(args);
    cr_make_printable(note, strlen(note), false);
    json_t *notes = json_incref(json_object_get(*record, "notes"));
    if (!notes) notes = json_array();
    cr_json_append(&notes, json_string(note));
    cr_json_set(record, "notes", notes);
}
