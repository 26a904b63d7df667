#include "kernels/precise.h"

#include "kernels/vector.h"

/* The order of the lanes is shuffled, but alike for every operand, and store() undoes it. */
#if CR_LANES == 8
#define EVEN 0, 8, 2, 10, 4, 12, 6, 14
#define ODD 1, 9, 3, 11, 5, 13, 7, 15
#elif CR_LANES == 4
#define EVEN 0, 4, 2, 6
#define ODD 1, 5, 3, 7
#else
#define EVEN 0, 2
#define ODD 1, 3
#endif

typedef struct {
    cr_vec hi, lo;
} wide;

CR_INLINE wide load(const cr_dd *from) {
    cr_vec a = cr_load(&from->hi), b = cr_load(&from[CR_LANES / 2].hi);
    return (wide){__builtin_shufflevector(a, b, EVEN), __builtin_shufflevector(a, b, ODD)};
}

CR_INLINE void store(cr_dd *to, wide value) {
    cr_store(&to->hi, __builtin_shufflevector(value.hi, value.lo, EVEN));
    cr_store(&to[CR_LANES / 2].hi, __builtin_shufflevector(value.hi, value.lo, ODD));
}

/* As cr_product_error(), for numbers of any size. */
CR_INLINE cr_vec product_error(cr_vec a, cr_vec b, cr_vec product) {
    if (CR_FUSED) return cr_madd(a, b, -product);
    for (int lane = 0; lane < CR_LANES; lane++) a[lane] = fma(a[lane], b[lane], -product[lane]);
    return a;
}

/* a * b + c, not normalised: a chain of these waits on one addition a step. */
CR_INLINE wide add_product(wide a, wide b, wide c) {
    cr_vec product = a.hi * b.hi, sum = c.hi + product, part = sum - c.hi;
    cr_vec small = cr_madd(a.hi, b.lo, cr_madd(a.lo, b.hi, product_error(a.hi, b.hi, product)));
    return (wide){sum, c.lo + (small + ((c.hi - (sum - part)) + (product - part)))};
}

CR_INLINE cr_dd dot(size_t n, const cr_dd *a, const cr_dd *b) {
    cr_dd total = {0};
    size_t i = 0;
    if (n >= 2 * CR_LANES) {
        wide sum = {{0}, {0}};
        for (; i + CR_LANES <= n; i += CR_LANES) sum = add_product(load(a + i), load(b + i), sum);
        for (int lane = 0; lane < CR_LANES; lane++) {
            cr_dd next = cr_two_sum(total.hi, sum.hi[lane]);
            total = (cr_dd){next.hi, total.lo + (next.lo + sum.lo[lane])};
        }
    }
    for (; i < n; i++) {
        cr_dd product = cr_dd_mul(a[i], b[i]), next = cr_two_sum(total.hi, product.hi);
        total = (cr_dd){next.hi, total.lo + (next.lo + product.lo)};
    }
    return cr_two_sum(total.hi, total.lo);
}

CR_INLINE void add_multiple(size_t n, cr_dd factor, const cr_dd *x, cr_dd *y) {
    if (factor.hi == 0) return;
    wide each = {cr_splat(factor.hi), cr_splat(factor.lo)};
    size_t i = 0;
    for (; i + CR_LANES <= n; i += CR_LANES) {
        wide sum = add_product(each, load(x + i), load(y + i));
        cr_vec hi = sum.hi + sum.lo;
        store(y + i, (wide){hi, sum.lo - (hi - sum.hi)});
    }
    for (; i < n; i++) y[i] = cr_dd_add(y[i], cr_dd_mul(factor, x[i]));
}

static void forward(size_t n, const cr_dd *lower, cr_dd *x) {
    for (size_t i = 1; i < n; i++) x[i] = cr_dd_sub(x[i], dot(i, lower + i * (i + 1) / 2, x));
}

static void backward(size_t n, const cr_dd *lower, cr_dd *x) {
    for (size_t i = n; i-- > 1;) add_multiple(i, cr_dd_negate(x[i]), lower + i * (i + 1) / 2, x);
}

static void symmetric_product(size_t n, const cr_dd *lower, const cr_dd *x, cr_dd *y) {
    for (size_t i = 0; i < n; lower += ++i) {
        y[i] = dot(i + 1, lower, x);
        add_multiple(i, x[i], lower, y);
    }
}

const cr_precise_kernels CR_KERNELS(cr_precise) = {dot, add_multiple, forward, backward,
                                                   symmetric_product};
