/* Newton passes over shards, and the classifiers' stores. */
#include "base/buffer.h"
#include "check.h"
#include "math/random.h"
#include "model/classify/distributed.h"
#include "model/classify/families.h"

#include <credo/credo.h>
#include <stdlib.h>

enum { ROWS = 6000, NUMBERS = 11, COLUMNS = NUMBERS + 3, SHARDS = 4 };

/* Row-major: the numbers, then g, shop and y. The baseline of g is in the last rows alone, and the
 * only rows with a third class, shop or level have a gap. */
static double data[ROWS][COLUMNS];

static int make_data(void **state) {
    (void)state;
    cr_random random = cr_random_stream(1, 0);
    for (size_t i = 0; i < ROWS; i++) {
        double *row = data[i];
        for (size_t j = 0; j < NUMBERS; j++) row[j] = cr_random_normal(&random);
        row[NUMBERS] = i + 300 < ROWS ? (double)(1 + i % 2) : 0;
        row[NUMBERS + 1] = i % 3 == 0;
        row[NUMBERS + 2] = cr_random_uniform(&random) < 1 / (1 + exp(row[0] - row[NUMBERS] / 2));
    }
    for (size_t k = 0; k < 4; k++) {
        data[700 + 1500 * k][k] = NAN;
        if (k < 3) data[700 + 1500 * k][NUMBERS + k] = 7;
    }
    return 0;
}

static credo_table *rows_from(size_t first, size_t end) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f",    "h",
                                        "i", "j", "k", "l", "g", "shop", "y"};
    credo_column columns[COLUMNS];
    credo_table *table = NULL;
    for (size_t j = 0; j < COLUMNS; j++)
        columns[j] =
            (credo_column){names[j], CREDO_FLOAT64, &data[first][j], .stride = sizeof *data};
    CHECK_OK(credo_table_from_columns(columns, COLUMNS, end - first, &table, err));
    return table;
}

static const char FORMULA[] = "y ~ a + b + c + d + factor(g) + offset(e)";
static const size_t EDGES[SHARDS + 1] = {0, 1, 1, 2500, ROWS};

static credo_model *fit(const char *formula, const char *family, const char *by, bool summary_only,
                        size_t first, size_t end) {
    credo_fit_options options = {sizeof options, family, .by = by, .summary_only = summary_only};
    credo_table *table = rows_from(first, end);
    credo_model *model = NULL;
    CHECK_OK(credo_fit(formula, table, &options, &model, err));
    credo_table_free(table);
    return model;
}

static credo_model *merged_summary(const char *by) {
    credo_model *shards[SHARDS], *merged = NULL;
    for (size_t s = 0; s < SHARDS; s++)
        shards[s] = fit(FORMULA, "logistic", by, true, EDGES[s], EDGES[s + 1]);
    credo_update_options options = {sizeof options, .summary_only = true};
    CHECK_OK(credo_merge((const credo_model *const *)shards, SHARDS, &options, &merged, err));
    for (size_t s = 0; s < SHARDS; s++) credo_model_free(shards[s]);
    return merged;
}

static credo_bytes bytes_of(const cr_buffer *buffer) {
    return (credo_bytes){buffer->data, buffer->size};
}

/* The sum of the answers of the shards from `first`, each from its own copy of the summary. */
static cr_buffer answer(const credo_model *summary, const cr_distributed *newton, size_t first) {
    cr_buffer file = {0}, point = {0}, parts[SHARDS] = {{0}}, sum = {0};
    credo_bytes answers[SHARDS];
    credo_load_options options = {sizeof options, .summary_only = true};
    CHECK_OK(credo_model_write(summary, cr_buffer_writer(&file), err));
    CHECK_OK(cr_distributed_point(newton, cr_buffer_writer(&point), err));
    for (size_t s = first; s < SHARDS; s++) {
        credo_model *copy = NULL;
        credo_table *table = rows_from(EDGES[s], EDGES[s + 1]);
        CHECK_OK(credo_model_read(file.data, file.size, &options, &copy, err));
        CHECK_OK(cr_distributed_pass(copy, bytes_of(&point), table, NULL,
                                     cr_buffer_writer(&parts[s]), err));
        answers[s] = bytes_of(&parts[s]);
        credo_table_free(table);
        credo_model_free(copy);
    }
    CHECK_OK(
        cr_distributed_add(summary, answers + first, SHARDS - first, cr_buffer_writer(&sum), err));
    for (size_t s = 0; s < SHARDS; s++) cr_buffer_free(&parts[s]);
    cr_buffer_free(&file);
    cr_buffer_free(&point);
    return sum;
}

static void check_alike(const json_t *actual, const json_t *expected) {
    const char *key;
    json_t *value;
    assert_int_equal(json_typeof(actual), json_typeof(expected));
    assert_int_equal(json_array_size(actual), json_array_size(expected));
    for (size_t i = 0; i < json_array_size(expected); i++)
        check_alike(json_array_get(actual, i), json_array_get(expected, i));
    json_object_foreach ((json_t *)expected, key, value)
        check_alike(json_object_get(actual, key), value);
    CHECK_REL(json_number_value(actual), json_number_value(expected), 1e-9);
}

