/* Naive Bayes: within a class, columns are independent. Numeric ones are normal, and factors are
 * categorical. A gap says nothing, so it is skipped in fitting and in predicting. */
#ifndef CR_INFER_CLASSIFY_NAIVE_H
#define CR_INFER_CLASSIFY_NAIVE_H

#include "design/layout.h"
#include "infer/classify/wishart.h"
#include "summary/marginals.h"

typedef struct {
    cr_wishart posterior;
    cr_t_density density;
    double mean, scatter;
} cr_naive_normal;

typedef struct {
    cr_column_prior prior;
    cr_naive_normal *classes; /* NULL for a constant column, which plays no part. */
} cr_naive_column;

typedef struct {
    const cr_term_columns *term;
    size_t n_levels;           /* The baseline, if there is one, and then the term's columns. */
    double *counts;            /* By class, then level; with the prior's. */
    double *totals;            /* By class. */
    double *log_probabilities; /* As `counts`. */
} cr_naive_factor;

typedef struct {
    const cr_layout *layout;
    size_t n_classes;
    cr_naive_column *columns; /* For the layout's dense columns. */
    cr_naive_factor *factors; /* For its sparse entries. */
} cr_naive;

/* Classes are `count` parts from `first`, whose weights are divided by `mean_weight`. */
typedef struct {
    const cr_marginals *marginals;
    const cr_design *design;
    int32_t first;
    size_t count;
    double mean_weight;
} cr_naive_classes;

credo_status cr_naive_solve(const cr_naive_classes *classes, const cr_layout *layout,
                            cr_arena *arena, cr_naive *out, credo_error *err);

/* Writes class k's log density at each row. `scratch` holds one double a row. */
void cr_naive_score(const cr_naive *fit, const cr_logistic_kernels *kernels, const cr_rows *rows,
                    size_t k, double *scratch, double *scores);

/* That at one row of class k, had the fit not seen it. */
double cr_naive_leave_out(const cr_naive *fit, const cr_rows *rows, size_t row, size_t k,
                          double weight);

#endif
