/* Small operations on UTF-8 text that do not depend on the locale. */
#ifndef CR_BASE_TEXT_H
#define CR_BASE_TEXT_H

#include <credo/base.h>
#include <stdarg.h>
#include <string.h>

typedef struct {
    const char *data; /* Not NUL-terminated. */
    size_t size;
} cr_text;

/* NULL gives empty text. */
static inline cr_text cr_as_text(const char *string) {
    return (cr_text){string, string ? strlen(string) : 0};
}

static inline bool cr_is_digit(char c) { return c >= '0' && c <= '9'; }

/* vsnprintf() and snprintf() in the C locale. */
int cr_vformat(char *out, size_t size, const char *format, va_list args);
int cr_format(char *out, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The length of the well-formed character that starts `text`, or 0 if there is none. */
size_t cr_utf8_next(const char *text, size_t size, uint32_t *code_point);
bool cr_is_utf8(const char *text, size_t size);

/* Replaces with '?' whatever could drive a terminal or is not UTF-8. */
void cr_make_printable(char *text, size_t size, bool keep_newlines);

/* Equality with ASCII letters taken in either case. */
bool cr_equal_ignoring_case(cr_text text, const char *word);

#endif
