#include "model/rate/formula.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

static bool accept(const char **at, const char *token) {
    *at += strspn(*at, " \t");
    if (strncmp(*at, token, strlen(token)) != 0) return false;
    *at += strlen(token);
    return true;
}

/* A word in any kind of quotes, or else whatever comes before one of `stops`. NULL if empty. */
static const char *read_word(const char **at, const char *stops, cr_arena *arena) {
    const char *start = *at + strspn(*at, " \t");
    const char *end = *start && strchr("`'\"", *start) ? strchr(start + 1, *start) : NULL;
    if (end) {
        *at = end + 1;
        start++;
    } else {
        *at = end = start + strcspn(start, stops);
        while (end > start && (end[-1] == ' ' || end[-1] == '\t')) end--;
    }
    return end > start ? cr_arena_printf(arena, "%.*s", (int)(end - start), start) : NULL;
}

static bool read_formula(const char *at, cr_arena *arena, cr_rate_formula *out) {
    const char *const operators = "~=()+:*|";
    bool wrapped = accept(&at, "I(");
    if (!(out->response = read_word(&at, operators, arena))) return false;
    if (accept(&at, "==") && !(out->value = read_word(&at, wrapped ? ")" : "~", arena)))
        return false;
    if ((wrapped && !accept(&at, ")")) || !accept(&at, "~")) return false;
    wrapped = accept(&at, "factor(") || accept(&at, "C(");
    bool quoted = *at == '`';
    if (!(out->arm = read_word(&at, operators, arena))) return false;
    if (!quoted && strcmp(out->arm, "1") == 0) out->arm = NULL;
    return (!wrapped || accept(&at, ")")) && !at[strspn(at, " \t")];
}

credo_status cr_rate_formula_parse(const char *text, cr_arena *arena, cr_rate_formula *out,
                                   credo_error *err) {
    *out = (cr_rate_formula){0};
    bool good = cr_is_utf8(text, strlen(text)) && read_formula(text, arena, out);
    if (arena->failed) return cr_no_memory(err);
    if (good) return CREDO_OK;
    return cr_fail(err, CREDO_EARG,
                   "cannot count rates by '%.200s'; write one column on each side, as in 'won ~ "
                   "arm', 'won ~ 1' or 'outcome == won ~ arm', with odd names in backticks",
                   text);
}
