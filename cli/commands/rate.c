#include "cli.h"

#include <string.h>

static credo_status count_table(const cli_args *args, const credo_rate_options *options,
                                credo_result **result, credo_error *err) {
    if (args->operands.count < 2)
        return credo_fail(err, CREDO_EARG, "a formula needs DATA: a file, or - for standard input");
    credo_table *table = NULL;
    credo_status status = cli_open_table(args, cli_operands_from(args, 1), &table, err);
    if (status == CREDO_OK)
        status = credo_rate_table(args->operands.items[0], table, options, result, err);
    credo_table_free(table);
    return status;
}

static credo_status run(const cli_args *args, credo_error *err) {
    credo_rate_options options = args->rate;
    options.figures = args->html != NULL;
    credo_result *result = NULL;
    credo_status status = strchr(args->operands.items[0], '~')
                              ? count_table(args, &options, &result, err)
                              : credo_rate_text(args->operands, &options, &result, err);
    if (status == CREDO_OK) status = cli_print(args, result, args->output, err);
    credo_result_free(result);
    return status;
}

const cli_command cli_rate_command = {
    .name = "rate",
    .operands = "ARM... | FORMULA DATA...",
    .least_operands = 1,
    .summary = "estimate rates and run A/B tests",
    .details = "An ARM is successes/trials such as 6/10, or outcomes such as HTHHT, with NAME= in "
               "front if you like. With a table, 'won ~ arm' counts the yes/no column won for each "
               "value of arm, and 'won ~ 1' over all rows. Arms are compared with the first. The "
               "prior is beta(1,1) unless you give beta(a,b), jeffreys, grid(v1,v2,...), or pooled "
               "for many small groups; several priors are ranked by their evidence.",
    .example = "credo rate A=100/1000 B=123/1000",
    .output = "write the result to a file",
    .option_sets = CLI_TABLE | CLI_LEVEL | CLI_RATE | CLI_HTML,
    .run = run,
};
