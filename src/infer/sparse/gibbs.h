/* A Markov chain for the Bayesian lasso (Park and Casella 2008): standardised coefficients have
 * independent Laplace priors with rate lambda / noise sd. A step costs O(p^2). */
#ifndef CR_INFER_SPARSE_GIBBS_H
#define CR_INFER_SPARSE_GIBBS_H

#include "kernels/direction.h"
#include "math/random.h"

#include <stdbool.h>
#include <stddef.h>

/* What chains share. In the basis of the axes the likelihood is diagonal. */
typedef struct {
    const cr_direction_kernels *kernels;
    size_t p;
    double *axes, *transposed; /* p x p and orthogonal; the rows of the first are the axes. */
    double *precision;         /* The data's along each axis, for a noise sd of 1; may be zero. */
    double *peak;              /* Least squares along each axis; zero where there are no data. */
    double residual, df;
    double noise_sd; /* Zero unless it is known. */
    /* Lambda is fixed if `learn` is false. Otherwise its square is Gamma(shape, rate), or if there
     * is no shape, it is half-Cauchy with this scale. */
    double lambda, shape, rate;
    bool learn;
} cr_lasso_model;

/* The vectors are the caller's, and hold p. */
typedef struct {
    cr_random random;
    double noise_sd, lambda;
    double *coefficients;
    double *offsets; /* The same point, from the peak and along the axes. */
    double *weights; /* The precisions of the normals whose mixture is the Laplace prior. */
    /* Only cr_gibbs_step() uses these. */
    double *trial_coefficients, *trial_offsets;
    double strides[2];
} cr_lasso_chain;

/* Puts a chain that has its stream and its vectors somewhere wider than the posterior. */
void cr_gibbs_start(const cr_lasso_model *model, cr_lasso_chain *chain);

/* `tuning` is how fast the strides adapt: zero once draws are being kept. */
void cr_gibbs_step(const cr_lasso_model *model, cr_lasso_chain *chain, double tuning);

/* From a posterior draw of the coefficients, the noise and lambda, makes a new one of the first
 * two. */
void cr_gibbs_refresh(const cr_lasso_model *model, cr_lasso_chain *chain);

/* The penalised sum of squares under the normal prior with the variance that lambda gives. */
double cr_ridge_squares(const cr_lasso_model *model, double lambda);

#endif
