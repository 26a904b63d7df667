#include "table/cell.h"

#include "base/error.h"
#include "math/special.h"

#include <math.h>
#include <string.h>

enum { LONGEST_REWRITTEN = 400, LONGEST_LIKENESS = 48 };

static bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static bool is_space(char c) { return c == ' ' || c == '\t'; }

/* Each take() removes what it finds from the start of the text. */
static inline bool take(cr_text *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->data, prefix, size) != 0) return false;
    text->data += size, text->size -= size;
    return true;
}

static size_t take_while(cr_text *text, bool (*wanted)(char)) {
    size_t count = 0;
    while (count < text->size && wanted(text->data[count])) count++;
    text->data += count, text->size -= count;
    return count;
}

static cr_text trim(cr_text text) {
    while (take_while(&text, is_space) || take(&text, "\u00A0")) continue;
    for (;;) {
        if (text.size && is_space(text.data[text.size - 1]))
            text.size--;
        else if (text.size >= 2 && memcmp(text.data + text.size - 2, "\u00A0", 2) == 0)
            text.size -= 2;
        else
            return text;
    }
}

static bool is_quoted(cr_text field) {
    take_while(&field, is_space);
    return take(&field, "\"");
}

cr_text cr_cell_unquoted(cr_text field) {
    if (!is_quoted(field)) return field;
    field = trim(field);
    return (cr_text){field.data + 1, field.size - 2};
}

cr_text cr_cell_content(cr_text field) { return trim(cr_cell_unquoted(field)); }

bool cr_cell_is_escaped(cr_text field, cr_text part) {
    return is_quoted(field) && memchr(part.data, '"', part.size);
}

cr_text cr_cell_unescape(cr_text part, char *out) {
    size_t size = 0;
    for (size_t at = 0; at < part.size; at += 1 + (part.data[at] == '"'))
        out[size++] = part.data[at];
    return (cr_text){out, size};
}

bool cr_is_name(cr_text text) {
    return cr_is_utf8(text.data, text.size) && !memchr(text.data, '\0', text.size);
}

static bool is_listed(cr_text cell, const char *const *words, size_t count, bool any_case) {
    for (size_t i = 0; i < count; i++) {
        cr_text rest = cell;
        if (any_case ? cr_equal_ignoring_case(cell, words[i]) : take(&rest, words[i]) && !rest.size)
            return true;
    }
    return false;
}

bool cr_cell_is_gap(cr_text cell, credo_strings more, bool any_case) {
    static const char *const GAPS[] = {"NA",   "NaN", "null", "N/A", "?",   "#N/A",
                                       "NULL", "nan", "-nan", "n/a", "NAN", "<NA>"};
    if (!cell.size || is_listed(cell, more.items, more.count, false)) return true;
    return cell.size <= 4 && !cr_is_digit(cell.data[cell.size - 1]) &&
           is_listed(cell, GAPS, CR_COUNT(GAPS), any_case);
}

static bool take_group_mark(cr_text *text, char mark) {
    return take(text, mark == '.' ? "," : ".") || take(text, " ") || take(text, "\u00A0") ||
           take(text, "\u202F") || take(text, "'") || take(text, "\u2019");
}

/* Copies a number to `out` without the marks between thousands, and with a decimal point. */
static size_t rewrite(cr_text text, char mark, char *out) {
    const char *first = text.data;
    size_t size = take_while(&text, cr_is_digit);
    memcpy(out, first, size);
    bool may_group = size >= 1 && size <= 3 && *first != '0';
    while (may_group && take_group_mark(&text, mark)) {
        if (take_while(&text, cr_is_digit) != 3) return 0;
        memcpy(out + size, text.data - 3, 3);
        size += 3;
    }
    if (!text.size) return size;
    if (*text.data != mark && (*text.data | 0x20) != 'e') return 0;
    memcpy(out + size, text.data, text.size);
    if (*text.data == mark) out[size] = '.';
    return size + text.size;
}

static bool parse_whole(const char *text, size_t size, double *value) {
    return size && cr_parse_double(text, text + size, value) == text + size;
}

static bool parse_number(cr_text text, char mark, double *value) {
    bool negative = take(&text, "-") || take(&text, "\u2212");
    if (!negative) take(&text, "+");
    if (!text.size) return false;
    char plain[LONGEST_REWRITTEN];
    if (!cr_is_digit(*text.data) && *text.data != mark) {
        if (!cr_equal_ignoring_case(text, "inf") && !cr_equal_ignoring_case(text, "infinity"))
            return false;
        *value = INFINITY;
    } else if (mark != '.' || !parse_whole(text.data, text.size, value)) {
        if (text.size > sizeof plain || !parse_whole(plain, rewrite(text, mark, plain), value))
            return false;
    }
    if (negative) *value = -*value;
    return true;
}

