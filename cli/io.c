/* The inputs and outputs that commands share. */
#include "cli.h"
#include "terminal.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

credo_strings cli_operands_from(const cli_args *args, size_t first) {
    return (credo_strings){args->operands.items + first, args->operands.count - first};
}

static bool is_dash(const char *path) { return path && strcmp(path, "-") == 0; }

/* Makes sure that the outputs can be written, and would replace none of `inputs`. */
static credo_status protect_inputs(const cli_args *args, credo_strings inputs, credo_error *err) {
    const char *outputs[] = {args->output, args->html};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        struct stat output, input;
        if (!outputs[i] || is_dash(outputs[i])) continue;
        bool exists = stat(outputs[i], &output) == 0;
        if (exists && !S_ISREG(output.st_mode) && !S_ISDIR(output.st_mode)) continue;
        for (size_t k = 0; exists && k < inputs.count; k++) {
            const char *path = inputs.items[k];
            int failed = is_dash(path) ? fstat(STDIN_FILENO, &input) : stat(path, &input);
            if (!failed && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
                return credo_fail(err, CREDO_EARG,
                                  "%s is an input, and the output would overwrite it; choose "
                                  "another name",
                                  outputs[i]);
        }
        /* An output that cannot be written should fail before the work, not after. */
        credo_file *trial;
        credo_status status = credo_file_create(outputs[i], &trial, err);
        credo_file_free(trial);
        if (status != CREDO_OK) return status;
    }
    return CREDO_OK;
}

credo_status cli_open_table(const cli_args *args, credo_strings paths, credo_table **out,
                            credo_error *err) {
    *out = NULL;
    credo_status status = protect_inputs(args, paths, err);
    return status == CREDO_OK ? credo_table_open(paths, &args->csv, out, err) : status;
}

credo_status cli_open_model(const cli_args *args, credo_model **model, credo_table **table,
                            credo_error *err) {
    *model = NULL;
    *table = NULL;
    credo_load_options options = {.run = &args->run};
    credo_status status = protect_inputs(args, args->operands, err);
    if (status == CREDO_OK)
        status = credo_model_load(args->operands.items[0], &options, model, err);
    if (status == CREDO_OK && args->operands.count > 1)
        status = credo_table_open(cli_operands_from(args, 1), &args->csv, table, err);
    return status;
}

credo_status cli_write(const credo_result *result, credo_format format, const char *path,
                       credo_error *err) {
    if (!path) path = "-";
    bool styled = format == CREDO_TEXT && is_dash(path);
    credo_render_options options = styled ? cli_text_options() : (credo_render_options){0};
    options.format = format;
    credo_file *file;
    cli_clear_progress();
    credo_status status = credo_file_create(path, &file, err);
    if (status == CREDO_OK)
        status = credo_result_write(
            result, &options, styled ? credo_file_writer(file) : cli_data_writer(file, path), err);
    if (status == CREDO_OK) status = credo_file_commit(file, err);
    credo_file_free(file);
    /* A reader that has seen enough, such as head, is no failure. */
    return status == CREDO_ECANCELLED ? CREDO_OK : status;
}

void cli_print_notes(const cli_args *args, const credo_result *result) {
    cli_clear_progress();
    for (size_t i = 0; !args->quiet && credo_result_note(result, i); i++) {
        credo_error printable;
        credo_fail(&printable, CREDO_OK, "%s", credo_result_note(result, i));
        fprintf(stderr, "note: %s\n", printable.message);
    }
}

credo_status cli_print(const cli_args *args, const credo_result *result, const char *path,
                       credo_error *err) {
    credo_status status = CREDO_OK;
    if (!is_dash(args->html))
        status = cli_write(result, args->json ? CREDO_JSON : CREDO_TEXT, path, err);
    if (status == CREDO_OK && args->html) status = cli_write(result, CREDO_HTML, args->html, err);
    if (status == CREDO_OK) cli_print_notes(args, result);
    return status;
}

credo_status cli_lock_model(const char *path, credo_lock **out, credo_error *err) {
    struct stat file;
    *out = NULL;
    if (!path || is_dash(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return CREDO_OK;
    return credo_lock_file(path, out, err);
}

credo_status cli_check_saving(const cli_args *args, const char *path, credo_error *err) {
    if (is_dash(path) && isatty(STDOUT_FILENO))
        return credo_fail(err, CREDO_EARG, "a model file is not text; give -o a file or a pipe");
    if (args->summary_only && !path) return credo_fail(err, CREDO_EARG, "--summary-only needs -o");
    return CREDO_OK;
}

credo_status cli_save_and_print(const cli_args *args, const credo_model *model, const char *path,
                                credo_error *err) {
    credo_result *result = NULL;
    credo_file *file = NULL;
    credo_describe_options options = {
        .level = args->level, .brief = !args->json, .run = &args->run};
    bool silent = is_dash(path) || args->summary_only;
    credo_status status = silent       ? CREDO_OK
                          : args->html ? credo_report(model, NULL, &args->check, &result, err)
                                       : credo_describe(model, &options, &result, err);
    if (status == CREDO_OK && path) status = credo_file_create(path, &file, err);
    if (status == CREDO_OK && file) status = credo_model_write(model, credo_file_writer(file), err);
    if (status == CREDO_OK && file) status = credo_file_sync(file, err);
    if (status == CREDO_OK && result) status = cli_print(args, result, NULL, err);
    /* Last, so that a run that fails has changed nothing and can be repeated. */
    if (status == CREDO_OK && file) status = credo_file_commit(file, err);
    credo_file_free(file);
    credo_result_free(result);
    return status;
}

credo_status cli_open_rows(const cli_args *args, cli_rows *rows, credo_error *err) {
    const char *path = args->output ? args->output : "-";
    credo_status status = credo_file_create(path, &rows->file, err);
    if (status != CREDO_OK) return status;
    credo_writer to = cli_data_writer(rows->file, path);
    return (args->json ? credo_sink_to_json : credo_sink_to_csv)(to, &rows->sink, err);
}

credo_status cli_close_rows(cli_rows *rows, credo_status status, credo_error *err) {
    if (status == CREDO_OK) status = credo_file_commit(rows->file, err);
    credo_sink_free(rows->sink);
    credo_file_free(rows->file);
    return status == CREDO_ECANCELLED ? CREDO_OK : status;
}
