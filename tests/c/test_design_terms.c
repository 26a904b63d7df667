/* Formulas to columns, and their numbers. tests/test_formula.py compares many more with R. */
#include "design/formula/arithmetic.h"
#include "design/learn/sketch.h"
#include "design_rows.h"
#include "math/random.h"

static const double x[] = {1, 2, 3, 4, 5, 6}, z[] = {3, 1, 4, 1, 5, 9}, y[] = {2, 7, 1, 8, 2, 8};
static const int32_t g[] = {0, 1, 2, 0, 1, 2}, h[] = {1, 1, 1, 0, 0, 0}, one[6];

static credo_table *six_rows(void) {
    return TABLE(6, NUMBERS("x", x), NUMBERS("z", z), NUMBERS("y", y),
                 LEVELS("g", g, "c", "B", "a"), LEVELS("h", h, "v", "u"),
                 LEVELS("one", one, "only"), NUMBERS("身長 cm", z));
}

TEST(formulas_give_the_columns_that_r_does) {
    static const char *const cases[][2] = {
        {"y ~ 1", "1"},
        {"y ~ x - 1", "0 x"},
        {"y ~ 0 + x + 1", "1 x"},
        {"y ~ x:z + z + x", "1 z x x:z"},
        {"y ~ g", "1 g[a] g[c]"},
        {"y ~ 0 + x + g + h", "0 x g[B] g[a] g[c] h[v]"},
        {"y ~ x:g", "1 x:g[B] x:g[a] x:g[c]"},
        {"y ~ g * h", "1 g[a] g[c] h[v] g[a]:h[v] g[c]:h[v]"},
        {"y ~ h/x", "1 h[v] h[u]:x h[v]:x"},
        {"y ~ (x + z + h)^2 - x:z", "1 x z h[v] x:h[v] z:h[v]"},
        {"y ~ x * one", "1 x"},
        {"y ~ factor(z) + offset(x)", "1 factor(z)[3] factor(z)[4] factor(z)[5] factor(z)[9]"},
        {"y ~ I(x>3)+I( x^2/2+pi )", "1 I(x > 3)[TRUE] I(x^2/2 + pi)"},
        {"y ~ poly(x,2):h", "1 poly(x, 2)[1]:h[u] poly(x, 2)[2]:h[u] poly(x, 2)[1]:h[v] "
                            "poly(x, 2)[2]:h[v]"},
        {"log(Y) ~ . - G - one + log(`身長 cm`)", "1 x z h[v] 身長 cm log(身長 cm)"},
    };
    credo_table *table = six_rows();
    for (size_t i = 0; i < CR_COUNT(cases); i++) {
        cr_arena arena = {0};
        cr_design *design = design_of((cr_design_spec){.formulas = STRINGS(cases[i][0])}, table);
        CHECK_OK(meet(design, table, NULL, err));
        assert_string_equal(names_of(layout_of(design, 0, &arena), &arena), cases[i][1]);
        cr_arena_free(&arena);
        cr_design_free(design);
    }
    credo_table_free(table);
}

static credo_status try_formula(const char *formula, credo_error *err) {
    credo_table *table = six_rows();
    cr_design *design;
    credo_status status = cr_design_create(&(cr_design_spec){.formulas = STRINGS(formula)}, table,
                                           NULL, &design, err);
    if (status == CREDO_OK) status = meet(design, table, NULL, err);
    cr_design_free(design);
    credo_table_free(table);
    return status;
}

TEST(bad_formulas_name_the_place_and_the_remedy) {
    static const char *const cases[][2] = {
        {"y ~ x + * z", "\n  y ~ x + * z\n          ^"},
        {"y ~ `身長 cm` + )", "\n                  ^"},
        {"y ~ x +", "ends too soon"},
        {"y x", "'y ~ x + g'"},
        {"y ~ x z", "backticks"},
        {"y ~ `x", "never closed"},
        {"y ~ sqr(x)", "did you mean 'sqrt'"},
        {"y ~ . - onee", "did you mean 'one'"},
        {"y ~ I(x - mean(x))", "use scale(x)"},
        {"y ~ 2 * x", "I(2 * x)"},
        {"y ~ x + (1 | g)", "--by"},
        {"y ~ poly(x, 0)", "from 1 to 30"},
        {"y ~ poly(x, z)", "not a column"},
        {"y ~ poly(x, 2, rw = TRUE)", "did you mean 'raw'"},
        {"y ~ bs(x, 2)", "at least the degree"},
        {"y ~ fourier(x)", "needs its period"},
        {"y ~ log(poly(x, 2))", "term of its own"},
        {"y ~ x:offset(z)", "interaction"},
        {"y ~ y", "is the response"},
        {"factor(y) ~ x", "--family logistic"},
    };
    for (size_t i = 0; i < CR_COUNT(cases); i++)
        CHECK_FAILS(try_formula(cases[i][0], err), CREDO_EARG, cases[i][1]);
    CHECK_FAILS(try_formula("y ~ log(g)", err), CREDO_EDATA, "'g' holds text");
    CHECK_FAILS(try_formula("g ~ x", err), CREDO_EDATA, "logistic, naive, lda or qda");
    CHECK_FAILS(try_formula("y ~ poly(z, 5)", err), CREDO_EDATA, "at least 6 different values");
    CHECK_FAILS(try_formula("y ~ log(4.5 - x)", err), CREDO_EDATA,
                "row 5: log(4.5 - x) has no finite value where x is 5");
}

