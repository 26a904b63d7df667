#include "infer/linear/posterior.h"
#include "linear_rows.h"
#include "math/matrix.h"

enum { MOST = 8 };
static const char *const NAMES[MOST] = {"a", "b", "c", "d", "e", "f", "g", "h"};
static const double D6[] = {1, 1.1, 2, 1.9, 3, 3.2, 4, 3.8, 5, 5.3, 6, 5.7};

typedef struct {
    const cr_posterior *posterior;
    cr_estimate coefficients[MOST + 1], noise;
    double log_bayes_factor;
} solution;

static solution solve(size_t n, size_t p, const double *rows, bool intercept, credo_prior prior,
                      double level, cr_arena *arena) {
    cr_moments *moments = CR_NEW(arena, cr_moments, 1);
    *moments = moments_of(n, p, rows, arena);
    cr_regression regression = {moments, intercept, NAMES, &prior, NULL, NULL};
    solution s;
    CHECK_OK(cr_posterior_solve(&regression, arena, &s.posterior, err));
    s.posterior->methods->estimates(s.posterior, level, s.coefficients, &s.noise);
    s.log_bayes_factor = cr_posterior_log_bayes_factor(s.posterior, &regression);
    return s;
}

#define COEF(...)                                                                                  \
    { (const char *const[]){__VA_ARGS__}, CR_COUNT(((const char *const[]){__VA_ARGS__})) }

TEST(worked_values) {
    cr_arena arena = {0};
    solution s = solve(6, 1, D6, true, (credo_prior){0}, 0.95, &arena);
    CHECK_ABS(s.coefficients[0].sd, 0.3352895, 1e-7);
    CHECK_ABS(s.coefficients[1].lower, 0.79669005, 1e-8);
    CHECK_ABS(s.log_bayes_factor, 5.77963868, 1e-8);
    s = solve(6, 1, D6, true, (credo_prior){.prior = "jzs"}, 0.95, &arena);
    CHECK_ABS(s.log_bayes_factor, 5.77963868, 1e-8);
    s = solve(6, 1, D6, true, (credo_prior){.prior = "g"}, 0.95, &arena);
    CHECK_ABS(s.log_bayes_factor, 3.66748712, 1e-8);
    s = solve(6, 1, D6, true, (credo_prior){.prior = "normal(2,25)", .shrink_intercept = true},
              0.95, &arena);
    CHECK_ABS(s.coefficients[0].mean, 0.12663347, 1e-8);
    CHECK_ABS(s.coefficients[0].sd, 0.17974286, 1e-8);
    CHECK_ABS(s.posterior->log_evidence, -4.93375265, 1e-8);
    s = solve(6, 1, D6, false, (credo_prior){.prior = "normal"}, 0.95, &arena);
    CHECK_ABS(s.posterior->values[0].value, 1.013941, 1e-6);
    CHECK_ABS(s.posterior->log_evidence, -3.52086302, 1e-8);
    s = solve(6, 1, D6, true, (credo_prior){.coef = COEF("a=normal(2,0.1)"), .noise_sd = 0.25},
              0.95, &arena);
    CHECK_REL(s.coefficients[1].mean, (200 + 16 * 16.9) / (100 + 16 * 17.5), 1e-14);
    cr_arena_free(&arena);
}

static double curve_scale2(const cr_curve *curve, const double *row) {
    double whitened[MOST] = {0};
    for (size_t j = 0; j < curve->p; j++)
        cr_add_multiple(curve->p, row[j] - curve->centre[j], curve->root + j * curve->p, whitened);
    return curve->level_scale2 + cr_dot(curve->p, whitened, whitened);
}

static double value_at(const cr_curve *curve, double level, const double *slopes,
                       const double *row) {
    return level + cr_dot(curve->p, slopes, row) - cr_dot(curve->p, slopes, curve->centre);
}

#define CHECK_RATE(count, trials, rate)                                                            \
    CHECK_ABS((double)(count) / (trials), rate, 4.5 * sqrt((rate) * (1 - (rate)) / (trials)) + 1e-4)

