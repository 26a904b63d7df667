#include "infer/classify/probability.h"

#include <math.h>

static const double BELOW_HALF = 0.5 - 0x1p-53; /* One less this is above a half. */

/* For mean <= 0. Success is a standard logistic variable falling below the log odds, and when those
 * are wide the normal's distribution function is the smoother thing to average over it. */
static double wide_average(double mean, double variance) {
    double factor = 1;
    if (mean < -variance / 2) {
        /* logistic(x) = exp(x) logistic(-x), and exp(x) shifts the normal by its variance. */
        factor = exp(mean + variance / 2);
        mean = -mean - variance;
    }
    const double step = 0.5, scale = sqrt(2 * variance);
    double sum = 0;
    for (int node = -130; node <= 64; node++) {
        double odds = exp(node * step);
        sum += odds / ((1 + odds) * (1 + odds)) * erfc((node * step - mean) / scale);
    }
    return factor * sum * step / 2;
}

void cr_average_odds(const cr_logistic_kernels *kernels, size_t n, const double *mean,
                     const double *variance, double *failure, double *success) {
    for (size_t i = 0; i < n; i++) failure[i] = -fabs(mean[i]);
    kernels->average(n, failure, variance, success);
    for (size_t i = 0; i < n; i++)
        if (variance[i] > CR_WIDEST_LOG_ODDS * CR_WIDEST_LOG_ODDS)
            success[i] = wide_average(failure[i], variance[i]);
    for (size_t i = 0; i < n; i++) {
        double rarer = mean[i] == 0 ? 0.5 : success[i] > BELOW_HALF ? BELOW_HALF : success[i];
        double likelier = 1 - rarer;
        failure[i] = mean[i] > 0 ? rarer : likelier;
        success[i] = mean[i] > 0 ? likelier : rarer;
    }
}
