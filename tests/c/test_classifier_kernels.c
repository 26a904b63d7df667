#include "check.h"
#include "infer/classify/head_start.h"
#include "kernels/elementary.h"
#include "kernels/logistic.h"
#include "kernels/quadratic.h"
#include "math/random.h"
#include "summary/marginals.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBERS = 11 };

TEST(exp_and_log1p_are_those_of_libm) {
    for (int i = -7000; i <= 7000; i++) {
        double x = i * 0.1003;
        CHECK_REL(cr_exp(cr_splat(x))[0], exp(x), 4 * DBL_EPSILON);
        CHECK_REL(cr_log1p(cr_splat(exp(x)))[0], log1p(exp(x)), 4 * DBL_EPSILON);
    }
    CHECK_ABS(cr_exp(cr_splat(-INFINITY))[0], 0, 0);
    assert_true(isnan(cr_exp(cr_splat(NAN))[0]));
}

/* Column j is 1e9 + j * (0, 1, 2, ...) with every third row a gap, in both orders in memory. The
 * rows that remain, (0, 1, 3, 4), have mean 2 and scatter 10. */
TEST(marginals_survive_offsets_and_gaps) {
    enum { N = 6 };
    double numbers[2][N * NUMBERS];
    cr_view views[2][NUMBERS];
    for (size_t j = 0; j < NUMBERS; j++) {
        for (size_t i = 0; i < N; i++)
            numbers[0][i * NUMBERS + j] = numbers[1][j * N + i] =
                i % 3 == 2 ? NAN : 1e9 + (double)(i * j);
        views[0][j] = (cr_view){numbers[0] + j, NUMBERS};
        views[1][j] = (cr_view){numbers[1] + j * N, 1};
    }
    cr_shape shape = {1, &(size_t){NUMBERS}, true};
    FOR_EACH_ISA
        for (int order = 0; order < 2; order++) {
            cr_marginals *marginals;
            cr_block block = {N, &shape, &(cr_segment){NULL, views[order]},
                              .parts = (int32_t[N]){0}};
            CHECK_OK(cr_marginals_create(&shape, &marginals, err));
            CHECK_OK(cr_marginals_add(marginals, &block, err));
            for (size_t j = 0; j < NUMBERS; j++) {
                cr_marginal column = cr_marginals_column(marginals, 0, j);
                CHECK_ABS(column.weight, 4, 0);
                CHECK_ABS(column.mean.hi, 1e9 + 2 * (double)j, 0);
                CHECK_REL(column.scatter, 10 * (double)(j * j), 8 * DBL_EPSILON);
            }
            cr_marginals_free(marginals);
        }
}

enum { ROWS = 3003, P = 21 };

/* Skewed columns in both orders in memory, and an outcome in column P. */
typedef struct {
    double by_row[ROWS][P + 1], by_column[P + 1][ROWS];
    cr_view views[2][P + 1];
    double centre[P + 1];
    const double *point;
    int passes;
} table;

static table *make_table(cr_arena *arena) {
    table *t = CR_NEW(arena, table, 1);
    cr_random random = cr_random_stream(3, 0);
    for (size_t i = 0; i < ROWS; i++) {
        double *row = t->by_row[i];
        for (size_t j = 0; j < P; j++) row[j] = -log(cr_random_uniform(&random));
        row[P] = cr_random_uniform(&random) < 1 / (1 + exp(1 + row[0] - row[1] / 2));
        for (size_t j = 0; j <= P; j++) t->centre[j] += (t->by_column[j][i] = row[j]) / ROWS;
    }
    for (size_t j = 0; j <= P; j++) {
        t->views[0][j] = (cr_view){&t->by_row[0][j], P + 1};
        t->views[1][j] = (cr_view){t->by_column[j], 1};
    }
    return t;
}

static double deviation(const table *t, size_t i, size_t j) {
    return t->by_row[i][j] - t->centre[j];
}

