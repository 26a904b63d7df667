#include "report/html/lettering.h"

#include "base/text.h"

#include <string.h>

enum { ELLIPSIS_WIDTH = CR_FONT_SIZE };

static void escape(cr_buffer *out, const char *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        const char *entity = text[i] == '<'   ? "&lt;"
                             : text[i] == '>' ? "&gt;"
                             : text[i] == '&' ? "&amp;"
                             : text[i] == '"' ? "&quot;"
                                              : NULL;
        cr_buffer_add(out, entity ? entity : text + i, entity ? strlen(entity) : 1);
    }
}

void cr_put_escaped(cr_buffer *out, const char *text) { escape(out, text, strlen(text)); }

static double ascii_ems(int letter) {
    if (strchr(" ijl.,:;'|IJ", letter)) return 0.34;
    if (strchr("frt()[]-/!", letter)) return 0.42;
    if (strchr("mwMW%@", letter)) return 1;
    if (strchr("+=<>~^#&", letter)) return 0.84;
    if (strchr("_cksz", letter)) return 0.58;
    return letter >= 'A' && letter <= 'Z' ? 0.79 : 0.64;
}

static double ems(uint32_t code) {
    if (code < 0x80) return ascii_ems((int)code);
    if (code >= 0x300 && code < 0x370) return 0;      /* Combining marks. */
    if (code >= 0xdf && code < 0x100) return 0.7;     /* Accented small letters. */
    if (code >= 0x3ac && code < 0x3d0) return 0.75;   /* Small Greek. */
    if (code >= 0x430 && code < 0x460) return 0.8;    /* Small Cyrillic. */
    if (code >= 0x590 && code < 0x700) return 0.75;   /* Hebrew and Arabic. */
    if (code >= 0x2e80 && code < 0xd800) return 1.02; /* East Asian. */
    return code >= 0x2190 ? 1.4 : 1.1;
}

/* The width of the character at `*at`, which it moves past. */
static double advance(const char *text, size_t size, size_t *at) {
    uint32_t code = '?';
    size_t length = cr_utf8_next(text + *at, size - *at, &code);
    *at += length ? length : 1;
    return CR_FONT_SIZE * ems(code);
}

double cr_label_width(const char *text) {
    double width = 0;
    for (size_t at = 0, size = strlen(text); at < size;) width += advance(text, size, &at);
    return width;
}

/* Names differ most at their ends. */
static void put_shortened(cr_buffer *out, const char *text, double room) {
    size_t size = strlen(text), at = 0, head = 0;
    double rest = cr_label_width(text), used = ELLIPSIS_WIDTH;
    while (head < size) {
        double width = advance(text, size, &at);
        if (used + width > 0.55 * room) break;
        used += width;
        rest -= width;
        head = at;
    }
    for (at = head; at < size && used + rest > room;) rest -= advance(text, size, &at);
    escape(out, text, head);
    cr_buffer_puts(out, "…");
    escape(out, text + at, size - at);
    cr_buffer_puts(out, "<title>");
    escape(out, text, size);
    cr_buffer_puts(out, "</title>");
}

void cr_put_label(cr_buffer *out, double x, double y, const char *anchor, const char *class,
                  const char *text, double room) {
    if (!*text) return;
    cr_buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" class=\"%s\">", x,
                     y + 0.35 * CR_FONT_SIZE, anchor, class);
    if (cr_label_width(text) <= room)
        cr_put_escaped(out, text);
    else
        put_shortened(out, text, room);
    cr_buffer_puts(out, "</text>");
}
