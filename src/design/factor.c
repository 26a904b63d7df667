#include "design/factor.h"

#include "base/error.h"
#include "base/sizes.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { SECONDS_A_DAY = 86400 };

static const char *const truth_words[] = {"false", "no", "true", "yes"};

cr_truth_word cr_truth_word_of(cr_text word) {
    cr_truth_word found = CR_FALSE;
    while (found < CR_OTHER_WORD && !cr_equal_ignoring_case(word, truth_words[found])) found++;
    return found;
}

static cr_truth_word folded_word(const cr_factor *factor, cr_text name) {
    return factor->folds_case ? cr_truth_word_of(name) : CR_OTHER_WORD;
}

credo_status cr_factor_add(cr_factor *factor, cr_text name, int32_t *code, credo_error *err) {
    cr_truth_word word = folded_word(factor, name);
    if (word == CR_OTHER_WORD) return cr_levels_add(factor->levels, name, code, err);
    char *spelling = factor->words[word].spelling;
    if (!*spelling) CR_TRY(cr_levels_add(factor->levels, name, &factor->words[word].code, err));
    if (!*spelling || memcmp(name.data, spelling, name.size) < 0)
        memcpy(spelling, name.data, name.size);
    *code = factor->words[word].code;
    return CREDO_OK;
}

static credo_status add_date(cr_factor *factor, double days, int32_t *code, credo_error *err) {
    time_t seconds = fabs(days) < 1e9 ? (time_t)floor(days * SECONDS_A_DAY + 0.5) : 0;
    struct tm time;
    if (fabs(days - (double)seconds / SECONDS_A_DAY) > 1e-9 || !gmtime_r(&seconds, &time))
        return cr_levels_add_number(factor->levels, days, code, err);
    char name[64];
    size_t size = strftime(name, sizeof name, seconds % SECONDS_A_DAY ? "%F %T" : "%F", &time);
    return cr_levels_add(factor->levels, (cr_text){name, size}, code, err);
}

credo_status cr_factor_add_value(cr_factor *factor, double value, int32_t *code, credo_error *err) {
    if (factor->type == CR_DATE) return add_date(factor, value, code, err);
    if (factor->type != CR_BOOLEAN) return cr_levels_add_number(factor->levels, value, code, err);
    return cr_levels_add(factor->levels, cr_as_text(value ? "TRUE" : "FALSE"), code, err);
}

cr_text cr_factor_name(const cr_factor *factor, int32_t code) {
    cr_text name = cr_levels_name(factor->levels, code);
    cr_truth_word word = folded_word(factor, name);
    return word == CR_OTHER_WORD ? name : cr_as_text(factor->words[word].spelling);
}

typedef struct {
    double number;
    cr_text name;
    int32_t code;
} sort_entry;

static int compare_entries(const void *left, const void *right) {
    const sort_entry *a = left, *b = right;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    size_t shared = cr_smaller(a->name.size, b->name.size);
    int order = memcmp(a->name.data, b->name.data, shared);
    return order ? order : (a->name.size > shared) - (b->name.size > shared);
}

/* Infinity for a word, which comes after the numbers. */
static double number_of(cr_text name) {
    double number = cr_level_number(name);
    return isnan(number) ? INFINITY : number;
}

bool cr_factor_sort(const cr_factor *factor, int32_t *codes, size_t count) {
    if (count < 2) return true;
    sort_entry *entries = calloc(count, sizeof *entries);
    if (!entries) return false;
    bool all_truth = true, all_numbers = true;
    for (size_t i = 0; i < count; i++) {
        cr_text name = cr_factor_name(factor, codes[i]);
        entries[i] = (sort_entry){number_of(name), name, codes[i]};
        all_truth = all_truth && folded_word(factor, name) != CR_OTHER_WORD;
        all_numbers = all_numbers && isfinite(entries[i].number);
    }
    /* A data frame's categories 8, 10 and 12 are text, and are ordered as they are in a file. */
    for (size_t i = 0; factor->type != CR_NUMBER && !all_numbers && i < count; i++)
        entries[i].number = 0;
    /* "no" comes before "Yes", or a model of the second class would change its sign. */
    for (size_t i = 0; all_truth && i < count; i++)
        entries[i].number = cr_truth_word_of(entries[i].name);
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++) codes[i] = entries[i].code;
    free(entries);
    return true;
}
