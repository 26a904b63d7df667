/* A start so near the mode that Newton's method needs one Hessian, found by L-BFGS (Nocedal 1980).
 * Its passes only sketch the Hessian, and so go as fast as the rows can be read. */
#ifndef CR_INFER_CLASSIFY_HEAD_START_H
#define CR_INFER_CLASSIFY_HEAD_START_H

#include "infer/classify/newton.h"

/* Writes the CR_SKETCH_SUMS vectors of kernels/logistic.h at the search's point, each in the
 * point's order. The level's column is all ones. */
typedef credo_status (*cr_sketch_pass)(const void *context, double *sketch, credo_error *err);

/* Moves the point of a search that has made no pass, and whose moments have no pattern. Where it
 * cannot help, the point stays. */
credo_status cr_head_start(cr_newton *newton, cr_sketch_pass pass, const void *context,
                           credo_error *err);

#endif