static void check_same_model(const credo_model *actual, const credo_model *expected) {
    credo_result *results[2] = {0};
    CHECK_OK(credo_describe(actual, NULL, &results[0], err));
    CHECK_OK(credo_describe(expected, NULL, &results[1], err));
    CHECK_ABS(cr_json_get(results[0]->record, "rows_dropped"), 4, 0);
    check_alike(results[0]->record, results[1]->record);
    credo_result_free(results[0]);
    credo_result_free(results[1]);
}

TEST(passes_over_shards_equal_one_fit) {
    FOR_EACH_ISA
        for (int grouped = 0; grouped < 2; grouped++) {
            const char *by = grouped ? "shop" : NULL;
            credo_model *summary = merged_summary(by), *model = NULL;
            cr_distributed *newton = NULL;
            CHECK_OK(cr_distributed_create(summary, &newton, err));
            while (!model) {
                cr_buffer sum = answer(summary, newton, 0);
                CHECK_OK(cr_distributed_step(newton, bytes_of(&sum), NULL, &model, err));
                cr_buffer_free(&sum);
            }
            credo_model *whole = fit(FORMULA, "logistic", by, false, 0, ROWS);
            check_same_model(model, whole);
            cr_distributed_free(newton);
            credo_model_free(summary);
            credo_model_free(model);
            credo_model_free(whole);
        }
}

TEST(lost_stale_and_cut_answers_are_refused) {
    credo_model *summary = merged_summary(NULL), *model = NULL;
    cr_distributed *newton = NULL;
    CHECK_OK(cr_distributed_create(summary, &newton, err));
    cr_buffer lacking = answer(summary, newton, 1), whole = answer(summary, newton, 0);
    assert_int_equal(cr_distributed_step(newton, bytes_of(&lacking), NULL, &model, NULL),
                     CREDO_EDATA);
    for (size_t size = 0; size < whole.size; size += 4)
        assert_int_equal(
            cr_distributed_step(newton, (credo_bytes){whole.data, size}, NULL, &model, NULL),
            CREDO_EDATA);
    CHECK_OK(cr_distributed_step(newton, bytes_of(&whole), NULL, &model, err));
    assert_int_equal(cr_distributed_step(newton, bytes_of(&whole), NULL, &model, NULL),
                     CREDO_EDATA);
    assert_int_equal(credo_with_prior(summary, NULL, NULL, &model, NULL), CREDO_EARG);
    cr_buffer_free(&lacking);
    cr_buffer_free(&whole);
    cr_distributed_free(newton);
    credo_model_free(summary);
}

/* Takes the place of the model's state, if it can be unpacked at all. */
static void use_state(credo_model *model, const double *packed, size_t count) {
    const cr_family_store *store = model->family->store;
    void *sound = model->state, *unpacked = NULL;
    if (store->unpack(model->design, packed, count, &unpacked, NULL) != CREDO_OK) return;
    credo_model *solved = NULL;
    credo_result *result = NULL;
    model->state = unpacked;
    if (credo_with_prior(model, NULL, NULL, &solved, NULL) == CREDO_OK)
        credo_describe(solved, NULL, &result, NULL);
    model->state = sound;
    credo_result_free(result);
    credo_model_free(solved);
    store->free(unpacked);
}

TEST(damaged_states_are_refused_or_harmless) {
    const char *const families[] = {cr_logistic_family.name, cr_naive_family.name};
    const double wrong[] = {NAN, -1, 0, 2, 1e300};
    for (size_t f = 0; f < CR_COUNT(families); f++) {
        credo_model *model = fit("y ~ a + factor(g)", families[f], "shop", false, 0, 200);
        cr_buffer bytes = {0};
        model->family->store->pack(model->state, &bytes);
        double *packed = (double *)bytes.data;
        size_t count = bytes.size / sizeof *packed;
        assert_int_not_equal(
            model->family->store->unpack(model->design, packed, count - 1, &(void *){0}, NULL),
            CREDO_OK);
        for (size_t i = 0; i < count; i++) {
            double sound = packed[i];
            use_state(model, packed, i);
            for (size_t k = 0; k < CR_COUNT(wrong); k++) {
                packed[i] = wrong[k];
                use_state(model, packed, count);
            }
            packed[i] = sound;
        }
        cr_buffer_free(&bytes);
        credo_model_free(model);
    }
}

/* A table in memory with this many columns gets a head start, which shards go without. */
TEST(a_head_start_changes_no_answer) {
    static const char formula[] = "y ~ (a + b + c + d + e + f + h + i + j)^2 + k * factor(g)";
    credo_model *summary = fit(formula, "logistic", NULL, true, 0, ROWS), *stepped = NULL;
    cr_distributed *newton = NULL;
    CHECK_OK(cr_distributed_create(summary, &newton, err));
    while (!stepped) {
        cr_buffer sum = answer(summary, newton, 0);
        CHECK_OK(cr_distributed_step(newton, bytes_of(&sum), NULL, &stepped, err));
        cr_buffer_free(&sum);
    }
    FOR_EACH_ISA {
        credo_model *whole = fit(formula, "logistic", NULL, false, 0, ROWS);
        check_same_model(whole, stepped);
        credo_model_free(whole);
    }
    cr_distributed_free(newton);
    credo_model_free(stepped);
    credo_model_free(summary);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_over_shards_equal_one_fit),
        cmocka_unit_test(a_head_start_changes_no_answer),
        cmocka_unit_test(lost_stale_and_cut_answers_are_refused),
        cmocka_unit_test(damaged_states_are_refused_or_harmless),
    };
    return cmocka_run_group_tests(tests, make_data, NULL);
}
