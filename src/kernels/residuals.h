/* Each row's predictive distribution without that row, and the sums that judge a fit by them. */
#ifndef CR_KERNELS_RESIDUALS_H
#define CR_KERNELS_RESIDUALS_H

#include "base/view.h"
#include "kernels/dispatch.h"

/* Kernels run on to a multiple of CR_CHECK_STEP rows; those past the end must have a count of 0. */
enum { CR_CHECK_ROWS = 512, CR_CHECK_STEP = 8, CR_CHECK_LEVELS = 12 };

/* A t posterior. A row is taken out of it by a rank-one downdate. */
typedef struct {
    double left_out; /* The most repeats of a row to take out: 1, or 0 for rows it has not seen. */
    double noise_scale;
    double df;          /* May be infinite. */
    double least_slack; /* A row whose leverage is this close to 1 is not scored. */
    double least_noise; /* The least share of the noise variance that a row can leave. */
    /* Of the standard t once a whole row is out: its log density at 0, and its intervals. */
    double constant, quantile2[CR_CHECK_LEVELS];
} cr_downdate;

typedef double cr_check_column[CR_CHECK_ROWS];

typedef struct {
    size_t rows;
    /* Given. Precisions average 1; `mean` and `scale2` are the curve's. */
    cr_check_column count, precision, response, mean, scale2;
    /* Found. */
    cr_check_column scored; /* The count, or 0 if the other rows say nothing of this one. */
    cr_check_column error, variance, t2; /* The predictive's squared scale, over the noise's. */
    cr_check_column log_score;           /* It lacks -log(noise_scale). */
    cr_check_column leverage, influence;
    cr_check_column standardised; /* The error, given a variance of 1 at the full fit's noise. */
    /* For regressions of the residual and of its size, each already times its weight. */
    cr_check_column weight, residual, size;
} cr_check_slice;

/* Sums over rows. All are doubles, so that they add as an array. */
typedef struct {
    double rows, count2, scored, log_score, log_score2, error2, leverage;
    double standardised, magnitude, standardised2, neighbours, residual2;
    double covered[CR_CHECK_LEVELS];
} cr_residual_sums;

/* Sums of x^k times a column of the slice: for a cubic through the residuals and a quadratic
 * through their sizes. */
typedef struct {
    double weight[7], residual[4], scored[5], size[3];
} cr_power_sums;

typedef struct {
    void (*predict)(const cr_downdate *downdate, cr_check_slice *slice);
    void (*add)(const cr_downdate *downdate, const cr_check_slice *slice, cr_residual_sums *sums);
    /* For x = (column - centre) * factor. */
    void (*add_powers)(const cr_check_slice *slice, cr_view column, double centre, double factor,
                       cr_power_sums *sums);
    double (*largest)(const cr_check_slice *slice, const double *column); /* In magnitude. */
} cr_residual_kernels;

CR_DECLARE_KERNELS(cr_residual_kernels, cr_residual);

#endif
