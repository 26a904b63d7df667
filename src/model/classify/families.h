/* The families whose response is a class. */
#ifndef CR_MODEL_CLASSIFY_FAMILIES_H
#define CR_MODEL_CLASSIFY_FAMILIES_H

#include "model/linear/gaussian.h"

extern const cr_family cr_logistic_family, cr_naive_family, cr_lda_family, cr_qda_family;

/* A logistic group's fit, as a linear regression of the log odds. */
const cr_gaussian_fit *cr_logistic_log_odds(const cr_group *group);

#endif
