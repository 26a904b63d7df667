/* The Gram kernels on small whole numbers, whose sums are exact in any order. */
#include "check.h"
#include "kernels/gram.h"
#include "math/random.h"

#include <stdlib.h>

enum { MOST_RUNS = 4, MOST_VIEWS = 700, TRIALS = 150 };

typedef struct {
    cr_random random;
    void *owned[MOST_RUNS + 3]; /* Each is no larger than needed, so a sanitizer sees an overrun. */
    size_t n_owned;
    cr_view views[MOST_VIEWS];
    double shift[MOST_VIEWS];
    cr_gram_rows rows;
} table;

static size_t below(table *t, size_t limit) { return cr_random_bits(&t->random) % limit; }

static double *whole_numbers(table *t, size_t count, int least) {
    double *numbers = malloc(count * sizeof *numbers);
    for (size_t i = 0; i < count; i++) numbers[i] = least + (int)below(t, 9);
    return t->owned[t->n_owned++] = numbers;
}

/* By columns or by rows, with or without a gap between rows, forwards or backwards. */
static void add_run(table *t, size_t height, size_t width) {
    bool by_rows = below(t, 3), backwards = below(t, 6) == 0;
    size_t stride = by_rows ? width + (below(t, 2) ? 0 : below(t, 20)) : 1;
    size_t spacing = by_rows ? 1 : height, last = (height - 1) * stride;
    const double *numbers = whole_numbers(t, last + (width - 1) * spacing + 1, -4);
    for (size_t j = 0; j < width; j++) {
        t->shift[t->rows.n_views] = (double)below(t, 3);
        t->views[t->rows.n_views++] = (cr_view){numbers + j * spacing + (backwards ? last : 0),
                                                backwards ? -(ptrdiff_t)stride : (ptrdiff_t)stride};
    }
}

static void make_table(table *t, int trial) {
    *t = (table){.random = cr_random_stream(1, (uint64_t)trial)};
    size_t widest = trial == 0 ? MOST_VIEWS : trial % 25 == 0 ? 90 : 13;
    size_t first = below(t, 70), count = trial == 0 ? 520 : 1 + below(t, trial % 2 ? 900 : 140);
    if (trial % 7 == 1) count = 128 * (1 + below(t, 6));
    size_t height = first + count;
    t->rows = (cr_gram_rows){.views = t->views, .first = first, .count = count};
    if (trial == 0) add_run(t, height, widest);
    for (size_t runs = trial ? 1 + below(t, MOST_RUNS) : 0; runs--;)
        add_run(t, height, 1 + below(t, widest));
    if (below(t, 3) == 0) t->rows.weights = whole_numbers(t, height, 1);
    if (below(t, 3) == 0) t->rows.counts = whole_numbers(t, height, 1);
    if (below(t, 3)) return;
    uint32_t *index = malloc(height * sizeof *index);
    for (size_t r = 0; r < height; r++) index[r] = (uint32_t)below(t, height);
    t->rows.index = t->owned[t->n_owned++] = index;
}

static void check_triangle(const cr_gram_rows *rows, size_t count, const double *shift,
                           const double *triangle) {
    size_t n = rows->n_views + 1;
    double *expected = calloc(cr_triangle(n), sizeof *expected), values[MOST_VIEWS + 1] = {1};
    for (size_t r = 0; r < count; r++) {
        size_t at = cr_gram_row(rows, r);
        double weight =
            (rows->weights ? rows->weights[at] : 1) * (rows->counts ? rows->counts[at] : 1);
        for (size_t j = 1; j < n; j++) values[j] = cr_at(rows->views[j - 1], at) - shift[j - 1];
        for (size_t i = 0, k = 0; i < n; i++)
            for (size_t j = 0; j <= i; j++) expected[k++] += weight * values[i] * values[j];
    }
    for (size_t k = 0; k < cr_triangle(n); k++) CHECK_ABS(triangle[k], expected[k], 0);
    free(expected);
}

static double *make_scratch(const cr_gram_kernels *kernels, size_t n_views) {
    return aligned_alloc(64, (kernels->scratch_size(n_views) / 8 + 1) * 64);
}

static void check_kernels(const cr_gram_kernels *kernels, const table *t) {
    const cr_gram_rows *rows = &t->rows;
    size_t size = cr_triangle(rows->n_views + 1);
    double *scratch = make_scratch(kernels, rows->n_views);
    double *sums = calloc(2 * size, sizeof *sums), chosen[MOST_VIEWS];
    kernels->plain(rows, t->shift, scratch, sums, NULL);
    check_triangle(rows, rows->count, t->shift, sums);
    assert_true(
        kernels->exact(rows, rows->n_views, scratch, chosen, (cr_sums){sums, sums + size}, NULL));
    check_triangle(rows, rows->count < CR_PANEL_ROWS ? rows->count : CR_PANEL_ROWS, chosen, sums);
    free(sums);
    free(scratch);
}

TEST(every_row_is_summed_once_in_any_layout) {
    static table t;
    for (int trial = 0; trial < TRIALS; trial++) {
        make_table(&t, trial);
        FOR_EACH_ISA
            check_kernels(CR_PICK(cr_gram, cr_isa_in_use()), &t);
        while (t.n_owned) free(t.owned[--t.n_owned]);
    }
}

/* 1e-200 squares to zero. It comes late, and beside a column that is really zero. */
TEST(a_square_that_underflows_leaves_a_trace) {
    enum { ROWS = 500, VIEWS = 12, SIZE = (VIEWS + 1) * (VIEWS + 2) / 2 };
    static double zeros[ROWS], tiny[ROWS] = {[400] = 1e-200};
    FOR_EACH_ISA
        for (size_t place = 0; place < VIEWS; place++) {
            const cr_gram_kernels *kernels = CR_PICK(cr_gram, cr_isa_in_use());
            cr_view views[VIEWS];
            for (size_t j = 0; j < VIEWS; j++) views[j] = (cr_view){j == place ? tiny : zeros, 1};
            double *scratch = make_scratch(kernels, VIEWS), triangle[SIZE] = {0};
            kernels->plain(&(cr_gram_rows){VIEWS, views, .count = ROWS}, NULL, scratch, triangle,
                           NULL);
            for (size_t j = 0; j < VIEWS; j++)
                assert_int_equal(triangle[cr_triangle(j + 1) + j + 1] > 0, j == place);
            free(scratch);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_summed_once_in_any_layout),
                                       cmocka_unit_test(a_square_that_underflows_leaves_a_trace)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
