/* The Beta distribution in logs, at a cost that does not grow with its parameters. Positions are
 * logits, z = log(x / (1 - x)): there every Beta is smooth and log-concave, and no end is lost to
 * rounding. */
#ifndef CR_MATH_BETA_H
#define CR_MATH_BETA_H

/* A point of [0, 1] and its distance y from 1. The logs hold where x or y underflows. */
typedef struct {
    double x, y, log_x, log_y;
} cr_unit;

cr_unit cr_unit_at(double logit);
cr_unit cr_unit_of(double x, double y);

/* How far a log(x) + b log(y) falls short of its maximum. Either count may be 0. */
double cr_deviance(double a, double b, cr_unit at);

/* log(Gamma(shape + count) / Gamma(shape)) - count log(count) + count. What is taken off is what
 * cancels in ratios of Beta functions. */
double cr_log_rising(double shape, double count);

enum { CR_BETA_TERMS = 20 };

typedef struct {
    double a, b;
    double log_peak;              /* Of the logit's density. */
    double series[CR_BETA_TERMS]; /* For the centre, if a and b are both large. */
    int terms;
} cr_beta;

void cr_beta_init(cr_beta *beta, double a, double b);
double cr_beta_mean(const cr_beta *beta);
double cr_beta_variance(const cr_beta *beta);

/* The logit around which the density bends, and the width of the bend. */
double cr_beta_centre(const cr_beta *beta);
double cr_beta_scale(const cr_beta *beta);
/* A logit, below the centre for a `side` of -1 and above it for 1, with less than exp(-depth) of
 * the mass beyond it. */
double cr_beta_reach(const cr_beta *beta, int side, double depth);

/* Logs, each right in relative terms however small. The density is that of the logit. */
typedef struct {
    double density, below, above;
} cr_log_tails;

double cr_beta_log_density(const cr_beta *beta, cr_unit at);
cr_log_tails cr_beta_tails(const cr_beta *beta, cr_unit at);

#endif
