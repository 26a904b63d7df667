#include "model/compare/degrees.h"

#include "base/buffer.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

enum { HIGHEST_DEGREE = 200 };

static bool read_degree(const char **at, long *degree) {
    char *end;
    *degree = strtol(*at, &end, 10);
    bool good = end != *at && *degree >= 0 && *degree <= HIGHEST_DEGREE;
    *at = end + strspn(end, " ");
    return good;
}

static credo_status read_degrees(const char *text, bool *wanted, credo_error *err) {
    for (const char *at = text;; at++) {
        long first, last;
        if (!read_degree(&at, &first)) break;
        last = first;
        if (strncmp(at, "..", 2) == 0) {
            at += 2;
            if (!read_degree(&at, &last) || last < first) break;
        }
        while (first <= last) wanted[first++] = true;
        if (!*at) return CREDO_OK;
        if (*at != ',') break;
    }
    return cr_fail(err, CREDO_EARG,
                   "cannot read the degrees '%.100s'; write whole numbers from 0 to %d as a range "
                   "such as 1..8, or a list such as 1,2,5",
                   text, HIGHEST_DEGREE);
}

/* Past one character, or past a name in backticks. */
static const char *next(const char *at) {
    const char *closing = *at == '`' ? strchr(at + 1, '`') : NULL;
    return (closing ? closing : at) + 1;
}

static bool has_placeholder(const char *at, const char *end) {
    while (at < end && *at != '?') at = next(at);
    return at < end;
}

/* Past the bracket that closes the first one. */
static const char *end_of_call(const char *at) {
    for (int depth = 0; *at; at = next(at)) {
        depth += (*at == '(') - (*at == ')');
        if (*at == ')' && !depth) return at + 1;
    }
    return at;
}

static char *substitute(const char *formula, int degree, cr_arena *arena) {
    cr_buffer text = {0};
    for (const char *at = formula, *after; *at; at = after) {
        after = next(at);
        if (degree == 0 && strncmp(at, "poly(", 5) == 0 && has_placeholder(at, end_of_call(at))) {
            cr_buffer_puts(&text, "1"); /* A polynomial of degree 0 is the intercept. */
            after = end_of_call(at);
        } else if (*at == '?') {
            cr_buffer_printf(&text, "%d", degree);
        } else {
            cr_buffer_add(&text, at, (size_t)(after - at));
        }
    }
    char *copy = cr_arena_string(arena, cr_buffer_text(&text));
    arena->failed |= text.failed;
    cr_buffer_free(&text);
    return copy;
}

credo_status cr_expand_degrees(credo_strings formulas, const char *degrees, cr_arena *arena,
                               cr_candidates *out, credo_error *err) {
    bool wanted[HIGHEST_DEGREE + 1] = {0}, used = false;
    if (degrees) CR_TRY(read_degrees(degrees, wanted, err));
    size_t most = formulas.count * (degrees ? CR_COUNT(wanted) : 1), count = 0;
    const char **texts = CR_NEW(arena, const char *, most);
    int *numbers = CR_NEW(arena, int, most);
    if (arena->failed) return cr_no_memory(err);
    for (size_t i = 0; i < formulas.count; i++) {
        const char *formula = formulas.items[i];
        if (!has_placeholder(formula, formula + strlen(formula))) {
            texts[count] = formula;
            numbers[count++] = -1;
            continue;
        }
        if (!degrees)
            return cr_fail(err, CREDO_EARG,
                           "say what the ? in '%.200s' stands for, with --degrees 1..8 for example",
                           formula);
        used = true;
        for (int degree = 0; degree <= HIGHEST_DEGREE; degree++) {
            if (!wanted[degree]) continue;
            texts[count] = substitute(formula, degree, arena);
            numbers[count++] = degree;
        }
    }
    if (degrees && !used)
        return cr_fail(err, CREDO_EARG,
                       "--degrees needs a formula with a ? in it, such as 'y ~ poly(x, ?)'");
    *out = (cr_candidates){{texts, count}, numbers};
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}
