/* Tables in memory and their moments, by the plain two-pass formula in double-double. */
#ifndef TESTS_LINEAR_ROWS_H
#define TESTS_LINEAR_ROWS_H

#include "check.h"
#include "math/random.h"
#include "summary/moments.h"

/* n rows of p standard normal columns and a response. */
static inline double *random_rows(size_t n, size_t p, cr_random *random, cr_arena *arena) {
    double *rows = CR_NEW(arena, double, n *(p + 1));
    assert_non_null(rows);
    for (size_t i = 0; i < n * (p + 1); i++) rows[i] = cr_random_normal(random);
    return rows;
}

static inline cr_moments moments_of(size_t n, size_t p, const double *rows, cr_arena *arena) {
    cr_moments m = {.p = p,
                    .rows = (double)n,
                    .mean_weight = 1,
                    .mean = CR_NEW(arena, cr_dd, p + 1),
                    .scatter = CR_NEW(arena, cr_dd, cr_packed(p + 1, 0))};
    cr_dd *centred = CR_NEW(arena, cr_dd, p + 1);
    assert_false(arena->failed);
    for (size_t j = 0; j <= p; j++) {
        for (size_t r = 0; r < n; r++)
            m.mean[j] = cr_dd_add(m.mean[j], cr_dd_of(rows[r * (p + 1) + j]));
        m.mean[j] = cr_dd_div(m.mean[j], cr_dd_of(m.rows));
    }
    for (size_t r = 0; r < n; r++) {
        cr_dd *sum = m.scatter;
        for (size_t i = 0; i <= p; i++) {
            centred[i] = cr_dd_sub(cr_dd_of(rows[r * (p + 1) + i]), m.mean[i]);
            for (size_t j = 0; j <= i; j++, sum++)
                *sum = cr_dd_add(*sum, cr_dd_mul(centred[i], centred[j]));
        }
    }
    return m;
}

#endif
