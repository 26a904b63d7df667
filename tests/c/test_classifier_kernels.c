#include "check.h"
#include "kernels/elementary.h"
#include "summary/marginals.h"

#include <float.h>
#include <stdlib.h>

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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_and_log1p_are_those_of_libm),
        cmocka_unit_test(marginals_survive_offsets_and_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
