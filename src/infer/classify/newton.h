/* The search for a logistic posterior's mode. Whoever holds the rows makes a pass at `point` and
 * reports the likelihood, for as long as the outcome is CR_SEARCHING. */
#ifndef CR_INFER_CLASSIFY_NEWTON_H
#define CR_INFER_CLASSIFY_NEWTON_H

#include "infer/classify/laplace.h"

/* Full damping lets no row ask to move by more than 4, which tames the steps of rare levels and
 * rare outcomes. The least only keeps working responses within reach of the summary's precision. */
#define CR_FULL_DAMPING 0.25
#define CR_LEAST_DAMPING 0x1p-30

/* A step that moves the log odds this little leaves the mode right to its square, and the
 * covariance to about itself. */
#define CR_SMALL_STEP 1e-6

typedef enum { CR_SEARCHING, CR_CONVERGED, CR_SEPARATED, CR_STUCK } cr_outcome;

typedef struct {
    cr_logistic_problem problem;
    double *point;
    double damping; /* For the pass at `point`; see cr_logistic_rows. */
    cr_outcome outcome;
    size_t culprit; /* If separated, the column whose slope runs away fastest. */

    int passes;
    bool damped_step; /* The step from `best` to `point` was found with full damping. */
    double *best, best_value;
    double last_size, last_gain;
} cr_newton;

/* Lessens the damping after a step of this size. */
void cr_newton_relax(cr_newton *newton, double size);

/* `newton->problem` must be set. `earlier` is the likelihood of rows that are gone, or NULL. */
credo_status cr_newton_start(cr_newton *newton, const cr_quadratic *earlier, bool offset,
                             cr_arena *arena, credo_error *err);

/* Once the outcome is no longer CR_SEARCHING the point stays, so that more passes do no harm. */
credo_status cr_newton_advance(cr_newton *newton, const cr_quadratic *likelihood, credo_error *err);

#endif
