/* A start so near the mode that Newton's method needs one Hessian, found from gradients alone by
 * L-BFGS (Nocedal 1980) with the columns' scatter as its first guess at the Hessian. With many
 * columns a gradient costs a small part of what a Hessian does. */
#ifndef CR_INFER_CLASSIFY_HEAD_START_H
#define CR_INFER_CLASSIFY_HEAD_START_H

#include "infer/classify/newton.h"

/* Writes the log likelihood's gradient at the search's point, in the point's order. */
typedef credo_status (*cr_gradient_pass)(const void *context, double *gradient, credo_error *err);

/* Moves the point of a search that has made no pass. Where it cannot help, the point stays. */
credo_status cr_head_start(cr_newton *newton, cr_gradient_pass pass, const void *context,
                           credo_error *err);

#endif
