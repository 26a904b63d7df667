#include "cli.h"

#include <string.h>

static credo_status print_rows(const cli_args *args, const credo_result *result, credo_error *err) {
    cli_rows rows = {0};
    credo_status status = cli_open_rows(args, &rows, err);
    if (status == CREDO_OK) status = credo_path_rows(result, rows.sink, err);
    status = cli_close_rows(&rows, status, err);
    if (status == CREDO_OK && args->html) status = cli_write(result, CREDO_HTML, args->html, err);
    if (status == CREDO_OK) cli_print_notes(args, result);
    return status;
}

static credo_status run(const cli_args *args, credo_error *err) {
    credo_result *result = NULL;
    credo_table *table = NULL;
    credo_status status = cli_open_table(args, cli_operands_from(args, 1), &table, err);
    if (status == CREDO_OK)
        status = credo_path(args->operands.items[0], table, &args->path, &result, err);
    credo_table_free(table);
    bool as_rows = !args->json && !(args->html && strcmp(args->html, "-") == 0);
    if (status == CREDO_OK)
        status =
            as_rows ? print_rows(args, result, err) : cli_print(args, result, args->output, err);
    credo_result_free(result);
    return status;
}

const cli_command cli_path_command = {
    .name = "path",
    .operands = "FORMULA DATA...",
    .least_operands = 2,
    .summary = "follow the lasso or ridge coefficients as the penalty falls",
    .details = "Writes CSV with the penalty L and the coefficients, in the columns' own units. The "
               "lasso minimises RSS/2 + L*sum|b| and ridge RSS + L*sum(b^2), where b belongs to "
               "the columns once centred and scaled to unit length. The lasso has a row for each "
               "knot, where a column enters or leaves, and is exactly linear in between.",
    .example = "credo path 'body_mass_g ~ .' penguins.csv --html path.html",
    .output = "write the rows to a file",
    .option_sets = CLI_TABLE | CLI_WEIGHTS | CLI_PATH | CLI_HTML,
    .run = run,
};
