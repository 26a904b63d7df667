#include "check.h"
#include "infer/linear/bayes_factor.h"

static const double EXPLAINED[] = {1e-8, 0.01, 0.5, 1 - 1e-12};
static const double UNEXPLAINED[] = {1 - 1e-8, 0.99, 0.5, 1e-12};

/* From mpmath's quadrature at 40 digits, with an intercept and r = 1. */
static const struct {
    double rows, k, expected[4];
} CASES[] = {
    {5, 1, {-1.1750823110767, -1.1594594739506, -0.143882340499532, 27.5168015389134}},
    {5, 3, {-2.67892025277954, -2.66554953226615, -1.82880609921153, 3.11747137735069}},
    {30, 2, {-3.49151371781333, -3.35777700896304, 5.67109035104292, 355.988601081035}},
    {30, 28, {-22.5415788838043, -22.4505603930906, -16.8410932521506, 3.83387109379448}},
    {1000, 400, {-442.986674703314, -439.1472959633, -188.846448946829, 7926.28478336269}},
    {1e+06, 12, {-73.6390612164137, 4951.45351506837, 346495.094267374, 13815243.4968886}},
    {1e+09, 1, {-5.58742426211793, 5025157.32425094, 346573578.652828, 13815510505.9303}},
    {1e+09, 50, {-439.936165218866, 5024722.72927703, 346573127.321982, 13815509394.6216}},
};

TEST(jzs_agrees_with_mpmath) {
    for (size_t c = 0; c < CR_COUNT(CASES); c++) {
        for (size_t i = 0; i < CR_COUNT(EXPLAINED); i++) {
            double rows = CASES[c].rows, expected = CASES[c].expected[i];
            CHECK_ABS(
                cr_jzs_log_bayes_factor(rows, rows - 1, CASES[c].k, EXPLAINED[i], UNEXPLAINED[i]),
                expected, 1e-9 + 1e-14 * fabs(expected));
        }
    }
}

TEST(jzs_rises_steadily_with_the_fit) {
    for (size_t c = 0; c < CR_COUNT(CASES); c++) {
        double rows = CASES[c].rows, last = -INFINITY;
        for (int i = -360; i < 560; i++) {
            double odds = exp(i / 20.0);
            double value = cr_jzs_log_bayes_factor(rows, rows - 1, CASES[c].k, odds / (1 + odds),
                                                   1 / (1 + odds));
            assert_true(value > last);
            last = value;
        }
    }
}

TEST(limits) {
    assert_true(cr_jzs_log_bayes_factor(10, 9, 0, 0, 1) == 0);
    assert_true(cr_jzs_log_bayes_factor(10, 9, 9, 1, 0) == 0);
    assert_true(cr_jzs_log_bayes_factor(10, 9, 2, 1, 0) == INFINITY);
    assert_true(isnan(cr_jzs_log_bayes_factor(10, 9, 2, NAN, NAN)));
    CHECK_REL(cr_jzs_log_bayes_factor(10, 9, 2, 0, 1), cr_jzs_log_bayes_factor(10, 9, 2, 1e-14, 1),
              1e-10);
    CHECK_REL(cr_g_log_bayes_factor(3, 9, 2, 0), 3.5 * log(4), 1e-15);
    CHECK_REL(cr_g_log_bayes_factor(3, 9, 2, 1), -log(4), 1e-15);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jzs_agrees_with_mpmath),
        cmocka_unit_test(jzs_rises_steadily_with_the_fit),
        cmocka_unit_test(limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
