/* A model file that passes its checksum must still be refused or used safely. */
#include "base/buffer.h"

#include <credo/credo.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { MOST_POLLS = 20 };

static credo_status discard(void *context, const void *bytes, size_t size, credo_error *err) {
    (void)context, (void)bytes, (void)size, (void)err;
    return CREDO_OK;
}

/* Samplers and searches may run for long on a mangled summary. */
static bool keep_going(void *polls, const credo_progress *progress) {
    (void)progress;
    return ++*(int *)polls < MOST_POLLS;
}

static credo_column column(const char *name, const double *values) {
    return (credo_column){
        .name = name, .dtype = CREDO_FLOAT64, .data = values, .stride = sizeof *values};
}

static void use(const credo_model *model, const credo_run *run) {
    static const double numbers[] = {181, 195, 230};
    static const int8_t codes[] = {0, 1, 1};
    static const char *const species[] = {"Adelie", "Gentoo"}, *const sexes[] = {"female", "male"};
    const credo_column columns[] = {column("flipper_length_mm", numbers),
                                    column("bill_length_mm", numbers),
                                    column("bill_depth_mm", numbers),
                                    column("body_mass_g", numbers),
                                    column("year", numbers),
                                    {"species", CREDO_INT8, codes, 1, .levels = {species, 2}},
                                    {"sex", CREDO_INT8, codes, 1, .levels = {sexes, 2}}};
    credo_writer nowhere = {discard, NULL};
    credo_result *result = NULL;
    credo_table *table = NULL;
    credo_sink *predictions = NULL, *draws = NULL, *coefficients = NULL;
    credo_model *updated = NULL, *merged = NULL;
    credo_update_options unsolved = {.summary_only = true, .run = run};
    if (credo_describe(model, NULL, &result, NULL) == CREDO_OK)
        credo_result_write(result, NULL, nowhere, NULL);
    if (credo_table_from_columns(columns, sizeof columns / sizeof *columns, 3, &table, NULL) ||
        credo_sink_to_csv(nowhere, &predictions, NULL) ||
        credo_sink_to_csv(nowhere, &draws, NULL) || credo_sink_to_csv(nowhere, &coefficients, NULL))
        abort();
    credo_predict(model, table, &(credo_predict_options){.unseen = "missing", .run = run},
                  predictions, NULL);
    credo_sample(model, NULL, &(credo_sample_options){.draws = 2, .run = run}, draws, NULL);
    credo_coefficients(model, NULL, coefficients, NULL);
    credo_update(model, table, &unsolved, &updated, NULL);
    credo_merge((const credo_model *[]){model, model}, 2, &unsolved, &merged, NULL);
    credo_model_write(model, nowhere, NULL);
    credo_model_free(merged);
    credo_model_free(updated);
    credo_sink_free(coefficients);
    credo_sink_free(draws);
    credo_sink_free(predictions);
    credo_table_free(table);
    credo_result_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cr_buffer file = {0};
    uint32_t checksum;
    size_t covered = size < sizeof checksum ? 0 : size - sizeof checksum;
    checksum = (uint32_t)crc32_z(0, data, covered);
    cr_buffer_add(&file, data, covered);
    cr_buffer_add(&file, &checksum, sizeof checksum);

    credo_run run = {.threads = 1, .progress = keep_going, .context = &(int){0}};
    credo_model *model;
    if (credo_model_read(file.data, file.size, &(credo_load_options){.run = &run}, &model, NULL) ==
        CREDO_OK)
        use(model, &run);
    credo_model_free(model);
    cr_buffer_free(&file);
    return 0;
}