static credo_status try_repeated(const char *start, const char *piece, size_t times,
                                 credo_error *err) {
    cr_buffer formula = {0};
    cr_buffer_puts(&formula, start);
    for (size_t i = 0; i < times; i++) cr_buffer_printf(&formula, piece, i);
    credo_status status = try_formula(cr_buffer_text(&formula), err);
    cr_buffer_free(&formula);
    return status;
}

TEST(limits_are_refused_by_name) {
    CHECK_OK(try_repeated("y ~ x", " + I(x + %zu)", 8000, err));
    CHECK_FAILS(try_repeated("y ~ x", " + I(x + %zu)", 12000, err), CREDO_EARG, "12000 columns");
    CHECK_FAILS(try_repeated("y ~ x", " * I(x + %zu)", 30, err), CREDO_EARG, "12000 columns");
    CHECK_FAILS(try_repeated("y ~ x", ":I(x + %zu)", 40, err), CREDO_EARG, "32 variables");
    CHECK_FAILS(try_repeated("y ~ x", " + x", 250000, err), CREDO_EARG, "1000000 bytes");
    CHECK_FAILS(try_repeated("y ~ ", "(", 100000, err), CREDO_EARG, "100 deep");
    CHECK_FAILS(try_repeated("y ~ ", "-", 100000, err), CREDO_EARG, "100 deep");
    CHECK_FAILS(try_formula("y ~ rbf(x, 900):rbf(z, 900)", err), CREDO_EARG, "12000 columns");
}

TEST(formulas_share_their_columns) {
    credo_table *table = six_rows();
    cr_design *design =
        design_of((cr_design_spec){.formulas = STRINGS("y ~ poly(x, 1) + z", "y ~ z + poly(x, 3)",
                                                       "y ~ poly(x, degree = 2)")},
                  table);
    assert_int_equal(cr_design_about(design)->shape.widths[0], 3 + 1 + 1);
    cr_arena arena = {0};
    assert_string_equal(names_of(layout_of(design, 0, &arena), &arena), "1 poly(x, 1) z");
    assert_int_equal(layout_of(design, 0, &arena)->columns[0].value,
                     layout_of(design, 1, &arena)->columns[1].value);
    cr_arena_free(&arena);
    cr_design_free(design);
    credo_table_free(table);
}

TEST(an_interaction_lists_the_terms_that_it_contains) {
    credo_table *table = six_rows();
    cr_design *design =
        design_of((cr_design_spec){.formulas = STRINGS("y ~ x + z + g + x:g")}, table);
    CHECK_OK(meet(design, table, NULL, err));
    cr_arena arena = {0};
    const cr_term_columns *terms = layout_of(design, 0, &arena)->terms;
    assert_string_equal(terms[2].baseline, "g[B]");
    assert_int_equal(terms[2].n_margins, 0);
    assert_int_equal(terms[3].n_margins, 2);
    assert_memory_equal(terms[3].margins, ((size_t[]){0, 2}), 2 * sizeof(size_t));
    cr_arena_free(&arena);
    cr_design_free(design);
    credo_table_free(table);
}

/* The formula's columns for the rows that it learned from. Free the result. */
static double *columns_of(cr_design_spec spec, credo_table *table, int threads) {
    cr_arena arena = {0};
    cr_design *design;
    CHECK_OK(cr_design_create(&spec, table, &(credo_run){.threads = threads}, &design, err));
    const cr_layout *layout = layout_of(design, 0, &arena);
    double *matrix = calloc((size_t)table->rows * layout->p, sizeof *matrix);
    CHECK_OK(expand_table(design, layout, table, false, matrix, err));
    cr_design_free(design);
    cr_arena_free(&arena);
    return matrix;
}

