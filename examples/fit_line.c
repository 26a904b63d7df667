/* Fits a line to six points and predicts a seventh.
 *     cc fit_line.c $(pkg-config --cflags --libs credo) */
#include <credo/credo.h>
#include <stdio.h>

static credo_column column(const char *name, const double *values) {
    return (credo_column){
        .name = name, .dtype = CREDO_FLOAT64, .data = values, .stride = sizeof *values};
}

int main(void) {
    const double x[] = {1, 2, 3, 4, 5, 6}, y[] = {1.1, 1.9, 3.2, 3.8, 5.3, 5.7}, new_x[] = {3.5};
    credo_column known[] = {column("x", x), column("y", y)}, wanted[] = {column("x", new_x)};
    credo_table *rows = NULL, *new_rows = NULL;
    credo_model *model = NULL;
    credo_sink *predictions = NULL;
    credo_error err;

    /* CREDO_OK is 0, so this stops at the first failure. */
    bool failed = credo_table_from_columns(known, 2, 6, &rows, &err) ||
                  credo_fit("y ~ x", rows, NULL, &model, &err) ||
                  credo_table_from_columns(wanted, 1, 1, &new_rows, &err) ||
                  credo_sink_to_memory(&predictions, &err) ||
                  credo_predict(model, new_rows, NULL, predictions, &err);
    if (failed) fprintf(stderr, "%s\n", err.message);
    credo_output_column output;
    for (size_t i = 0; !failed && credo_sink_column(predictions, i, &output); i++)
        printf("%s %.4f\n", output.name, output.numbers[0]);

    credo_sink_free(predictions);
    credo_model_free(model);
    credo_table_free(new_rows);
    credo_table_free(rows);
    return failed;
}
