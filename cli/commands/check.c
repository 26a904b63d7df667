#include "cli.h"

static credo_status run(const cli_args *args, credo_error *err) {
    credo_model *model;
    credo_table *table;
    credo_result *result = NULL;
    credo_status status = cli_open_model(args, &model, &table, err);
    if (status == CREDO_OK) status = credo_check(model, table, &args->check, &result, err);
    if (status == CREDO_OK) status = cli_print(args, result, args->output, err);
    credo_result_free(result);
    credo_table_free(table);
    credo_model_free(model);
    return status;
}

const cli_command cli_check_command = {
    .name = "check",
    .operands = "MODEL DATA...",
    .least_operands = 2,
    .summary = "score a model and look for lack of fit",
    .details = "Scores the model on the rows it was fitted to, leaving out each in turn, or with "
               "--new on rows it has not seen. Reports how often the intervals cover, the most "
               "influential rows, and any sign of curvature, unequal noise, heavy tails or serial "
               "correlation. For a classifier: log loss, accuracy and calibration.",
    .example = "credo check mass.credo penguins.csv",
    .output = "write the result to a file",
    .option_sets = CLI_TABLE | CLI_LEVEL | CLI_CHECK | CLI_TOP,
    .run = run,
};
