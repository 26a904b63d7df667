/* Given the weights the coefficients are normal, but a joint draw would cost O(p^3). Instead they
 * are drawn one by one twice over: along the columns, where the prior is diagonal, and along the
 * axes, where the likelihood is. One sweep or the other moves freely whichever is the stronger. */
#include "infer/sparse/gibbs.h"

#include <math.h>
#include <string.h>

static const double BEST_ACCEPTANCE = 0.44; /* Of a random walk in one dimension. */

/* A normal factor exp(-sum precision * value^2 / 2), for a noise sd of 1. */
typedef struct {
    const double *precision;
    double *values;
} factor;

/* Draws each of own's values in turn. Row k of `directions` is what value k adds to other's. */
static void sweep(const cr_lasso_model *m, const double *directions, factor own, factor other,
                  cr_lasso_chain *chain) {
    for (size_t k = 0; k < m->p; k++, directions += m->p) {
        cr_parabola along = m->kernels->measure(m->p, directions, other.precision, other.values);
        double curvature = along.curvature + own.precision[k];
        double slope = along.slope + own.precision[k] * own.values[k];
        double kick = chain->noise_sd * cr_random_normal(&chain->random);
        double move = (kick * sqrt(curvature) - slope) / curvature;
        own.values[k] += move;
        m->kernels->move(m->p, move, directions, other.values);
    }
}

/* The inverse Gaussian of Michael, Schucany and Haas (1976), arranged so that nothing cancels. */
static double draw_weight(cr_random *random, double inverse_mean, double lambda) {
    double z = cr_random_normal(random) / lambda, y = z * z / 2;
    double root = inverse_mean + y + sqrt(y) * sqrt(y + 2 * inverse_mean);
    bool smaller = cr_random_uniform(random) * (root + inverse_mean) < root;
    return smaller ? 1 / root : root / inverse_mean / inverse_mean;
}

static double weighted_squares(size_t p, const double *weights, const double *values) {
    double sum = 0;
    for (size_t j = 0; j < p; j++) sum += weights[j] * values[j] * values[j];
    return sum;
}

static double l1_norm(size_t p, const double *values) {
    double sum = 0;
    for (size_t j = 0; j < p; j++) sum += fabs(values[j]);
    return sum;
}

static void draw_given_lambda(const cr_lasso_model *m, cr_lasso_chain *c) {
    size_t p = m->p;
    double per_size = 1 / (c->lambda * c->noise_sd);
    for (size_t j = 0; j < p; j++)
        c->weights[j] = draw_weight(&c->random, fabs(c->coefficients[j]) * per_size, c->lambda);
    factor prior = {c->weights, c->coefficients}, data = {m->precision, c->offsets};
    sweep(m, m->axes, data, prior, c);
    sweep(m, m->transposed, prior, data, c);
    if (m->noise_sd > 0) return;
    double squares = m->residual + weighted_squares(p, m->precision, c->offsets) +
                     weighted_squares(p, c->weights, c->coefficients);
    c->noise_sd = sqrt(squares / 2 / cr_random_gamma(&c->random, (m->df + (double)p) / 2));
}

/* The prior density of log lambda. */
static double log_hyperprior(const cr_lasso_model *m, double lambda) {
    if (m->shape > 0) return 2 * m->shape * log(lambda) - m->rate * lambda * lambda;
    return -log(lambda / m->lambda + m->lambda / lambda);
}

static bool accepts(cr_lasso_chain *c, double log_ratio) {
    return log(cr_random_uniform(&c->random)) < log_ratio;
}

static void draw_lambda(const cr_lasso_model *m, cr_lasso_chain *c) {
    double rate = l1_norm(m->p, c->coefficients) / c->noise_sd;
    double lambda = cr_random_gamma(&c->random, (double)m->p) / rate;
    if (accepts(c, log_hyperprior(m, lambda) - log_hyperprior(m, c->lambda))) c->lambda = lambda;
}

double cr_ridge_squares(const cr_lasso_model *m, double lambda) {
    double prior = lambda * lambda / 2, sum = m->residual;
    for (size_t k = 0; k < m->p; k++)
        sum += m->precision[k] * m->peak[k] * m->peak[k] * (prior / (prior + m->precision[k]));
    return sum;
}

