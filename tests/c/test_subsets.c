/* The enumeration and the search, against least squares on each subset in turn. */
#include "check.h"

#include "infer/linear/bayes_factor.h"
#include "infer/subsets/average.h"
#include "math/matrix.h"

#include <stdlib.h>
#include <string.h>

enum { MOST = 140 };

typedef struct {
    cr_arena arena;
    cr_moments moments;
    cr_term_columns terms[MOST];
    bool always[MOST];
    cr_selection selection;
    cr_space space;
} problem;

/* Neighbouring columns are correlated, every third matters, and the last may repeat the first. */
static void simulate(problem *out, size_t rows, size_t p, double noise, bool repeat) {
    *out = (problem){.moments = {.p = p, .rows = (double)rows, .mean_weight = 1}};
    cr_dd *mean = out->moments.mean = CR_NEW(&out->arena, cr_dd, p + 1);
    cr_dd *scatter = out->moments.scatter = CR_NEW(&out->arena, cr_dd, cr_packed(p + 1, 0));
    cr_random random = cr_random_stream(rows, p);
    for (size_t r = 0; r < rows; r++) {
        double x[MOST + 1], y = noise * cr_random_normal(&random);
        for (size_t j = 0; j < p; j++) {
            x[j] = 1 + cr_random_normal(&random) + (j ? 0.6 * x[j - 1] : 0);
            if (repeat && j == p - 1) x[j] = x[0];
            y += j % 3 ? 0 : 0.4 * x[j];
        }
        x[p] = y;
        for (size_t i = 0; i <= p; i++) {
            mean[i] = cr_dd_add(mean[i], cr_dd_div(cr_dd_of(x[i]), cr_dd_of((double)rows)));
            for (size_t j = 0; j <= i; j++)
                scatter[cr_packed(i, j)] =
                    cr_dd_add(scatter[cr_packed(i, j)], cr_two_product(x[i], x[j]));
        }
    }
    for (size_t i = 0; i <= p; i++)
        for (size_t j = 0; j <= i; j++)
            scatter[cr_packed(i, j)] =
                cr_dd_sub(scatter[cr_packed(i, j)],
                          cr_dd_mul(cr_dd_of((double)rows), cr_dd_mul(mean[i], mean[j])));
    for (size_t j = 0; j < p; j++) out->terms[j] = (cr_term_columns){.first = j, .count = 1};
    out->selection =
        (cr_selection){&out->moments, true, out->terms, p, out->always, {false, NAN}, .top = 3};
}

/* Terms of the given widths. Term 3 needs terms 0 and 1, and term 5 needs terms 1 and 2. */
static void group_columns(problem *q, const size_t *widths, size_t count) {
    static const size_t MARGINS[] = {0, 1, 2};
    for (size_t t = 0, first = 0; t < count; first += widths[t++])
        q->terms[t] = (cr_term_columns){.first = first,
                                        .count = widths[t],
                                        .margins = MARGINS + (t == 5),
                                        .n_margins = t == 3 || t == 5 ? 2 : 0};
    q->selection.n_terms = count;
}

static bool is_allowed(const cr_space *space, uint64_t model) {
    size_t places[MOST];
    for (size_t t = 0; t < space->n_terms; t++)
        for (size_t m = 0; m < space->terms[t].n_margins; m++)
            if (cr_has(&model, t) && !cr_has(&model, space->terms[t].margins[m])) return false;
    return (double)cr_model_places(space, &model, places) < space->df;
}

static double log_weight(const cr_space *space, uint64_t model, const cr_least_squares *fit) {
    cr_slope_prior prior = space->selection.prior;
    double total = fit->explained + fit->residual, rank = (double)fit->rank;
    double scale = space->selection.moments->rows * prior.value * prior.value;
    return space->log_prior[cr_model_size(space, &model)] +
           (prior.fixed ? cr_g_log_bayes_factor(prior.value, space->df, rank, fit->residual / total)
                        : cr_jzs_log_bayes_factor(scale, space->df, rank, fit->explained / total,
                                                  fit->residual / total));
}

