/* Linear regression averaged over the subsets of its terms, as a family. */
#ifndef CR_MODEL_LINEAR_SELECT_H
#define CR_MODEL_LINEAR_SELECT_H

#include "infer/subsets/average.h"
#include "model/linear/gaussian.h"

/* A group's `fit`. */
typedef struct {
    cr_gaussian_fit gaussian;
    cr_space space;
    cr_findings findings;
    const cr_average *average;
} cr_average_fit;

extern const char *const CR_MODEL_PRIORS[2]; /* Indexed by cr_selection's `uniform`. */

/* The family's `describe`. */
credo_status cr_average_describe(const credo_model *model, const cr_group *group, double level,
                                 json_t **record, credo_error *err);

#endif
