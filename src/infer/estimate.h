/* What is reported of one unknown. */
#ifndef CR_INFER_ESTIMATE_H
#define CR_INFER_ESTIMATE_H

/* NaN where undefined; `sd` is a standard deviation, never a t scale. */
typedef struct {
    double mean, sd, map, lower, upper, p_positive;
} cr_estimate;

/* For location + scale * t(df), with `quantile` the t quantile at the interval's upper end. */
cr_estimate cr_t_estimate(double location, double scale, double df, double quantile);

/* A t's standard deviation over its scale: 1 for infinite df, infinity for df <= 2. */
double cr_t_spread(double df);

#endif
