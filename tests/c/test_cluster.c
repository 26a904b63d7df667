/* Shards in one process, against one table of their rows. tests/python/test_spark.py has real ones.
 */
#include "design/learn/sketch.h"
#include "design_rows.h"
#include "math/random.h"

#include <credo/credo.h>

enum { ROWS = 600, N_SHARDS = 4, N_COLUMNS = 6 };

static const size_t STARTS[N_SHARDS + 1] = {0, 0, 1, 350, ROWS};
static double x[ROWS], y[ROWS], won[ROWS], repeats[ROWS];
static int32_t g[ROWS], id[ROWS];
static char id_texts[ROWS][24];
static const char *id_names[ROWS];

static int make_rows(void **state) {
    (void)state;
    cr_random random = cr_random_stream(1, 0);
    for (int32_t i = 0; i < ROWS; i++) {
        x[i] = i % 50 == 7 ? NAN : sqrt(i);
        y[i] = i / 100.0 + cr_random_normal(&random);
        won[i] = y[i] > 3;
        repeats[i] = 1 + (i % 5 == 0);
        g[i] = i < 550 ? i % 2 : 2;
        id[i] = i;
        cr_format(id_texts[i], sizeof id_texts[i], "the row numbered %d", i);
        id_names[i] = id_texts[i];
    }
    return 0;
}

/* With only the columns that are flagged, or all of them. */
static credo_table *rows_between(size_t first, size_t end, const bool *flags) {
    credo_column columns[N_COLUMNS] = {
        NUMBERS("x", x + first),
        NUMBERS("y", y + first),
        NUMBERS("won", won + first),
        NUMBERS("n", repeats + first),
        LEVELS("g", g + first, "m", "n", "a"),
        {"id", CREDO_INT32, id + first, sizeof *id, .levels = {id_names, ROWS}}};
    size_t count = 0;
    for (size_t i = 0; i < N_COLUMNS; i++)
        if (!flags || flags[i]) columns[count++] = columns[i];
    return table_of(columns, count, end - first);
}

/* Adds in a lopsided tree. `context` is NULL, or how many bytes to leave of the last answer. */
static credo_status ask(void *context, credo_bytes question, credo_needed columns, credo_writer to,
                        credo_error *failure) {
    cr_buffer answers[N_SHARDS + 1] = {{0}};
    credo_bytes bytes[N_SHARDS];
    for (size_t i = 0; i < N_SHARDS; i++) {
        credo_table *shard = rows_between(STARTS[i], STARTS[i + 1], columns.flags);
        CHECK_OK(credo_shard_answer(question, shard, NULL, cr_buffer_writer(&answers[i]), err));
        credo_table_free(shard);
        bytes[i] = cr_bytes_of(&answers[i]);
    }
    CHECK_OK(
        credo_shard_add(question, bytes, N_SHARDS - 1, cr_buffer_writer(&answers[N_SHARDS]), err));
    credo_bytes two[] = {cr_bytes_of(&answers[N_SHARDS]), bytes[N_SHARDS - 1]};
    if (context) two[1].size = *(const size_t *)context;
    credo_status status = credo_shard_add(question, two, 2, to, failure);
    for (size_t i = 0; i <= N_SHARDS; i++) cr_buffer_free(&answers[i]);
    return status;
}

static credo_status fit_shards(const char *formula, const credo_fit_options *opts, void *context,
                               credo_model **out, credo_error *failure) {
    credo_table *outline = rows_between(0, 1, NULL), *table;
    CHECK_OK(credo_table_from_shards(outline, &(credo_cluster){sizeof(credo_cluster), ask, context},
                                     &table, err));
    credo_status status = credo_fit(formula, table, opts, out, failure);
    credo_table_free(table);
    credo_table_free(outline);
    return status;
}

static void check_same_predictions(const char *formula, credo_fit_options opts,
                                   const char *output) {
    credo_table *whole = rows_between(0, ROWS, NULL);
    credo_model *models[2];
    credo_sink *sinks[2];
    credo_output_column columns[2];
    opts.struct_size = sizeof opts;
    CHECK_OK(credo_fit(formula, whole, &opts, &models[0], err));
    CHECK_OK(fit_shards(formula, &opts, NULL, &models[1], err));
    credo_predict_options predict = {sizeof predict, .only = {&output, 1}};
    for (int i = 0; i < 2; i++) {
        CHECK_OK(credo_sink_to_memory(&sinks[i], err));
        CHECK_OK(credo_predict(models[i], whole, &predict, sinks[i], err));
        assert_true(credo_sink_column(sinks[i], 0, &columns[i]));
    }
    assert_int_equal(credo_model_about(models[1]).rows_dropped,
                     credo_model_about(models[0]).rows_dropped);
    for (size_t row = 0; row < ROWS; row++)
        if (!isnan(x[row])) CHECK_ABS(columns[1].numbers[row], columns[0].numbers[row], 1e-10);
    for (int i = 0; i < 2; i++) {
        credo_sink_free(sinks[i]);
        credo_model_free(models[i]);
    }
    credo_table_free(whole);
}

