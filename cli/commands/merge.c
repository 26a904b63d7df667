#include "cli.h"

/* Folds the files in one at a time, so that two are in memory however many there are. */
static credo_status merge_files(const cli_args *args, credo_model **total, credo_error *err) {
    credo_load_options load = {.summary_only = true};
    credo_status status = CREDO_OK;
    for (size_t i = 0; status == CREDO_OK && i < args->operands.count; i++) {
        const char *path = args->operands.items[i];
        bool last = i + 1 == args->operands.count;
        credo_update_options options = {.summary_only = args->summary_only || !last,
                                        .run = &args->run};
        credo_model *so_far = *total, *next;
        status = credo_model_load(path, &load, &next, err);
        if (status != CREDO_OK) break;
        const credo_model *pair[] = {so_far ? so_far : next, next};
        status = credo_merge(pair, so_far ? 2 : 1, &options, total, err);
        if (status == CREDO_EDATA) credo_fail(err, status, "%s: %s", path, err->message);
        credo_model_free(so_far);
        credo_model_free(next);
    }
    return status;
}

static credo_status run(const cli_args *args, credo_error *err) {
    credo_lock *lock = NULL;
    credo_model *total = NULL;
    credo_status status = cli_check_saving(args, args->output, err);
    if (status == CREDO_OK) status = cli_lock_model(args->output, &lock, err);
    if (status == CREDO_OK) status = merge_files(args, &total, err);
    if (status == CREDO_OK) status = cli_save_and_print(args, total, args->output, err);
    credo_model_free(total);
    credo_lock_free(lock);
    return status;
}

const cli_command cli_merge_command = {
    .name = "merge",
    .operands = "MODEL...",
    .least_operands = 1,
    .summary = "combine models fitted to different rows",
    .details = "Gives the model of all their rows, under the first one's prior. Models with terms "
               "that learn from the data, such as splines, must have been fitted with --like.",
    .example = "credo merge north.credo south.credo -o all.credo",
    .output = "save the merged model",
    .option_sets = CLI_LEVEL | CLI_SHARD,
    .run = run,
};
