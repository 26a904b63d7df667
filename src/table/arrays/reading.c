#include "table/arrays/reading.h"

#include "base/error.h"
#include "table/cell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STRIP = 512, SMALL_NUMBERS = 1 << 18, NOT_LOOKED_UP = -2 };

static size_t strip_length(size_t at, size_t rows) { return rows - at < STRIP ? rows - at : STRIP; }

static cr_text trimmed(cr_text text) {
    while (text.size && (*text.data == ' ' || *text.data == '\t')) text.data++, text.size--;
    while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

static credo_status refuse(cr_array_reading *reading, size_t row, cr_text cell, credo_error *err) {
    cr_reading as = reading->request->as;
    reading->failed_row = row;
    return cr_fail(err, CREDO_EDATA, "column '%s' holds '%.*s', which is not %s", reading->name,
                   (int)(cell.size < 60 ? cell.size : 60), cell.data,
                   as == CR_READ_TRUTH ? "TRUE/FALSE, yes/no or 1/0"
                   : as == CR_READ_DATES
                       ? "a date"
                       : "a number; correct it, or use factor() if it holds categories");
}

/* The dictionary's row for each of at most STRIP rows, or CR_GAP. */
static credo_status look_up(cr_array_reading *reading, const cr_array *array, size_t first,
                            size_t rows, int64_t *entries, credo_error *err) {
    double indices[STRIP], limit = (double)array->dictionary_rows;
    cr_array_numbers(array, first, rows, indices);
    for (size_t i = 0; i < rows; i++) {
        if (indices[i] >= limit) {
            reading->failed_row = first + i;
            return cr_fail(err, CREDO_EDATA, "column '%s' has the code %.0f but only %.0f levels",
                           reading->name, indices[i], limit);
        }
        entries[i] = indices[i] >= 0 ? (int64_t)indices[i] : CR_GAP;
    }
    return CREDO_OK;
}

credo_status cr_array_read_texts(cr_array_reading *reading, const cr_array *array, size_t first,
                                 size_t rows, cr_text *out, char *room, credo_error *err) {
    int64_t entries[STRIP];
    for (size_t i = 0; i < rows; i++, room += CR_CELL_CHARS) {
        if (!array->dictionary) {
            out[i] = cr_array_text(array, first + i, room);
            continue;
        }
        if (i % STRIP == 0)
            CR_TRY(look_up(reading, array, first + i, strip_length(i, rows), entries, err));
        int64_t entry = entries[i % STRIP];
        out[i] = entry == CR_GAP ? (cr_text){"", 0}
                                 : cr_array_text(array->dictionary, (size_t)entry, room);
    }
    return CREDO_OK;
}

static bool parse(cr_reading as, cr_text cell, double *value) {
    *value = NAN;
    if (cr_cell_is_gap(cell, (credo_strings){0}, true)) return true;
    if (as == CR_READ_DATES) return cr_cell_date(cell, value);
    return cr_cell_number(cell, CR_DECIMAL_POINT, value) == CR_IS_NUMBER ||
           cr_cell_truth(cell, as == CR_READ_TRUTH, value);
}

/* One value of an array that is no dictionary's index. `row` is the place to blame. */
static credo_status number_at(cr_array_reading *reading, const cr_array *values, size_t entry,
                              size_t row, double *value, credo_error *err) {
    if (!cr_array_has_text(values)) {
        cr_array_numbers(values, entry, 1, value);
        return CREDO_OK;
    }
    char room[CR_CELL_CHARS];
    cr_text cell = trimmed(cr_array_text(values, entry, room));
    return parse(reading->request->as, cell, value) ? CREDO_OK : refuse(reading, row, cell, err);
}

static credo_status check_meaning(cr_array_reading *reading, const cr_array *values, size_t first,
                                  size_t rows, const double *numbers, credo_error *err) {
    cr_reading as = reading->request->as;
    bool wrong_type =
        !cr_array_has_text(values) && (as == CR_READ_DATES) != (values->type == CR_DATE);
    if (!wrong_type && as != CR_READ_TRUTH) return CREDO_OK;
    for (size_t i = 0; i < rows; i++) {
        /* One test for 0 and 1, because a branch between them would often be mispredicted. */
        if (isnan(numbers[i]) || (!wrong_type && numbers[i] * (numbers[i] - 1) == 0)) continue;
        char room[CR_CELL_CHARS];
        cr_array cell = {.type = values->type,
                         .data = (const char *)&numbers[i],
                         .divisor = values->type == CR_DATE};
        return refuse(reading, first + i, cr_array_text(&cell, 0, room), err);
    }
    return CREDO_OK;
}

credo_status cr_array_read_numbers(cr_array_reading *reading, const cr_array *array, size_t first,
                                   size_t rows, double *out, credo_error *err) {
    const cr_array *values = array->dictionary ? array->dictionary : array;
    if (array->dictionary) {
        int64_t entries[STRIP];
        for (size_t i = 0; i < rows; i++) {
            if (i % STRIP == 0)
                CR_TRY(look_up(reading, array, first + i, strip_length(i, rows), entries, err));
            int64_t entry = entries[i % STRIP];
            out[i] = NAN;
            if (entry != CR_GAP)
                CR_TRY(number_at(reading, values, (size_t)entry, first + i, &out[i], err));
        }
    } else if (cr_array_has_text(array)) {
        for (size_t i = 0; i < rows; i++)
            CR_TRY(number_at(reading, array, first + i, first + i, &out[i], err));
    } else {
        cr_array_numbers(array, first, rows, out);
    }
    return check_meaning(reading, values, first, rows, out, err);
}

static uint64_t four_bytes(const char *at) {
    uint32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* Unlike a file's, this text may begin where its memory does. Overlapping loads cover it without
 * a branch on each length. It is not empty. */
static inline cr_level_key key_of(cr_text text) {
    if (text.size >= CR_SHORT_KEY) return cr_level_key_of(text);
    cr_level_key key = {.size = (uint32_t)text.size + 1};
    const char *first = text.data, *end = first + text.size;
    if (text.size >= 4) {
        size_t step = text.size / 8 * 4;
        key.head = four_bytes(first) << 32 | four_bytes(first + step);
        key.tail = four_bytes(end - 4) << 32 | four_bytes(end - 4 - step);
    } else {
        key.tail = (uint8_t)*first << 16 | (uint8_t)first[text.size / 2] << 8 | (uint8_t)end[-1];
    }
    return key;
}

/* The code of one value of an array that is no dictionary's index. */
static inline credo_status code_at(cr_array_reading *reading, const cr_array *values, size_t entry,
                                   int32_t *code, credo_error *err) {
    char room[CR_CELL_CHARS];
    cr_text name = trimmed(cr_array_text(values, entry, room));
    *code = CR_GAP;
    if (!name.size) return CREDO_OK;
    double value;
    /* As in a file, a word or an integer too long for a double is a level as it is written. */
    if (reading->request->as == CR_READ_NUMERIC_LEVELS && values->type != CR_NUMBER &&
        parse(CR_READ_NUMBERS, name, &value) && !cr_cell_is_long_integer(name, value))
        return isnan(value) ? CREDO_OK
                            : cr_levels_add_number(reading->request->levels, value, code, err);
    cr_level_key key = key_of(name);
    const cr_level_key *known = cr_level_cache_find(&reading->known, &key);
    if (known) return *code = known->code, CREDO_OK;
    if (!cr_is_name(name))
        return cr_fail(err, CREDO_EDATA,
                       "column '%s' holds text that has a NUL character or is not UTF-8; remove "
                       "such characters, or leave the column out",
                       reading->name);
    CR_TRY(cr_levels_add(reading->request->levels, name, code, err));
    cr_level_cache_add(&reading->known, key, *code);
    return CREDO_OK;
}

/* Numbers are known by their bits, so each is spelled out only once. */
static credo_status code_number(cr_array_reading *reading, const cr_array *array, size_t row,
                                double value, int32_t *code, credo_error *err) {
    bool long_integer = array->storage == CREDO_INT64 || array->storage == CREDO_UINT64;
    cr_level_key key = {.size = 1}; /* That of empty text, which is never a level. */
    memcpy(&key.tail, long_integer ? cr_array_item(array, row) : (char *)&value, sizeof key.tail);
    const cr_level_key *known = cr_level_cache_find(&reading->known, &key);
    if (known) return *code = known->code, CREDO_OK;
    CR_TRY(code_at(reading, array, row, code, err));
    cr_level_cache_add(&reading->known, key, *code);
    return CREDO_OK;
}

static credo_status code_numbers(cr_array_reading *reading, const cr_array *array, size_t first,
                                 size_t rows, int32_t *out, credo_error *err) {
    double numbers[STRIP];
    bool whole = array->storage >= CREDO_INT8 && array->storage != CR_FLOAT16 && !array->divisor;
    for (size_t i = 0; i < rows; i++) {
        if (i % STRIP == 0) cr_array_numbers(array, first + i, strip_length(i, rows), numbers);
        double value = numbers[i % STRIP];
        int32_t *memo = NULL;
        if (whole && value >= 0 && value < SMALL_NUMBERS) {
            size_t place = (uint32_t)value;
            if (place >= reading->n_small &&
                !CR_RESERVE(reading->small, reading->n_small, place + 1))
                return cr_no_memory(err);
            memo = &reading->small[place];
        }
        out[i] = memo ? *memo - 1 : CR_GAP;
        if (out[i] != CR_GAP || isnan(value)) continue;
        CR_TRY(code_number(reading, array, first + i, value, &out[i], err));
        if (memo) *memo = out[i] + 1;
    }
    return CREDO_OK;
}

/* Only the entries that some row uses become levels. */
static credo_status code_dictionary(cr_array_reading *reading, const cr_array *array, size_t first,
                                    size_t rows, int32_t *out, credo_error *err) {
    int64_t entries[STRIP];
    int32_t codes[2 * STRIP]; /* Of the dictionary's first entries. */
    for (size_t i = 0; i < CR_COUNT(codes) && i < array->dictionary_rows; i++)
        codes[i] = NOT_LOOKED_UP;
    for (size_t i = 0; i < rows; i++) {
        if (i % STRIP == 0)
            CR_TRY(look_up(reading, array, first + i, strip_length(i, rows), entries, err));
        int64_t entry = entries[i % STRIP];
        bool early = entry >= 0 && entry < (int64_t)CR_COUNT(codes);
        out[i] = early ? codes[entry] : entry == CR_GAP ? CR_GAP : NOT_LOOKED_UP;
        if (out[i] != NOT_LOOKED_UP) continue;
        CR_TRY(code_at(reading, array->dictionary, (size_t)entry, &out[i], err));
        if (early) codes[entry] = out[i];
    }
    return CREDO_OK;
}

credo_status cr_array_read_codes(cr_array_reading *reading, const cr_array *array, size_t first,
                                 size_t rows, int32_t *out, credo_error *err) {
    if (array->dictionary) return code_dictionary(reading, array, first, rows, out, err);
    if (!cr_array_has_text(array) && array->storage != CR_WIDE_INTEGER)
        return code_numbers(reading, array, first, rows, out, err);
    for (size_t i = 0; i < rows; i++) CR_TRY(code_at(reading, array, first + i, &out[i], err));
    return CREDO_OK;
}

void cr_array_reading_free(cr_array_reading *reading) {
    cr_level_cache_free(&reading->known);
    free(reading->small);
}
