#include "infer/sparse/draws.h"

#include <math.h>
#include <stddef.h>

enum { HALVES = 2 * CR_CHAINS, LENGTH = CR_CHAIN_DRAWS / 2, MOST_LAG = LENGTH / 4 };

/* Summing differences keeps the digits of draws with a large offset. */
static double mean_of(size_t count, const double *values) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i] - values[0];
    return values[0] + sum / (double)count;
}

double cr_draws_mean(const double *draws) { return mean_of(CR_DRAWS, draws); }

/* The halves' sums run side by side, so that none waits for another's additions. */
static double autocovariance(const double *centred, size_t lag) {
    double sums[HALVES] = {0}, total = 0;
    for (size_t i = lag; i < LENGTH; i++)
        for (size_t h = 0; h < HALVES; h++)
            sums[h] += centred[h * LENGTH + i] * centred[h * LENGTH + i - lag];
    for (size_t h = 0; h < HALVES; h++) total += sums[h];
    return total / CR_DRAWS;
}

cr_mixing cr_draws_mixing(double *draws) {
    double means[HALVES], between = 0;
    for (size_t h = 0; h < HALVES; h++) {
        means[h] = mean_of(LENGTH, draws + h * LENGTH);
        for (size_t i = 0; i < LENGTH; i++) draws[h * LENGTH + i] -= means[h];
    }
    double grand = mean_of(HALVES, means);
    for (size_t h = 0; h < HALVES; h++) between += pow(means[h] - grand, 2) / (HALVES - 1);
    double within = autocovariance(draws, 0), pooled = within + between, time = -1;
    if (pooled == 0) return (cr_mixing){NAN, NAN};
    /* Geyer's rule: sum the autocorrelations in pairs for as long as those fall and are positive.
     */
    double pair = INFINITY;
    for (size_t lag = 0; lag < MOST_LAG; lag += 2) {
        double sum = autocovariance(draws, lag) + autocovariance(draws, lag + 1);
        pair = fmin(pair, 2 + (sum - 2 * within * LENGTH / (LENGTH - 1)) / pooled);
        if (!(pair > 0)) break;
        time += 2 * pair;
    }
    return (cr_mixing){sqrt(pooled / within * (LENGTH - 1) / LENGTH), CR_DRAWS / fmax(time, 1)};
}

double cr_draws_share_below(const double *draws, double value) {
    size_t count = 0;
    for (size_t i = 0; i < CR_DRAWS; i++) count += draws[i] <= value;
    return (double)count / CR_DRAWS;
}

/* Narrows a bracket by counting, which needs neither a sorted copy nor memory for one. */
double cr_draws_quantile(const double *draws, double probability) {
    double low = draws[0], high = draws[0], wanted = ceil(probability * CR_DRAWS - 1e-6) / CR_DRAWS;
    for (size_t i = 0; i < CR_DRAWS; i++) {
        low = draws[i] < low ? draws[i] : low;
        high = draws[i] > high ? draws[i] : high;
    }
    for (double middle; (middle = low + (high - low) / 2) > low && middle < high;) {
        double share = cr_draws_share_below(draws, middle);
        *(share < wanted ? &low : &high) = middle;
        if (share == wanted) break;
    }
    double largest = low;
    for (size_t i = 0; i < CR_DRAWS; i++)
        if (draws[i] <= high && draws[i] > largest) largest = draws[i];
    return largest;
}
