/* The tables of commands and options, from which parsing, help, the man page and completions come.
 */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "cli.h"

#include <stdio.h>

typedef enum {
    CLI_FLAG,     /* bool */
    CLI_STRING,   /* const char * */
    CLI_REPEATED, /* credo_strings, one for each use */
    CLI_LIST,     /* credo_strings, which commas also separate */
    CLI_WHOLE,    /* uint64_t */
    CLI_COUNT,    /* uint64_t, at least 1 */
    CLI_POSITIVE, /* double, above 0 */
    CLI_NUMBER,   /* const double *, NULL unless given */
} cli_value_type;

typedef struct {
    const char *name; /* Without its dashes. */
    char letter;
    unsigned set; /* 0: every command takes it. */
    cli_value_type type;
    size_t offset;       /* In cli_args. */
    const char *value;   /* What help calls its value. */
    const char *choices; /* For completion, separated by spaces. */
    const char *help;    /* NULL: the command says. */
} cli_option;

extern const cli_option CLI_OPTIONS[];          /* Ends with a NULL name. */
extern const cli_command *const CLI_COMMANDS[]; /* Ends with NULL. */

static inline bool cli_takes(const cli_command *command, const cli_option *option) {
    return !option->set || (option->set & command->option_sets);
}

static inline const char *cli_option_help(const cli_command *command, const cli_option *option) {
    return option->help ? option->help : command->output;
}

/* Fills `args`, which then points into `argv` and into `*memory`, which is the caller's to free. */
credo_status cli_parse(const cli_command *command, int argc, char **argv, cli_args *args,
                       void **memory, credo_error *err);

void cli_print_overview(FILE *to);
void cli_print_help(const cli_command *command, FILE *to);
/* Prints the man page, or a shell's completions. */
credo_status cli_generate(const char *form, credo_error *err);

#endif
