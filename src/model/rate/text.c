/* Arms as they are typed: 6/10, HTHHT, A=10/100. */
#include "base/error.h"
#include "math/special.h"
#include "model/rate/rate.h"

#include <string.h>

static const struct {
    const char *success, *failure;
} ALPHABETS[] = {{"Hh", "Tt"}, {"1", "0"}, {"Yy", "Nn"}, {"Ss", "Ff"}, {"Ww", "Ll"}};

static bool read_count(const char *first, const char *last, double *count) {
    while (first < last && *first == ' ') first++;
    while (first < last && last[-1] == ' ') last--;
    return first < last && cr_parse_double(first, last, count) == last;
}

static bool read_fraction(const char *text, credo_arm *arm) {
    const char *slash = strchr(text, '/');
    return slash && read_count(text, slash, &arm->successes) &&
           read_count(slash + 1, slash + strlen(slash), &arm->trials);
}

static bool read_sequence(const char *text, credo_arm *arm) {
    for (size_t i = 0; i < CR_COUNT(ALPHABETS); i++) {
        const char *at = text;
        for (arm->successes = arm->trials = 0; *at; at++) {
            if (*at == ' ' || *at == ',') continue;
            bool success = strchr(ALPHABETS[i].success, *at);
            if (!success && !strchr(ALPHABETS[i].failure, *at)) break;
            arm->successes += success;
            arm->trials++;
        }
        if (!*at) return arm->trials > 0;
    }
    return false;
}

static credo_status read_arm(const char *text, cr_arena *arena, credo_arm *arm, credo_error *err) {
    const char *equals = strrchr(text, '='), *counts = equals ? equals + 1 : text;
    if (equals && equals > text)
        arm->name = cr_arena_printf(arena, "%.*s", (int)(equals - text), text);
    if (arena->failed) return cr_no_memory(err);
    if (read_fraction(counts, arm) || read_sequence(counts, arm)) return CREDO_OK;
    return cr_fail(err, CREDO_EARG,
                   "cannot read the arm '%.200s'; write successes/trials such as 6/10, or outcomes "
                   "such as HTHHT or 1,0,1,1, with NAME= in front if you like",
                   text);
}

/* Digits alone, as in `credo rate 10 100`, are more likely counts than a sequence. */
static credo_status refuse_bare_counts(credo_strings arms, credo_error *err) {
    for (size_t i = 0; i < arms.count; i++)
        if (arms.items[i][strspn(arms.items[i], "0123456789")]) return CREDO_OK;
    if (arms.count < 2) return CREDO_OK;
    return cr_fail(err, CREDO_EARG,
                   "'%.50s %.50s' could be counts or outcomes; write counts as successes/trials, "
                   "and name sequences of outcomes, as in A=0110",
                   arms.items[0], arms.items[1]);
}

credo_status credo_rate_text(credo_strings arms, const credo_rate_options *opts, credo_result **out,
                             credo_error *err) {
    *out = NULL;
    CR_TRY(refuse_bare_counts(arms, err));
    cr_arena arena = {0};
    credo_arm *read = CR_NEW(&arena, credo_arm, arms.count);
    credo_status status = arena.failed ? cr_no_memory(err) : CREDO_OK;
    for (size_t i = 0; i < arms.count && status == CREDO_OK; i++)
        status = read_arm(arms.items[i], &arena, &read[i], err);
    if (status == CREDO_OK) status = credo_rate(read, arms.count, opts, out, err);
    cr_arena_free(&arena);
    return status;
}
