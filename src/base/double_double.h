/* Numbers of about 106 bits, as unevaluated sums of two doubles (Dekker 1971). They rely on
 * -ffp-contract=off. The error of a sum is relative to its terms, not to its result. */
#ifndef CR_BASE_DOUBLE_DOUBLE_H
#define CR_BASE_DOUBLE_DOUBLE_H

#include <math.h>

typedef struct {
    double hi, lo;
} cr_dd;

static inline cr_dd cr_dd_of(double value) { return (cr_dd){value, 0}; }
static inline cr_dd cr_dd_negate(cr_dd a) { return (cr_dd){-a.hi, -a.lo}; }

/* a + b exactly. */
static inline cr_dd cr_two_sum(double a, double b) {
    double sum = a + b, b_part = sum - a;
    return (cr_dd){sum, (a - (sum - b_part)) + (b - b_part)};
}

/* a * b exactly. */
static inline cr_dd cr_two_product(double a, double b) {
    double product = a * b;
    return (cr_dd){product, fma(a, b, -product)};
}

static inline cr_dd cr_dd_normalise(double hi, double lo) {
    double sum = hi + lo;
    return (cr_dd){sum, lo - (sum - hi)};
}

static inline cr_dd cr_dd_add(cr_dd a, cr_dd b) {
    cr_dd sum = cr_two_sum(a.hi, b.hi);
    return cr_dd_normalise(sum.hi, sum.lo + (a.lo + b.lo));
}

static inline cr_dd cr_dd_sub(cr_dd a, cr_dd b) { return cr_dd_add(a, cr_dd_negate(b)); }

static inline cr_dd cr_dd_mul(cr_dd a, cr_dd b) {
    cr_dd product = cr_two_product(a.hi, b.hi);
    return cr_dd_normalise(product.hi, product.lo + (a.hi * b.lo + a.lo * b.hi));
}

static inline cr_dd cr_dd_div(cr_dd a, cr_dd b) {
    double first = a.hi / b.hi;
    cr_dd rest = cr_dd_sub(a, cr_dd_mul(b, cr_dd_of(first)));
    return cr_dd_normalise(first, rest.hi / b.hi);
}

#endif
