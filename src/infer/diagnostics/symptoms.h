/* Tests of a regression's assumptions, from a tally of its residuals. */
#ifndef CR_INFER_DIAGNOSTICS_SYMPTOMS_H
#define CR_INFER_DIAGNOSTICS_SYMPTOMS_H

#include "infer/diagnostics/tally.h"

/* In the order to mend them: each can cause those after it. */
typedef enum {
    CR_CURVATURE,
    CR_UNEQUAL_NOISE,
    CR_HEAVY_TAILS,
    CR_SERIAL_CORRELATION,
    CR_OVERCONFIDENCE,
    CR_SYMPTOM_KINDS
} cr_symptom_kind;

/* The most that each kind is to be found in data that follow the model. */
extern const double CR_FALSE_ALARM_RATE;

typedef struct {
    bool found; /* It is both beyond chance and large enough to matter. */
    double
        chance; /* A bound on its p-value, allowing for every place looked in; NaN if untested. */
    /* By kind: the share of the residual variance that a cubic explains; the ratio of the noise sd
     * where it is high to where it is low; the mean absolute residual over the root mean square;
     * the correlation of neighbours; the root mean square of the standardised errors. */
    double size;
    const char *place;           /* A column or level; NULL for the fitted value, or for nowhere. */
    const cr_term_columns *term; /* The place's. */
    bool is_level;
    bool falls;   /* The noise is less at the level, or falls along the column. */
    bool outlier; /* One row is what makes the tails heavy. */
} cr_symptom;

void cr_find_symptoms(const cr_subject *subject, const cr_residual_tally *tally,
                      cr_symptom out[CR_SYMPTOM_KINDS]);

#endif
