#include "table/arrays/profile.h"

#include "base/error.h"
#include "base/sizes.h"
#include "table/arrays/reading.h"
#include "table/cell.h"

enum { PROFILED_VALUES = 1000, SEARCHED_ROWS = 1 << 20, FEW_NUMBERS = 10 };

static size_t count_numbers(const cr_levels *levels) {
    size_t numbers = 0;
    for (int32_t code = 0; (size_t)code < cr_levels_count(levels); code++)
        numbers += cr_cell_number(cr_levels_name(levels, code), CR_DECIMAL_POINT, &(double){0}) ==
                   CR_IS_NUMBER;
    return numbers;
}

static bool is_mostly_numbers(const cr_levels *levels) {
    size_t numbers = count_numbers(levels);
    return numbers > FEW_NUMBERS && 5 * numbers >= 4 * cr_levels_count(levels);
}

static bool is_all_dates(const cr_levels *levels) {
    size_t dates = 0;
    for (int32_t code = 0; (size_t)code < cr_levels_count(levels); code++) {
        cr_text name = cr_levels_name(levels, code);
        if (cr_cell_is_gap(name, (credo_strings){0}, true)) continue;
        if (!cr_cell_date(name, &(double){0})) return false;
        dates++;
    }
    return dates > 0;
}

cr_column_type cr_type_of_strings(const cr_levels *values) {
    if (is_all_dates(values)) return CR_DATE;
    bool has_words = is_mostly_numbers(values) && count_numbers(values) < cr_levels_count(values);
    return has_words ? CR_NUMBER : CR_TEXT;
}

typedef struct {
    cr_array_pieces pieces;
    cr_array_reading reading;
    const cr_array *array; /* The piece in hand, of which `at` of `rows` have been read. */
    size_t at, rows;
    size_t seen, filled; /* Rows of all the pieces, and those of them that are not gaps. */
    bool categories;
} survey;

/* Reads until it has met this many values, or SEARCHED_ROWS rows. */
static credo_status read_until(survey *s, size_t values, credo_error *err) {
    while (s->filled < values && s->seen < SEARCHED_ROWS) {
        if (s->at == s->rows) {
            s->at = 0;
            CR_TRY(s->pieces.next(s->pieces.context, &s->array, &s->rows, err));
            if (!s->rows) break;
            s->categories = s->array->dictionary && !s->array->strings;
        }
        int32_t codes[PROFILED_VALUES];
        size_t wanted = cr_smaller(values - s->filled, SEARCHED_ROWS - s->seen);
        size_t count = cr_smaller(cr_smaller(wanted, s->rows - s->at), PROFILED_VALUES);
        CR_TRY(cr_array_read_codes(&s->reading, s->array, s->at, count, codes, err));
        for (size_t i = 0; i < count; i++) s->filled += codes[i] != CR_GAP;
        s->at += count;
        s->seen += count;
    }
    return CREDO_OK;
}

static credo_status judge(survey *s, cr_column_profile *out, credo_error *err) {
    const cr_levels *levels = s->reading.request->levels;
    CR_TRY(read_until(s, PROFILED_VALUES, err));
    *out = (cr_column_profile){CR_TEXT, .mostly_distinct = 2 * cr_levels_count(levels) > s->filled};
    if (s->categories) return CREDO_OK;
    if (is_mostly_numbers(levels)) CR_TRY(read_until(s, SIZE_MAX, err));
    cr_column_type type = cr_type_of_strings(levels);
    if (type != CR_TEXT) *out = (cr_column_profile){type, .has_words = type == CR_NUMBER};
    return CREDO_OK;
}

credo_status cr_profile_text(cr_array_pieces pieces, const char *name, cr_column_profile *out,
                             credo_error *err) {
    cr_request request = {.as = CR_READ_LEVELS, .levels = cr_levels_create()};
    if (!request.levels) return cr_no_memory(err);
    survey s = {pieces, .reading = {.request = &request, .name = name}};
    credo_status status = judge(&s, out, err);
    cr_array_reading_free(&s.reading);
    cr_levels_free(request.levels);
    return status;
}
