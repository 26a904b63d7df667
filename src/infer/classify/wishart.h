/* The normal-inverse-Wishart model of a class's columns, which naive Bayes applies to each column
 * alone. A priori, with d columns, the covariance is inverse-Wishart with d + 2 degrees of freedom
 * and so has its diagonal scale matrix as its mean, and the class's mean is worth CR_PRIOR_ROWS. */
#ifndef CR_INFER_CLASSIFY_WISHART_H
#define CR_INFER_CLASSIFY_WISHART_H

#include "base/double_double.h"
#include "kernels/logistic.h"

#define CR_PRIOR_ROWS 0.01
/* Of each class, and each level of a factor, in its Dirichlet prior. */
#define CR_PRIOR_COUNT 1.0

/* One column in one class. */
typedef struct {
    double rows;
    cr_dd mean;
    double scatter;
} cr_class_sample;

typedef struct {
    cr_dd mean;      /* Of all the rows. */
    double variance; /* Within classes, with one more row's worth of that over all the rows. It is
                        zero only for a constant column. */
} cr_column_prior;

cr_column_prior cr_column_prior_of(const cr_class_sample *classes, size_t count);

/* The class's posterior mean, and what its distance from the prior's adds to the scatter: the
 * product of two columns' `pull`. */
typedef struct {
    double mean, pull;
} cr_shrunk;

cr_shrunk cr_shrink(const cr_class_sample *sample, const cr_column_prior *prior);

typedef struct {
    double columns;
    double mean_rows, covariance_rows; /* The rows behind each; they differ if classes share. */
    double log_determinant;            /* Of the posterior scale matrix. */
} cr_wishart;

/* The predictive density, for squared distances measured by the scale matrix. */
cr_t_density cr_wishart_density(const cr_wishart *posterior);
double cr_log_t(const cr_t_density *density, double distance2);

/* The posterior had it not seen a row of this weight and squared distance. `inflation` is the
 * factor by which the row's offset from the mean grows, and `leverage` the share of the scale
 * matrix's determinant that goes. */
typedef struct {
    cr_wishart posterior;
    double inflation, leverage, distance2;
} cr_left_out;

cr_left_out cr_wishart_without(const cr_wishart *posterior, double weight, double distance2);

#endif