static void check_enumeration(problem *q, double tolerance) {
    const cr_space *space = &q->space;
    cr_findings found;
    cr_average *average;
    CHECK_OK(cr_space_create(&q->selection, &q->arena, &q->space, err));
    CHECK_OK(cr_find_subsets(space, &q->arena, &found, err));
    CHECK_OK(cr_average_create(space, &found, &q->arena, &average, err));
    double total = 0, count = 0, inclusion[MOST] = {0}, sums[MOST + 1] = {0},
           squares[MOST + 1] = {0};
    double best = found.best.items[0].log_weight, highest = -INFINITY;
    for (uint64_t model = 0; model >> space->n_terms == 0; model++) {
        if (!is_allowed(space, model)) continue;
        cr_member member;
        CHECK_OK(cr_member_solve(space, &model, &q->arena, &member, err));
        double relative = log_weight(space, model, &member.fit) - best, weight = exp(relative);
        highest = fmax(highest, relative);
        total += weight;
        count++;
        for (size_t t = 0; t < space->n_terms; t++) inclusion[t] += weight * cr_has(&model, t);
        for (size_t j = 0; j <= q->moments.p; j++) {
            ptrdiff_t at = cr_member_find(&member, j);
            cr_part parts[CR_MOST_PARTS] = {{1, 0, 0}};
            if (at >= 0) cr_member_parts(&member, (size_t)at, space->df, parts);
            for (const cr_part *part = parts; part < parts + CR_MOST_PARTS; part++) {
                double gap = part->mean - average->means[j];
                sums[j] += weight * part->share * gap;
                squares[j] += weight * part->share * (gap * gap + part->sd * part->sd);
            }
        }
    }
    CHECK_ABS(found.evaluated, count, 0);
    CHECK_ABS(highest, 0, tolerance);
    CHECK_REL(found.best.items[0].probability, 1 / total, tolerance);
    for (size_t t = 0; t < space->n_terms; t++)
        CHECK_REL(found.inclusion[t], inclusion[t] / total, tolerance);
    for (size_t j = 0; j <= q->moments.p; j++) {
        CHECK_ABS(sums[j] / total, 0, tolerance * average->sds[j]);
        CHECK_REL(average->sds[j], sqrt(squares[j] / total), tolerance);
    }
}

static void check_both_priors(problem *q, double tolerance) {
    FOR_EACH_ISA
        for (int variant = 0; variant < 2; variant++) {
            q->selection.prior.fixed = q->selection.uniform = variant;
            check_enumeration(q, tolerance);
        }
    cr_arena_free(&q->arena);
}

TEST(every_size_of_tree_matches_brute_force) {
    problem q;
    for (size_t p = 0; p <= 9; p++) {
        simulate(&q, 40, p, 1, false);
        check_both_priors(&q, 1e-9);
    }
}

TEST(whole_terms_margins_and_fixed_terms_match_brute_force) {
    problem q;
    for (size_t always = 3; always <= 4; always++) {
        simulate(&q, 60, 18, 1, false);
        group_columns(&q, (size_t[]){1, 2, 1, 2, 3, 2, 1, 2, 2, 2}, 10);
        q.always[always] = true;
        check_both_priors(&q, 1e-9);
    }
}

TEST(a_very_wide_term_matches_brute_force) {
    problem q;
    simulate(&q, 400, 135, 2, false);
    group_columns(&q, (size_t[]){1, 1, 1, 1, 129, 2}, 6);
    check_both_priors(&q, 1e-8);
}

TEST(repeated_columns_and_scarce_rows_match_brute_force) {
    problem q;
    simulate(&q, 30, 9, 1, true);
    check_both_priors(&q, 1e-9);
    simulate(&q, 6, 10, 1, false);
    check_both_priors(&q, 1e-8);
}

TEST(an_almost_perfect_fit_keeps_its_digits) {
    problem q;
    simulate(&q, 30, 8, 1e-8, false);
    check_both_priors(&q, 1e-5); /* A slope's sd is 1e-8 of it, which leaves a double 7 digits. */
}

