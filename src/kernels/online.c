#include "kernels/online.h"

#include "kernels/vector.h"

/* Loops start at the vector that holds the diagonal: the zeros before it do no harm. */
static size_t vector_start(size_t column) { return column - column % CR_LANES; }
static size_t vector_end(const cr_online_factor *factor) {
    return vector_start(factor->p) + CR_LANES;
}

/* Givens rotations without square roots (Gentleman's). Carrying variances, not precisions, keeps
 * the divisions out of the chain from one column to the next. */
static void absorb(cr_online_factor *factor, size_t first, double *row, double variance) {
    size_t p = factor->p, width = factor->width, end = vector_end(factor);
    double *u = factor->u + first * width, *variances = factor->variances;
    for (size_t i = first; i < p; i++, u += width) {
        double x = row[i], gain = x * variances[i], grown = variance + x * gain;
        double kept = variance / grown, taken = gain / grown;
        variances[i] *= kept;
        variance = grown;
        for (size_t k = vector_start(i); k < end; k += CR_LANES) {
            cr_vec old = cr_load(u + k), rest = cr_load(row + k);
            cr_store(row + k, cr_madd(cr_splat(-x), old, rest));
            cr_store(u + k, cr_madd(cr_splat(kept), old, taken * rest));
        }
        u[i] = 1;
    }
}

static void forward(const cr_online_factor *factor, double *v, double *out) {
    size_t p = factor->p, width = factor->width, end = vector_end(factor);
    const double *u = factor->u;
    for (size_t i = 0; i < p; i++, u += width) {
        cr_vec scale = cr_splat(-(out[i] = v[i]));
        for (size_t k = vector_start(i); k < end; k += CR_LANES)
            cr_store(v + k, cr_madd(scale, cr_load(u + k), cr_load(v + k)));
    }
}

/* The newest values are taken one by one: loading a vector just after a store into it stalls. */
static void backward(const cr_online_factor *factor, const double *v, double *out) {
    size_t p = factor->p, end = vector_end(factor);
    memset(out, 0, factor->width * sizeof *out);
    for (size_t i = p; i-- > 0;) {
        const double *u = factor->u + i * factor->width;
        size_t whole = vector_start(i) + CR_LANES;
        cr_vec sums = {0};
        for (size_t k = whole; k < end; k += CR_LANES)
            sums = cr_madd(cr_load(u + k), cr_load(out + k), sums);
        double value = v[i] - cr_lane_sum(sums);
        for (size_t k = whole - 1; k > i; k--) value -= u[k] * out[k];
        out[i] = value;
    }
}

const cr_online_kernels CR_KERNELS(cr_online) = {absorb, forward, backward};