cr_number_verdict cr_cell_number(cr_text cell, cr_decimal decimal, double *value) {
    bool comma = decimal == CR_DECIMAL_COMMA;
    double other;
    if (!parse_number(cell, comma ? ',' : '.', value))
        return parse_number(cell, comma ? '.' : ',', &other) ? CR_OTHER_MARK : CR_NOT_NUMBER;
    if (decimal >= CR_DECIMAL_POINT) return CR_IS_NUMBER;
    bool doubtful = memchr(cell.data, ',', cell.size) ||
                    (decimal == CR_DECIMAL_UNKNOWN && memchr(cell.data, '.', cell.size));
    return doubtful && parse_number(cell, ',', &other) ? CR_AMBIGUOUS : CR_IS_NUMBER;
}

cr_decimal cr_cell_decimal(cr_text cell) {
    bool has_comma = memchr(cell.data, ',', cell.size);
    if (!has_comma && !memchr(cell.data, '.', cell.size)) return CR_DECIMAL_UNKNOWN;
    double value;
    bool point = parse_number(cell, '.', &value), comma = parse_number(cell, ',', &value);
    if (point != comma) return point ? CR_DECIMAL_POINT : CR_DECIMAL_COMMA;
    return point && !has_comma ? CR_DECIMAL_LIKELY_POINT : CR_DECIMAL_UNKNOWN;
}

static inline bool take_integer(cr_text *text, size_t digits, int most, int *value) {
    if (text->size < digits) return false;
    *value = 0;
    for (size_t i = 0; i < digits; i++) {
        if (!cr_is_digit(text->data[i])) return false;
        *value = *value * 10 + (text->data[i] - '0');
    }
    text->data += digits, text->size -= digits;
    return *value <= most;
}

