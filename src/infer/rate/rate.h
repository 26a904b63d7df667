/* What a prior and the counts say about the rate of each arm. Whatever is undefined is NaN. */
#ifndef CR_INFER_RATE_RATE_H
#define CR_INFER_RATE_RATE_H

#include "infer/spec.h"

#include <credo/rate.h>

enum {
    CR_MOST_COMPARED = 1000,       /* With more arms than this they are not compared. */
    CR_MOST_COMPARED_POOLED = 200, /* The same under `pooled`, where it is done many times over. */
    CR_MOST_DRAWN = 12,            /* Arms that get density curves. */
    CR_DENSITY_POINTS = 161,
};

typedef struct {
    const credo_arm *arms; /* Whole counts. */
    size_t count;
    double tail; /* The probability beyond each end of an interval. */
    double next; /* Trials to forecast, or 0. */
    bool figures;
    const credo_run *run;
} cr_rate_question;

typedef struct {
    double mean, sd, lower, upper;
} cr_spread;

typedef struct {
    double x[CR_DENSITY_POINTS], y[CR_DENSITY_POINTS];
} cr_density;

/* The successes in the next trials. */
typedef struct {
    cr_spread count;
    double *probabilities; /* Of 0, 1, ... successes; NULL if there would be too many. */
} cr_rate_forecast;

/* An arm's rate less the first arm's, and that over the first arm's. */
typedef struct {
    cr_spread difference, lift;
    double p_positive, p_negative;
    cr_density *density; /* Of the difference; may be NULL. */
} cr_contrast;

typedef struct {
    double alpha, beta;
    cr_spread rate;
    double map;
    const char *map_note; /* Why there is no MAP. */
    double p_best, expected_loss;
    cr_contrast *contrast; /* NULL for the first arm, and if arms are not compared. */
    cr_rate_forecast forecast;
    double *log_likelihood, *posterior; /* At each value of a discrete prior. */
    cr_density *density;                /* May be NULL. */
} cr_rate_arm;

typedef struct {
    const char *family;
    double alpha, beta;       /* As given, or as learned. */
    double *values, *weights; /* Of a discrete prior, in the order given. */
    size_t n_values;
    cr_spread *new_arm;  /* Under `pooled`, the rate of an arm not yet seen. */
    cr_density *density; /* May be NULL. */

    /* Log evidences, less the largest log likelihood that the model could reach. Kept apart from
     * that huge term, their differences stay exact at any number of trials. */
    double log_occam;      /* A rate for each arm. */
    double log_occam_same; /* One rate for all. */

    size_t most_compared;
    cr_rate_arm *arms;
} cr_rate_answer;

/* The answer lives in `arena`. If the prior rules the data out, log_occam is -infinity. */
credo_status cr_rate_solve(const char *prior, const cr_rate_question *question, cr_arena *arena,
                           cr_rate_answer *out, credo_error *err);

/* The largest log likelihood of the observed sequences, with a rate for each arm. */
double cr_rate_best_fit(const cr_rate_question *question);
/* How much of it is lost with one rate for all. */
double cr_rate_cost_of_one_rate(const cr_rate_question *question);
credo_arm cr_rate_total(const cr_rate_question *question);

#endif
