/* Bytes that grow. Start from {0}. After a failed allocation, additions do nothing and
 * `failed` is set, so one check at the end is enough. */
#ifndef CR_BASE_BUFFER_H
#define CR_BASE_BUFFER_H

#include <credo/base.h>
#include <stdarg.h>

typedef struct {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
} cr_buffer;

/* Room for `extra` bytes after the last, or NULL. Add what you use of it to `size`. */
char *cr_buffer_room(cr_buffer *buffer, size_t extra);
void cr_buffer_add(cr_buffer *buffer, const void *bytes, size_t size);
void cr_buffer_puts(cr_buffer *buffer, const char *text);
void cr_buffer_repeat(cr_buffer *buffer, const char *text, size_t times);
void cr_buffer_printf(cr_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void cr_buffer_vprintf(cr_buffer *buffer, const char *format, va_list given);

/* "a, b, c and 7 more". It reads only the first `most` of the names, skips those that are empty,
 * and cuts each at `longest` bytes unless that is negative. */
void cr_buffer_list(cr_buffer *buffer, credo_strings names, size_t most, int longest);
/* The contents, NUL-terminated and valid until the next change; "" after a failure. */
const char *cr_buffer_text(cr_buffer *buffer);

/* Hands the contents to `to` and empties the buffer. */
credo_status cr_buffer_flush(cr_buffer *buffer, credo_writer to, credo_error *err);
credo_writer cr_buffer_writer(cr_buffer *buffer);
void cr_buffer_free(cr_buffer *buffer);

#endif