static bool take_day(cr_text *text, int *days) {
    static const int BEFORE[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int year, month, day;
    if (!take_integer(text, 4, 9999, &year) || !year) return false;
    bool slashes = take(text, "/");
    if (!(slashes || take(text, "-")) || !take_integer(text, 2, 12, &month) || !month ||
        !(slashes ? take(text, "/") : take(text, "-")) || !take_integer(text, 2, 31, &day) || !day)
        return false;
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    int past = year - 1, year_1_to_1970 = 719162;
    *days = 365 * past + past / 4 - past / 100 + past / 400 - year_1_to_1970 + BEFORE[month - 1] +
            (leap && month > 2) + day - 1;
    return day <= BEFORE[month] - BEFORE[month - 1] + (leap && month == 2);
}

static bool take_time(cr_text *text, double *seconds) {
    int hour, minute, second = 0;
    double fraction = 0, unit = 1;
    if (!take_integer(text, 2, 24, &hour) || !take(text, ":") ||
        !take_integer(text, 2, 59, &minute))
        return false;
    if (take(text, ":")) {
        if (!take_integer(text, 2, 60, &second)) return false;
        if (take(text, ".") || take(text, ","))
            for (int digit; take_integer(text, 1, 9, &digit);)
                if (unit < 1e15) fraction = fraction * 10 + digit, unit *= 10;
    }
    *seconds = hour * 3600 + minute * 60 + second + fraction / unit;
    return hour < 24 || *seconds == 24 * 3600;
}

/* What is left must be nothing, or a zone. */
static bool read_zone(cr_text text, int *seconds_east) {
    int hours, minutes = 0;
    *seconds_east = 0;
    take(&text, " ");
    if (!text.size || take(&text, "Z") || take(&text, "UTC")) return !text.size;
    bool west = take(&text, "-");
    if (!(west || take(&text, "+")) || !take_integer(&text, 2, 23, &hours)) return false;
    if ((take(&text, ":") || text.size) && !take_integer(&text, 2, 59, &minutes)) return false;
    *seconds_east = (west ? -60 : 60) * (hours * 60 + minutes);
    return !text.size;
}

bool cr_cell_date(cr_text cell, double *days) {
    int day, zone;
    double seconds;
    if (!take_day(&cell, &day)) return false;
    *days = day;
    if (!cell.size) return true;
    if (!(take(&cell, "T") || take(&cell, " ")) || !take_time(&cell, &seconds) ||
        !read_zone(cell, &zone))
        return false;
    *days = (day * 86400.0 - zone + seconds) / 86400;
    return true;
}

bool cr_cell_truth(cr_text cell, bool yes_no, double *value) {
    static const char *const BY_LENGTH[] = {"", "", "no", "yes", "true", "false"};
    *value = cell.size == 3 || cell.size == 4;
    return cell.size >= (yes_no ? 2 : 4) && cell.size < CR_COUNT(BY_LENGTH) &&
           cr_equal_ignoring_case(cell, BY_LENGTH[cell.size]);
}

bool cr_cell_is_long_integer(cr_text cell, double value) {
    return fabs(value) >= 0x1p53 && !memchr(cell.data, 'e', cell.size) &&
           !memchr(cell.data, 'E', cell.size);
}

bool cr_cell_is_total(cr_text cell) {
    static const char *const LABELS[] = {"total", "total:", "totals", "grand total", "sum"};
    return is_listed(cell, LABELS, CR_COUNT(LABELS), true);
}

static bool is_month(cr_text word) {
    static const char *const MONTHS[] = {"jan", "feb", "mar", "apr", "may", "jun",
                                         "jul", "aug", "sep", "oct", "nov", "dec"};
    return word.size >= 3 && is_listed((cr_text){word.data, 3}, MONTHS, CR_COUNT(MONTHS), true);
}

static bool is_in_number(char c) { return cr_is_digit(c) || c == '.' || c == ','; }

static bool take_symbol(cr_text *text) {
    static const char *const SYMBOLS[] = {"%", "$", "\u20AC", "\u00A3", "\u00A5", "\u20B9", "R$"};
    for (size_t i = 0; i < CR_COUNT(SYMBOLS); i++)
        if (take(text, SYMBOLS[i])) return true;
    return false;
}

/* Abridges a cell to one character for each thing in it: 9 for digits, $ for a currency or per cent
 * sign, M for a month and a for any other word. Spaces go, so "$ 1,200" is "$9,9". */
static void outline(cr_text cell, char *out) {
    while (cell.size) {
        cr_text word = cell;
        if (take(&cell, " ") || take(&cell, "\u00A0") || take(&cell, "\u202F")) continue;
        if (take_while(&cell, cr_is_digit)) {
            *out++ = '9';
        } else if (take_symbol(&cell)) {
            *out++ = '$';
        } else if ((word.size = take_while(&cell, is_letter))) {
            *out++ = is_month(word) ? 'M' : 'a';
        } else {
            *out++ = (char)(*cell.data & 0x80 || !*cell.data ? 'a' : *cell.data);
            cell.data++, cell.size--;
        }
    }
    *out = '\0';
}

cr_likeness cr_cell_likeness(cr_text cell) {
    static const char *const GAPS[] = {"none", "missing", "nil",    "n.a.",
                                       "\\N",  "NaT",     "\u2013", "\u2014"};
    static const char *const DATES[] = {"9/9/9", "9-9-9", "9.9.9", "9:9",   "9M9",  "9-M-9",
                                        "M9,9",  "M99",   "9.M9",  "9/M/9", "M.9,9"};
    if (is_listed(cell, GAPS, CR_COUNT(GAPS), true)) return CR_LIKE_GAP;
    if (!cell.size || cell.size >= LONGEST_LIKENESS) return CR_LIKE_WORD;
    char shape[LONGEST_LIKENESS];
    outline(cell, shape);
    size_t size = strlen(shape);
    if (!size || strspn(shape, "-.") == size || (shape[0] == '#' && strchr("!?", shape[size - 1])))
        return CR_LIKE_GAP;
    for (size_t i = 0; i < CR_COUNT(DATES); i++)
        if (strncmp(shape, DATES[i], strlen(DATES[i])) == 0) return CR_LIKE_DATE;
    size_t before = strspn(shape, "$(+-<>~");
    cr_text rest = {shape + before, size - before};
    take_while(&rest, is_in_number);
    if (!memchr(shape, '9', (size_t)(rest.data - shape))) return CR_LIKE_WORD;
    if (strspn(rest.data, "$)-") == rest.size) return CR_LIKE_AMOUNT;
    if (rest.data[0] == '-' && strchr(rest.data, '9')) return CR_LIKE_BAND;
    return rest.data[0] == 'a' && strspn(rest.data, "a/") == rest.size ? CR_LIKE_MEASURE
                                                                       : CR_LIKE_WORD;
}
