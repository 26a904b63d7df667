#include "cli.h"

static credo_status run(const cli_args *args, credo_error *err) {
    credo_model *model;
    credo_table *table;
    cli_rows rows = {0};
    credo_status status = cli_open_model(args, &model, &table, err);
    if (status == CREDO_OK) status = cli_open_rows(args, &rows, err);
    if (status == CREDO_OK) status = credo_sample(model, table, &args->sample, rows.sink, err);
    credo_table_free(table);
    credo_model_free(model);
    return cli_close_rows(&rows, status, err);
}

const cli_command cli_sample_command = {
    .name = "sample",
    .operands = "MODEL [DATA...]",
    .least_operands = 1,
    .summary = "draw from the posterior",
    .details = "Writes CSV with a row for each draw: the coefficients and noise_sd. With DATA, "
               "writes a row for each of its rows and a column for each draw of the whole curve. "
               "The same seed gives the same draws.",
    .example = "credo sample mass.credo -n 4000 --seed 1",
    .output = "write the draws to a file",
    .option_sets = CLI_TABLE | CLI_ROWS | CLI_SAMPLE,
    .run = run,
};
