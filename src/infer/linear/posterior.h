/* The posterior of a linear regression, in the one form that every prior gives it. Coefficient 0
 * is the intercept (zero if there is none) and coefficient j + 1 is column j. */
#ifndef CR_INFER_LINEAR_POSTERIOR_H
#define CR_INFER_LINEAR_POSTERIOR_H

#include "base/json.h"
#include "infer/estimate.h"
#include "infer/linear/least_squares.h"
#include "math/random.h"

#include <credo/model.h>

typedef struct cr_posterior cr_posterior;

/* Priors whose posterior is not one multivariate t answer these their own way. */
typedef struct {
    /* All p + 1 coefficients, and unless it is NULL the noise sd (its mean, lower and upper). */
    void (*estimates)(const cr_posterior *posterior, double level, cr_estimate *coefficients,
                      cr_estimate *noise_sd);
    /* One joint draw, of f at curve.centre, the slopes and the noise sd. `scratch` holds 2p. */
    void (*draw)(const cr_posterior *posterior, cr_random *random, double *scratch, double *level,
                 double *slopes, double *noise_sd);
    /* Adds what is particular to the prior to a result: its values under "prior", and so on. */
    void (*describe)(const cr_posterior *posterior, json_t **record);
    /* Changes a copy's curve, df and noise to those given the hyperparameters, which makes it one t
     * that rows can be taken out of exactly. `*held` says in words what that fixes, if anything.
     * NULL if no hyperparameter does so. */
    credo_status (*conditional)(cr_posterior *copy, cr_arena *arena, const char **held,
                                credo_error *err);
} cr_posterior_methods;

/* A value of the prior, given or learnt. */
typedef struct {
    const char *name;
    double value;
} cr_prior_value;

/* A normal prior on one coefficient; an infinite sd is flat. */
typedef struct {
    double mean, sd;
    const char *name; /* If it is to be shown. */
} cr_belief;

/* Immutable; it lives in the arena that it was solved in. */
struct cr_posterior {
    const char *prior; /* The one used, never "auto". */
    const cr_posterior_methods *methods;
    const void *detail; /* The prior's own. */

    /* A new observation is t(df) about f(x), with squared scale noise_scale2 plus that of f(x).
     * For a mixture, this is the t with the exact mean and variance. */
    cr_curve curve;
    double df; /* Infinite for a normal. */
    double noise_scale2;

    cr_aliases aliases;     /* Columns that the prior left out. */
    double response_scale2; /* The variance of y: what a row that breaks an alias gains. */

    double log_evidence;     /* NaN if the prior is improper in the slopes. */
    double log_bayes_factor; /* Read it through cr_posterior_log_bayes_factor(). */

    cr_prior_value values[6]; /* Up to the first without a name. */
    const cr_belief *beliefs; /* What --coef says of the p + 1 coefficients, or NULL. */
    const char *note;         /* What the user should know of this fit, or NULL. */
};

typedef struct {
    const cr_moments *moments; /* Must live as long as the posterior. */
    bool intercept;
    const char *const *names; /* Of the p columns. */
    const credo_prior *prior;
    const credo_run *run;
    /* NULL until someone needs it; then solved once, in the arena. */
    const cr_least_squares *least_squares;
} cr_regression;

/* Refuses a prior that is misspelt or contradicts itself, before any row is read. */
credo_status cr_prior_check(const credo_prior *prior, credo_error *err);

credo_status cr_posterior_solve(cr_regression *regression, cr_arena *arena,
                                const cr_posterior **out, credo_error *err);

/* Sets regression->least_squares, unless it is set. */
credo_status cr_regression_least_squares(cr_regression *regression, cr_arena *arena,
                                         credo_error *err);

/* Against the intercept-only model; under `flat`, that of `jzs`. NaN where it is undefined. Apart
 * from solving because only a printed result needs it. */
double cr_posterior_log_bayes_factor(const cr_posterior *posterior,
                                     const cr_regression *regression);

#endif