TEST(polynomials_are_orthonormal_under_an_offset_and_on_any_threads) {
    enum { ROWS = 300000, DEGREE = 8 };
    static double far[ROWS];
    cr_random random = cr_random_stream(1, 0);
    for (size_t i = 0; i < ROWS; i++) far[i] = 1e9 + exp(cr_random_normal(&random));
    credo_table *table = TABLE(ROWS, NUMBERS("x", far), NUMBERS("y", far));
    cr_design_spec spec = {.formulas = STRINGS("y ~ poly(x, 8)")};
    double *alone = columns_of(spec, table, 1), *together = columns_of(spec, table, 3);
    assert_memory_equal(alone, together, sizeof(double[ROWS][DEGREE]));
    for (size_t j = 0; j < DEGREE; j++)
        for (size_t k = 0; k <= j; k++) {
            double product = 0, sum = 0;
            for (const double *row = alone; row < alone + ROWS * DEGREE; row += DEGREE) {
                product += row[j] * row[k];
                sum += row[j] / sqrt(ROWS);
            }
            CHECK_ABS(product, j == k, 1e-10);
            CHECK_ABS(sum, 0, 1e-10);
        }
    free(alone);
    free(together);
    credo_table_free(table);
}

TEST(bases_take_counts_as_repeats) {
    enum { P = 2 + 1 + 3 + 5 + 2 };
    static const double values[] = {1, 2, 4, 8, 16, 99}, counts[] = {3, 1, 2, 1, 2, 0};
    static const double repeated[] = {1, 2, 4, 8, 16, 1, 1, 4, 16};
    credo_table *counted =
        TABLE(6, NUMBERS("x", values), NUMBERS("y", values), NUMBERS("n", counts));
    credo_table *plain = TABLE(9, NUMBERS("x", repeated), NUMBERS("y", repeated));
    cr_design_spec spec = {
        .formulas = STRINGS("y ~ poly(x, 2) + scale(x) + ns(x, 3) + bs(x, 5) + rbf(x, 2)")};
    double *expected = columns_of(spec, plain, 1);
    spec.counts = "n";
    double *actual = columns_of(spec, counted, 1);
    for (size_t i = 0; i < 5 * P; i++) CHECK_ABS(actual[i], expected[i], 1e-14);
    free(actual);
    free(expected);
    credo_table_free(counted);
    credo_table_free(plain);
}

TEST(waves_are_exact_at_the_quarter_turns) {
    credo_table *table = six_rows();
    double *waves =
        columns_of((cr_design_spec){.formulas = STRINGS("y ~ fourier(x + 4e15, 4, 2)")}, table, 1);
    static const double expected[] = {1, 0, 0, -1, 0, -1, 0, 1, -1, 0, 0, -1, 0, 1, 0, 1};
    for (size_t i = 0; i < CR_COUNT(expected); i++) CHECK_ABS(waves[i], expected[i], 0);
    free(waves);
    credo_table_free(table);
}

TEST(quantiles_of_many_values_stay_close_in_bounded_memory) {
    enum { COUNT = 1500000, STEP = 7919, PIECE = 1000 };
    cr_sketch sketch = {.needs.quantiles = true};
    cr_point points[PIECE];
    for (uint64_t i = 0; i < COUNT; i++) {
        points[i % PIECE] = (cr_point){(double)(i * STEP % COUNT) - COUNT / 2.0, 1};
        if (i % PIECE == PIECE - 1) assert_true(cr_sketch_add(&sketch, points, PIECE));
    }
    assert_true(cr_sketch_finish(&sketch));
    assert_true(sketch.histogram.capacity < COUNT / 2);
    for (int tenths = 1; tenths < 10; tenths++)
        CHECK_ABS(cr_sketch_quantile(&sketch, tenths / 10.0), (tenths / 10.0 - 0.5) * COUNT,
                  1e-4 * COUNT);
    cr_sketch_free(&sketch);
}

TEST(whole_powers_are_correctly_rounded) {
    cr_random random = cr_random_stream(2, 0);
    for (int trial = 0; trial < 20000; trial++) {
        int exponent = 2 + trial % 9;
        uint64_t base =
            cr_random_bits(&random) >> (64 - 126 / exponent) >> (exponent == 2 ? 10 : 0);
        unsigned __int128 exact = 1;
        for (int k = 0; k < exponent; k++) exact *= base;
        CHECK_ABS(cr_power((double)base, exponent), (double)exact, 0);
    }
    CHECK_ABS(cr_power(-2, -3), -0.125, 0);
    assert_true(isnan(cr_power(NAN, 0)) && isinf(cr_power(1e200, 3)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formulas_give_the_columns_that_r_does),
        cmocka_unit_test(bad_formulas_name_the_place_and_the_remedy),
        cmocka_unit_test(limits_are_refused_by_name),
        cmocka_unit_test(formulas_share_their_columns),
        cmocka_unit_test(an_interaction_lists_the_terms_that_it_contains),
        cmocka_unit_test(polynomials_are_orthonormal_under_an_offset_and_on_any_threads),
        cmocka_unit_test(bases_take_counts_as_repeats),
        cmocka_unit_test(waves_are_exact_at_the_quarter_turns),
        cmocka_unit_test(quantiles_of_many_values_stay_close_in_bounded_memory),
        cmocka_unit_test(whole_powers_are_correctly_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
