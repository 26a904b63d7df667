#include "infer/linear/least_squares.h"
#include "linear_rows.h"
#include "math/matrix.h"

#include <float.h>
#include <stdlib.h>

/* Either side of the number of columns at which the quick route takes over. */
static const size_t WIDTHS[] = {12, 40, 140};

static cr_least_squares fit_of(size_t n, size_t p, const double *rows, bool intercept,
                               cr_arena *arena) {
    cr_moments moments = moments_of(n, p, rows, arena);
    cr_least_squares fit;
    CHECK_OK(cr_least_squares_solve(&moments, intercept, arena, &fit, err));
    return fit;
}

/* The residuals, worked out from the rows, are orthogonal to every column and sum as claimed. */
static void check_residuals(size_t n, size_t p, const double *rows, const cr_least_squares *fit,
                            double tolerance) {
    double squares = 0, products[200] = {0};
    for (const double *row = rows; row < rows + n * (p + 1); row += p + 1) {
        double residual = row[p] - fit->intercept - cr_dot(p, row, fit->curve.slopes);
        squares += residual * residual;
        for (size_t j = 0; j < p; j++) products[j] += residual * (row[j] - fit->curve.centre[j]);
    }
    CHECK_REL(fit->residual, squares, tolerance);
    for (size_t j = 0; j < p; j++) CHECK_ABS(products[j], 0, tolerance * (double)n);
}

/* Leverages sum to the rank only if the root is that of the inverse scatter. */
static void check_leverages(size_t n, size_t p, const double *rows, const cr_least_squares *fit,
                            double tolerance) {
    double sum = 0;
    for (const double *row = rows; row < rows + n * (p + 1); row += p + 1) {
        double whitened[200] = {0};
        for (size_t j = 0; j < p; j++)
            cr_add_multiple(p, row[j] - fit->curve.centre[j], fit->curve.root + j * p, whitened);
        sum += cr_dot(p, whitened, whitened);
    }
    CHECK_REL(sum, (double)fit->rank, tolerance);
}

/* The noise is orthogonal to 1 and to x, so on paper the slope is 2.75, RSS 14 and Sxx 10. */
TEST(a_line_survives_a_large_offset) {
    const double noise[5] = {2, -1, -2, -1, 2};
    double rows[10];
    for (size_t i = 0; i < 5; i++) {
        rows[2 * i] = 1e14 + (double)i - 2;
        rows[2 * i + 1] = 7 + 2.75 * rows[2 * i] + noise[i];
    }
    cr_arena arena = {0};
    cr_least_squares fit = fit_of(5, 1, rows, true, &arena);
    CHECK_REL(fit.curve.slopes[0], 2.75, DBL_EPSILON);
    CHECK_REL(fit.intercept, 7, 4 * DBL_EPSILON);
    CHECK_REL(fit.residual, 14, DBL_EPSILON);
    CHECK_REL(fit.explained, 75.625, DBL_EPSILON);
    CHECK_REL(fit.log_determinant, log(10), DBL_EPSILON);
    CHECK_REL(fit.intercept_scale2, 1e27, 4 * DBL_EPSILON);
    cr_arena_free(&arena);
}

TEST(an_exact_polynomial_is_recovered_exactly) {
    enum { N = 31, P = 9 };
    double rows[N][P + 1] = {{0}};
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < P; j++) rows[i][j] = pow(i, j + 1);
        for (int j = 0; j < P; j++) rows[i][P] += (j % 3) * rows[i][j];
    }
    FOR_EACH_ISA {
        cr_arena arena = {0};
        cr_least_squares fit = fit_of(N, P, rows[0], true, &arena);
        for (int j = 0; j < P; j++) CHECK_ABS(fit.curve.slopes[j], j % 3, 1e-12);
        assert_true(fit.rank == P && fit.residual == 0 && fit.intercept == 0);
        cr_arena_free(&arena);
    }
}

static void plant_aliases(size_t n, size_t p, double *rows) {
    for (double *row = rows; row < rows + n * (p + 1); row += p + 1) {
        row[0] = 0;
        row[1] = round(100 * row[1]) / 100;
        row[2] = round(100 * row[2]) / 100;
        row[3] = round(100 * (row[1] + row[2])) / 100;
        row[4] += 30;
        row[5] = row[4] * 1.8;
        row[7] = 0.1;
        row[p - 1] = row[p - 2] - row[6] / 3;
    }
}

