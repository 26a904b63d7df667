/* Intervals and curves of a continuous distribution that is known by its tails. */
#ifndef CR_INFER_RATE_DISTRIBUTION_H
#define CR_INFER_RATE_DISTRIBUTION_H

#include "infer/rate/rate.h"

enum { CR_BELOW = -1, CR_ABOVE = 1 };

typedef struct {
    /* The mass on one side of x, to within a tiny fraction of `least`. */
    double (*tail)(const void *context, double x, int side, double least);
    const void *context;
    double centre, scale; /* Of a normal that resembles it. */
    double tolerance;     /* Of quantiles, as a fraction of `scale`. */
} cr_distribution;

/* The point with `mass` on that side of it. */
double cr_quantile(const cr_distribution *distribution, double mass, int side);

/* The mean density over each of many equal steps, which is finite even where the density is not.
 * The distribution may be that of the logit of what is drawn. */
void cr_draw_density(const cr_distribution *distribution, bool of_logit, cr_density *out);

#endif
