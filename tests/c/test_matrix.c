/* Each result is checked against its definition, summed in long double, and then has to come out
 * the same to the bit on several threads. */
#include "base/memory.h"
#include "check.h"
#include "math/matrix.h"
#include "math/random.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 3 };

/* Either side of a tile and of a block, and large enough for threads. */
static const size_t ORDERS[] = {1, 2, 8, 9, 25, 121, 122, 395};
#define FOR_EACH_ORDER(n) for (size_t i_ = 0, n; i_ < CR_COUNT(ORDERS) && ((n) = ORDERS[i_]); i_++)

static double *normals(size_t count, cr_arena *arena) {
    cr_random random = cr_random_stream(count, 0);
    double *numbers = CR_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) numbers[i] = cr_random_normal(&random);
    return numbers;
}

static double *copy(const double *numbers, size_t count, cr_arena *arena) {
    return cr_arena_copy(arena, numbers, count, sizeof *numbers);
}

static double entry(cr_operand x, size_t i, size_t j) {
    return x.transposed ? x.data[j * x.stride + i] : x.data[i * x.stride + j];
}

static double product_entry(cr_operand a, cr_operand b, size_t k, size_t i, size_t j) {
    long double sum = 0;
    for (size_t l = 0; l < k; l++) sum += (long double)entry(a, i, l) * entry(b, l, j);
    return (double)sum;
}

/* Large results are sampled, at a step that meets every row and every column. */
static size_t step_for(size_t count) { return count > 20000 ? 37 : count > 2000 ? 7 : 1; }

static void check_product(size_t m, size_t n, size_t k, int variant) {
    bool across_a = variant & 1, across_b = variant & 2;
    cr_arena arena = {0};
    size_t stride = n + 1, size = m * stride;
    double *b = normals(k * n, &arena), *before = normals(size, &arena);
    for (size_t i = 0; variant % 3 == 0 && i < k * n; i++) /* A band, with zeros at both ends. */
        if (llabs((long long)(across_b ? i % k - i / k : i / n - i % n)) > 9) b[i] = 0;
    cr_product job = {m,
                      n,
                      k,
                      {normals(m * k, &arena), across_a ? m : k, across_a},
                      {b, across_b ? k : n, across_b},
                      copy(before, size, &arena),
                      stride,
                      variant & 4,
                      variant & 8};
    cr_product_run(job, 1);
    const double *alone = job.c;
    for (size_t at = 0; at < size; at += step_for(size)) {
        size_t i = at / stride, j = at % stride;
        if (job.upper && j < i && j < n) continue;
        double sum = j < n ? product_entry(job.a, job.b, k, i, j) : 0;
        CHECK_ABS(alone[at], job.subtract || j == n ? before[at] - sum : sum,
                  16 * (double)k * DBL_EPSILON);
    }
    job.c = copy(before, size, &arena);
    cr_product_run(job, THREADS);
    assert_memory_equal(job.c, alone, size * sizeof *alone);
    cr_arena_free(&arena);
}

TEST(products_of_every_shape) {
    static const size_t shapes[][3] = {{1, 1, 1},   {3, 5, 0},     {0, 5, 2},      {9, 25, 7},
                                       {7, 2, 193}, {2, 130, 390}, {197, 123, 201}};
    FOR_EACH_ISA
        for (size_t s = 0; s < CR_COUNT(shapes); s++)
            for (int variant = 0; variant < 16; variant++)
                check_product(shapes[s][0], shapes[s][1], shapes[s][2], variant);
}

/* Upper triangular and well conditioned. Every `gap`th row is zero. */
static double *triangle(size_t n, size_t gap, cr_arena *arena) {
    double *r = normals(n * n, arena);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            r[i * n + j] =
                j < i || i % gap == gap - 1 ? 0 : (j == i) + r[i * n + j] / 8 / sqrt((double)n);
    return r;
}

/* R'R, with NaN in the triangle that must not be read. */
static double *square_of(size_t n, const double *r, cr_arena *arena) {
    double *a = CR_NEW(arena, double, n *n);
    cr_multiply(n, n, n, r, true, r, false, a);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++) a[i * n + j] = NAN;
    return a;
}

TEST(cholesky_recovers_a_factor_with_zero_rows) {
    FOR_EACH_ISA
        FOR_EACH_ORDER (n) {
            cr_arena arena = {0};
            double *r = triangle(n, 7, &arena), *a = square_of(n, r, &arena);
            double *threaded = copy(a, n * n, &arena), *floors = CR_NEW(&arena, double, n);
            for (size_t i = 0; i < n; i++) floors[i] = 1e-9;
            cr_cholesky_skipping(n, a, floors, 1);
            cr_cholesky_skipping(n, threaded, floors, THREADS);
            for (size_t i = 0; i < n * n; i++) CHECK_ABS(a[i], r[i], r[i] == 0 ? 0 : 1e-14);
            assert_memory_equal(a, threaded, n * n * sizeof *a);
            cr_arena_free(&arena);
        }
}

