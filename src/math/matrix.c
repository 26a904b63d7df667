/* LAPACK is column-major, so it sees the transpose: our upper triangle is its lower one. */
#include "math/matrix.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

/* The trailing sizes are the lengths of Fortran's character arguments. */
void dpotrf_(const char *, const int *, double *, const int *, int *, size_t);
void dtrtri_(const char *, const char *, const int *, double *, const int *, int *, size_t, size_t);
void dsyevd_(const char *, const char *, const int *, double *, const int *, double *, double *,
             const int *, int *, const int *, int *, size_t, size_t);
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *, size_t, size_t);
void dtrsm_(const char *, const char *, const char *, const char *, const int *, const int *,
            const double *, const double *, const int *, double *, const int *, size_t, size_t,
            size_t, size_t);
void dsyrk_(const char *, const char *, const int *, const int *, const double *, const double *,
            const int *, const double *, double *, const int *, size_t, size_t);
void dgeqrf_(const int *, const int *, double *, const int *, double *, double *, const int *,
             int *);
void dormqr_(const char *, const char *, const int *, const int *, const int *, const double *,
             const int *, const double *, double *, const int *, double *, const int *, int *,
             size_t, size_t);

/* Single-threaded OpenBLAS shares its work buffers between callers without locking them. */
static pthread_mutex_t lapack_lock = PTHREAD_MUTEX_INITIALIZER;

static void hold(void) { pthread_mutex_lock(&lapack_lock); }
static void leave_lapack(void) { pthread_mutex_unlock(&lapack_lock); }
static void guard_forks(void) { pthread_atfork(hold, leave_lapack, leave_lapack); }

static void enter_lapack(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    hold();
}

size_t cr_cholesky(size_t n, double *a) {
    int order = (int)n, info = 0;
    if (n == 0) return 0;
    enter_lapack();
    dpotrf_("L", &order, a, &order, &info, 1);
    leave_lapack();
    for (size_t i = 0; i < n; i++) memset(a + i * n, 0, i * sizeof *a);
    size_t done = 0, claimed = info ? (size_t)info - 1 : n;
    while (done < claimed && a[done * n + done] > 0) done++; /* OpenBLAS lets NaN through. */
    return done;
}

/* A skipped row is left as that of the identity, so that the block can be solved with. False if all
 * are. */
static bool factor_block(size_t n, size_t stride, double *a, const double *floors, bool *skipped) {
    bool any = false;
    for (size_t k = 0; k < n; k++) {
        double *row = a + k * stride;
        skipped[k] = !(row[k] > floors[k]);
        any |= !skipped[k];
        row[k] = skipped[k] ? 1 : sqrt(row[k]);
        for (size_t j = k + 1; j < n; j++) row[j] = skipped[k] ? 0 : row[j] / row[k];
        for (size_t i = k + 1; i < n; i++)
            cr_add_multiple(n - i, -row[i], row + i, a + i * stride + i);
    }
    return any;
}

void cr_cholesky_skipping(size_t n, double *a, const double *floors) {
    enum { BLOCK = 96 };
    const double one = 1, minus_one = -1;
    const int stride = (int)n;
    enter_lapack();
    for (size_t first = 0; first < n; first += BLOCK) {
        size_t size = cr_smaller(n - first, BLOCK);
        int height = (int)size, rest = (int)(n - first - size);
        double *block = a + first * (n + 1), *panel = block + size;
        bool skipped[BLOCK];
        if (!factor_block(size, n, block, floors + first, skipped)) rest = 0;
        if (rest)
            dtrsm_("R", "L", "T", "N", &rest, &height, &one, block, &stride, panel, &stride, 1, 1,
                   1, 1);
        for (size_t k = 0; k < size; k++)
            if (skipped[k]) memset(a + (first + k) * n, 0, n * sizeof *a);
        if (rest)
            dsyrk_("L", "N", &rest, &height, &minus_one, panel, &stride, &one, panel + size * n,
                   &stride, 1, 1);
    }
    leave_lapack();
}

void cr_invert_triangle(size_t n, double *r) {
    int order = (int)n, info = 0;
    if (n == 0) return;
    enter_lapack();
    dtrtri_("L", "N", &order, r, &order, &info, 1, 1);
    leave_lapack();
}

credo_status cr_eigen(size_t n, double *a, double *values, credo_error *err) {
    if (n == 0) return CREDO_OK;
    int order = (int)n, info = 0;
    int n_work = 1 + 6 * order + 2 * order * order, n_indices = 3 + 5 * order;
    cr_arena arena = {0};
    double *work = CR_NEW(&arena, double, (size_t)n_work);
    int *indices = CR_NEW(&arena, int, (size_t)n_indices);
    credo_status status = arena.failed ? cr_no_memory(err) : CREDO_OK;
    if (status == CREDO_OK) {
        enter_lapack();
        dsyevd_("V", "L", &order, a, &order, values, work, &n_work, indices, &n_indices, &info, 1,
                1);
        leave_lapack();
    }
    if (info) status = cr_fail(err, CREDO_ESINGULAR, "an eigendecomposition did not converge");
    cr_arena_free(&arena);
    return status;
}

/* dorgqr would do, but takes the reflectors one by one unless there are many. */
credo_status cr_complete_basis(size_t m, size_t n, double *rows, credo_error *err) {
    if (m == n) return CREDO_OK;
    int given = (int)m, order = (int)n, rest = order - given, info = 0;
    int n_work = 64 * (order + 65);
    cr_arena arena = {0};
    double *reflectors = CR_NEW(&arena, double, m + (size_t)n_work);
    if (!reflectors) return cr_no_memory(err);
    for (size_t i = m; i < n; i++) rows[i * n + i] = 1;
    enter_lapack();
    dgeqrf_(&order, &given, rows, &order, reflectors, reflectors + m, &n_work, &info);
    dormqr_("L", "N", &order, &rest, &given, rows, &order, reflectors, rows + m * n, &order,
            reflectors + m, &n_work, &info, 1, 1);
    leave_lapack();
    cr_arena_free(&arena);
    return CREDO_OK;
}

/* For products too small to be worth LAPACK's lock. */
static void multiply_here(size_t m, size_t n, size_t k, const double *a, bool transpose_a,
                          const double *b, bool transpose_b, double *c) {
    for (size_t i = 0; i < m; i++) {
        for (size_t j = 0; j < n; j++) {
            double sum = 0;
            for (size_t l = 0; l < k; l++)
                sum +=
                    a[transpose_a ? l * m + i : i * k + l] * b[transpose_b ? j * k + l : l * n + j];
            c[i * n + j] = sum;
        }
    }
}

void cr_multiply(size_t m, size_t n, size_t k, const double *a, bool transpose_a, const double *b,
                 bool transpose_b, double *c) {
    if (m * n * k < 1000) {
        multiply_here(m, n, k, a, transpose_a, b, transpose_b, c);
        return;
    }
    int rows = (int)m, columns = (int)n, inner = (int)k;
    const double one = 1, zero = 0;
    enter_lapack();
    dgemm_(transpose_b ? "T" : "N", transpose_a ? "T" : "N", &columns, &rows, &inner, &one, b,
           transpose_b ? &inner : &columns, a, transpose_a ? &rows : &inner, &zero, c, &columns, 1,
           1);
    leave_lapack();
}
