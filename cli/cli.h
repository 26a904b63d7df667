/* The command: arguments in, calls to the public API, output out. */
#ifndef CLI_H
#define CLI_H

#include <credo/credo.h>

/* Everything that the command line can say. What it leaves out is zero: the library's default. */
typedef struct {
    credo_strings operands;
    const char *output, *html;
    bool json, quiet, help, summary_only;
    double level;
    uint64_t threads;
    credo_run run;
    credo_csv_options csv;

    credo_strings priors; /* Every --prior; `prior.prior` is the only one, for commands with one. */
    credo_prior prior;    /* With --seed. */
    bool prior_given;     /* Any of --prior, --coef, --noise-sd, --shrink-intercept. */
    credo_fit_options fit; /* Linked to `prior` and `run`, as the structs below are to theirs. */
    const char *like;

    credo_predict_options predict;
    credo_sample_options sample;
    credo_check_options check;
    credo_compare_options compare;
    credo_select_options select;
    credo_path_options path;
    credo_rate_options rate;
} cli_args;

/* The sets of options in options.c that a command can take. */
enum {
    CLI_TABLE = 1 << 0,    /* --sep --decimal --skip --no-header --encoding --na */
    CLI_LEVEL = 1 << 1,    /* --level */
    CLI_PRIOR = 1 << 2,    /* --prior --coef --noise-sd --shrink-intercept */
    CLI_WEIGHTS = 1 << 3,  /* --weights --counts */
    CLI_FAMILY = 1 << 4,   /* --family */
    CLI_FIT = 1 << 5,      /* --by --like */
    CLI_FORGET = 1 << 6,   /* --forget */
    CLI_ROWS = 1 << 7,     /* --keep --unseen */
    CLI_PREDICT = 1 << 8,  /* --interval --original-scale --only */
    CLI_SAMPLE = 1 << 9,   /* -n --noise */
    CLI_COMPARE = 1 << 10, /* --degrees */
    CLI_SELECT = 1 << 11,  /* --model-prior --always */
    CLI_TOP = 1 << 12,     /* --top */
    CLI_PATH = 1 << 13,    /* --ridge --penalty */
    CLI_CHECK = 1 << 14,   /* --new */
    CLI_RATE = 1 << 15,    /* --prior (repeated) --next --trials --counts */
    CLI_HTML = 1 << 16,    /* --html */
    CLI_SHARD = 1 << 17,   /* --summary-only */
};

typedef struct {
    const char *name;
    const char *operands; /* "FORMULA DATA..." */
    size_t least_operands;
    const char *summary; /* One line. */
    const char *details;
    const char *example;
    const char *output;   /* What -o does. */
    unsigned option_sets; /* Beyond --json, -o, --threads, --seed, --quiet and --help. */
    credo_status (*run)(const cli_args *args, credo_error *err);
} cli_command;

/* Operands from `first` on. */
credo_strings cli_operands_from(const cli_args *args, size_t first);

/* These two first make sure that the outputs can be written, and would replace no input. This is
 * for operands MODEL [DATA...]; free both, whatever the outcome. */
credo_status cli_open_model(const cli_args *args, credo_model **model, credo_table **table,
                            credo_error *err);

credo_status cli_open_table(const cli_args *args, credo_strings paths, credo_table **out,
                            credo_error *err);

/* Writes one form of a result to `path` (NULL for standard output). */
credo_status cli_write(const credo_result *result, credo_format format, const char *path,
                       credo_error *err);
void cli_print_notes(const cli_args *args, const credo_result *result);

/* Prints text or JSON to `path` (NULL for standard output), notes to standard error, and the page
 * to --html. */
credo_status cli_print(const cli_args *args, const credo_result *result, const char *path,
                       credo_error *err);

/* Waits for other runs that are changing the model file at `path`, if there is such a file. */
credo_status cli_lock_model(const char *path, credo_lock **out, credo_error *err);

/* Before the work: refuses a `path`, or the lack of one, that cli_save_and_print() cannot use. */
credo_status cli_check_saving(const cli_args *args, const char *path, credo_error *err);

/* Saves the model to `path` unless that is NULL, and prints it. */
credo_status cli_save_and_print(const cli_args *args, const credo_model *model, const char *path,
                                credo_error *err);

/* Rows go to -o or standard output, as CSV or JSON. Start from {0}. Closing commits them if
 * `status` is CREDO_OK, frees everything, and returns the outcome. */
typedef struct {
    credo_file *file;
    credo_sink *sink;
} cli_rows;
credo_status cli_open_rows(const cli_args *args, cli_rows *rows, credo_error *err);
credo_status cli_close_rows(cli_rows *rows, credo_status status, credo_error *err);

#endif
