#include "base/buffer.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

char *cr_buffer_room(cr_buffer *buffer, size_t extra) {
    buffer->failed = buffer->failed || extra >= SIZE_MAX - buffer->size ||
                     !CR_RESERVE(buffer->data, buffer->capacity, buffer->size + extra + 1);
    return buffer->failed ? NULL : buffer->data + buffer->size;
}

void cr_buffer_add(cr_buffer *buffer, const void *bytes, size_t size) {
    char *room = cr_buffer_room(buffer, size);
    if (!room || !size) return;
    memcpy(room, bytes, size);
    buffer->size += size;
}

void cr_buffer_puts(cr_buffer *buffer, const char *text) {
    cr_buffer_add(buffer, text, strlen(text));
}

void cr_buffer_repeat(cr_buffer *buffer, const char *text, size_t times) {
    for (size_t i = 0; i < times; i++) cr_buffer_puts(buffer, text);
}

void cr_buffer_printf(cr_buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    cr_buffer_vprintf(buffer, format, args);
    va_end(args);
}

void cr_buffer_vprintf(cr_buffer *buffer, const char *format, va_list given) {
    for (size_t space = 128;;) {
        char *room = cr_buffer_room(buffer, space);
        if (!room) return;
        va_list args;
        va_copy(args, given);
        size_t length = (size_t)cr_vformat(room, space + 1, format, args);
        va_end(args);
        if (length <= space) {
            buffer->size += length;
            return;
        }
        space = length;
    }
}

void cr_buffer_list(cr_buffer *buffer, credo_strings names, size_t most, int longest) {
    size_t start = buffer->size;
    for (size_t i = 0; i < names.count && i < most; i++)
        if (*names.items[i])
            cr_buffer_printf(buffer, "%s%.*s", buffer->size > start ? ", " : "", longest,
                             names.items[i]);
    if (names.count > most) cr_buffer_printf(buffer, " and %zu more", names.count - most);
}

const char *cr_buffer_text(cr_buffer *buffer) {
    char *end = cr_buffer_room(buffer, 0);
    if (!end) return "";
    *end = '\0';
    return buffer->data;
}

credo_status cr_buffer_flush(cr_buffer *buffer, credo_writer to, credo_error *err) {
    if (buffer->failed) return cr_no_memory(err);
    size_t size = buffer->size;
    buffer->size = 0;
    return size ? to.write(to.context, buffer->data, size, err) : CREDO_OK;
}

static credo_status append(void *context, const void *bytes, size_t size, credo_error *err) {
    cr_buffer *buffer = context;
    cr_buffer_add(buffer, bytes, size);
    return buffer->failed ? cr_no_memory(err) : CREDO_OK;
}

credo_writer cr_buffer_writer(cr_buffer *buffer) { return (credo_writer){append, buffer}; }

void cr_buffer_free(cr_buffer *buffer) {
    free(buffer->data);
    *buffer = (cr_buffer){0};
}
