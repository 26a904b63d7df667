/* From the words of a command line to cli_args. */
#include "options.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 64 };

/* Each option, and then the operands, has `slots` places for its strings. */
typedef struct {
    const char **strings;
    size_t slots;
    double numbers[MOST_OPTIONS];
    bool seen[MOST_OPTIONS];
} parser;

static void append(parser *self, size_t index, credo_strings *list, const char *item) {
    const char **items = self->strings + index * self->slots;
    items[list->count++] = item;
    list->items = items;
}

/* Commas inside brackets or backticks belong to a term, such as poly(x, 2). */
static void append_split(parser *self, size_t index, credo_strings *list, char *text) {
    int depth = 0;
    bool quoted = false;
    append(self, index, list, text);
    for (char *c = text; *c; c++) {
        quoted ^= *c == '`';
        if (!quoted) depth += (*c == '(') - (*c == ')');
        if (*c != ',' || depth || quoted) continue;
        *c = '\0';
        append(self, index, list, c + 1 + strspn(c + 1, " "));
    }
}

static credo_status store_number(parser *self, const cli_option *option, const char *text,
                                 void *field, credo_error *err) {
    char *end;
    double value = strtod(text, &end);
    bool good = end != text && !*end && isfinite(value);
    const char *wanted = "a number";
    if (option->type == CLI_NUMBER) {
        self->numbers[option - CLI_OPTIONS] = value;
        *(const double **)field = &self->numbers[option - CLI_OPTIONS];
    } else if (option->type == CLI_POSITIVE) {
        wanted = "a number above 0";
        good = good && value > 0;
        *(double *)field = value;
    } else {
        wanted = option->type == CLI_COUNT ? "a whole number above 0" : "a whole number";
        good = good && value == rint(value) && value >= (option->type == CLI_COUNT);
        errno = 0;
        uint64_t digits = strtoull(text, &end, 10); /* Exact where the double is not. */
        good = good && errno == 0 && (!*end || value < 0x1p63);
        if (good) *(uint64_t *)field = *end ? (uint64_t)value : digits;
    }
    if (good) return CREDO_OK;
    return credo_fail(err, CREDO_EARG, "--%s needs %s, not '%s'", option->name, wanted, text);
}

static credo_status store(parser *self, const cli_option *option, char *text, cli_args *args,
                          credo_error *err) {
    size_t index = (size_t)(option - CLI_OPTIONS);
    void *field = (char *)args + option->offset;
    bool repeatable =
        option->type == CLI_FLAG || option->type == CLI_REPEATED || option->type == CLI_LIST;
    if (self->seen[index] && !repeatable)
        return credo_fail(err, CREDO_EARG, "--%s is given twice", option->name);
    self->seen[index] = true;
    args->prior_given |= option->set == CLI_PRIOR;
    switch (option->type) {
    case CLI_FLAG: *(bool *)field = true; break;
    case CLI_STRING: *(const char **)field = text; break;
    case CLI_REPEATED: append(self, index, field, text); break;
    case CLI_LIST: append_split(self, index, field, text); break;
    default: return store_number(self, option, text, field, err);
    }
    return CREDO_OK;
}

/* Finds the option that `word` names, and the value attached to it, if any. */
static const cli_option *find_option(const cli_command *command, char *word, char **value,
                                     credo_error *err) {
    bool is_long = word[1] == '-';
    char *equals = is_long ? strchr(word, '=') : NULL;
    if (equals) *equals = '\0';
    *value = equals ? equals + 1 : !is_long && word[2] ? word + 2 : NULL;
    const char *names[MOST_OPTIONS];
    credo_strings known = {names, 0};
    for (const cli_option *option = CLI_OPTIONS; option->name; option++) {
        if (!cli_takes(command, option)) continue;
        bool one_dash_typo = !is_long && strcmp(word + 1, option->name) == 0;
        if (one_dash_typo) *value = NULL;
        if (one_dash_typo ||
            (is_long ? strcmp(word + 2, option->name) == 0 : word[1] == option->letter))
            return option;
        names[known.count++] = option->name;
    }
    const char *nearest = credo_nearest_name(word + 1 + is_long, known);
    if (nearest)
        credo_fail(err, CREDO_EARG, "unknown option %s; did you mean --%s?", word, nearest);
    else
        credo_fail(err, CREDO_EARG, "%s has no option %s; see 'credo %s --help'", command->name,
                   word, command->name);
    return NULL;
}

static credo_status read_words(parser *self, const cli_command *command, int argc, char **argv,
                               cli_args *args, credo_error *err) {
    bool options_ended = false;
    for (int i = 0; i < argc; i++) {
        char *word = argv[i], *value;
        bool is_option = word[0] == '-' && word[1] && !strchr("0123456789", word[1]);
        if (options_ended || !is_option) {
            append(self, MOST_OPTIONS, &args->operands, word);
            continue;
        }
        options_ended = strcmp(word, "--") == 0;
        if (options_ended) continue;
        const cli_option *option = find_option(command, word, &value, err);
        if (!option) return CREDO_EARG;
        if (option->type == CLI_FLAG && value)
            return credo_fail(err, CREDO_EARG, "--%s takes no value", option->name);
        if (option->type != CLI_FLAG && !value && !(value = argv[++i]))
            return credo_fail(err, CREDO_EARG, "%s needs a value: %s", word, option->value);
        credo_status status = store(self, option, value, args, err);
        if (status != CREDO_OK) return status;
    }
    return CREDO_OK;
}

/* Gives each call's options the settings that several calls share. */
static void link_options(cli_args *args) {
    args->run.threads = args->threads < INT_MAX ? (int)args->threads : INT_MAX;
    args->prior.prior = args->priors.count ? args->priors.items[0] : NULL;
    args->fit.prior = &args->prior;
    args->compare.fit = args->select.fit = args->path.fit = &args->fit;
    args->fit.run = args->predict.run = args->sample.run = args->check.run = args->rate.run =
        &args->run;
    args->predict.level = args->check.level = args->rate.level = args->level;
    args->sample.seed = args->prior.seed;
    args->sample.keep = args->predict.keep;
    args->sample.unseen = args->check.unseen = args->predict.unseen;
    args->check.top = args->select.top;
}

credo_status cli_parse(const cli_command *command, int argc, char **argv, cli_args *args,
                       void **memory, credo_error *err) {
    size_t slots = (size_t)argc;
    for (int i = 0; i < argc; i++)
        for (const char *c = argv[i]; *c; c++) slots += *c == ',';
    parser *self = calloc(1, sizeof *self + (MOST_OPTIONS + 1) * slots * sizeof(char *));
    *memory = self;
    if (!self) return credo_fail(err, CREDO_ENOMEM, "out of memory");
    self->strings = (const char **)(self + 1);
    self->slots = slots;

    credo_status status = read_words(self, command, argc, argv, args, err);
    if (status != CREDO_OK || args->help) return status;
    if (args->operands.count < command->least_operands)
        return credo_fail(err, CREDO_EARG, "usage: credo %s %s\nfor example: %s", command->name,
                          command->operands, command->example);
    if (args->priors.count > 1) return credo_fail(err, CREDO_EARG, "--prior is given twice");
    if (args->output && args->html && strcmp(args->output, args->html) == 0)
        return credo_fail(err, CREDO_EARG, "-o and --html need different files");
    if (args->level >= 1)
        return credo_fail(err, CREDO_EARG, "--level must lie between 0 and 1, such as 0.95");
    link_options(args);
    return CREDO_OK;
}
