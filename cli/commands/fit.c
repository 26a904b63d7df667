#include "cli.h"

static credo_status run(const cli_args *args, credo_error *err) {
    credo_fit_options options = args->fit;
    credo_model *like = NULL, *model = NULL;
    credo_table *table = NULL;
    credo_status status = cli_check_saving(args, args->output, err);
    if (status == CREDO_OK && args->like)
        status =
            credo_model_load(args->like, &(credo_load_options){.summary_only = true}, &like, err);
    options.like = like;
    options.summary_only = args->summary_only;
    if (status == CREDO_OK) status = cli_open_table(args, cli_operands_from(args, 1), &table, err);
    if (status == CREDO_OK)
        status = credo_fit(args->operands.items[0], table, &options, &model, err);
    credo_table_free(table);
    if (status == CREDO_ESINGULAR && args->output)
        credo_fail(err, status, "%s\n(to keep these rows for a later merge, add --summary-only)",
                   err->message);
    if (status == CREDO_OK) status = cli_save_and_print(args, model, args->output, err);
    credo_model_free(model);
    credo_model_free(like);
    return status;
}

const cli_command cli_fit_command = {
    .name = "fit",
    .operands = "FORMULA DATA...",
    .least_operands = 2,
    .summary = "fit a model and print its posterior",
    .details = "Reads the rows once and prints the posterior. FORMULA is in R's notation. DATA is "
               "one or more CSV files, which may be compressed, or - for standard input. Rows with "
               "a gap in a used column are dropped and counted. The default prior is flat, or "
               "ridge with fewer than two rows a coefficient.",
    .example = "credo fit 'body_mass_g ~ flipper_length_mm + species' penguins.csv -o mass.credo",
    .output = "save the model",
    .option_sets = CLI_TABLE | CLI_LEVEL | CLI_PRIOR | CLI_WEIGHTS | CLI_FAMILY | CLI_FIT |
                   CLI_FORGET | CLI_SHARD,
    .run = run,
};
