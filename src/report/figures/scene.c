/* Whatever a figure shows of a model comes through credo_predict() and credo_sample(). */
#include "report/figures/scene.h"

#include "base/error.h"
#include "model/rows.h"

#include <math.h>

/* The tables are small, and so not worth threads or a progress bar. */
static const credo_run ALONE = {.struct_size = sizeof ALONE, .threads = 1};

static credo_status open_probe(const cr_scene *scene, const cr_probe *probe, credo_table **out,
                               credo_error *err) {
    *out = NULL;
    credo_column *columns = CR_NEW(scene->arena, credo_column, scene->n_inputs);
    if (!columns) return cr_no_memory(err);
    for (size_t i = 0; i < scene->n_inputs; i++) {
        const cr_scene_input *input = &scene->inputs[i];
        columns[i] = (credo_column){.name = input->name,
                                    .data = &input->typical,
                                    .levels = input->levels,
                                    .ticks_per_day = input->is_date};
        for (size_t k = 0; k < CR_MOST_VARIED; k++) {
            if (probe->inputs[k] != input) continue;
            columns[i].data = probe->values[k];
            columns[i].stride = sizeof(double);
        }
    }
    return credo_table_from_columns(columns, scene->n_inputs, probe->rows, out, err);
}

/* Copies out the sink's columns and frees it, whatever the status. */
static credo_status take_columns(const cr_scene *scene, credo_status status, credo_sink *sink,
                                 const double **out, credo_error *err) {
    credo_output_column column;
    for (size_t i = 0; status == CREDO_OK && credo_sink_column(sink, i, &column); i++)
        if (!(out[i] = cr_arena_copy(scene->arena, column.numbers, column.rows, sizeof(double))))
            status = cr_no_memory(err);
    credo_sink_free(sink);
    return status;
}

static credo_status predict(const cr_scene *scene, credo_table *table, const char *interval,
                            credo_strings names, const double **out, credo_error *err) {
    credo_predict_options options = {.struct_size = sizeof options,
                                     .level = scene->options.level,
                                     .interval = interval,
                                     .unseen = "missing",
                                     .only = names,
                                     .run = &ALONE};
    credo_sink *sink;
    CR_TRY(credo_sink_to_memory(&sink, err));
    return take_columns(scene, credo_predict(scene->model, table, &options, sink, err), sink, out,
                        err);
}

credo_status cr_probe_predict(const cr_scene *scene, const cr_probe *probe, const char *interval,
                              credo_strings names, const double **out, credo_error *err) {
    credo_table *table;
    CR_TRY(open_probe(scene, probe, &table, err));
    credo_status status = predict(scene, table, interval, names, out, err);
    credo_table_free(table);
    return status;
}

credo_status cr_probe_draw(const cr_scene *scene, const cr_probe *probe, size_t draws,
                           const double **out, credo_error *err) {
    credo_sample_options options = {
        .struct_size = sizeof options, .draws = draws, .unseen = "missing", .run = &ALONE};
    credo_table *table;
    credo_sink *sink = NULL;
    CR_TRY(open_probe(scene, probe, &table, err));
    credo_status status = credo_sink_to_memory(&sink, err);
    if (status == CREDO_OK) status = credo_sample(scene->model, table, &options, sink, err);
    credo_table_free(table);
    return take_columns(scene, status, sink, out, err);
}

typedef struct {
    double *response, *batch;
} response_reader;

static credo_status begin_batch(void *context, int worker, cr_block *block, credo_error *err) {
    (void)worker, (void)err;
    response_reader *reader = context;
    reader->batch = reader->response + block->batch->first_row;
    return CREDO_OK;
}

static credo_status read_response(void *context, int worker, size_t group, const cr_rows *rows,
                                  credo_error *err) {
    (void)worker, (void)group, (void)err;
    const response_reader *reader = context;
    for (size_t row = 0; row < rows->rows; row++)
        reader->batch[cr_output_row(rows, row)] =
            rows->classes ? rows->classes[row]
                          : cr_at(rows->response, row) + (rows->offset ? rows->offset[row] : 0);
    return CREDO_OK;
}

static credo_status read_sample(cr_scene *scene, credo_table *table, credo_error *err) {
    response_reader reader = {scene->response = CR_NEW(scene->arena, double, scene->rows), NULL};
    if (!scene->response) return cr_no_memory(err);
    for (size_t row = 0; row < scene->rows; row++) scene->response[row] = NAN;
    cr_row_scan scan = {.blocks = {.response = true, .context = &reader, .workers = 1},
                        .drop_unseen = true,
                        .begin = begin_batch,
                        .visit = read_response};
    CR_TRY(cr_model_scan(scene->model, table, &scan, NULL, err));
    if (scene->model->family->classes) return CREDO_OK;
    const char *const names[] = {"mean", "sd_noise"};
    const double *columns[2] = {0};
    CR_TRY(predict(scene, table, NULL, (credo_strings){names, 2}, columns, err));
    scene->fitted = columns[0];
    scene->sd = columns[1];
    return CREDO_OK;
}

credo_status cr_scene_prepare(cr_scene *scene, const cr_sample *sample, credo_error *err) {
    scene->rows = sample->rows;
    if (sample->rows) {
        credo_table *table;
        CR_TRY(credo_table_from_columns(sample->columns, sample->n_columns, sample->rows, &table,
                                        err));
        credo_status status = read_sample(scene, table, err);
        credo_table_free(table);
        CR_TRY(status);
    }
    return cr_scene_find_inputs(scene, sample, err);
}
