#include "table/csv/csv.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

credo_status cr_csv_locate(const cr_csv *csv, const cr_csv_file *file, size_t column, size_t *place,
                           credo_error *err) {
    const char *name = csv->table.columns.items[column];
    credo_table own = {
        .name = file->name, .columns = file->dialect.columns, .advice = file->dialect.advice};
    *place = column;
    if (file->like_first) return CREDO_OK;
    if (!*name && column < own.columns.count && !*own.columns.items[column]) return CREDO_OK;
    return cr_table_find(&own, name, place, err) == CREDO_OK ? CREDO_OK : CREDO_EDATA;
}

credo_status cr_csv_acquire(const cr_csv *csv, cr_csv_file *file, credo_error *err) {
    CR_TRY(cr_csv_file_open(file, &csv->settings, err));
    credo_strings own = file->dialect.columns, first = csv->table.columns;
    file->like_first = own.count == first.count;
    for (size_t i = 0; i < own.count && file->like_first; i++)
        file->like_first = strcmp(own.items[i], first.items[i]) == 0;
    return CREDO_OK;
}

void cr_csv_release(cr_csv *csv, cr_csv_file *file) {
    if (file != csv->files && file->stored_size) cr_csv_file_close(file);
}

static void free_csv(credo_table *table) {
    cr_csv *csv = (cr_csv *)table;
    for (size_t i = 0; i < csv->n_files; i++) cr_csv_file_close(&csv->files[i]);
    cr_arena_free(&csv->arena);
    free(csv);
}

static credo_status choose_separator(const char *given, char *separator, credo_error *err) {
    static const struct {
        const char *name;
        char separator;
    } NAMED[] = {{"tab", '\t'},  {"\\t", '\t'},      {"space", ' '},
                 {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}};
    if (!given) return CREDO_OK;
    for (size_t i = 0; i < CR_COUNT(NAMED); i++)
        if (strcmp(given, NAMED[i].name) == 0) *separator = NAMED[i].separator;
    if (strlen(given) == 1 && !strchr("\"\r\n", *given) && !(*given & 0x80)) *separator = *given;
    if (*separator) return CREDO_OK;
    return cr_fail(err, CREDO_EARG,
                   "--sep must be 'tab' or one ASCII character other than a quote, such as ';'; it "
                   "is '%s'",
                   given);
}

static credo_status adopt_options(cr_csv *csv, const credo_csv_options *opts, credo_error *err) {
    cr_csv_settings *settings = &csv->settings;
    CR_TRY(choose_separator(opts->separator, &settings->separator, err));
    if (opts->decimal && strcmp(opts->decimal, ".") != 0 && strcmp(opts->decimal, ",") != 0)
        return cr_fail(err, CREDO_EARG, "--decimal must be '.' or ','; it is '%s'", opts->decimal);
    if (opts->decimal)
        settings->decimal = *opts->decimal == '.' ? CR_DECIMAL_POINT : CR_DECIMAL_COMMA;
    cr_text encoding = cr_as_text(opts->encoding);
    if (encoding.size && !cr_equal_ignoring_case(encoding, "utf-8"))
        settings->encoding = cr_arena_string(&csv->arena, opts->encoding);
    settings->skip = opts->skip;
    settings->no_header = opts->no_header;
    settings->gaps = cr_arena_strings(&csv->arena, opts->na);
    double *numbers = CR_NEW(&csv->arena, double, opts->na.count);
    if (csv->arena.failed) return cr_no_memory(err);
    settings->gap_numbers = numbers;
    for (size_t i = 0; i < opts->na.count; i++) {
        cr_text gap = cr_as_text(opts->na.items[i]);
        cr_decimal decimal = settings->decimal ? settings->decimal : cr_cell_decimal(gap);
        if (cr_cell_number(gap, decimal, &numbers[settings->n_gap_numbers]) == CR_IS_NUMBER)
            settings->n_gap_numbers++;
    }
    return CREDO_OK;
}

/* A missing file is reported now, not after the others have been read. */
static credo_status list_files(cr_csv *csv, credo_strings paths, credo_error *err) {
    csv->files = CR_NEW(&csv->arena, cr_csv_file, paths.count);
    paths = cr_arena_strings(&csv->arena, paths);
    if (csv->arena.failed) return cr_no_memory(err);
    bool has_standard_input = false;
    for (; csv->n_files < paths.count; csv->n_files++) {
        cr_csv_file *file = &csv->files[csv->n_files];
        file->name = file->path = paths.items[csv->n_files];
        struct stat about;
        if (strcmp(file->path, "-") == 0) {
            if (has_standard_input)
                return cr_fail(err, CREDO_EARG, "standard input (-) can be named only once");
            has_standard_input = true;
            file->name = "standard input";
        } else if (stat(file->path, &about) != 0) {
            return cr_fail_errno(err, "open", file->path);
        } else if (S_ISREG(about.st_mode)) {
            file->stored_size = (uint64_t)about.st_size;
        }
    }
    return CREDO_OK;
}

static credo_status open_csv(cr_csv *csv, credo_strings paths, const credo_csv_options *opts,
                             credo_error *err) {
    CR_TRY(adopt_options(csv, opts, err));
    CR_TRY(list_files(csv, paths, err));
    cr_csv_file *first = csv->files;
    CR_TRY(cr_csv_file_open(first, &csv->settings, err));
    csv->table.name = first->name;
    csv->table.columns = first->dialect.columns;
    csv->table.advice = first->dialect.advice;
    csv->verdicts = CR_NEW(&csv->arena, cr_csv_verdict, csv->table.columns.count);
    return csv->verdicts ? CREDO_OK : cr_no_memory(err);
}

credo_status credo_table_open(credo_strings paths, const credo_csv_options *opts, credo_table **out,
                              credo_error *err) {
    static const cr_source SOURCE = {
        .profile = cr_csv_profile, .scan = cr_csv_scan, .free = free_csv};
    *out = NULL;
    if (!paths.count)
        return cr_fail(err, CREDO_EARG, "name a file to read, or - for standard input");
    cr_csv *csv = malloc(sizeof *csv);
    if (!csv) return cr_no_memory(err);
    *csv = (cr_csv){.table = {.source = &SOURCE, .rows = -1}};
    credo_csv_options options = CR_OPTIONS(credo_csv_options, opts);
    credo_status status = open_csv(csv, paths, &options, err);
    if (status == CREDO_OK)
        *out = &csv->table;
    else
        free_csv(&csv->table);
    return status;
}
