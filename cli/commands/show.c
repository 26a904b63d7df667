#include "cli.h"

static credo_status run(const cli_args *args, credo_error *err) {
    if (args->operands.count > 1)
        return credo_fail(err, CREDO_EARG, "show takes one model, and no data");
    credo_load_options options = {.summary_only = args->prior_given, .run = &args->run};
    credo_model *saved = NULL, *solved = NULL;
    credo_status status = credo_model_load(args->operands.items[0], &options, &saved, err);
    if (status == CREDO_OK && args->prior_given)
        status = credo_with_prior(saved, &args->prior, &args->run, &solved, err);
    if (status == CREDO_OK)
        status = cli_save_and_print(args, solved ? solved : saved, args->output, err);
    credo_model_free(solved);
    credo_model_free(saved);
    return status;
}

const cli_command cli_show_command = {
    .name = "show",
    .operands = "MODEL",
    .least_operands = 1,
    .summary = "print a saved model, or solve it under another prior",
    .details = "Prints a saved model's posterior. With a prior, solves the same rows again under "
               "it, without the data.",
    .example = "credo show mass.credo --prior ridge",
    .output = "save the model as shown",
    .option_sets = CLI_LEVEL | CLI_PRIOR,
    .run = run,
};
