#include "model/rate/outcome.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* Success, then failure. The first few need no mention in the result. */
static const char *const PAIRS[][2] = {
    {"1", "0"},      {"yes", "no"},   {"true", "false"},  {"success", "failure"},
    {"y", "n"},      {"h", "t"},      {"t", "f"},         {"heads", "tails"},
    {"won", "lost"}, {"win", "loss"}, {"pass", "fail"},   {"win", "lose"},
    {"w", "l"},      {"hit", "miss"}, {"success", "fail"}};
enum { PLAIN_PAIRS = 4 };

static const char *known_word(cr_text cell) {
    for (size_t i = 0; i < CR_COUNT(PAIRS); i++)
        for (int j = 0; j < 2; j++)
            if (cr_equal_ignoring_case(cell, PAIRS[i][j])) return PAIRS[i][j];
    return NULL;
}

static bool is_wanted(const cr_outcome *outcome, cr_text cell) {
    const char *word = known_word(cell);
    cr_text wanted = cr_as_text(outcome->wanted);
    return strcmp(cell.data, wanted.data) == 0 ||
           cr_level_number(cell) == cr_level_number(wanted) || (word && word == known_word(wanted));
}

credo_status cr_outcome_kind(const cr_outcome *outcome, int32_t code, int32_t *kind,
                             credo_error *err) {
    cr_text cell = cr_levels_name(outcome->written, code);
    if (outcome->wanted) {
        *kind = is_wanted(outcome, cell);
        return CREDO_OK;
    }
    double number = cr_level_number(cell);
    const char *word = number == 0 ? "0" : number == 1 ? "1" : known_word(cell);
    if (!word && !isnan(number))
        return cr_fail(err, CREDO_EDATA,
                       "'%.100s' holds %.40s, but a response has only two values, 0 and 1; if each "
                       "row is a total, pass --trials COLUMN, or to count one value write "
                       "'%.100s == VALUE ~ ...'",
                       outcome->column, cell.data, outcome->column);
    CR_TRY(cr_levels_add(outcome->kinds, word ? cr_as_text(word) : cell, kind, err));
    if (*kind < 2) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA,
                   "'%.100s' has three or more values ('%.40s', '%.40s', '%.40s'), but a response "
                   "has only two; to count one of them, write '%.100s == VALUE ~ ...'",
                   outcome->column, cr_levels_name(outcome->kinds, 0).data,
                   cr_levels_name(outcome->kinds, 1).data, cell.data, outcome->column);
}

/* A value that no row has is more likely misspelt than a rate of zero. */
static credo_status find_wanted(const cr_outcome *outcome, credo_error *err) {
    const char *values[8];
    credo_strings some = {values, 0};
    for (size_t code = 0; code < cr_levels_count(outcome->written); code++) {
        cr_text cell = cr_levels_name(outcome->written, (int32_t)code);
        if (is_wanted(outcome, cell)) return CREDO_OK;
        if (some.count < CR_COUNT(values)) values[some.count++] = cell.data;
    }
    credo_status status = cr_fail_unknown(err, "value", outcome->wanted, some);
    cr_error_prefix(err, "column '%.100s': ", outcome->column);
    return status;
}

credo_status cr_outcome_success(const cr_outcome *outcome, cr_success *out, credo_error *err) {
    *out = (cr_success){1, outcome->wanted, false};
    if (outcome->wanted) return find_wanted(outcome, err);
    bool both = cr_levels_count(outcome->kinds) == 2;
    const char *first = cr_levels_name(outcome->kinds, 0).data;
    const char *second = both ? cr_levels_name(outcome->kinds, 1).data : NULL;
    bool lone_letter = !both && strcmp(first, "t") == 0; /* Tails, or true? */
    for (size_t i = 0; i < CR_COUNT(PAIRS) && !lone_letter; i++)
        for (int j = 0; j < 2; j++) {
            if (strcmp(first, PAIRS[i][j]) != 0) continue;
            if (both && strcmp(second, PAIRS[i][1 - j]) != 0) continue;
            *out = (cr_success){j, i < PLAIN_PAIRS ? NULL : PAIRS[i][0], false};
            return CREDO_OK;
        }
    if (!both)
        return cr_fail(
            err, CREDO_EDATA,
            "'%.100s' holds only '%.40s'; if that is a success, write '%.100s == %.40s ~ "
            "...', and if not, code the column as 0 and 1",
            outcome->column, first, outcome->column, first);
    int kind = strcmp(first, second) < 0;
    *out = (cr_success){kind, kind ? second : first, true};
    return CREDO_OK;
}