static void check_draws(const solution *s, size_t p) {
    enum { DRAWS = 8000 };
    const cr_curve *curve = &s->posterior->curve;
    const double zero[MOST] = {0}, row[MOST] = {1, -2, 3, 0.5, 1, 0, -1, 2};
    double mean = value_at(curve, curve->level, curve->slopes, row), squares = 0;
    int below[MOST + 2] = {0}, above[MOST + 2] = {0}, positive[MOST + 1] = {0};
    cr_random random = cr_random_stream(5, 0);
    for (int i = 0; i < DRAWS; i++) {
        double scratch[2 * MOST], w[MOST + 2], level;
        s->posterior->methods->draw(s->posterior, &random, scratch, &level, w + 1, w + p + 1);
        w[0] = value_at(curve, level, w + 1, zero);
        squares += pow(value_at(curve, level, w + 1, row) - mean, 2);
        for (size_t c = 0; c <= p + 1; c++) {
            const cr_estimate *e = c <= p ? &s->coefficients[c] : &s->noise;
            below[c] += w[c] < e->lower;
            above[c] += w[c] > e->upper;
            if (c <= p) positive[c] += w[c] > 0;
        }
    }
    for (size_t c = 0; c <= p + (s->noise.lower < s->noise.upper); c++) {
        CHECK_RATE(below[c], DRAWS, 0.1);
        CHECK_RATE(above[c], DRAWS, 0.1);
        if (c <= p) CHECK_RATE(positive[c], DRAWS, s->coefficients[c].p_positive);
    }
    double spread = cr_t_spread(s->posterior->df);
    CHECK_REL(sqrt(squares / DRAWS), spread * sqrt(curve_scale2(curve, row)), 0.06);
    CHECK_REL(spread * sqrt(curve_scale2(curve, zero)), s->coefficients[0].sd, 1e-9);
    CHECK_REL(value_at(curve, curve->level, curve->slopes, zero), s->coefficients[0].mean, 1e-9);
}

TEST(draws_marginals_and_curve_agree) {
    const credo_prior priors[] = {
        {.prior = "flat"},
        {.prior = "flat", .noise_sd = 2},
        {.prior = "g(3)"},
        {.prior = "jzs(0.5)"},
        {.prior = "jzs", .noise_sd = 2},
        {.prior = "ridge"},
        {.prior = "ridge", .noise_sd = 2},
        {.prior = "normal(1, 0.5)", .shrink_intercept = true},
        {.prior = "nig(1, 2, 3, 4)"},
        {.coef = COEF("b=normal(3, 0.5)")},
        {.coef = COEF("c=normal(0, 1)", "(Intercept)=normal(-2, 0.7)")},
        {.coef = COEF("(Intercept)=normal(-2, 0.7)"), .noise_sd = 2},
    };
    cr_arena arena = {0};
    cr_random random = cr_random_stream(6, 0);
    double *rows = random_rows(14, 3, &random, &arena);
    for (double *row = rows; row < rows + 14 * 4; row += 4) {
        row[0] += 2;
        row[1] += row[0];
        row[3] += row[0];
    }
    for (size_t i = 0; i < CR_COUNT(priors); i++) {
        solution s = solve(14, 3, rows, true, priors[i], 0.8, &arena);
        check_draws(&s, 3);
    }
    solution wide =
        solve(8, 8, random_rows(8, 8, &random, &arena), true, (credo_prior){0}, 0.8, &arena);
    assert_string_equal(wide.posterior->prior, "ridge");
    check_draws(&wide, 8);
    cr_arena_free(&arena);
}

/* Each sets the slopes from its prior, and returns the noise sd. The improper priors of the
 * intercept and the noise are invariant ones, under which any fixed value covers exactly. */
typedef double (*truth)(const cr_moments *moments, cr_random *random, double *slopes);

static double independent(size_t p, double mean, double sd, cr_random *random, double *slopes) {
    for (size_t j = 0; j < p; j++) slopes[j] = mean + sd * cr_random_normal(random);
    return 10;
}

static double normal_truth(const cr_moments *m, cr_random *random, double *slopes) {
    return independent(m->p, 0, 5, random, slopes);
}

static double nig_truth(const cr_moments *m, cr_random *random, double *slopes) {
    double sd = sqrt(50 / cr_random_gamma(random, 2));
    independent(m->p, 1, sd / 2, random, slopes);
    return sd;
}

static double ridge_truth(const cr_moments *m, cr_random *random, double *slopes) {
    double tau = tan(M_PI / 2 * cr_random_uniform(random)) / sqrt((double)m->p);
    independent(m->p, 0, 10 * tau, random, slopes);
    for (size_t j = 0; j < m->p; j++) slopes[j] /= sqrt(cr_moment(m, j, j, true).hi / m->rows);
    return 10;
}

static double zellner(const cr_moments *m, double g, cr_random *random, double *slopes) {
    double factor[MOST * MOST];
    for (size_t i = 0; i < m->p * m->p; i++) factor[i] = cr_moment(m, i / m->p, i % m->p, true).hi;
    assert_int_equal(cr_cholesky(m->p, factor), m->p);
    independent(m->p, 0, 10 * sqrt(g), random, slopes);
    cr_invert_triangle(m->p, factor, 1);
    for (size_t i = 0; i < m->p; i++)
        slopes[i] = cr_dot(m->p - i, factor + i * m->p + i, slopes + i);
    return 10;
}

