/* The hot loops of averaging over subsets.
 *
 * Columns are scaled to unit length and numbered by their place: the response is place 0, and
 * the columns are decided from place p down to place 1. A factor is their Gram matrix as L D L',
 * packed by rows: row i holds what each lower place's regression gives to place i, then D[i]. So
 * the factor that is left after regressing on the top place is a prefix of the same array, and its
 * first number is 1 - R^2 for the model with every place. */
#ifndef CR_KERNELS_SUBSETS_H
#define CR_KERNELS_SUBSETS_H

#include "kernels/dispatch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t cr_factor_row(size_t place) { return place * (place + 1) / 2; }

/* With t = 1 / (1 + g), the part of each least-squares slope that the prior takes away. */
typedef struct {
    double log_bayes_factor, t, t_squared; /* The last two are posterior means. */
} cr_score;

enum { CR_SCORE_PARTS = 3, CR_SCORE_COEFFICIENTS = 8 };

/* Scores a model by its rank and z = -log(t + (1 - t) (1 - R^2)), where t is 0 unless g is fixed.
 */
typedef struct {
    double df;
    double least_unexplained; /* A closer fit than this is rounding. */
    double t, column_cost;    /* If g is fixed; the cost is log(1 + g) / 2. */
    /* If it is not: for each rank and cell, polynomials on [-1, 1] for the log Bayes factor less
     * z df / 2, and for the logs of the two means. Each octave of z + offset has 2^bits cells. */
    const double *table;
    size_t cells;
    int bits;
    double offset; /* A power of two. */
} cr_scorer;

/* Weighted sums over a set of models. After the first three numbers, each place has its mean and
 * then its row of the scatter about the means. The "slope" of the response is t - 1, which makes
 * each real slope a linear function of those below it. */
enum {
    CR_SUM_WEIGHT,
    CR_SUM_NOISE, /* Of the noise variance, times df - 2. */
    CR_SUM_SPREAD /* Of the factor that turns (X'X)^-1 into the slopes' covariance. */
};
static inline size_t cr_sums_row(size_t place) { return 3 + place * (place + 3) / 2; }

/* A term has the places from `top` down to top - width + 1. */
typedef struct {
    size_t top, width;
    uint64_t needs; /* The earlier terms that it cannot enter without. */
} cr_tree_term;

typedef struct {
    size_t p, fixed; /* The top `fixed` places are in every model. */
    const double *factor;
    const double *tolerances; /* By place: a pivot no larger than this is zero. */
    const cr_tree_term *terms;
    size_t n_terms;          /* At most 64. */
    const double *log_prior; /* By the number of terms. */
    const cr_scorer *scorer;
    size_t depth; /* The terms that a prefix decides. */
    size_t lanes; /* The prefixes of one walk: one vector, or CR_BUNDLE of them. */
} cr_tree;

enum { CR_BUNDLE = 4 };

/* All the models that extend some prefixes, each in its own lane. The prefixes must allow the same
 * extensions. */
typedef struct {
    const uint64_t *prefixes;
    size_t count;
    size_t room;      /* How many more columns may enter. */
    double reference; /* The log weight that counts as 1. */
    /* Is given each model whose log weight or priority reaches its bar, and may raise the bars. A
     * priority is the log of the weight over a uniform hash of the model. */
    void (*offer)(void *context, uint64_t model, double log_weight, double priority);
    void *context;
    double weight_bar, priority_bar;
    double *workspace; /* Aligned. */

    /* Results, in the workspace. Number i of a lane is at i * lanes + lane. */
    const double *sums;
    const double *included; /* By term, from `depth` on: the weight of the models that have it. */
    double heaviest;        /* The largest log weight. Far above `reference`, the sums are void. */
} cr_walk;

typedef struct {
    size_t lanes;
    size_t (*workspace)(const cr_tree *tree); /* In doubles. */
    void (*walk)(const cr_tree *tree, cr_walk *walk);
    cr_score (*score)(const cr_scorer *scorer, double unexplained, size_t rank);
} cr_tree_kernels;

CR_DECLARE_KERNELS(cr_tree_kernels, cr_subsets_tree);

/* On vectors whose `length` is a multiple of CR_BASIS_PADDING. The rows are `stride` apart. */
enum { CR_BASIS_PADDING = 8 };
typedef struct {
    /* out[i] = rows[i] . x */
    void (*project)(const double *rows, size_t count, size_t stride, const double *x, size_t length,
                    double *out);
    /* x -= the sum of amounts[i] rows[i] */
    void (*subtract)(const double *rows, size_t count, size_t stride, const double *amounts,
                     double *x, size_t length);
    /* (a, b) <- (cosine a + sine b, cosine b - sine a) */
    void (*rotate)(double *a, double *b, size_t length, double cosine, double sine);
} cr_basis_kernels;

CR_DECLARE_KERNELS(cr_basis_kernels, cr_subsets_basis);

#endif
