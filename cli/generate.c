/* The man page and the shells' completions. */
#include "options.h"

#include <string.h>

#define FOR_EACH_COMMAND for (const cli_command *const *command = CLI_COMMANDS; *command; command++)
#define FOR_EACH_OPTION for (const cli_option *option = CLI_OPTIONS; option->name; option++)

static void put_roff(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    for (; *text; text++) {
        const char *escaped = *text == '-'    ? "\\-"
                              : *text == '\\' ? "\\e"
                              : *text == '\'' ? "\\(aq"
                              : *text == '~'  ? "\\(ti"
                              : *text == '\n' ? "\n\\&"
                                              : NULL;
        if (escaped)
            fputs(escaped, stdout);
        else
            putchar(*text);
    }
    fputs(after, stdout);
}

static void put_man_command(const cli_command *command) {
    printf(".SS credo %s %s\n", command->name, command->operands);
    put_roff("\\&", command->details, "\n");
    put_roff(".PP\n.RS\n.EX\n", command->example, "\n.EE\n.RE\n");
    FOR_EACH_OPTION {
        if (!cli_takes(command, option)) continue;
        fputs(".TP\n", stdout);
        if (option->letter) printf("\\fB\\-%c\\fR, ", option->letter);
        put_roff("\\fB\\-\\-", option->name, "\\fR");
        put_roff(" \\fI", option->value ? option->value : "", "\\fR\n");
        put_roff("\\&", cli_option_help(command, option), "\n");
    }
}

static void put_man(void) {
    printf(".TH CREDO 1 \"\" \"credo %s\"\n", credo_version());
    fputs(".SH NAME\ncredo \\- exact Bayesian learning on tables\n"
          ".SH SYNOPSIS\n.B credo\n.I command\n.RI [ arguments ]\n.RI [ options ]\n"
          ".SH DESCRIPTION\ncredo reads the rows of a table once and gives the posterior, "
          "predictions with intervals and the evidence for each model.\n"
          "Results go to standard output; notes and progress go to standard error.\n"
          ".SH COMMANDS\n",
          stdout);
    FOR_EACH_COMMAND
        put_man_command(*command);
    fputs(".SH EXIT STATUS\n0 for success, 1 for bad data or a failed read or write, 2 for bad "
          "usage.\n.SH ENVIRONMENT\n"
          ".TP\n.B CREDO_ISA\nCaps the kernels at avx512, avx2 or base.\n"
          ".TP\n.B OMP_NUM_THREADS\nCaps the default number of threads.\n"
          ".TP\n.B CREDO_ROW_MEGABYTES\nMemory for the rows of a logistic fit (1024).\n"
          ".TP\n.B NO_COLOR\nGives plain text on a terminal.\n"
          ".TP\n.B TMPDIR\nWhere a pipe is kept when it must be read twice.\n",
          stdout);
}

static void put_bash(void) {
    fputs("_credo() {\n    local word=${COMP_WORDS[COMP_CWORD]} options= words=\n"
          "    case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD-1]}\" in\n",
          stdout);
    FOR_EACH_COMMAND {
        const char *name = (*command)->name;
        FOR_EACH_OPTION
            if (option->choices && cli_takes(*command, option))
                printf("    '%s --%s') words='%s' ;;\n", name, option->name, option->choices);
        printf("    '%s '*) options='", name);
        FOR_EACH_OPTION
            if (cli_takes(*command, option)) printf(" --%s", option->name);
        fputs("' ;;\n", stdout);
    }
    fputs("    esac\n    [[ $word == -* ]] && words=$options\n    ((COMP_CWORD == 1)) && "
          "words='--help --version",
          stdout);
    FOR_EACH_COMMAND
        printf(" %s", (*command)->name);
    fputs("'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
          "complete -o default -F _credo credo\n",
          stdout);
}

static void put_zsh_text(const char *text) {
    for (; *text; text++) {
        if (strchr("[]:\\", *text)) putchar('\\');
        if (*text == '\'') fputs("'\\'", stdout); /* With the next: '\'' */
        putchar(*text);
    }
}

static void put_zsh(void) {
    fputs("#compdef credo\nif ((CURRENT == 2)); then\n    local -a names=(\n", stdout);
    FOR_EACH_COMMAND {
        printf("        '%s:", (*command)->name);
        put_zsh_text((*command)->summary);
        fputs("'\n", stdout);
    }
    fputs("    )\n    _describe command names\n    return\nfi\nshift words\n((CURRENT--))\ncase "
          "$words[1] in\n",
          stdout);
    FOR_EACH_COMMAND {
        printf("%s) _arguments \\\n", (*command)->name);
        FOR_EACH_OPTION {
            if (!cli_takes(*command, option)) continue;
            printf("    '%s--%s[", option->type == CLI_REPEATED ? "*" : "", option->name);
            put_zsh_text(cli_option_help(*command, option));
            if (option->choices)
                printf("]:%s:(%s)' \\\n", option->value, option->choices);
            else if (option->value)
                printf("]:%s:_files' \\\n", option->value);
            else
                fputs("]' \\\n", stdout);
        }
        fputs("    '*:file:_files' ;;\n", stdout);
    }
    fputs("esac\n", stdout);
}

credo_status cli_generate(const char *form, credo_error *err) {
    static const struct {
        const char *name;
        void (*put)(void);
    } forms[] = {{"man", put_man}, {"bash", put_bash}, {"zsh", put_zsh}};
    for (size_t i = 0; form && i < sizeof forms / sizeof *forms; i++) {
        if (strcmp(form, forms[i].name) != 0) continue;
        forms[i].put();
        return CREDO_OK;
    }
    return credo_fail(err, CREDO_EARG, "--generate needs man, bash or zsh");
}
