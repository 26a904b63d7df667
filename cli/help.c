/* What --help prints. */
#include "options.h"

#include <string.h>

enum { WIDTH = 80, OPTION_WIDTH = 24 };

/* Prints a paragraph whose first line starts at column `indent`, as the rest will. */
static void print_wrapped(FILE *to, const char *text, int indent) {
    for (int column = indent; *text;) {
        int length = (int)strcspn(text, " \n");
        bool first = column == indent, full = !first && column + 1 + length > WIDTH;
        if (full) fprintf(to, "\n%*s", column = indent, "");
        column += fprintf(to, "%s%.*s", first || full ? "" : " ", length, text);
        text += length;
        if (*text == '\n') fprintf(to, "\n%*s", column = indent, "");
        if (*text) text++;
    }
    fputc('\n', to);
}

void cli_print_overview(FILE *to) {
    const char *example = CLI_COMMANDS[0]->example;
    fputs("credo: exact Bayesian learning on tables\n\nusage: credo COMMAND ...\n\n", to);
    for (const cli_command *const *command = CLI_COMMANDS; *command; command++)
        fprintf(to, "  %-9s%s\n", (*command)->name, (*command)->summary);
    fprintf(to,
            "\nexample:\n  %s\n\n'credo COMMAND --help' lists a command's options.\n"
            "'credo --generate man|bash|zsh' prints the man page or a shell's completions.\n",
            example);
}

void cli_print_help(const cli_command *command, FILE *to) {
    fprintf(to, "usage: credo %s %s [options]\n\n", command->name, command->operands);
    print_wrapped(to, command->details, 0);
    fprintf(to, "\nexample:\n  %s\n\noptions:\n", command->example);
    for (const cli_option *option = CLI_OPTIONS; option->name; option++) {
        if (!cli_takes(command, option)) continue;
        int column = option->letter ? fprintf(to, "  -%c, ", option->letter) : fprintf(to, "  ");
        column += fprintf(to, "--%s %s", option->name, option->value ? option->value : "");
        fprintf(to, "%*s", OPTION_WIDTH - column, "");
        print_wrapped(to, cli_option_help(command, option), OPTION_WIDTH);
    }
}
