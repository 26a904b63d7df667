#include "cli.h"

static credo_status run(const cli_args *args, credo_error *err) {
    const char *path = args->operands.items[0], *output = args->output ? args->output : path;
    credo_update_options options = {
        .forget = args->fit.forget, .summary_only = args->summary_only, .run = &args->run};
    credo_lock *lock = NULL;
    credo_table *table = NULL;
    credo_model *before = NULL, *after = NULL;
    credo_status status = cli_check_saving(args, output, err);
    if (status == CREDO_OK) status = cli_open_table(args, cli_operands_from(args, 1), &table, err);
    if (status == CREDO_OK) status = cli_lock_model(output, &lock, err);
    if (status == CREDO_OK)
        status = credo_model_load(path, &(credo_load_options){.summary_only = true}, &before, err);
    if (status == CREDO_OK) status = credo_update(before, table, &options, &after, err);
    if (status == CREDO_OK) status = cli_save_and_print(args, after, output, err);
    credo_lock_free(lock);
    credo_model_free(after);
    credo_model_free(before);
    credo_table_free(table);
    return status;
}

const cli_command cli_update_command = {
    .name = "update",
    .operands = "MODEL DATA...",
    .least_operands = 2,
    .summary = "add rows to a saved model",
    .details = "Adds the rows to the model, which then equals one fit to all of them (for logistic "
               "regression, approximately). The file is replaced whole or not at all, and updates "
               "that run at once take turns.",
    .example = "credo update mass.credo today.csv",
    .output = "save the result there, and leave MODEL as it is",
    .option_sets = CLI_TABLE | CLI_LEVEL | CLI_FORGET | CLI_SHARD,
    .run = run,
};
