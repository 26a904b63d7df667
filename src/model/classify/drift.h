/* Whether a table's columns have the means that a classifier was fitted to. The classes' counts
 * cannot tell its rows from others: the halves of a stratified split have the same counts. */
#ifndef CR_MODEL_CLASSIFY_DRIFT_H
#define CR_MODEL_CLASSIFY_DRIFT_H

#include "model/classify/classifier.h"

/* A sum that is zero over the fitted rows, and the size of its terms. Start from {0}; they add. */
typedef struct {
    double sum, size;
} cr_drift;

/* One for all the factors together, then one for each dense column. */
size_t cr_drift_count(const credo_model *model);

/* Adds `count` rows from `first`, whose weights are on the scale of the fit's classes. */
void cr_drift_add(const cr_classifier *fit, const cr_rows *rows, size_t first, size_t count,
                  const double *weights, cr_drift *drifts);

/* Once all the rows of the model's fitted groups should have been added. */
bool cr_has_drifted(const credo_model *model, const cr_drift *drifts);

#endif
