/* The likelihood of x = log t, where t is the ratio of a spectrum's prior variance to the noise
 * variance. */
#ifndef CR_INFER_LINEAR_SCALING_H
#define CR_INFER_LINEAR_SCALING_H

#include "infer/linear/spectrum.h"
#include "math/roots.h"

typedef enum {
    CR_NOISE_FREE, /* Integrated out under 1 / variance, or maximised over: they differ by a
                      constant. */
    CR_NOISE_KNOWN,
    CR_NOISE_TIED /* The prior variance is 1, so the noise variance is 1 / t. */
} cr_noise_role;

typedef struct {
    const cr_spectrum *spectrum;
    cr_noise_role role;
    double noise_variance; /* If it is known. */
} cr_scaling;

/* Less terms that do not depend on x, so that it stays small near its peak however many the rows.
 * If the noise is tied, only the powers of 2 pi and the spectrum's constant are left out. */
double cr_scaling_log_likelihood(const cr_scaling *scaling, double x);

/* The noise variance at t; if it is free, the squared scale of its posterior. */
double cr_scaling_noise(const cr_scaling *scaling, double t);

/* Outside this range the likelihood only tends to its limits. Needs an informed direction, unless
 * the noise is tied. */
void cr_scaling_range(const cr_scaling *scaling, double *low, double *high);

typedef struct {
    double x, value;
} cr_peak;

enum { CR_MOST_PEAKS = 16 };

typedef struct {
    cr_peak items[CR_MOST_PEAKS]; /* The highest local maxima, in order of x. */
    size_t count;
    cr_peak best;
} cr_peaks;

/* For a function such as the likelihood, whose features are at least a unit of x apart, though a
 * peak may be far narrower. The ends count. */
cr_peaks cr_find_peaks(cr_function f, const void *context, double low, double high);

#endif