TEST(cholesky_says_where_it_failed) {
    FOR_EACH_ORDER (n) {
        cr_arena arena = {0};
        double *a = square_of(n, triangle(n, SIZE_MAX, &arena), &arena);
        assert_int_equal(cr_cholesky(n, copy(a, n * n, &arena)), n);
        a[(n - 1) * (n + 1)] = -1;
        assert_int_equal(cr_cholesky(n, copy(a, n * n, &arena)), n - 1);
        a[n / 2] = NAN;
        assert_int_equal(cr_cholesky(n, a), n / 2);
        cr_arena_free(&arena);
    }
}

static void check_identity(size_t n, cr_operand a, cr_operand b) {
    for (size_t at = 0; at < n * n; at += step_for(n * n))
        CHECK_ABS(product_entry(a, b, n, at / n, at % n), at / n == at % n, 1e-14);
}

TEST(a_triangle_times_its_inverse_is_the_identity) {
    FOR_EACH_ISA
        FOR_EACH_ORDER (n) {
            cr_arena arena = {0};
            double *r = triangle(n, SIZE_MAX, &arena), *inverse = copy(r, n * n, &arena);
            double *threaded = copy(r, n * n, &arena);
            cr_invert_triangle(n, inverse, 1);
            cr_invert_triangle(n, threaded, THREADS);
            check_identity(n, (cr_operand){r, n, false}, (cr_operand){inverse, n, false});
            for (size_t i = 0; i < n * n; i++) assert_true(r[i] != 0 || inverse[i] == 0);
            assert_memory_equal(inverse, threaded, n * n * sizeof *r);
            cr_arena_free(&arena);
        }
}

/* min(i, j) has the eigenvalues 1 / (4 sin^2((2k - 1) pi / (4n + 2))). Cut loose from its first row
 * and column, it needs a reflector that is the identity. */
static void check_eigen(size_t n, size_t loose, double scale) {
    cr_arena arena = {0};
    double *a = CR_NEW(&arena, double, n *n), *values = CR_NEW(&arena, double, n);
    double *vectors = CR_NEW(&arena, double, n *n), *threaded = CR_NEW(&arena, double, n *n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) a[i * n + j] = scale * (double)((i < j ? i : j) + 1 - loose);
    CHECK_OK(cr_eigen(n, copy(a, n * n, &arena), values, vectors, 1, err));
    CHECK_OK(cr_eigen(n, copy(a, n * n, &arena), values, threaded, THREADS, err));
    assert_memory_equal(vectors, threaded, n * n * sizeof *a);
    cr_operand v = {vectors, n, false};
    check_identity(n, v, (cr_operand){vectors, n, true});
    double tolerance = 1e-14 * values[n - 1];
    for (size_t k = loose; k < n; k++) {
        double sine = sin((double)(2 * (n - k) - 1) * M_PI / (double)(4 * (n - loose) + 2));
        CHECK_ABS(values[k], scale / (4 * sine * sine), tolerance);
    }
    for (size_t at = 0; at < n * n; at += step_for(n * n))
        CHECK_ABS(product_entry(v, (cr_operand){a, n, false}, n, at / n, at % n),
                  values[at / n] * vectors[at], tolerance);
    cr_arena_free(&arena);
}

TEST(eigenvalues_known_on_paper) {
    FOR_EACH_ISA
        FOR_EACH_ORDER (n) check_eigen(n, n % 2, 1);
    check_eigen(122, 0, 1e-280);
    check_eigen(122, 0, 1e280);
}

/* The given rows are the first of the discrete cosine transform's. */
static void check_basis(size_t m, size_t n) {
    size_t stride = n + 2;
    cr_arena arena = {0};
    double *rows = CR_NEW(&arena, double, n *stride);
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++)
            rows[i * stride + j] =
                sqrt((i ? 2 : 1) / (double)n) *
                cos(M_PI * (double)(i * (2 * j + 1) % (4 * n)) / (double)(2 * n));
    double *threaded = copy(rows, n * stride, &arena);
    CHECK_OK(cr_complete_basis(m, n, stride, rows, 1, err));
    assert_memory_equal(rows, threaded, m * stride * sizeof *rows);
    CHECK_OK(cr_complete_basis(m, n, stride, threaded, THREADS, err));
    assert_memory_equal(rows, threaded, n * stride * sizeof *rows);
    check_identity(n, (cr_operand){rows, stride, false}, (cr_operand){rows, stride, true});
    cr_arena_free(&arena);
}

TEST(a_completed_basis_is_orthonormal) {
    FOR_EACH_ISA
        FOR_EACH_ORDER (n) check_basis(n / 2, n);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_of_every_shape),
        cmocka_unit_test(cholesky_recovers_a_factor_with_zero_rows),
        cmocka_unit_test(cholesky_says_where_it_failed),
        cmocka_unit_test(a_triangle_times_its_inverse_is_the_identity),
        cmocka_unit_test(eigenvalues_known_on_paper),
        cmocka_unit_test(a_completed_basis_is_orthonormal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