/* Of the coefficients and the logs of the noise sd and lambda, with the weights integrated out. */
static double log_density(const cr_lasso_model *m, const cr_lasso_chain *c) {
    double squares = m->residual + weighted_squares(m->p, m->precision, c->offsets);
    double rate = c->lambda / c->noise_sd;
    return -m->df * log(c->noise_sd) - squares / c->noise_sd / c->noise_sd / 2 +
           (double)m->p * log(rate) - rate * l1_norm(m->p, c->coefficients) +
           log_hyperprior(m, c->lambda);
}

static void coefficients_from_offsets(const cr_lasso_model *m, cr_lasso_chain *c) {
    memset(c->coefficients, 0, m->p * sizeof *c->coefficients);
    for (size_t k = 0; k < m->p; k++)
        m->kernels->move(m->p, m->peak[k] + c->offsets[k], m->axes + k * m->p, c->coefficients);
}

/* Many coefficients pin lambda and the noise down far more tightly than the rows do. So this
 * Metropolis move takes the coefficients along, as they would go if their prior were normal. */
static bool leap(const cr_lasso_model *m, cr_lasso_chain *c, double lambda, double noise_sd) {
    cr_lasso_chain trial = {.lambda = lambda,
                            .noise_sd = noise_sd,
                            .coefficients = c->trial_coefficients,
                            .offsets = c->trial_offsets};
    double from = c->lambda * c->lambda / 2, to = lambda * lambda / 2;
    double log_jacobian = 0, jacobian = 1, noise_ratio = noise_sd / c->noise_sd;
    for (size_t k = 0; k < m->p; k++) {
        double before = m->precision[k] + from, after = m->precision[k] + to;
        double stretch = noise_ratio * sqrt(before / after);
        trial.offsets[k] =
            stretch * (c->offsets[k] + m->peak[k] * from / before) - m->peak[k] * to / after;
        jacobian *= stretch;
        if (jacobian < 1e-100 || jacobian > 1e100) log_jacobian += log(jacobian), jacobian = 1;
    }
    coefficients_from_offsets(m, &trial);
    if (!accepts(c, log_density(m, &trial) - log_density(m, c) + log_jacobian + log(jacobian)))
        return false;
    c->trial_coefficients = c->coefficients;
    c->trial_offsets = c->offsets;
    c->coefficients = trial.coefficients;
    c->offsets = trial.offsets;
    c->lambda = lambda;
    c->noise_sd = noise_sd;
    return true;
}

static void tune(double *stride, bool accepted, double tuning) {
    if (tuning > 0) *stride *= exp(tuning * (accepted - BEST_ACCEPTANCE));
}

void cr_gibbs_step(const cr_lasso_model *m, cr_lasso_chain *c, double tuning) {
    draw_given_lambda(m, c);
    if (m->noise_sd == 0 && m->df < 2 * (double)m->p) {
        double noise_sd = c->noise_sd * exp(c->strides[0] * cr_random_normal(&c->random));
        tune(&c->strides[0], leap(m, c, c->lambda, noise_sd), tuning);
    }
    if (!m->learn) return;
    draw_lambda(m, c);
    double lambda = c->lambda * exp(c->strides[1] * cr_random_normal(&c->random));
    double noise_sd = c->noise_sd;
    if (m->noise_sd == 0)
        noise_sd *= sqrt(cr_ridge_squares(m, lambda) / cr_ridge_squares(m, c->lambda));
    tune(&c->strides[1], leap(m, c, lambda, noise_sd), tuning);
}

void cr_gibbs_start(const cr_lasso_model *m, cr_lasso_chain *c) {
    c->lambda = m->lambda * (m->learn ? exp(cr_random_normal(&c->random)) : 1);
    c->noise_sd = m->noise_sd > 0 ? m->noise_sd : sqrt(cr_ridge_squares(m, c->lambda) / m->df);
    double prior = c->lambda * c->lambda / 2;
    for (size_t k = 0; k < m->p; k++) {
        double precision = m->precision[k] + prior;
        c->offsets[k] = 2 * c->noise_sd * cr_random_normal(&c->random) / sqrt(precision) -
                        m->peak[k] * prior / precision;
    }
    coefficients_from_offsets(m, c);
    c->strides[0] = c->strides[1] = 0.3;
}

void cr_gibbs_refresh(const cr_lasso_model *m, cr_lasso_chain *c) {
    for (size_t k = 0; k < m->p; k++) c->offsets[k] = -m->peak[k];
    for (size_t j = 0; j < m->p; j++)
        m->kernels->move(m->p, c->coefficients[j], m->transposed + j * m->p, c->offsets);
    draw_given_lambda(m, c);
}
