/* Boost.Math and <charconv>, as C. Nothing throws: a bad argument gives NaN. */
#ifndef CR_MATH_SPECIAL_H
#define CR_MATH_SPECIAL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

double cr_log_gamma(double x);
double cr_digamma(double x);
double cr_trigamma(double x);

/* Standard normal. */
double cr_normal_cdf(double x);
double cr_normal_quantile(double probability);

/* Standard Student t; an infinite `df` is the normal. */
double cr_t_cdf(double df, double x);
double cr_t_quantile(double df, double probability);

/* Gamma with rate 1. The survival forms keep the relative accuracy of the upper tail. */
double cr_gamma_cdf(double shape, double x);
double cr_gamma_survival(double shape, double x);
double cr_gamma_quantile(double shape, double probability);
double cr_gamma_upper_quantile(double shape, double survival);
/* Gamma(x) / Gamma(x + delta), accurate for large x. */
double cr_gamma_ratio(double x, double delta);

/* Reads the longest number that starts at `first`, correctly rounded, and returns where it ends:
 * `first` if there is none. It takes "inf" and "nan" but no "+". Out of range is infinity or 0. */
const char *cr_parse_double(const char *first, const char *last, double *value);

/* Writes the shortest text that reads back as `value`, with no NUL, and returns its length. */
enum { CR_DOUBLE_CHARS = 32 };
size_t cr_print_double(char *out, double value);

#ifdef __cplusplus
}
#endif

#endif
