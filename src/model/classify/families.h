/* The families whose response is a class. */
#ifndef CR_MODEL_CLASSIFY_FAMILIES_H
#define CR_MODEL_CLASSIFY_FAMILIES_H

#include "model/model.h"

extern const cr_family cr_logistic_family, cr_naive_family, cr_lda_family, cr_qda_family;

#endif
