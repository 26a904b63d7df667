/* Posteriors that are a mixture, over one scale, of multivariate t or normal distributions. The
 * scale is integrated out by the trapezoid rule, which converges geometrically for it. */
#ifndef CR_INFER_LINEAR_MIXTURE_H
#define CR_INFER_LINEAR_MIXTURE_H

#include "infer/linear/penalised.h"
#include "infer/linear/prior.h"
#include "infer/linear/scaling.h"

typedef struct {
    /* The log density of log t - centre. NULL says that the spectrum's prior variance is 1,
     * whatever the noise. */
    double (*log_density)(double offset);
    double centre;
    double noise_sd; /* Zero if it is unknown. */
} cr_mixture_prior;

/* Sets all of the posterior but its values, taking the flat directions' prior density as 1; the
 * Bayes factor is set only if the prior has a density. The spectrum's arrays must live in `arena`.
 * `mode` is the t at which log t is most probable. */
credo_status cr_mixture_posterior(const cr_spectrum *spectrum, const cr_mixture_prior *prior,
                                  cr_arena *arena, cr_posterior *out, double *mode,
                                  credo_error *err);

/* All but the precisions and projections of a spectrum whose components are fits. */
cr_spectrum cr_spectrum_without_directions(const cr_moments *moments, bool intercept,
                                           const cr_least_squares *fit);

/* The rest is shared by the mixture's own files. */

enum { CR_MOST_NODES = 1024 };

/* The posterior given t. Variances are squared scales if the noise is free. */
typedef struct {
    double penalty; /* 1 / t. */
    double noise, prior_variance;
    double weight;
    double place;    /* On the grid. */
    double envelope; /* The running sum of bounds on the weight across each node's cell. */
    const cr_least_squares *fit; /* If the spectrum is penalised. */
} cr_grid_node;

typedef struct {
    cr_spectrum spectrum;
    cr_scaling scaling;
    cr_mixture_prior prior;
    double df; /* Of each component. */
    cr_grid_node mode;
    cr_grid_node *nodes;
    size_t n_nodes;
    double low, high, step; /* The grid stretches outside [low, high]. */
    double log_total;       /* Of the density's integral. */
} cr_mixture;

/* Lays the grid: sets the mode, the nodes and what follows them. */
credo_status cr_mixture_integrate(cr_mixture *mixture, cr_arena *arena, credo_error *err);

/* The component at any place on the grid, with the weight that a node there would have. It has no
 * fit. */
cr_grid_node cr_mixture_node(const cr_mixture *mixture, double place);

/* The t with the mixture's mean and variance. */
credo_status cr_mixture_curve(const cr_mixture *mixture, cr_arena *arena, cr_posterior *out,
                              credo_error *err);

void cr_mixture_estimates(const cr_posterior *posterior, double level, cr_estimate *coefficients,
                          cr_estimate *noise_sd);
cr_estimate cr_mixture_noise(const cr_mixture *mixture, double tail);

/* Where the spectrum has a fit: coefficient c at each node, and its MAP; a draw given a node and
 * the noise; and the curve, in which `between` multiplies the variance of the nodes' means. */
double cr_fits_marginal(const cr_mixture *mixture, size_t c, double *locations, double *scales);
void cr_fits_draw(const cr_mixture *mixture, const cr_grid_node *node, double noise_sd,
                  cr_random *random, double *scratch, double *level, double *slopes);
credo_status cr_fits_curve(const cr_mixture *mixture, double between, cr_arena *arena,
                           cr_posterior *out, credo_error *err);

static inline double cr_node_mean(const cr_spectrum *s, const cr_grid_node *node, size_t k) {
    if (k >= s->informed) return 0;
    return s->projection[k] * sqrt(s->precision[k]) / (s->precision[k] + node->penalty);
}

static inline double cr_node_variance(const cr_spectrum *s, const cr_grid_node *node, size_t k) {
    if (k < s->informed) return node->noise / (s->precision[k] + node->penalty);
    return k < s->shrunk ? node->prior_variance : node->noise;
}

#endif
