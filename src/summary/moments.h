/* What linear models need of the rows: the means and scatter of p columns and a response. */
#ifndef CR_SUMMARY_MOMENTS_H
#define CR_SUMMARY_MOMENTS_H

#include "base/double_double.h"
#include "base/memory.h"

/* Precisions are scaled to average 1, so that the total weight is `rows`. */
typedef struct {
    size_t p;           /* Index p is the response; it is all zero if the summary has none. */
    double rows;        /* With repeats and discounts. */
    double mean_weight; /* What the precisions averaged before scaling. */
    double log_weights; /* The sum of the logs of the scaled precisions. */
    cr_dd *mean;        /* p + 1. */
    cr_dd *scatter;     /* Sums of products about the means: the lower triangle, packed by rows.
                           A constant column's are exactly zero. */
    int workers;        /* How many threads may solve from them; 0 is as 1. */
} cr_moments;

static inline size_t cr_packed(size_t i, size_t j) {
    return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

/* The sum of products about the means if `centred`, else about zero. */
static inline cr_dd cr_moment(const cr_moments *moments, size_t i, size_t j, bool centred) {
    cr_dd scatter = moments->scatter[cr_packed(i, j)];
    if (centred) return scatter;
    cr_dd product = cr_dd_mul(moments->mean[i], moments->mean[j]);
    return cr_dd_add(scatter, cr_dd_mul(cr_dd_of(moments->rows), product));
}

#endif