TEST(shards_give_the_model_of_all_their_rows) {
    check_same_predictions("y ~ .", (credo_fit_options){.weights = "n"}, "upper");
    check_same_predictions("y ~ ns(x, 4) + g + scale(won)", (credo_fit_options){.counts = "n"},
                           "upper");
    check_same_predictions("y ~ poly(x, 2)", (credo_fit_options){.by = "g"}, "upper");
    check_same_predictions("won ~ rbf(x, 3) + g", (credo_fit_options){.family = "logistic"},
                           "lower");
    check_same_predictions("g ~ x + y", (credo_fit_options){.family = "naive"}, "p_a");
    check_same_predictions("g ~ x + y", (credo_fit_options){.family = "qda"}, "p_a");
}

TEST(an_answer_that_is_cut_short_is_refused) {
    static const char *const formulas[] = {"y ~ .", "y ~ ns(x, 3)", "y ~ x"};
    credo_model *model;
    for (size_t f = 0; f < CR_COUNT(formulas); f++)
        for (size_t size = 0; size < 700; size += 61)
            CHECK_FAILS(fit_shards(formulas[f], NULL, &size, &model, err), CREDO_EDATA, "damaged");
}

TEST(a_question_from_another_release_is_refused) {
    cr_buffer question = {0};
    cr_put_part(&question, "99.1.0", 6);
    CHECK_FAILS(credo_shard_answer(cr_bytes_of(&question), NULL, NULL, (credo_writer){0}, err),
                CREDO_EDATA, "the driver has credo 99.1.0");
    cr_buffer_free(&question);
}

enum { VALUES = 900000 };

/* Normal values with a cap, in `n_parts` runs that are added from the last to the first. */
static cr_sketch sketch_in_parts(const cr_point *points, size_t n_parts) {
    cr_sketch total = {.needs.quantiles = true}, part = total;
    for (size_t i = n_parts, size = VALUES / n_parts; i-- > 0;) {
        assert_true(cr_sketch_add(&part, points + i * size, size) && cr_sketch_finish(&part));
        assert_true(cr_sketch_drain(&total, &part));
    }
    assert_true(cr_sketch_finish(&total));
    cr_sketch_free(&part);
    return total;
}

TEST(quantiles_of_many_values_do_not_depend_on_the_split) {
    static const double CAP = 1.1;
    cr_point *points = calloc(VALUES, sizeof *points);
    cr_random random = cr_random_stream(2, 0);
    assert_non_null(points);
    for (size_t i = 0; i < VALUES; i++)
        points[i] = (cr_point){fmin(cr_random_normal(&random), CAP), 1};
    cr_sketch sketches[] = {sketch_in_parts(points, 1), sketch_in_parts(points, 2),
                            sketch_in_parts(points, 9)};
    for (int tenths = 1; tenths < 9; tenths++) {
        double found = cr_sketch_quantile(sketches, tenths / 10.0), below = 0;
        for (size_t i = 0; i < VALUES; i++) below += points[i].value < found;
        CHECK_ABS(below / VALUES, tenths / 10.0, 1e-5);
        for (int i = 1; i < 3; i++)
            CHECK_ABS(cr_sketch_quantile(sketches + i, tenths / 10.0), found, 0);
    }
    for (int i = 0; i < 3; i++) {
        CHECK_ABS(cr_sketch_quantile(sketches + i, 0.9), CAP,
                  0); /* 13.6% of the values are at it. */
        cr_sketch_free(sketches + i);
    }
    free(points);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shards_give_the_model_of_all_their_rows),
        cmocka_unit_test(an_answer_that_is_cut_short_is_refused),
        cmocka_unit_test(a_question_from_another_release_is_refused),
        cmocka_unit_test(quantiles_of_many_values_do_not_depend_on_the_split),
    };
    return cmocka_run_group_tests(tests, make_rows, NULL);
}
