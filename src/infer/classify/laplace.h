/* Logistic regression's posterior, as the normal that matches it at its mode.
 *
 * About any curve, the log likelihood is nearly that of a weighted least-squares problem, so a pass
 * over the rows leaves an ordinary summary, and solving that summary is a step of Newton's method.
 */
#ifndef CR_INFER_CLASSIFY_LAPLACE_H
#define CR_INFER_CLASSIFY_LAPLACE_H

#include "infer/linear/least_squares.h"

#include <credo/model.h>

/* Slopes are normal with covariance scale^2 Cov(X)^-1; an infinite scale is the flat prior. */
credo_status cr_logistic_scale(const credo_prior *prior, double *scale, credo_error *err);

/* What is known before the first pass. */
typedef struct {
    bool intercept;
    cr_moments spread;       /* Of the columns and the outcome, 0 or 1. */
    cr_least_squares linear; /* Of the outcome on the columns: it tells which are aliased. */
    double penalty;          /* The prior precision of the slopes over their columns' scatter. */
} cr_logistic_problem;

/* CREDO_ESINGULAR if there is an intercept and every outcome is the same. */
credo_status cr_logistic_pose(const cr_moments *spread, bool intercept, double scale,
                              cr_arena *arena, cr_logistic_problem *out, credo_error *err);

/* A log likelihood: `constant` plus the moments' weighted sum of (response * f - f^2 / 2). */
typedef struct {
    cr_moments moments;
    double constant;
} cr_quadratic;

/* A point is p + 1 numbers: the slopes, then the curve's level at this centre. */
static inline double cr_logistic_centre(const cr_logistic_problem *problem, size_t column) {
    return problem->intercept ? problem->spread.mean[column].hi : 0;
}

/* The weighted sum of the squares of a point's curve over the rows of `moments`. */
double cr_curve_squares(const cr_logistic_problem *problem, const cr_moments *moments,
                        const double *point);
/* Minus twice the log prior density, less its constant. */
double cr_prior_squares(const cr_logistic_problem *problem, const double *point);
double cr_quadratic_at(const cr_logistic_problem *problem, const cr_quadratic *likelihood,
                       const double *point);

typedef struct {
    cr_least_squares normal; /* The posterior, as a fit whose noise sd is 1. */
    double *mode;            /* As a point. */
    bool determined;         /* False if the likelihood and the prior leave a column free. */
    double log_likelihood;
    double log_evidence; /* NaN under the flat prior. */
} cr_laplace;

credo_status cr_laplace_solve(const cr_logistic_problem *problem, const cr_quadratic *likelihood,
                              cr_arena *arena, cr_laplace *out, credo_error *err);

/* The intercept alone, without an offset. */
double cr_null_log_likelihood(const cr_logistic_problem *problem);
double cr_null_log_evidence(const cr_logistic_problem *problem);

#endif
