#include "base/json.h"

#include <math.h>

json_t *cr_json_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *cr_json_count(double value) {
    bool whole = value == rint(value) && fabs(value) < 0x1p62;
    return whole ? json_integer((json_int_t)value) : cr_json_number(value);
}

json_t *cr_json_numbers(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) cr_json_append(&array, cr_json_number(values[i]));
    return array;
}

json_t *cr_json_strings(credo_strings strings) {
    json_t *array = json_array();
    for (size_t i = 0; i < strings.count; i++)
        cr_json_append(&array, json_string(strings.items[i]));
    return array;
}

static void drop_if(bool failed, json_t **container) {
    if (!failed) return;
    json_decref(*container);
    *container = NULL;
}

void cr_json_append(json_t **array, json_t *item) {
    drop_if(json_array_append_new(*array, item) != 0, array);
}

void cr_json_set(json_t **object, const char *key, json_t *item) {
    drop_if(json_object_set_new(*object, key, item) != 0, object);
}

void cr_json_extend(json_t **object, json_t *item) {
    drop_if(json_object_update_new(*object, item) != 0, object);
}

double cr_json_get(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *cr_json_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double cr_json_at(const json_t *list, size_t index) {
    const json_t *value = json_array_get(list, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *cr_json_text_at(const json_t *list, size_t index) {
    const char *text = json_string_value(json_array_get(list, index));
    return text ? text : "";
}
