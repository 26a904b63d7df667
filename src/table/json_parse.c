/* A strict reader of JSON (RFC 8259). If an allocation fails, Jansson's own crashes or loses a
 * character, and simdjson's aborts. */
#include "table/json_text.h"

#include "math/special.h"

#include <math.h>
#include <stdlib.h>

enum { DEEPEST = 100, HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, SURROGATES = 0x400 };

/* Its functions return NULL both for bad text and for a failed allocation. */
typedef struct {
    const char *at, *end;
    cr_buffer string; /* The latest. */
    bool bad;
} parser;

static json_t *refuse(parser *p) {
    p->bad = true;
    return NULL;
}

static bool accept(parser *p, const char *word) {
    size_t size = strlen(word);
    if ((size_t)(p->end - p->at) < size || memcmp(p->at, word, size) != 0) return false;
    p->at += size;
    return true;
}

static void skip_space(parser *p) {
    while (p->at < p->end && *p->at && strchr(" \t\r\n", *p->at)) p->at++;
}

static bool accept_token(parser *p, const char *word) {
    skip_space(p);
    return accept(p, word);
}

static bool accept_digits(parser *p) {
    const char *start = p->at;
    while (p->at < p->end && cr_is_digit(*p->at)) p->at++;
    return p->at > start;
}

static json_t *read_number(parser *p) {
    const char *start = p->at;
    accept(p, "-");
    if (!accept(p, "0") && !accept_digits(p)) return refuse(p);
    const char *end_of_whole = p->at;
    if (accept(p, ".") && !accept_digits(p)) return refuse(p);
    if (accept(p, "e") || accept(p, "E")) {
        if (!accept(p, "+")) accept(p, "-");
        if (!accept_digits(p)) return refuse(p);
    }
    if (p->at > end_of_whole) {
        double real = 0;
        cr_parse_double(start, p->at, &real);
        return isfinite(real) ? json_real(real) : refuse(p);
    }
    json_int_t whole = 0;
    for (int sign = *start == '-' ? (start++, -1) : 1; start < p->at; start++)
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, sign * (*start - '0'), &whole))
            return refuse(p);
    return json_integer(whole);
}

/* Four hexadecimal digits, or 0. */
static uint32_t read_unit(parser *p) {
    char digits[5] = {0};
    for (int i = 0; i < 4 && p->at < p->end; i++) digits[i] = *p->at++;
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (uint32_t)strtoul(digits, NULL, 16) : 0;
}

/* The character after a backslash, or 0 if there is none. No text of credo's holds a NUL. */
static uint32_t read_escape(parser *p) {
    static const char LETTERS[] = "\"\\/bfnrt", MEANINGS[] = "\"\\/\b\f\n\r\t";
    if (!accept(p, "u")) {
        const char *letter = p->at < p->end ? strchr(LETTERS, *p->at++) : NULL;
        return letter ? (unsigned char)MEANINGS[letter - LETTERS] : 0;
    }
    uint32_t unit = read_unit(p), high = unit - HIGH_SURROGATE;
    if (high >= SURROGATES) return unit;
    uint32_t low = accept(p, "\\u") ? read_unit(p) - LOW_SURROGATE : SURROGATES;
    return low < SURROGATES ? 0x10000 + high * SURROGATES + low : 0;
}

static void put_utf8(cr_buffer *out, uint32_t code) {
    static const uint8_t LEADS[] = {0, 0xC0, 0xE0, 0xF0};
    size_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    uint8_t bytes[4];
    for (size_t i = more; i > 0; i--, code >>= 6) bytes[i] = 0x80 | (code & 0x3F);
    bytes[0] = LEADS[more] | code;
    cr_buffer_add(out, bytes, 1 + more);
}

/* From after the opening quote. */
static json_t *read_string(parser *p) {
    cr_buffer *text = &p->string;
    for (text->size = 0;;) {
        const char *start = p->at;
        while (p->at < p->end && (unsigned char)*p->at >= ' ' && *p->at != '"' && *p->at != '\\')
            p->at++;
        cr_buffer_add(text, start, (size_t)(p->at - start));
        if (accept(p, "\"")) break;
        uint32_t code = accept(p, "\\") ? read_escape(p) : 0;
        if (!code) return refuse(p);
        put_utf8(text, code);
    }
    if (text->failed) return NULL;
    if (!cr_is_utf8(text->data, text->size)) return refuse(p);
    return json_stringn_nocheck(text->data, text->size);
}

static json_t *read_value(parser *p, int depth);

static void read_member(parser *p, int depth, json_t **object) {
    json_t *key = accept_token(p, "\"") ? read_string(p) : refuse(p);
    json_t *value = !key ? NULL : accept_token(p, ":") ? read_value(p, depth) : refuse(p);
    cr_json_set(object, json_string_value(key), value);
    json_decref(key);
}

static json_t *read_container(parser *p, int depth, json_t *container, const char *closer) {
    for (bool first = true; container && !accept_token(p, closer); first = false) {
        if (depth > DEEPEST || !(first || accept(p, ","))) {
            json_decref(container);
            return refuse(p);
        }
        if (json_is_object(container))
            read_member(p, depth, &container);
        else
            cr_json_append(&container, read_value(p, depth));
    }
    return container;
}

static json_t *read_value(parser *p, int depth) {
    if (accept_token(p, "\"")) return read_string(p);
    if (accept(p, "{")) return read_container(p, depth + 1, json_object(), "}");
    if (accept(p, "[")) return read_container(p, depth + 1, json_array(), "]");
    if (accept(p, "true")) return json_true();
    if (accept(p, "false")) return json_false();
    return accept(p, "null") ? json_null() : read_number(p);
}

credo_status cr_parse_json(cr_text text, json_t **out) {
    parser p = {.at = text.data, .end = text.data + text.size};
    *out = read_value(&p, 0);
    cr_buffer_free(&p.string);
    skip_space(&p);
    if (*out && p.at < p.end) {
        json_decref(*out);
        *out = refuse(&p);
    }
    return *out ? CREDO_OK : p.bad ? CREDO_EDATA : CREDO_ENOMEM;
}
