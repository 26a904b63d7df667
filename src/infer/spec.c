#include "infer/spec.h"

#include "base/error.h"
#include "math/special.h"

#include <math.h>
#include <string.h>

static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

static const char *skip_spaces(const char *at) { return at + strspn(at, " \t"); }

static bool accept(const char **at, char wanted) {
    *at = skip_spaces(*at);
    if (**at != wanted) return false;
    *at = skip_spaces(*at + 1);
    return true;
}

static bool read_number(const char **at, double *value) {
    accept(at, '+');
    const char *start = *at;
    *at = cr_parse_double(start, start + strcspn(start, ",)"), value);
    return *at != start;
}

static bool read_fraction(const char **at, double *value) {
    double denominator = 1;
    if (!read_number(at, value) || (accept(at, '/') && !read_number(at, &denominator)))
        return false;
    *value /= denominator;
    return isfinite(*value);
}

static char *copy_word(cr_arena *arena, const char *word, size_t length) {
    return cr_arena_printf(arena, "%.*s", (int)length, word);
}

static bool read_argument(const char **at, cr_arena *arena, cr_argument *argument) {
    size_t length = strspn(*at, LETTERS);
    const char *after = *at + length;
    if (length && accept(&after, '=')) {
        argument->key = copy_word(arena, *at, length);
        *at = after;
    }
    argument->weight = NAN;
    return read_fraction(at, &argument->value) &&
           (!accept(at, ':') || read_fraction(at, &argument->weight));
}

credo_status cr_spec_parse(const char *text, cr_arena *arena, cr_spec *out, credo_error *err) {
    size_t most = 1;
    for (const char *c = text; *c; c++) most += *c == ',';
    const char *at = skip_spaces(text);
    size_t length = strcspn(at, "( \t");
    cr_argument *arguments = CR_NEW(arena, cr_argument, most);
    *out = (cr_spec){copy_word(arena, at, length), arguments, 0};
    if (arena->failed) return cr_no_memory(err);
    at += length;
    bool good = length > 0;
    if (good && accept(&at, '(') && !accept(&at, ')')) {
        do good = read_argument(&at, arena, &arguments[out->n_arguments++]);
        while (good && accept(&at, ','));
        good = good && accept(&at, ')');
    }
    if (arena->failed) return cr_no_memory(err);
    if (good && !*at) return CREDO_OK;
    return cr_fail(err, CREDO_EARG,
                   "cannot read the prior '%.200s' at character %zu; write a name, or a name with "
                   "finite numbers in brackets, such as normal(alpha=2, beta=25)",
                   text, (size_t)(at - text) + 1);
}

credo_status cr_spec_bind(const cr_spec *spec, const char *const *parameters, double *values,
                          credo_error *err) {
    credo_strings known = {parameters, 0};
    while (parameters[known.count]) values[known.count++] = NAN;
    if (spec->n_arguments > known.count)
        return cr_fail(err, CREDO_EARG, "the prior '%s' takes %zu value%s, not %zu", spec->name,
                       known.count, known.count == 1 ? "" : "s", spec->n_arguments);
    for (size_t i = 0; i < spec->n_arguments; i++) {
        const cr_argument *argument = &spec->arguments[i];
        size_t slot;
        if (!isnan(argument->weight))
            return cr_fail(err, CREDO_EARG, "the prior '%s' takes no value:weight pairs",
                           spec->name);
        if (!argument->key) continue;
        CR_TRY(cr_choose("parameter", argument->key, known, &slot, err));
        if (!isnan(values[slot]))
            return cr_fail(err, CREDO_EARG, "the prior '%s' is given %s twice", spec->name,
                           argument->key);
        values[slot] = argument->value;
    }
    for (size_t i = 0, slot = 0; i < spec->n_arguments; i++) {
        if (spec->arguments[i].key) continue;
        while (!isnan(values[slot])) slot++;
        values[slot] = spec->arguments[i].value;
    }
    return CREDO_OK;
}
