#include "check.h"

#include "math/beta.h"
#include "math/quadrature.h"
#include "model/result.h"

#include <credo/rate.h>

/* For whole a and b, the mass below x is the chance of at least a successes in a + b - 1 trials. */
static double binomial_tail(int a, int b, double x, double y) {
    long double sum = 0;
    for (int k = a, n = a + b - 1; k <= n; k++)
        sum += expl(lgammal(n + 1) - lgammal(k + 1) - lgammal(n - k + 1) + k * logl(x) +
                    (n - k) * logl(y));
    return (double)logl(sum);
}

TEST(beta_tails_are_binomial_sums) {
    const int shapes[] = {1, 3, 23, 24, 90, 700};
    for (size_t i = 0; i < CR_COUNT(shapes) * CR_COUNT(shapes); i++) {
        int a = shapes[i / CR_COUNT(shapes)], b = shapes[i % CR_COUNT(shapes)];
        cr_beta beta;
        cr_beta_init(&beta, a, b);
        for (int step = -40; step <= 40; step += 3) {
            cr_unit at = cr_unit_at(cr_beta_centre(&beta) + step * cr_beta_scale(&beta) / 4);
            cr_log_tails tails = cr_beta_tails(&beta, at);
            CHECK_ABS(tails.below, binomial_tail(a, b, at.x, at.y), 1e-11);
            CHECK_ABS(tails.above, binomial_tail(b, a, at.y, at.x), 1e-11);
        }
    }
}

/* The mass of Beta(a, 1) below x is x^a. */
TEST(beta_tails_of_any_shape) {
    for (int power = -12; power <= 12; power++) {
        cr_beta beta;
        cr_beta_init(&beta, pow(10, power), 1);
        for (int logit = -800; logit <= 100; logit += 9) {
            cr_unit at = cr_unit_at(logit);
            double below = beta.a * at.log_x;
            CHECK_ABS(cr_beta_tails(&beta, at).below, below, 1e-12 * fmax(1, -below));
            CHECK_ABS(cr_beta_tails(&beta, at).above, log(-expm1(below)), 1e-9);
        }
    }
}

static void two_bells(double x, const void *context, double *out) {
    (void)context;
    out[0] = -x * x / 2;
    out[1] = -5000 - pow((x - 7.123) / 1e-5, 2) / 2;
}

TEST(quadrature_finds_a_faint_narrow_peak) {
    static double scratch[CR_INTEGRAL_SCRATCH(2)];
    double logs[2];
    cr_log_integrals(&(cr_integrand){two_bells, NULL, 2, -40, 40, 0, 1, 1e-7, 1e-9}, scratch, logs);
    CHECK_ABS(logs[0], log(2 * M_PI) / 2, 1e-11);
    CHECK_ABS(logs[1], log(2 * M_PI) / 2 - 5000 + log(1e-5), 1e-9);
}

TEST(gauss_rule_keeps_the_moments) {
    const double points[] = {-2, -1, 0, 1, 2}, weights[] = {1, 4, 6, 4, 1};
    cr_gauss_rule rule;
    CHECK_OK(cr_gauss_rule_for(points, weights, 5, 3, &rule, err));
    CHECK_REL(rule.nodes[2], sqrt(2.5), 1e-14); /* The fourth moment over the second. */
    CHECK_REL(rule.weights[1], 0.6, 1e-14);
}

static void check_density(const json_t *owner, double (*truth)(double), double tolerance) {
    const json_t *density = json_object_get(owner, "density");
    const json_t *x = json_object_get(density, "x"), *y = json_object_get(density, "y");
    assert_true(json_array_size(x) > 100 && json_array_size(x) == json_array_size(y));
    for (size_t i = 0; i < json_array_size(x); i++)
        CHECK_ABS(json_real_value(json_array_get(y, i)),
                  truth(json_real_value(json_array_get(x, i))), tolerance);
}

static double flat(double x) { return x > 0 && x < 1; }
static double ramp(double x) { return 2 * x; }
static double triangle(double x) { return 1 - fabs(x); }

TEST(figures_are_densities) {
    const credo_arm arms[] = {{NULL, 0, 0}, {NULL, 0, 0}, {"one", 1, 1}};
    credo_rate_options options = CREDO_INIT(credo_rate_options);
    options.priors = (credo_strings){(const char *const[]){"beta(1,1)", "grid(0.2,1)"}, 2};
    options.figures = true;
    options.next = 3;
    credo_result *result = NULL;
    CHECK_OK(credo_rate(arms, 3, &options, &result, err));
    const json_t *prior = json_array_get(json_object_get(result->record, "priors"), 0);
    const json_t *found = json_object_get(prior, "arms");
    check_density(prior, flat, 1e-7);
    check_density(json_array_get(found, 1), flat, 1e-7);
    check_density(json_array_get(found, 2), ramp, 1e-7);
    /* A step's mean rounds off the apex by a quarter of the step. */
    check_density(json_object_get(json_array_get(found, 1), "difference"), triangle, 0.0031);
    credo_result_free(result);
}

TEST(a_table_is_pooled) {
    enum { ROWS = 3000, SHOPS = 300 };
    static int32_t won[ROWS], shop[ROWS];
    for (int i = 0; i < ROWS; i++) {
        shop[i] = i % SHOPS;
        won[i] = i / SHOPS < shop[i] % 7;
    }
    const credo_column columns[] = {
        {.name = "won", .dtype = CREDO_INT32, .data = won, .stride = sizeof(int32_t)},
        {.name = "shop", .dtype = CREDO_INT32, .data = shop, .stride = sizeof(int32_t)}};
    credo_rate_options options = CREDO_INIT(credo_rate_options);
    options.priors = (credo_strings){(const char *const[]){"pooled"}, 1};
    credo_table *table = NULL;
    credo_result *result = NULL;
    CHECK_OK(credo_table_from_columns(columns, 2, ROWS, &table, err));
    CHECK_OK(credo_rate_table("won ~ shop", table, &options, &result, err));
    const json_t *prior = json_array_get(json_object_get(result->record, "priors"), 0);
    const json_t *arm = json_array_get(json_object_get(prior, "arms"), 13);
    CHECK_ABS(cr_json_get(arm, "mle"), 0.6, 0);
    assert_true(cr_json_get(arm, "mean") > 0.3 && cr_json_get(arm, "mean") < 0.6);
    credo_result_free(result);
    assert_int_equal(credo_rate_table("shop ~ won", table, NULL, &result, NULL), CREDO_EDATA);
    assert_null(result);
    credo_table_free(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(beta_tails_are_binomial_sums),
        cmocka_unit_test(beta_tails_of_any_shape),
        cmocka_unit_test(quadrature_finds_a_faint_narrow_peak),
        cmocka_unit_test(gauss_rule_keeps_the_moments),
        cmocka_unit_test(figures_are_densities),
        cmocka_unit_test(a_table_is_pooled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
