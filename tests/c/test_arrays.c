#include "check.h"
#include "table/table.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REQUESTS = 4, WORKERS = 3 };

/* Everything that a scan delivered: numbers, or the codes of levels. */
typedef struct {
    const cr_scan *scan;
    double *values[MOST_REQUESTS];
    cr_view first_views[MOST_REQUESTS];
    char texts[256];
    size_t pending[WORKERS], pending_from[WORKERS], committed, commits;
} harvest;

static credo_status collect(void *context, int worker, cr_batch *batch, credo_error *err) {
    (void)err;
    harvest *got = context;
    if (!got->pending[worker]) got->pending_from[worker] = (size_t)batch->first_row;
    got->pending[worker] += batch->rows;
    for (size_t i = 0; i < got->scan->n_requests; i++) {
        const cr_cells *cells = &batch->cells[i];
        if (!batch->first_row) got->first_views[i] = cells->numbers;
        for (size_t row = 0; row < batch->rows; row++) {
            size_t used = cells->texts ? strlen(got->texts) : 0;
            if (cells->texts)
                cr_format(got->texts + used, sizeof got->texts - used, "%.*s|",
                          (int)cells->texts[row].size, cells->texts[row].data);
            else
                got->values[i][(size_t)batch->first_row + row] =
                    cells->codes ? cells->codes[row] : cr_at(cells->numbers, row);
        }
    }
    return CREDO_OK;
}

static credo_status commit(void *context, int worker, credo_error *err) {
    harvest *got = context;
    if (got->pending_from[worker] != got->committed)
        return cr_fail(err, CREDO_EDATA, "out of order");
    got->committed += got->pending[worker];
    got->pending[worker] = 0;
    got->commits++;
    return CREDO_OK;
}

static credo_status scan_all(credo_table *table, const cr_request *requests, size_t count,
                             harvest *got, credo_error *err) {
    cr_scan scan = {.requests = requests,
                    .n_requests = count,
                    .visit = collect,
                    .commit = commit,
                    .context = got,
                    .workers = WORKERS};
    *got = (harvest){.scan = &scan};
    for (size_t i = 0; i < count; i++)
        got->values[i] = calloc((size_t)table->rows + 1, sizeof(double));
    credo_status status = table->source->scan(table, &scan, err);
    got->scan = NULL;
    return status;
}

static void finish(credo_table *table, harvest *got) {
    for (size_t i = 0; i < MOST_REQUESTS; i++) free(got->values[i]);
    credo_table_free(table);
}

TEST(a_float_matrix_stays_row_major_and_doubles_are_not_copied) {
    enum { ROWS = 300001 };
    static float x[ROWS][3];
    static double y[ROWS];
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < 3; j++) x[i][j] = (float)(3 * i + j);
        y[i] = -i;
    }
    credo_matrix matrix = {.struct_size = sizeof matrix,
                           .rows = ROWS,
                           .columns = 3,
                           .dtype = CREDO_FLOAT32,
                           .data = x,
                           .row_stride = sizeof *x,
                           .column_stride = sizeof(float)};
    credo_column response = {.name = "y", .data = y, .stride = sizeof *y};
    credo_table *table;
    harvest got;
    CHECK_OK(credo_table_from_matrix(&matrix, &response, 1, &table, err));
    assert_string_equal(table->columns.items[2], "x2");
    cr_request requests[] = {{.column = 1}, {.column = 2}, {.column = 3}, {.column = 0}};
    CHECK_OK(scan_all(table, requests, 4, &got, err));
    assert_int_equal(got.committed, ROWS);
    assert_true(got.commits > 1);
    assert_ptr_equal(got.first_views[1].data, got.first_views[0].data + 1);
    assert_ptr_equal(got.first_views[2].data, y);
    for (int i = 0; i < ROWS; i++) {
        CHECK_ABS(got.values[1][i], 3 * i + 2, 0);
        CHECK_ABS(got.values[2][i], -i, 0);
        CHECK_ABS(got.values[3][i], 3 * i, 0);
    }
    finish(table, &got);
}

