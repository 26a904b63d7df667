/* What a pass of logistic regression leaves of the rows: for each curve and group, the quadratic
 * that matches the log likelihood there. Those of different rows add.
 *
 * There is a curve for each formula and, if there is an offset, a last one with no columns. */
#ifndef CR_MODEL_CLASSIFY_LIKELIHOODS_H
#define CR_MODEL_CLASSIFY_LIKELIHOODS_H

#include "base/packing.h"
#include "design/layout.h"
#include "infer/classify/laplace.h"
#include "summary/summary.h"

typedef struct {
    cr_arena arena;
    size_t n_curves, n_formulas, n_groups;
    cr_shape *shapes;       /* By curve. Segment 0 ends with the response, and parts are groups. */
    cr_summary **summaries; /* By curve. */
    double *constants;      /* By curve, then group. */
    double rows;            /* With repeats and discounts. */
} cr_likelihoods;

/* Of no rows, for a tidy design. */
credo_status cr_likelihoods_create(const cr_design *design, cr_likelihoods **out, credo_error *err);
void cr_likelihoods_free(cr_likelihoods *likelihoods);

/* These do as their namesakes in summary.h, but that the mapping's parts are groups. */
void cr_likelihoods_discount(cr_likelihoods *likelihoods, double factor);
credo_status cr_likelihoods_drain(cr_likelihoods *total, cr_likelihoods *worker, credo_error *err);
credo_status cr_likelihoods_merge(cr_likelihoods *into, const cr_likelihoods *from,
                                  const cr_mapping *mapping, credo_error *err);
void cr_likelihoods_pack(const cr_likelihoods *likelihoods, cr_buffer *out);

/* Fills `empty`, which was made for `design`. It trusts nothing. */
credo_status cr_likelihoods_unpack(cr_likelihoods *empty, const cr_design *design, cr_unpacking in,
                                   credo_error *err);

/* One of them, in a problem's columns and scale of weights. The group must have rows. */
credo_status cr_likelihood_of(const cr_likelihoods *likelihoods, size_t curve, size_t group,
                              const cr_layout *layout, const cr_logistic_problem *problem,
                              cr_arena *arena, cr_quadratic *out, credo_error *err);

#endif