static double g_truth(const cr_moments *m, cr_random *random, double *slopes) {
    return zellner(m, 2, random, slopes);
}

static double jzs_truth(const cr_moments *m, cr_random *random, double *slopes) {
    return zellner(m, m->rows * 0.04 / 2 / cr_random_gamma(random, 0.5), random, slopes);
}

/* Spread evenly over many powers of ten, as the prior 1 / variance has it. */
static double coef_truth(const cr_moments *m, cr_random *random, double *slopes) {
    independent(m->p, 0, 5, random, slopes);
    return exp(24 * cr_random_uniform(random) - 10);
}

static void check_coverage(credo_prior prior, truth draw_truth, size_t n, size_t p) {
    enum { TRIALS = 600 };
    int slope = 0, intercept = 0, noise = 0;
    cr_random random = cr_random_stream(7, 0);
    for (int trial = 0; trial < TRIALS; trial++) {
        cr_arena arena = {0};
        double *rows = random_rows(n, p, &random, &arena), slopes[MOST];
        for (size_t i = 0; i < n; i++) rows[i * (p + 1)] += 2 + rows[i * (p + 1) + 1];
        cr_moments design = moments_of(n, p, rows, &arena);
        double sd = draw_truth(&design, &random, slopes);
        for (double *row = rows; row < rows + n * (p + 1); row += p + 1)
            row[p] = 3 + cr_dot(p, row, slopes) + sd * row[p];
        solution s = solve(n, p, rows, true, prior, 0.8, &arena);
        intercept += s.coefficients[0].lower < 3 && 3 < s.coefficients[0].upper;
        slope += s.coefficients[1].lower < slopes[0] && slopes[0] < s.coefficients[1].upper;
        noise += s.noise.lower < sd && sd < s.noise.upper;
        cr_arena_free(&arena);
    }
    CHECK_RATE(slope, TRIALS, 0.8);
    CHECK_RATE(intercept, TRIALS, 0.8);
    if (prior.noise_sd == 0) CHECK_RATE(noise, TRIALS, 0.8);
}

TEST(intervals_cover_truths_drawn_from_the_prior) {
    credo_strings coef = COEF("a=normal(0,5)", "b=normal(0,5)");
    check_coverage((credo_prior){.prior = "normal(alpha=0.04)", .noise_sd = 10}, normal_truth, 5,
                   6);
    check_coverage((credo_prior){.prior = "nig(1, 4, 2, 50)"}, nig_truth, 5, 3);
    check_coverage((credo_prior){.prior = "ridge"}, ridge_truth, 7, 2);
    check_coverage((credo_prior){.prior = "ridge"}, ridge_truth, 4, 5);
    check_coverage((credo_prior){.prior = "g(2)"}, g_truth, 7, 3);
    check_coverage((credo_prior){.prior = "jzs(0.2)"}, jzs_truth, 7, 3);
    check_coverage((credo_prior){.coef = coef, .noise_sd = 10}, normal_truth, 2, 2);
    check_coverage((credo_prior){.coef = coef}, coef_truth, 6, 2);
}

/* Rows of a graded matrix are orthogonal, and their lengths multiply to its determinant. */
TEST(small_singular_values_keep_their_digits) {
    cr_random random = cr_random_stream(8, 0);
    for (size_t n = 6; n < 100; n *= 3) {
        cr_arena arena = {0};
        double *rows = random_rows(n, n - 1, &random, &arena), log_determinant = 0;
        for (size_t j = 0; j < n; j++) {
            double scale = pow(10, 24 * cr_random_uniform(&random) - 12);
            for (size_t i = 0; i < n; i++)
                rows[i * n + j] = scale * (i == j ? 2 : i < j ? rows[i * n + j] / 2 : 0);
            log_determinant += log(2 * scale);
        }
        CHECK_OK(cr_orthogonalise(n, n, n, rows, 1, err));
        for (double *a = rows; a < rows + n * n; a += n) {
            log_determinant -= log(cr_dot(n, a, a)) / 2;
            for (double *b = rows; b < a; b += n)
                CHECK_ABS(cr_dot(n, a, b) / sqrt(cr_dot(n, a, a) * cr_dot(n, b, b)), 0, 1e-11);
        }
        CHECK_ABS(log_determinant, 0, 1e-11);
        cr_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(worked_values),
        cmocka_unit_test(draws_marginals_and_curve_agree),
        cmocka_unit_test(intervals_cover_truths_drawn_from_the_prior),
        cmocka_unit_test(small_singular_values_keep_their_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
