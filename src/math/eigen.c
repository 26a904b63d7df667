/* What is left to LAPACK: finding Householder reflectors, and the eigenvectors of a tridiagonal
 * matrix. It is column-major, so it sees the transpose: our upper triangle is its lower one. */
#include "math/matrix.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

/* The trailing sizes are the lengths of Fortran's character arguments. */
void dsytrd_(const char *, const int *, double *, const int *, double *, double *, double *,
             double *, const int *, int *, size_t);
void dstedc_(const char *, const int *, double *, double *, double *, const int *, double *,
             const int *, int *, const int *, int *, size_t);
void dgeqrf_(const int *, const int *, double *, const int *, double *, double *, const int *,
             int *);
void dsymv_(const char *, const int *, const double *, const double *, const int *, const double *,
            const int *, const double *, double *, const int *, size_t);

/* Single-threaded OpenBLAS shares its work buffers between callers without locking them. */
static pthread_mutex_t lapack_lock = PTHREAD_MUTEX_INITIALIZER;

static void hold(void) { pthread_mutex_lock(&lapack_lock); }
static void leave_lapack(void) { pthread_mutex_unlock(&lapack_lock); }
static void guard_forks(void) { pthread_atfork(hold, leave_lapack, leave_lapack); }

/* OpenBLAS maps a buffer at its first use and keeps it. If there is no room it tries for ever. */
static bool secure_buffer(void) {
    const size_t bytes = (size_t)129 << 20;
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return false;
    munmap(room, bytes);
    const int size = 1;
    const double one = 1;
    dsymv_("L", &size, &one, &one, &size, &one, &size, &one, &(double){0}, &size, 1);
    return true;
}

static credo_status enter_lapack(credo_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static bool has_buffer;
    pthread_once(&once, guard_forks);
    hold();
    if (has_buffer || (has_buffer = secure_buffer())) return CREDO_OK;
    leave_lapack();
    return cr_fail(err, CREDO_ENOMEM, "out of memory: LAPACK needs 128 MB of address space");
}

enum { REFLECTORS_AT_ONCE = CR_PRODUCT_COLUMNS };

/* Reflector i is I - factors[i] v v'. Its v is zero before place i, one there, and then row i. */
typedef struct {
    size_t count, length, stride;
    double *rows;
    const double *factors;
} reflectors;

/* Writes out the v of `count` reflectors from `first`, and the T for which they multiply to
 * I - V' T V. Its inverse is V V' with 1 / factor on the diagonal (Joffrain et al. 2006). */
static void combine(const reflectors *q, size_t first, size_t count, cr_operand v, double *t) {
    for (size_t i = 0; i < count; i++) {
        double *row = q->rows + (first + i) * q->stride + first;
        bool identity = q->factors[first + i] == 0;
        memset(row, 0, (identity ? q->length - first : i) * sizeof *row);
        row[i] = !identity;
    }
    cr_product_run(
        (cr_product){
            count, count, q->length - first, v, {v.data, v.stride, true}, t, count, .upper = true},
        1);
    for (size_t i = 0; i < count; i++) {
        double factor = q->factors[first + i];
        memset(t + i * count, 0, i * sizeof *t);
        t[i * count + i] = factor == 0 ? 1 : 1 / factor;
    }
    cr_invert_triangle(count, t, 1);
}

/* Passes each of m rows through the reflectors, the last one first. */
static credo_status reflect(const reflectors *q, size_t m, double *rows, size_t stride, int workers,
                            credo_error *err) {
    size_t most = cr_smaller(q->count, REFLECTORS_AT_ONCE);
    cr_arena arena = {0};
    double *t = CR_NEW(&arena, double, most *most), *tv = CR_NEW(&arena, double, most * q->length);
    double *along = CR_NEW(&arena, double, m *most);
    credo_status status = arena.failed ? cr_no_memory(err) : CREDO_OK;
    for (size_t end = q->count; status == CREDO_OK && end > 0;) {
        size_t count = cr_smaller(end, most), first = end -= count, n = q->length - first;
        cr_operand v = {q->rows + first * (q->stride + 1), q->stride, false};
        combine(q, first, count, v, t);
        cr_product_run((cr_product){count, n, count, {t, count, true}, v, tv, .stride = n},
                       workers);
        cr_product_run((cr_product){m, count, n, .a = {rows + first, stride, false},
                                    .b = {v.data, v.stride, true}, .c = along, .stride = count},
                       workers);
        cr_product_run((cr_product){m, n, count, .a = {along, count, false}, .b = {tv, n, false},
                                    .c = rows + first, .stride = stride, .subtract = true},
                       workers);
    }
    cr_arena_free(&arena);
    return status;
}

/* Leaves the reflectors in `a` and `factors`, and the tridiagonal matrix's own vectors. */
static credo_status solve_tridiagonal(size_t n, double *a, double *factors, double *values,
                                      double *vectors, credo_error *err) {
    size_t room = n * (n + 4) + 1;
    if (room > INT_MAX)
        return cr_fail(err, CREDO_EDATA, "%zu columns are too many for an eigendecomposition", n);
    int order = (int)n, n_work = (int)room, n_indices = 3 + 5 * order, info = 0;
    cr_arena arena = {0};
    double *beside = CR_NEW(&arena, double, n), *work = CR_NEW(&arena, double, room);
    int *indices = CR_NEW(&arena, int, (size_t)n_indices);
    credo_status status = arena.failed ? cr_no_memory(err) : enter_lapack(err);
    if (status == CREDO_OK) {
        dsytrd_("L", &order, a, &order, values, beside, factors, work, &n_work, &info, 1);
        dstedc_("I", &order, values, beside, vectors, &order, work, &n_work, indices, &n_indices,
                &info, 1);
        leave_lapack();
    }
    if (info) status = cr_fail(err, CREDO_ESINGULAR, "an eigendecomposition did not converge");
    cr_arena_free(&arena);
    return status;
}

credo_status cr_eigen(size_t n, double *a, double *values, double *vectors, int workers,
                      credo_error *err) {
    if (n == 0) return CREDO_OK;
    cr_arena arena = {0};
    double *factors = CR_NEW(&arena, double, n);
    credo_status status =
        factors ? solve_tridiagonal(n, a, factors, values, vectors, err) : cr_no_memory(err);
    if (status == CREDO_OK)
        status = reflect(&(reflectors){n - 1, n - 1, n, a + 1, factors}, n, vectors + 1, n, workers,
                         err);
    cr_arena_free(&arena);
    return status;
}

credo_status cr_complete_basis(size_t m, size_t n, size_t stride, double *rows, int workers,
                               credo_error *err) {
    if (m == n) return CREDO_OK;
    int given = (int)m, length = (int)n, step = (int)stride, n_work = 64 * (given + 1), info = 0;
    cr_arena arena = {0};
    double *copy = cr_arena_copy(&arena, rows, m * stride, sizeof *rows);
    double *factors = CR_NEW(&arena, double, m), *work = CR_NEW(&arena, double, (size_t)n_work);
    credo_status status = arena.failed ? cr_no_memory(err) : enter_lapack(err);
    if (status == CREDO_OK) {
        dgeqrf_(&length, &given, copy, &step, factors, work, &n_work, &info);
        leave_lapack();
        for (size_t i = m; i < n; i++) rows[i * stride + i] = 1;
        status = reflect(&(reflectors){m, n, stride, copy, factors}, n - m, rows + m * stride,
                         stride, workers, err);
    }
    cr_arena_free(&arena);
    return status;
}
