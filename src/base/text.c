#include "base/text.h"

#include "base/sizes.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_COMPARED = 128 };

int cr_vformat(char *out, size_t size, const char *format, va_list args) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(plain);
    int length = vsnprintf(out, size, format, args);
    uselocale(previous);
    if (plain) freelocale(plain);
    return length;
}

int cr_format(char *out, size_t size, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = cr_vformat(out, size, format, args);
    va_end(args);
    return length;
}

size_t cr_utf8_next(const char *text, size_t size, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (size == 0) return 0;
    *code_point = bytes[0];
    if (bytes[0] < 0x80) return 1;
    size_t length = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4 || length > size) return 0;
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    if (code < smallest[length] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return 0;
    *code_point = code;
    return length;
}

bool cr_is_utf8(const char *text, size_t size) {
    uint32_t code;
    for (size_t at = 0, length = 0; at < size; at += length) {
        length = cr_utf8_next(text + at, size - at, &code);
        if (!length) return false;
    }
    return true;
}

static bool is_control(uint32_t code) {
    bool reorders_text = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders_text;
}

void cr_make_printable(char *text, size_t size, bool keep_newlines) {
    for (size_t at = 0; at < size;) {
        uint32_t code;
        size_t length = cr_utf8_next(text + at, size - at, &code);
        bool safe = length && (!is_control(code) || (keep_newlines && code == '\n'));
        if (!length) length = 1;
        if (!safe) memset(text + at, '?', length);
        at += length;
    }
}

static int lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

bool cr_equal_ignoring_case(cr_text text, const char *word) {
    for (size_t i = 0; i < text.size; i++)
        if (!word[i] || lower(text.data[i]) != lower(word[i])) return false;
    return word[text.size] == '\0';
}

/* Edits that turn one into the other; a swap of neighbours counts as one and letter case as none.
 */
static size_t edit_distance(const char *a, const char *b) {
    size_t n = strnlen(a, LONGEST_COMPARED), m = strnlen(b, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= m; j++) rows[0][j] = j;
    for (size_t i = 1; i <= n; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= m; j++) {
            size_t replace = above[j - 1] + (lower(a[i - 1]) != lower(b[j - 1]));
            row[j] = cr_smaller(replace, cr_smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = cr_smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[n % 3][m];
}

const char *credo_nearest_name(const char *name, credo_strings candidates) {
    size_t length = strlen(name), allowed = (length + 1) / 3, best = SIZE_MAX;
    const char *nearest = NULL;
    for (size_t i = 0; i < candidates.count; i++) {
        const char *candidate = candidates.items[i];
        size_t distance = edit_distance(name, candidate);
        bool shortened = length >= 3 && strstr(candidate, name);
        if ((distance <= allowed || shortened) && distance < best) {
            best = distance;
            nearest = candidate;
        }
    }
    return nearest;
}