TEST(aliases_are_found_and_the_rest_is_fitted) {
    cr_random random = cr_random_stream(1, 0);
    FOR_EACH_ISA {
        for (size_t c = 0; c < 2 * CR_COUNT(WIDTHS); c++) {
            cr_arena arena = {0};
            size_t p = WIDTHS[c / 2], n = p + 30;
            bool intercept = c % 2;
            double *rows = random_rows(n, p, &random, &arena);
            plant_aliases(n, p, rows);
            cr_least_squares fit = fit_of(n, p, rows, intercept, &arena);
            const size_t with[] = {0, 3, 5, 7, p - 1}, without[] = {0, 3, 5, p - 1};
            assert_int_equal(fit.aliases.count, 4 + intercept);
            assert_memory_equal(fit.aliases.columns, intercept ? with : without,
                                fit.aliases.count * sizeof(size_t));
            check_residuals(n, p, rows, &fit, 1e-12);
            check_leverages(n, p, rows, &fit, 1e-10);
            for (size_t k = 0; k < fit.aliases.count; k++) {
                const cr_combination *own = &fit.aliases.combinations[k];
                double gap =
                    cr_combination_at(own, rows) - cr_combination_at(own, fit.curve.centre);
                CHECK_ABS(gap, 0, own->tolerance);
                CHECK_ABS(own->tolerance, 0, 1e-6);
            }
            cr_arena_free(&arena);
        }
    }
}

TEST(a_near_alias_is_kept_and_a_rounded_one_with_an_offset_is_not) {
    cr_random random = cr_random_stream(2, 0);
    for (size_t c = 0; c < CR_COUNT(WIDTHS); c++) {
        cr_arena arena = {0};
        size_t p = WIDTHS[c], n = p + 30;
        double *rows = random_rows(n, p, &random, &arena);
        for (double *row = rows; row < rows + n * (p + 1); row += p + 1) {
            row[1] = row[0] + 1e-10 * row[1];
            row[4] += 1.7e12;
            row[5] = row[4] / 86400;
        }
        cr_least_squares fit = fit_of(n, p, rows, true, &arena);
        assert_int_equal(fit.aliases.count, 1);
        assert_int_equal(fit.aliases.columns[0], 5);
        cr_arena_free(&arena);
    }
}

TEST(more_columns_than_rows_keeps_the_first) {
    cr_random random = cr_random_stream(3, 0);
    for (size_t c = 0; c < 2 * CR_COUNT(WIDTHS); c++) {
        cr_arena arena = {0};
        size_t p = WIDTHS[c / 2], n = c % 2 ? p / 5 : p - 2;
        double *rows = random_rows(n, p, &random, &arena);
        cr_least_squares fit = fit_of(n, p, rows, true, &arena);
        assert_int_equal(fit.rank, n - 1);
        assert_int_equal(fit.aliases.columns[0], n - 1);
        assert_true(fit.df == 0 && fit.residual == 0);
        check_leverages(n, p, rows, &fit, 1e-9);
        cr_arena_free(&arena);
    }
}

TEST(the_factor_multiplies_out_to_the_scatter) {
    cr_random random = cr_random_stream(4, 0);
    for (size_t c = 0; c < CR_COUNT(WIDTHS); c++) {
        cr_arena arena = {0};
        size_t p = WIDTHS[c], n = p + 30;
        double *rows = random_rows(n, p, &random, &arena);
        plant_aliases(n, p, rows);
        cr_moments moments = moments_of(n, p, rows, &arena);
        double *factor = CR_NEW(&arena, double, p *(p + 1));
        cr_least_squares fit;
        CHECK_OK(cr_least_squares_factor(&moments, true, &arena, &fit, factor, err));
        for (size_t i = 0; i <= p; i++) {
            for (size_t j = 0; j <= i; j++) {
                double sum = j == p ? fit.residual : 0;
                for (size_t k = 0; k < fit.rank; k++)
                    sum += factor[k * (p + 1) + i] * factor[k * (p + 1) + j];
                CHECK_ABS(sum, cr_moment(&moments, i, j, true).hi, 1e-11);
            }
        }
        cr_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_survives_a_large_offset),
        cmocka_unit_test(an_exact_polynomial_is_recovered_exactly),
        cmocka_unit_test(aliases_are_found_and_the_rest_is_fitted),
        cmocka_unit_test(a_near_alias_is_kept_and_a_rounded_one_with_an_offset_is_not),
        cmocka_unit_test(more_columns_than_rows_keeps_the_first),
        cmocka_unit_test(the_factor_multiplies_out_to_the_scatter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
