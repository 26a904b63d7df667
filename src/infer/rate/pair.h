/* The distributions of the difference and of the ratio of two independent Betas. */
#ifndef CR_INFER_RATE_PAIR_H
#define CR_INFER_RATE_PAIR_H

#include "math/beta.h"

typedef struct {
    double relative; /* The tolerance of the quadrature. */
    double least;    /* Results far below this need no relative accuracy. */
} cr_accuracy;

/* P(x - y <= limit), and P(log(x / y) <= limit). */
typedef double cr_pair_cdf(const cr_beta *x, const cr_beta *y, double limit, cr_accuracy accuracy);
cr_pair_cdf cr_difference_cdf, cr_log_ratio_cdf;

#endif
