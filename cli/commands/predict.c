#include "cli.h"

static credo_status run(const cli_args *args, credo_error *err) {
    credo_model *model;
    credo_table *table;
    cli_rows rows = {0};
    credo_status status = cli_open_model(args, &model, &table, err);
    if (status == CREDO_OK) status = cli_open_rows(args, &rows, err);
    if (status == CREDO_OK) status = credo_predict(model, table, &args->predict, rows.sink, err);
    credo_table_free(table);
    credo_model_free(model);
    return cli_close_rows(&rows, status, err);
}

const cli_command cli_predict_command = {
    .name = "predict",
    .operands = "MODEL DATA...",
    .least_operands = 2,
    .summary = "predict new rows, with intervals",
    .details = "Writes CSV with one row for each row of DATA: mean, sd, lower, upper, and the sd "
               "split into sd_noise, which no amount of data removes, and sd_model, which more "
               "data would. Classifiers give class and a probability for each class. A row that "
               "cannot be computed is left empty.",
    .example = "credo predict mass.credo new.csv --keep species",
    .output = "write the rows to a file",
    .option_sets = CLI_TABLE | CLI_LEVEL | CLI_ROWS | CLI_PREDICT,
    .run = run,
};