TEST(the_table_matches_the_integral) {
    const double rows[] = {5, 30, 1e4, 1e9}, scales[] = {0.01, 1, 30};
    for (size_t i = 0; i < CR_COUNT(rows) * CR_COUNT(scales); i++) {
        problem q;
        double n = rows[i / 3], r = scales[i % 3];
        simulate(&q, 30, 20, 1e-6, false);
        q.moments.rows = n;
        q.selection.prior.value = r;
        CHECK_OK(cr_space_create(&q.selection, &q.arena, &q.space, err));
        for (size_t k = 1; k <= q.space.room; k++)
            for (int step = 0; step < 60; step++) {
                double z = 25 * pow(0.75, step);
                CHECK_ABS(q.space.kernels->score(&q.space.scorer, exp(-z), k).log_bayes_factor,
                          cr_jzs_log_bayes_factor(n * r * r, n - 1, (double)k, -expm1(-z), exp(-z)),
                          2e-9 + 1e-15 * n * (1 + z));
            }
        cr_arena_free(&q.arena);
    }
}

TEST(the_search_agrees_with_the_enumeration) {
    for (int shape = 0; shape < 3; shape++) {
        problem q;
        cr_findings exact, searched;
        simulate(&q, shape == 2 ? 7 : 50, shape == 1 ? 16 : 9, 1, shape == 0);
        if (shape == 1) group_columns(&q, (size_t[]){1, 2, 1, 2, 3, 2, 1, 2, 1, 1}, 10);
        CHECK_OK(cr_space_create(&q.selection, &q.arena, &q.space, err));
        CHECK_OK(cr_enumerate_subsets(&q.space, &q.arena, &exact, err));
        CHECK_OK(cr_search_subsets(&q.space, &q.arena, &searched, err));
        for (size_t t = 0; t < q.space.n_terms; t++) {
            CHECK_ABS(searched.errors[t], 0, CR_AGREEMENT);
            CHECK_ABS(searched.inclusion[t], exact.inclusion[t], 0.01);
        }
        CHECK_ABS(searched.best.items[0].log_weight, exact.best.items[0].log_weight, 1e-9);
        CHECK_REL(searched.best.items[0].probability, exact.best.items[0].probability, 0.1);
        cr_arena_free(&q.arena);
    }
}

static bool stop_at_task(void *task, const credo_progress *progress) {
    return strcmp(progress->task, task) != 0;
}

TEST(long_runs_stop_when_asked) {
    for (int search = 0; search < 2; search++) {
        problem q;
        cr_findings found;
        simulate(&q, 100, search ? 70 : 28, 1, false);
        q.selection.run =
            &(credo_run){sizeof(credo_run), 2, stop_at_task, search ? "searching" : "averaging"};
        CHECK_OK(cr_space_create(&q.selection, &q.arena, &q.space, err));
        assert_int_equal(cr_find_subsets(&q.space, &q.arena, &found, NULL), CREDO_ECANCELLED);
        cr_arena_free(&q.arena);
    }
}

TEST(damaged_findings_are_refused) {
    problem q;
    cr_findings found;
    cr_buffer packed = {0};
    simulate(&q, 20, 3, 1, false);
    CHECK_OK(cr_space_create(&q.selection, &q.arena, &q.space, err));
    CHECK_OK(cr_find_subsets(&q.space, &q.arena, &found, err));
    cr_findings_pack(&q.space, &found, &packed);
    double *numbers = (double *)packed.data;
    size_t count = packed.size / sizeof *numbers;
    CHECK_OK(cr_findings_unpack(&q.space, numbers, count, &q.arena, &found, err));
    for (size_t i = 0; i < count; i++) {
        double kept = numbers[i];
        assert_int_equal(cr_findings_unpack(&q.space, numbers, i, &q.arena, &found, NULL),
                         CREDO_EDATA);
        numbers[i] = NAN;
        assert_int_equal(cr_findings_unpack(&q.space, numbers, count, &q.arena, &found, NULL),
                         CREDO_EDATA);
        numbers[i] = kept;
    }
    cr_buffer_free(&packed);
    cr_arena_free(&q.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_of_tree_matches_brute_force),
        cmocka_unit_test(whole_terms_margins_and_fixed_terms_match_brute_force),
        cmocka_unit_test(a_very_wide_term_matches_brute_force),
        cmocka_unit_test(repeated_columns_and_scarce_rows_match_brute_force),
        cmocka_unit_test(an_almost_perfect_fit_keeps_its_digits),
        cmocka_unit_test(the_table_matches_the_integral),
        cmocka_unit_test(the_search_agrees_with_the_enumeration),
        cmocka_unit_test(long_runs_stop_when_asked),
        cmocka_unit_test(damaged_findings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
