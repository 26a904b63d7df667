/* One arm against the first. */
#ifndef CR_INFER_RATE_CONTRAST_H
#define CR_INFER_RATE_CONTRAST_H

#include "infer/rate/mixture.h"

/* The mixtures have one prior, and within each of its parts the two rates are independent. Draws
 * the density if `out` has room for it. */
credo_status cr_contrast_mixtures(const cr_rate_mixture *arm, const cr_rate_mixture *first,
                                  double tail, cr_contrast *out, credo_error *err);

/* The tolerance for quadrature over each part. Several parts are themselves a rougher rule. */
static inline double cr_blend_tolerance(cr_beta_blend blend) {
    return blend.count == 1 ? 1e-9 : 1e-4;
}

#endif
