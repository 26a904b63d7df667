/* Finds the command, runs it, and turns its status into a message and an exit code. */
#include "options.h"
#include "terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, MOST_COMMANDS = 32 };

/* Output files have no name until they are whole, so there is nothing else to undo. */
static void on_interrupt(int number) {
    cli_clear_progress(); // NOLINT(bugprone-signal-handler): it only calls write().
    signal(number, SIG_DFL);
    raise(number);
}

static const cli_command *find_command(const char *name, credo_error *err) {
    const char *names[MOST_COMMANDS];
    credo_strings known = {names, 0};
    for (const cli_command *const *command = CLI_COMMANDS; *command; command++) {
        if (strcmp(name, (*command)->name) == 0) return *command;
        names[known.count++] = (*command)->name;
    }
    const char *nearest = credo_nearest_name(name, known);
    if (nearest)
        credo_fail(err, CREDO_EARG, "unknown command '%s'; did you mean '%s'?", name, nearest);
    else
        credo_fail(err, CREDO_EARG, "unknown command '%s'; 'credo --help' lists them", name);
    return NULL;
}

static credo_status run_command(int argc, char **argv, credo_error *err) {
    const cli_command *command = find_command(argv[0], err);
    if (!command) return CREDO_EARG;
    cli_args args = {0};
    void *memory;
    credo_status status = cli_parse(command, argc - 1, argv + 1, &args, &memory, err);
    if (status == CREDO_OK && args.help) {
        cli_print_help(command, stdout);
    } else if (status == CREDO_OK) {
        if (!args.quiet) cli_show_progress(&args.run);
        status = command->run(&args, err);
        cli_clear_progress();
    }
    free(memory);
    return status;
}

static bool is(const char *word, const char *a, const char *b) {
    return strcmp(word, a) == 0 || strcmp(word, b) == 0;
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN); /* These two become failed writes, which are reported. */
    signal(SIGXFSZ, SIG_IGN);
    if (signal(SIGINT, on_interrupt) == SIG_IGN) signal(SIGINT, SIG_IGN);
    if (argc < 2) {
        cli_print_overview(stderr);
        return EXIT_USAGE;
    }
    credo_error err = {""};
    credo_status status = CREDO_OK;
    bool help = is(argv[1], "--help", "-h") || strcmp(argv[1], "help") == 0;
    if (help && argc > 2)
        status = run_command(2, (char *[]){argv[2], (char[]){"--help"}, NULL}, &err);
    else if (help)
        cli_print_overview(stdout);
    else if (is(argv[1], "--version", "-V"))
        printf("credo %s (%s)\n", credo_version(), credo_instruction_set());
    else if (strcmp(argv[1], "--generate") == 0)
        status = cli_generate(argv[2], &err);
    else
        status = run_command(argc - 1, argv + 1, &err);
    /* Help and the like go through stdio. A reader that has seen enough is no failure. */
    if (status == CREDO_OK && (fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        status = credo_fail(&err, CREDO_EIO, "cannot write standard output: %s", strerror(errno));
    if (status == CREDO_OK) return EXIT_SUCCESS;
    fprintf(stderr, "credo: %s\n", err.message);
    return status == CREDO_EARG ? EXIT_USAGE : EXIT_FAILURE;
}
