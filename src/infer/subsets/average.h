/* The posterior of a linear regression, averaged over models. */
#ifndef CR_INFER_SUBSETS_AVERAGE_H
#define CR_INFER_SUBSETS_AVERAGE_H

#include "infer/linear/posterior.h"
#include "infer/subsets/findings.h"
#include "infer/subsets/member.h"

typedef struct {
    cr_posterior posterior;
    const cr_space *space;
    const cr_findings *findings;
    cr_member best;
    cr_member *members; /* The findings' sample. */
    size_t n_members;
    double *cumulative; /* Their shares, summed so far. */
    /* By coefficient, with the intercept first. */
    double *means, *sds, *inclusion;
} cr_average;

/* The space and the findings must live as long as the result, which is in `arena`. */
credo_status cr_average_create(const cr_space *space, const cr_findings *findings, cr_arena *arena,
                               cr_average **out, credo_error *err);

/* The probability that a term of the selection is in the model, and its standard error. */
double cr_term_inclusion(const cr_average *average, size_t term, double *error);

/* The `estimates` method of its posterior. */
void cr_average_estimates(const cr_posterior *posterior, double level, cr_estimate *coefficients,
                          cr_estimate *noise_sd);

#endif
