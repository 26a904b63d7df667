/* Automatic relevance determination. Standardised coefficient j is normal about zero, with
 * ratios[j] times the noise variance, and the ratios are set at a peak of the evidence. */
#ifndef CR_INFER_SPARSE_RELEVANCE_H
#define CR_INFER_SPARSE_RELEVANCE_H

#include "infer/sparse/standard.h"

/* Fills the p `ratios`; a pruned column has 0. `noise_sd` is 0 unless it is known. */
credo_status cr_find_relevance(const cr_standard *standard, double noise_sd, const credo_run *run,
                               double *ratios, credo_error *err);

#endif
