#include "table/csv/records.h"

#include <string.h>

enum { FIRST_WINDOW = 1024 };

static bool is_padding(char c, char separator) { return (c == ' ' || c == '\t') && c != separator; }
static bool ends_field(char c, char separator) { return c == separator || cr_is_break(c); }

static size_t skip_padding(cr_text text, size_t at, char separator) {
    while (at < text.size && is_padding(text.data[at], separator)) at++;
    return at;
}

static size_t find_quote(cr_text text, size_t from) {
    const char *quote = memchr(text.data + from, '"', text.size - from);
    return quote ? (size_t)(quote - text.data) : text.size;
}

static size_t find_closing_quote(cr_text text, size_t opening) {
    size_t at = find_quote(text, opening + 1);
    while (at + 1 < text.size && text.data[at + 1] == '"') at = find_quote(text, at + 2);
    return at;
}

size_t cr_next_line(cr_text text, size_t from) {
    while (from < text.size && !cr_is_break(text.data[from])) from++;
    if (from + 1 < text.size && text.data[from] == '\r' && text.data[from + 1] == '\n') from++;
    return from < text.size ? from + 1 : from;
}

size_t cr_count_lines(const char *text, size_t size) {
    size_t lines = size && cr_is_break(text[0]);
    for (size_t i = 1; i < size; i++)
        lines += (text[i] == '\r') | ((text[i] == '\n') & (text[i - 1] != '\r'));
    return lines;
}

cr_csv_record cr_split_record(cr_text text, size_t from, char separator, int32_t *bounds,
                              size_t most_fields) {
    cr_csv_record record = {0};
    if (most_fields) bounds[0] = (int32_t)from - 1;
    for (size_t at = from;; at++) {
        size_t first = at = skip_padding(text, at, separator);
        bool empty;
        if (at < text.size && text.data[at] == '"') {
            size_t closing = find_closing_quote(text, first);
            at = skip_padding(text, closing + 1, separator);
            if (closing == text.size)
                record.fault = CR_QUOTE_UNCLOSED;
            else if (at < text.size && !ends_field(text.data[at], separator))
                record.fault = CR_TEXT_AFTER_QUOTE;
            record.next = first;
            if (record.fault) return record;
            record.lines += cr_count_lines(text.data + first, closing - first);
            empty = closing == first + 1;
        } else {
            while (at < text.size && !ends_field(text.data[at], separator)) at++;
            empty = at == first;
        }
        if (record.fields++ < most_fields) bounds[record.fields] = (int32_t)at;
        if (!empty) record.used = record.fields;
        if (at < text.size && text.data[at] == separator) continue;
        record.lines++;
        record.next = cr_next_line(text, at);
        return record;
    }
}

/* A quote between the end of a field and an ordinary character opens a cell, whatever came before:
 * were it inside a quoted cell, it would close it in the middle, which is a fault. */
static size_t find_sure_opening(cr_text text, size_t from, char separator) {
    for (size_t at = from; (at = find_quote(text, at)) + 1 < text.size; at++) {
        char next = text.data[at + 1];
        if (ends_field(text.data[at - 1], separator) && next != '"' &&
            !ends_field(next, separator) && !is_padding(next, separator))
            return at;
    }
    return text.size;
}

static bool opens_cell(cr_text text, size_t quote, char separator) {
    while (quote > 0 && is_padding(text.data[quote - 1], separator)) quote--;
    return quote == 0 || ends_field(text.data[quote - 1], separator);
}

/* The offset after the last line break outside quotes, from a place that is outside them; or 0. */
static size_t after_last_break(cr_text text, size_t from, char separator) {
    size_t found = 0;
    while (from < text.size) {
        size_t quote = find_quote(text, from), at = quote;
        while (at > from && !cr_is_break(text.data[at - 1])) at--;
        if (at > from) found = at;
        if (quote == text.size) break;
        from = (opens_cell(text, quote, separator) ? find_closing_quote(text, quote) : quote) + 1;
    }
    return found;
}

size_t cr_last_record(cr_text text, char separator) {
    while (text.size && cr_is_break(text.data[text.size - 1])) text.size--;
    for (size_t window = FIRST_WINDOW; window < text.size / 4; window *= 8) {
        size_t opening = find_sure_opening(text, text.size - window, separator);
        size_t found = after_last_break(text, opening, separator);
        if (found) return found;
    }
    return after_last_break(text, 0, separator);
}
