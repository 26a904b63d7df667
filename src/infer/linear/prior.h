/* What a prior provides, and what priors share. To add one, define a cr_prior_kind in a file of
 * priors/ and list it in posterior.c. */
#ifndef CR_INFER_LINEAR_PRIOR_H
#define CR_INFER_LINEAR_PRIOR_H

#include "base/error.h"
#include "infer/linear/posterior.h"

enum { CR_MOST_PRIOR_PARAMETERS = 4 };

typedef struct {
    const char *name;
    const char *parameters[CR_MOST_PRIOR_PARAMETERS + 1]; /* All but "mean" must be positive. */
    bool takes_coef, takes_noise_sd, takes_shrink_intercept;
    /* Any further refusals; may be NULL. `values` follow `parameters`, with NaN if left out. */
    credo_status (*check)(const credo_prior *prior, const double *values, credo_error *err);
    /* There is at least part of a row. `out` comes with its name, its response_scale2 and NaN for
     * its evidence. */
    credo_status (*solve)(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err);
} cr_prior_kind;

extern const cr_prior_kind cr_flat_prior, cr_ridge_prior; /* Those that `auto` picks from. */

/* Adds to the values that a result shows under "prior". */
void cr_posterior_show(cr_posterior *posterior, const char *name, double value);

/* The `describe` method of a posterior that has only values, beliefs and a note to add. */
void cr_posterior_describe(const cr_posterior *posterior, json_t **record);

/* The note for a fit whose noise is estimated as zero. */
extern const char CR_EXACT_FIT_NOTE[];

/* What is assumed of the noise: its sd if that is known, or else an inverse-gamma prior on its
 * variance. All zero is the prior 1 / variance. */
typedef struct {
    double sd, shape, rate;
} cr_noise_prior;

/* The log of the integral, over the noise's prior, of (2 pi variance)^(-df / 2) times
 * exp(-squares / (2 variance)). */
double cr_noise_log_evidence(cr_noise_prior noise, double df, double squares);

/* The factor of the evidence that comes from the weights and from a flat intercept, if any. */
double cr_rows_log_evidence(const cr_moments *moments, bool flat_intercept);

/* Solves for `moments`, which may have fewer columns than the regression's own. */
typedef credo_status (*cr_solver)(const cr_regression *regression, const cr_moments *moments,
                                  const double *values, cr_arena *arena, cr_posterior *out,
                                  credo_error *err);

/* Sets the Bayes factor from the evidence, by solving again with no columns. */
credo_status cr_compare_with_null(cr_solver solve, const cr_regression *regression,
                                  const double *values, cr_posterior *out, credo_error *err);

/* Refuses to estimate the noise unless `df`, what remains of the rows, is positive. */
credo_status cr_require_df(const cr_moments *moments, double df, credo_error *err);

#endif