TEST(sparse_rows_are_filled_out_and_repeats_add_up) {
    const double values[] = {5, 1, 2, 7};
    int32_t starts[] = {0, 1, 1, 4}, indices[] = {2, 0, 0, 1};
    credo_matrix matrix = {.struct_size = sizeof matrix,
                           .rows = 3,
                           .columns = 3,
                           .data = values,
                           .row_starts = starts,
                           .indices = indices,
                           .index_dtype = CREDO_INT32};
    credo_table *table;
    harvest got;
    CHECK_OK(credo_table_from_matrix(&matrix, NULL, 0, &table, err));
    cr_request requests[] = {{.column = 2}, {.column = 0}};
    CHECK_OK(scan_all(table, requests, 2, &got, err));
    assert_memory_equal(got.values[0], ((double[]){5, 0, 0}), 3 * sizeof(double));
    assert_memory_equal(got.values[1], ((double[]){0, 0, 3}), 3 * sizeof(double));
    finish(NULL, &got);
    indices[3] = 3;
    assert_int_equal(scan_all(table, requests, 2, &got, NULL), CREDO_EDATA);
    finish(table, &got);
}

TEST(levels_are_trimmed_and_only_those_in_use_are_added) {
    const int8_t codes[] = {2, -1, 0, 2};
    const int64_t ids[] = {9007199254740993, 9007199254740992, 9007199254740993, -4};
    const char *names[] = {" a rather long name", "unused", "b"};
    credo_column columns[] = {
        {.name = "g", .dtype = CREDO_INT8, .data = codes, .stride = 1, .levels = {names, 3}},
        {.name = "id", .dtype = CREDO_INT64, .data = ids, .stride = 8}};
    cr_request requests[] = {{0, CR_READ_LEVELS, cr_levels_create()},
                             {1, CR_READ_NUMERIC_LEVELS, cr_levels_create()}};
    credo_table *table;
    harvest got;
    CHECK_OK(credo_table_from_columns(columns, 2, 4, &table, err));
    CHECK_OK(scan_all(table, requests, 2, &got, err));
    assert_memory_equal(got.values[0], ((double[]){0, CR_GAP, 1, 0}), 4 * sizeof(double));
    assert_memory_equal(got.values[1], ((double[]){0, 1, 0, 2}), 4 * sizeof(double));
    assert_int_equal(cr_levels_count(requests[0].levels), 2);
    assert_string_equal(cr_levels_name(requests[0].levels, 1).data, "a rather long name");
    assert_string_equal(cr_levels_name(requests[1].levels, 0).data, "9007199254740993");
    cr_levels_free(requests[0].levels);
    cr_levels_free(requests[1].levels);
    finish(table, &got);
}

TEST(times_are_days_as_numbers_and_iso_as_text) {
    const int64_t milliseconds[] = {86400000, INT64_MIN, -500};
    credo_column column = {.name = "t",
                           .dtype = CREDO_INT64,
                           .data = milliseconds,
                           .stride = 8,
                           .ticks_per_day = 86400000};
    cr_request requests[] = {{.as = CR_READ_DATES}, {.as = CR_READ_TEXT}};
    credo_table *table;
    harvest got;
    CHECK_OK(credo_table_from_columns(&column, 1, 3, &table, err));
    CHECK_OK(scan_all(table, requests, 2, &got, err));
    CHECK_ABS(got.values[0][0], 1, 0);
    assert_true(isnan(got.values[0][1]));
    assert_string_equal(got.texts, "1970-01-02||1969-12-31 23:59:59.5|");
    finish(table, &got);
}

TEST(a_bad_cell_is_named_with_its_row) {
    const double won[] = {1, 0, NAN, 2};
    credo_column column = {.name = "won", .data = won, .stride = 8};
    credo_table *table;
    credo_error failure;
    harvest got;
    CHECK_OK(credo_table_from_columns(&column, 1, 4, &table, err));
    assert_int_equal(scan_all(table, &(cr_request){.as = CR_READ_TRUTH}, 1, &got, &failure),
                     CREDO_EDATA);
    assert_string_equal(failure.message,
                        "row 4: column 'won' holds '2', which is not TRUE/FALSE, yes/no or 1/0");
    finish(table, &got);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_float_matrix_stays_row_major_and_doubles_are_not_copied),
        cmocka_unit_test(sparse_rows_are_filled_out_and_repeats_add_up),
        cmocka_unit_test(levels_are_trimmed_and_only_those_in_use_are_added),
        cmocka_unit_test(times_are_days_as_numbers_and_iso_as_text),
        cmocka_unit_test(a_bad_cell_is_named_with_its_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
