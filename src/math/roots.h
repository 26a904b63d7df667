/* Zeros and maxima of functions of one variable. */
#ifndef CR_MATH_ROOTS_H
#define CR_MATH_ROOTS_H

typedef double (*cr_function)(double x, const void *context);

/* An x in [low, high] within `tolerance` (or rounding) of a sign change of f. NaN if f has the
 * same sign at both ends. */
double cr_find_root(cr_function f, const void *context, double low, double high, double tolerance);

/* The zero of an increasing f, searched outwards from `guess` in steps that start at `step`. */
double cr_solve_increasing(cr_function f, const void *context, double guess, double step,
                           double tolerance);

/* The place of a local maximum of f in [low, high], within `tolerance`. */
double cr_find_maximum(cr_function f, const void *context, double low, double high,
                       double tolerance);

#endif
