#include "cli.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

static credo_format format_for(const cli_args *args) {
    const char *extension = args->output ? strrchr(args->output, '.') : NULL;
    if (args->json) return CREDO_JSON;
    return extension && strcasecmp(extension, ".svg") == 0 ? CREDO_SVG : CREDO_HTML;
}

static credo_status run(const cli_args *args, credo_error *err) {
    if (!args->output && !args->json && isatty(STDOUT_FILENO))
        return credo_fail(err, CREDO_EARG,
                          "a report is a page; name its file, as in -o report.html");
    credo_model *model;
    credo_table *table;
    credo_result *result = NULL;
    credo_status status = cli_open_model(args, &model, &table, err);
    if (status == CREDO_OK) status = credo_report(model, table, &args->check, &result, err);
    if (status == CREDO_OK) status = cli_write(result, format_for(args), args->output, err);
    if (status == CREDO_OK) cli_print_notes(args, result);
    credo_result_free(result);
    credo_table_free(table);
    credo_model_free(model);
    return status;
}

const cli_command cli_report_command = {
    .name = "report",
    .operands = "MODEL [DATA...]",
    .least_operands = 1,
    .summary = "draw a model on one self-contained page",
    .details =
        "Writes an HTML page that opens with the finding and shows the fitted curves, their "
        "uncertainty and the coefficients. With DATA it also checks the model, as check does, "
        "and draws up to 2,000 of the rows, which whoever gets the page can then see. If the "
        "file's name ends in .svg, it holds the first figure alone.",
    .example = "credo report mass.credo penguins.csv -o mass.html",
    .output = "write the page to a file",
    .option_sets = CLI_TABLE | CLI_LEVEL | CLI_CHECK | CLI_TOP,
    .run = run,
};
