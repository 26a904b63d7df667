#include "table/json_text.h"

#include "math/special.h"

#include <string.h>

enum { ESCAPED_BYTES = 6 };
static const size_t COMPACT = SIZE_MAX; /* In place of a depth. */

static bool needs_escapes(cr_text text) {
    bool any = false;
    for (size_t i = 0; i < text.size; i++)
        any |= (unsigned char)text.data[i] < ' ' || text.data[i] == '"' || text.data[i] == '\\';
    return any;
}

void cr_put_json_text(cr_buffer *out, cr_text text) {
    size_t most = ESCAPED_BYTES * text.size + 2;
    char *room = cr_buffer_room(out, most);
    if (!room) return;
    if (needs_escapes(text)) {
        json_t *string = json_stringn(text.data, text.size);
        size_t size = json_dumpb(string, room, most, JSON_ENCODE_ANY);
        out->size += size;
        out->failed = size == 0;
        json_decref(string);
        return;
    }
    room[0] = room[text.size + 1] = '"';
    if (text.size) memcpy(room + 1, text.data, text.size);
    out->size += text.size + 2;
}

static void put_real(cr_buffer *out, double value) {
    char *room = cr_buffer_room(out, CR_DOUBLE_CHARS);
    if (!room) return;
    size_t size = cr_print_double(room, value);
    out->size += size;
    /* Readers that tell the two apart should always find a real here. */
    if (!memchr(room, '.', size) && !memchr(room, 'e', size)) cr_buffer_puts(out, ".0");
}

static bool is_container(const json_t *value) {
    return json_is_object(value) || json_is_array(value);
}

static bool holds_container(json_t *container) {
    for (size_t i = 0; i < json_array_size(container); i++)
        if (is_container(json_array_get(container, i))) return true;
    for (void *at = json_object_iter(container); at; at = json_object_iter_next(container, at))
        if (is_container(json_object_iter_value(at))) return true;
    return false;
}

static void new_line(cr_buffer *out, size_t depth) {
    char *room = cr_buffer_room(out, 1 + 2 * depth);
    if (!room) return;
    room[0] = '\n';
    memset(room + 1, ' ', 2 * depth);
    out->size += 1 + 2 * depth;
}

static void put_value(cr_buffer *out, json_t *value, size_t depth);

static void put_container(cr_buffer *out, json_t *container, size_t depth) {
    bool object = json_is_object(container), compact = depth == COMPACT;
    bool spread = !compact && holds_container(container);
    size_t count = object ? json_object_size(container) : json_array_size(container);
    void *at = json_object_iter(container);
    cr_buffer_puts(out, object ? "{" : "[");
    for (size_t i = 0; i < count; i++, at = json_object_iter_next(container, at)) {
        if (i) cr_buffer_puts(out, spread || compact ? "," : ", ");
        if (spread) new_line(out, depth + 1);
        if (object) {
            const char *key = json_object_iter_key(at);
            cr_put_json_text(out, cr_as_text(key));
            cr_buffer_puts(out, compact ? ":" : ": ");
        }
        put_value(out, object ? json_object_iter_value(at) : json_array_get(container, i),
                  depth + !compact);
    }
    if (spread) new_line(out, depth);
    cr_buffer_puts(out, object ? "}" : "]");
}

static void put_value(cr_buffer *out, json_t *value, size_t depth) {
    if (is_container(value))
        put_container(out, value, depth);
    else if (json_is_real(value))
        put_real(out, json_real_value(value));
    else if (json_is_string(value))
        cr_put_json_text(out, (cr_text){json_string_value(value), json_string_length(value)});
    else if (json_is_integer(value))
        cr_buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else
        cr_buffer_puts(out, json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false");
}

void cr_put_json(cr_buffer *out, const json_t *value) {
    put_value(out, (json_t *)value, 0); /* Jansson's iterators only read, but take no const. */
    cr_buffer_puts(out, "\n");
}

void cr_put_compact_json(cr_buffer *out, const json_t *value) {
    out->failed |= !value;
    put_value(out, (json_t *)value, COMPACT);
}
