/* The probability of success when the log odds are normal. */
#ifndef CR_INFER_CLASSIFY_PROBABILITY_H
#define CR_INFER_CLASSIFY_PROBABILITY_H

#include "kernels/logistic.h"

/* Writes the probabilities of failure and of success, each accurate relative to itself. Their
 * order is always that of the mean's sign, by which a class alone is predicted. */
void cr_average_odds(const cr_logistic_kernels *kernels, size_t n, const double *mean,
                     const double *variance, double *failure, double *success);

#endif
