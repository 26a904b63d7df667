/* A curve's value and scale at many rows. */
#ifndef CR_INFER_PREDICTOR_H
#define CR_INFER_PREDICTOR_H

#include "infer/curve.h"

/* A curve arranged for speed on one layout's rows. Immutable; it lives in `arena`. With
 * `scales` false it gives means alone, and is quicker to make. */
typedef struct cr_predictor cr_predictor;
credo_status cr_predictor_create(const cr_curve *curve, const cr_layout *layout, bool scales,
                                 cr_arena *arena, const cr_predictor **out, credo_error *err);

/* The doubles of scratch space that each caller needs. */
size_t cr_predictor_scratch(const cr_predictor *predictor);

/* f(x), without any offset, and its squared scale (unless `scale2` is NULL) for each row. NaN or
 * infinity in a row gives NaN or infinity in its mean. */
void cr_predictor_run(const cr_predictor *predictor, const cr_rows *rows, double *scratch,
                      double *mean, double *scale2);

#endif
