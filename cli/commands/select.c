#include "cli.h"

static credo_status run(const cli_args *args, credo_error *err) {
    credo_model *model = NULL;
    credo_table *table = NULL;
    credo_status status = cli_check_saving(args, args->output, err);
    if (status == CREDO_OK) status = cli_open_table(args, cli_operands_from(args, 1), &table, err);
    if (status == CREDO_OK)
        status = credo_select(args->operands.items[0], table, &args->select, &model, err);
    credo_table_free(table);
    if (status == CREDO_OK) status = cli_save_and_print(args, model, args->output, err);
    credo_model_free(model);
    return status;
}

const cli_command cli_select_command = {
    .name = "select",
    .operands = "FORMULA DATA...",
    .least_operands = 2,
    .summary = "average over all subsets of the terms",
    .details =
        "Weighs every subset of the formula's terms by its evidence, and prints each term's "
        "probability of being in the model, the best models and the averaged coefficients. A "
        "factor or a spline enters whole, and an interaction only with its main effects. The "
        "answer is exact up to about 33 terms, and comes from a seeded search beyond. The "
        "prior is jzs (the default) or g. A saved model predicts by averaging.",
    .example = "credo select 'body_mass_g ~ .' penguins.csv -o average.credo",
    .output = "save the averaged model",
    .option_sets =
        CLI_TABLE | CLI_LEVEL | CLI_PRIOR | CLI_WEIGHTS | CLI_SELECT | CLI_TOP | CLI_HTML,
    .run = run,
};
