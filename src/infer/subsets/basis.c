#include "infer/subsets/basis.h"

#include "base/sizes.h"
#include "math/matrix.h"

#include <string.h>

/* A difference that keeps less than this part of its terms has lost too many digits. */
static const double CANCELLED = 1e-3;

static size_t padded(size_t length) { return cr_round_up(length, CR_BASIS_PADDING); }

cr_vectors cr_vectors_create(const cr_space *space, cr_arena *arena) {
    size_t p = space->p, rank = 0;
    for (size_t i = 0; i <= p; i++) rank += space->factor[cr_factor_row(i) + i] > 0;
    cr_vectors all = {space, CR_PICK(cr_subsets_basis, cr_isa_in_use()), padded(rank),
                      CR_NEW(arena, double, (p + 1) * padded(rank)), CR_NEW(arena, size_t, p + 1)};
    for (size_t i = p + 1, axis = 0; !arena->failed && i-- > 0;) {
        const double *row = space->factor + cr_factor_row(i);
        if (row[i] > 0) {
            for (size_t j = 0; j <= i; j++)
                all.vectors[j * all.stride + axis] = sqrt(row[i]) * (j < i ? row[j] : 1);
            axis++;
        }
        all.lengths[i] = padded(axis);
    }
    return all;
}

cr_subset_basis cr_subset_basis_create(const cr_vectors *all, cr_arena *arena) {
    size_t capacity = all->space->fixed + all->space->room + 1;
    return (cr_subset_basis){.all = all,
                             .capacity = capacity,
                             .places = CR_NEW(arena, size_t, capacity),
                             .idle = CR_NEW(arena, size_t, capacity),
                             .q = CR_NEW(arena, double, capacity * all->stride),
                             .r = CR_NEW(arena, double, capacity *capacity),
                             .fitted = CR_NEW(arena, double, capacity),
                             .residual = CR_NEW(arena, double, all->stride),
                             .scratch = CR_NEW(arena, double, capacity)};
}

static double dot(const cr_subset_basis *basis, const double *a, const double *b, size_t length) {
    double product;
    basis->all->kernels->project(a, 1, 0, b, length, &product);
    return product;
}

/* Takes `amount` of a row of Q out of the residual. */
static void explain(cr_subset_basis *basis, size_t row, double amount) {
    size_t stride = basis->all->stride;
    basis->all->kernels->subtract(basis->q + row * stride, 1, 0, &amount, basis->residual, stride);
    basis->unexplained = dot(basis, basis->residual, basis->residual, stride);
}

void cr_subset_basis_clear(cr_subset_basis *basis) {
    basis->rank = basis->n_idle = 0;
    basis->unexplained = 1;
    memcpy(basis->residual, basis->all->vectors, basis->all->stride * sizeof(double));
}

/* Whether rounding explains what is `left` of a place whose column of R is `r`. */
static bool is_combination(const cr_subset_basis *basis, size_t place, const double *r,
                           double left) {
    if (left > CANCELLED) return false;
    const double *rounding = basis->all->space->rounding;
    double *slopes = memcpy(basis->scratch, r, basis->rank * sizeof *r), error = rounding[place];
    for (size_t j = basis->rank; j-- > 0;) {
        const double *column = basis->r + j * basis->capacity;
        double slope = slopes[j] / column[j];
        for (size_t i = 0; i < j; i++) slopes[i] -= slope * column[i];
        error += fabs(slope) * rounding[basis->places[j]];
    }
    return left <= error * error;
}

