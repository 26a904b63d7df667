#include "cli.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_formula(const char *operand) {
    return strchr(operand, '~') && operand[0] != '~' && access(operand, F_OK) != 0;
}

/* Copies the operands that are formulas, or those that are not, to `room`. */
static credo_strings operands_of_kind(const cli_args *args, bool formulas, const char **room) {
    size_t count = 0;
    for (size_t i = 0; i < args->operands.count; i++)
        if (is_formula(args->operands.items[i]) == formulas)
            room[count++] = args->operands.items[i];
    return (credo_strings){room, count};
}

static credo_status run(const cli_args *args, credo_error *err) {
    const char **room = calloc(2 * args->operands.count, sizeof *room);
    if (!room) return credo_fail(err, CREDO_ENOMEM, "out of memory");
    credo_strings paths = operands_of_kind(args, false, room);
    credo_strings formulas = operands_of_kind(args, true, room + paths.count);
    credo_table *table = NULL;
    credo_result *result = NULL;
    credo_status status =
        paths.count && formulas.count
            ? cli_open_table(args, paths, &table, err)
            : credo_fail(err, CREDO_EARG, "compare needs the data, then formulas such as 'y ~ x'");
    if (status == CREDO_OK) status = credo_compare(formulas, table, &args->compare, &result, err);
    if (status == CREDO_OK) status = cli_print(args, result, args->output, err);
    credo_result_free(result);
    credo_table_free(table);
    free(room);
    return status;
}

const cli_command cli_compare_command = {
    .name = "compare",
    .operands = "DATA... FORMULA...",
    .least_operands = 2,
    .summary = "rank models by their evidence",
    .details = "Reads the rows once, keeps those that every formula can use, and prints each "
               "model's Bayes factor against no predictors and its probability if one of the "
               "models is right. With --degrees, a ? in a formula stands for each degree in turn. "
               "The default prior is jzs.",
    .example =
        "credo compare penguins.csv 'body_mass_g ~ poly(flipper_length_mm, ?)' --degrees 1..5",
    .output = "write the result to a file",
    .option_sets = CLI_TABLE | CLI_PRIOR | CLI_WEIGHTS | CLI_FAMILY | CLI_COMPARE | CLI_HTML,
    .run = run,
};
