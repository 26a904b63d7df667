/* Random awkward tables: every prior gives a usable posterior or says that the data cannot. */
#include "infer/linear/posterior.h"
#include "linear_rows.h"

enum { MOST = 7 };

static size_t below(cr_random *random, size_t count) { return cr_random_bits(random) % count; }

static double power_of_ten(cr_random *random, double most) {
    return pow(10, most * (2 * cr_random_uniform(random) - 1));
}

/* Makes one column, or the response, constant, dependent, coarse or oddly scaled. */
static void distort(size_t n, size_t p, double *rows, cr_random *random) {
    size_t j = below(random, p + 1), other = below(random, p + 1), kind = below(random, 7);
    double size = power_of_ten(random, 12);
    for (double *row = rows; row < rows + n * (p + 1); row += p + 1) {
        const double choices[] = {
            0,          size,          row[other] * size, row[other] + size * row[j],
            row[j] > 0, row[j] * size, row[j] + size};
        row[j] = choices[kind];
    }
}

/* As if each row counted `factor` times. */
static void repeat(cr_moments *moments, double factor) {
    moments->rows *= factor;
    for (size_t i = 0; i < cr_packed(moments->p + 1, 0); i++)
        moments->scatter[i] = cr_dd_mul(moments->scatter[i], cr_dd_of(factor));
}

static bool is_usable(const cr_posterior *posterior, double level, cr_random *random) {
    const cr_curve *curve = &posterior->curve;
    size_t p = curve->p;
    cr_estimate coefficients[MOST + 1], noise;
    double scratch[2 * MOST], slopes[MOST], sum, noise_sd;
    posterior->methods->estimates(posterior, level, coefficients, &noise);
    posterior->methods->draw(posterior, random, scratch, &sum, slopes, &noise_sd);
    sum += noise_sd + noise.upper + curve->level + curve->level_scale2 + posterior->noise_scale2;
    for (size_t j = 0; j < p; j++) sum += slopes[j] + curve->slopes[j] + curve->centre[j];
    for (size_t i = 0; i < p * p; i++) sum += curve->root[i];
    bool ordered =
        posterior->df > 0 && noise.lower >= 0 && noise.lower <= noise.upper && noise.mean >= 0;
    for (const cr_estimate *c = coefficients; c <= coefficients + p; c++) {
        sum += c->mean + c->map + c->lower + c->upper;
        ordered &= c->lower <= c->upper && c->sd >= 0 && c->p_positive >= 0 && c->p_positive <= 1;
    }
    return ordered && isfinite(sum);
}

TEST(every_prior_answers_or_refuses) {
    static const char *const NAMES[MOST] = {"a", "b", "c", "d", "e", "f", "g"};
    static const char *const COEF[] = {"a=normal(1, 2)", "(Intercept)=normal(0, 1)"};
    static const credo_prior PRIORS[] = {
        {.prior = "flat"},
        {.prior = "ridge"},
        {.prior = "ridge", .noise_sd = 1},
        {.prior = "g"},
        {.prior = "jzs"},
        {.prior = "jzs", .noise_sd = 1},
        {.prior = "nig(1, 2, 3, 4)"},
        {.prior = "normal"},
        {.prior = "normal(alpha=1)", .shrink_intercept = true},
        {.prior = "normal(beta=1)"},
        {.coef = {COEF, 1}},
        {.coef = {COEF, 1}, .noise_sd = 1},
        {.coef = {COEF, 2}},
    };
    const double repeats[] = {1, 1, 1, 0.73, 1e5}, levels[] = {0.95, 0.2, 1 - 1e-7};
    size_t trials = 2600, answered = 0;
    for (size_t trial = 0; trial < trials; trial++) {
        cr_arena arena = {0};
        cr_random random = cr_random_stream(9, trial);
        size_t n = 1 + below(&random, 12), p = 1 + below(&random, MOST);
        double *rows = random_rows(n, p, &random, &arena);
        for (size_t i = below(&random, 4); i > 0; i--) distort(n, p, rows, &random);
        cr_moments moments = moments_of(n, p, rows, &arena);
        repeat(&moments, repeats[below(&random, CR_COUNT(repeats))]);
        const credo_prior *prior = &PRIORS[trial % CR_COUNT(PRIORS)];
        cr_regression regression = {
            &moments, prior->coef.count == 2 || below(&random, 3), NAMES, prior, NULL, NULL};
        const cr_posterior *posterior;
        credo_error err = {""};
        credo_status status = cr_posterior_solve(&regression, &arena, &posterior, &err);
        answered += status == CREDO_OK;
        if (status == CREDO_OK ? !is_usable(posterior, levels[below(&random, 3)], &random)
                               : status != CREDO_ESINGULAR)
            fail_msg("trial %zu (%g rows, %zu columns) %s", trial, moments.rows, p, err.message);
        cr_arena_free(&arena);
    }
    assert_true(answered > trials * 3 / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_prior_answers_or_refuses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