TEST(means_have_the_same_bits_in_either_order) {
    cr_arena arena = {0};
    const table *t = make_table(&arena);
    double *panel = CR_NEW(&arena, double, (size_t)P * 64), means[2][ROWS];
    FOR_EACH_ISA
        for (size_t p = 1; p <= P; p++) {
            cr_quadratic_form form = {.p = p, .centre = t->centre, .slopes = t->by_row[0]};
            for (int order = 0; order < 2; order++)
                CR_PICK(cr_quadratic, cr_isa_in_use())
                    ->evaluate(&form, t->views[order], ROWS, 5, 0, panel, means[order], NULL);
            assert_memory_equal(means[0], means[1], sizeof *means);
            for (size_t i = 0; i < ROWS; i += 13) {
                double sum = 5;
                for (size_t j = 0; j < p; j++) sum += form.slopes[j] * deviation(t, i, j);
                CHECK_ABS(means[0][i], sum, 1e-13);
            }
        }
    cr_arena_free(&arena);
}

TEST(a_sketch_is_its_four_sums) {
    cr_arena arena = {0};
    const table *t = make_table(&arena);
    cr_sketch_rows rows = {ROWS, t->by_column[0], t->by_column[1], t->by_column[2]};
    double expected[CR_SKETCH_SUMS][P] = {{0}};
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < P; j++) {
            double d = deviation(t, i, j);
            expected[CR_GRADIENT][j] += rows.residual[i] * d;
            expected[CR_WITH_LEVEL][j] += rows.weight[i] * d;
            expected[CR_WITH_CURVE][j] += rows.weight[i] * rows.curve[i] * d;
            expected[CR_WITH_ITSELF][j] += rows.weight[i] * d * d;
        }
    FOR_EACH_ISA
        for (int order = 0; order < 2; order++) {
            double sums[CR_SKETCH_SUMS * P] = {0};
            CR_PICK(cr_logistic, cr_isa_in_use())
                ->sketch(&rows, P, t->views[order], t->centre, sums);
            for (size_t k = 0; k < CR_COUNT(sums); k++)
                CHECK_ABS(sums[k], expected[k / P][k % P], 1e-9);
        }
    cr_arena_free(&arena);
}

static credo_status sketch_by_hand(const void *context, double *sketch, credo_error *err) {
    (void)err;
    table *t = *(table *const *)context;
    t->passes++;
    memset(sketch, 0, sizeof(double) * CR_SKETCH_SUMS * (P + 1));
    for (size_t i = 0; i < ROWS; i++) {
        double curve = t->point[P];
        for (size_t j = 0; j < P; j++) curve += t->point[j] * deviation(t, i, j);
        double chance = 1 / (1 + exp(-curve));
        double residual = t->by_row[i][P] - chance, weight = chance * (1 - chance);
        for (size_t j = 0; j <= P; j++)
            cr_sketch_value(&(cr_sketch_rows){1, &residual, &weight, &curve}, 0,
                            j < P ? deviation(t, i, j) : 1, sketch + j, P + 1);
    }
    return CREDO_OK;
}

/* Newton's method would hide a poor start, at the cost of time alone. */
TEST(a_head_start_reaches_the_mode_in_a_few_passes) {
    cr_arena arena = {0};
    table *t = make_table(&arena);
    cr_dd mean[P + 1], scatter[(P + 1) * (P + 2) / 2] = {{0}};
    for (size_t j = 0; j <= P; j++) {
        mean[j] = cr_dd_of(t->centre[j]);
        for (size_t k = 0; k <= j; k++)
            for (size_t i = 0; i < ROWS; i++)
                scatter[cr_packed(j, k)].hi += deviation(t, i, j) * deviation(t, i, k);
    }
    cr_moments spread = {.p = P, .rows = ROWS, .mean_weight = 1, .mean = mean, .scatter = scatter};
    cr_newton newton = {0};
    CHECK_OK(cr_logistic_pose(&spread, true, INFINITY, &arena, &newton.problem, err));
    CHECK_OK(cr_newton_start(&newton, NULL, false, &arena, err));
    t->point = newton.point;
    CHECK_OK(cr_head_start(&newton, sketch_by_hand, &t, err));
    assert_in_range(t->passes, 1, 7);
    double sketch[CR_SKETCH_SUMS * (P + 1)];
    CHECK_OK(sketch_by_hand(&t, sketch, err));
    for (size_t j = 0; j <= P; j++) CHECK_ABS(sketch[j] / ROWS, 0, CR_SMALL_STEP / 8);
    cr_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_and_log1p_are_those_of_libm),
        cmocka_unit_test(marginals_survive_offsets_and_gaps),
        cmocka_unit_test(means_have_the_same_bits_in_either_order),
        cmocka_unit_test(a_sketch_is_its_four_sums),
        cmocka_unit_test(a_head_start_reaches_the_mode_in_a_few_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