void cr_subset_basis_add(cr_subset_basis *basis, size_t place) {
    const cr_vectors *all = basis->all;
    size_t k = basis->rank, stride = all->stride;
    double *q = basis->q + k * stride, *r = basis->r + k * basis->capacity, left = 1;
    memcpy(q, all->vectors + place * stride, stride * sizeof *q);
    memset(r, 0, k * sizeof *r);
    /* Gram-Schmidt, again if much cancelled: twice is enough. */
    for (int pass = 0; pass == 0 || (pass == 1 && left < 0.5); pass++) {
        all->kernels->project(basis->q, k, stride, q, stride, basis->scratch);
        all->kernels->subtract(basis->q, k, stride, basis->scratch, q, stride);
        for (size_t i = 0; i < k; i++) r[i] += basis->scratch[i];
        left = dot(basis, q, q, stride);
        basis->work += (double)(3 * (k + 3) * stride);
    }
    if (is_combination(basis, place, r, left)) {
        basis->idle[basis->n_idle++] = place;
        return;
    }
    r[k] = sqrt(left);
    for (size_t j = 0; j < stride; j++) q[j] *= 1 / r[k];
    basis->places[basis->rank++] = place;
    basis->fitted[k] = dot(basis, q, basis->residual, stride);
    explain(basis, k, basis->fitted[k]);
}

static void rotate_pair(double *pair, double cosine, double sine) {
    double first = pair[0];
    pair[0] = cosine * first + sine * pair[1];
    pair[1] = cosine * pair[1] - sine * first;
}

/* The later columns of R move left, and Givens rotations make it triangular again. */
static void remove_column(cr_subset_basis *basis, size_t index) {
    size_t stride = basis->all->stride, capacity = basis->capacity, k = --basis->rank;
    for (size_t i = index; i < k; i++) {
        double *r = basis->r + i * capacity;
        memcpy(r, r + capacity, (i + 2) * sizeof *r);
        basis->places[i] = basis->places[i + 1];
        double length = sqrt(r[i] * r[i] + r[i + 1] * r[i + 1]);
        double cosine = r[i] / length, sine = r[i + 1] / length;
        r[i] = length;
        for (size_t j = i + 2; j <= k; j++) rotate_pair(basis->r + j * capacity + i, cosine, sine);
        rotate_pair(basis->fitted + i, cosine, sine);
        double *q = basis->q + i * stride;
        basis->all->kernels->rotate(q, q + stride, stride, cosine, sine);
    }
    explain(basis, k, -basis->fitted[k]);
    basis->work += (double)((k - index + 1) * (4 * stride + 16 * k));
}

void cr_subset_basis_remove(cr_subset_basis *basis, size_t top, size_t below) {
    for (size_t i = basis->rank; i-- > 0;)
        if (basis->places[i] > below && basis->places[i] <= top) remove_column(basis, i);
    /* An idle place may now add something. */
    size_t n_idle = basis->n_idle;
    basis->n_idle = 0;
    for (size_t i = 0; i < n_idle; i++)
        if (basis->idle[i] <= below || basis->idle[i] > top)
            cr_subset_basis_add(basis, basis->idle[i]);
}

double cr_subset_basis_with(cr_subset_basis *basis, size_t place) {
    const cr_vectors *all = basis->all;
    const double *x = all->vectors + place * all->stride;
    size_t k = basis->rank, length = all->lengths[place];
    all->kernels->project(basis->q, k, all->stride, x, length, basis->scratch);
    basis->work += (double)((k + 1) * (length + 64));
    double left = 1 - cr_dot(k, basis->scratch, basis->scratch);
    double along = dot(basis, basis->residual, x, length);
    double unexplained = basis->unexplained - along * along / left;
    return left > CANCELLED && unexplained > CANCELLED * basis->unexplained ? unexplained : NAN;
}

/* With x a row of R^-1, the slope is x . fitted and its variance is proportional to |x|^2. */
double cr_subset_basis_without(cr_subset_basis *basis, size_t place) {
    if (basis->n_idle) return NAN;
    size_t first = 0;
    while (basis->places[first] != place) first++;
    size_t count = basis->rank - first;
    double *x = basis->scratch;
    for (size_t j = 0; j < count; j++) {
        const double *r = basis->r + (first + j) * basis->capacity + first;
        x[j] = ((j == 0) - cr_dot(j, r, x)) / r[j];
    }
    basis->work += (double)(8 * count * count);
    double slope = cr_dot(count, x, basis->fitted + first);
    return basis->unexplained + slope * slope / cr_dot(count, x, x);
}
