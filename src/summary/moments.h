/* What linear models need of the rows: the means and scatter of p columns and a response. */
#ifndef CR_SUMMARY_MOMENTS_H
#define CR_SUMMARY_MOMENTS_H

#include "base/double_double.h"
#include "summary/pattern.h"

/* Precisions are scaled to average 1, so that the total weight is `rows`. */
typedef struct {
    size_t p;           /* Index p is the response; it is all zero if the summary has none. */
    double rows;        /* With repeats and discounts. */
    double mean_weight; /* What the precisions averaged before scaling. */
    double log_weights; /* The sum of the logs of the scaled precisions. */
    cr_dd *mean;        /* p + 1. */
    cr_dd *scatter;     /* Sums of products about the means: the lower triangle, packed by rows,
                           or as `pattern` says. A constant column's are exactly zero. */
    const cr_pattern *pattern; /* May be NULL. */
    int workers;               /* How many threads may solve from them; 0 is as 1. */
    double rows_rest;          /* What `rows` lost to rounding when it was scaled or added to. */
} cr_moments;

static inline cr_dd cr_precise_rows(const cr_moments *moments) {
    return (cr_dd){moments->rows, moments->rows_rest};
}

static inline size_t cr_packed(size_t i, size_t j) {
    return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

static inline size_t cr_scatter_size(const cr_moments *moments) {
    return moments->pattern ? moments->pattern->size : cr_packed(moments->p + 1, 0);
}

/* Where an entry of the scatter is kept; NULL between the blocks of a pattern. */
static inline cr_dd *cr_scatter_at(const cr_moments *moments, size_t i, size_t j) {
    const cr_pattern *pattern = moments->pattern;
    if (!pattern) return &moments->scatter[cr_packed(i, j)];
    size_t a = pattern->place_of[i], b = pattern->place_of[j], low = a < b ? a : b;
    const cr_place_in_pattern *high = &pattern->places[a + b - low];
    if (low < pattern->border) return &moments->scatter[high->row + low];
    if (low < high->first) return NULL;
    return &moments->scatter[high->row + pattern->border + low - high->first];
}

/* The sum of products about the means if `centred`, else about zero. */
static inline cr_dd cr_moment(const cr_moments *moments, size_t i, size_t j, bool centred) {
    const cr_dd *scatter = cr_scatter_at(moments, i, j);
    if (centred && scatter) return *scatter;
    if (!centred && !scatter) return cr_dd_of(0);
    cr_dd product = cr_dd_mul(moments->mean[i], moments->mean[j]);
    cr_dd of_means = cr_dd_mul(cr_precise_rows(moments), product);
    return scatter ? cr_dd_add(*scatter, of_means) : cr_dd_negate(of_means);
}

/* Gives moments whose `p` and `pattern` are set a mean and scatter of zeros. */
credo_status cr_moments_allocate(cr_moments *moments, cr_arena *arena, credo_error *err);

/* Adds rows that have this mean, but for their own scatter. `mean` is left as the gap
 * between it and the earlier mean. */
void cr_moments_join(cr_moments *moments, cr_dd rows, cr_dd *mean);

/* A copy that may be changed. If `full`, it has no pattern. */
credo_status cr_moments_copy(const cr_moments *moments, bool full, cr_arena *arena, cr_moments *out,
                             credo_error *err);

#endif
