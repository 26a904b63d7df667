#include "infer/estimate.h"

#include "math/special.h"

#include <math.h>
#include <stdbool.h>

double cr_t_spread(double df) { return df > 2 ? sqrt(1 + 2 / (df - 2)) : INFINITY; }

cr_estimate cr_t_estimate(double location, double scale, double df, double quantile) {
    bool certain = scale == 0;
    return (cr_estimate){
        .mean = location,
        .sd = certain ? 0 : scale * cr_t_spread(df),
        .map = location,
        .lower = location - quantile * scale,
        .upper = location + quantile * scale,
        .p_positive = certain ? location > 0 : cr_t_cdf(df, location / scale),
    };
}
