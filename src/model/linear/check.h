/* What one pass finds of a linear regression's fit, and the record that reports it. */
#ifndef CR_MODEL_LINEAR_CHECK_H
#define CR_MODEL_LINEAR_CHECK_H

#include "infer/diagnostics/ranking.h"
#include "infer/diagnostics/symptoms.h"
#include "model/model.h"

typedef struct {
    const credo_model *model;
    credo_check_options options;
    cr_subject *subjects;       /* By group; all zero for one that was not fitted. */
    cr_residual_tally *tallies; /* Likewise. */
    cr_ranking ranking;
    uint64_t first_unscored; /* The row, from 1, or 0 if every row was scored. */
    cr_scan_totals totals;
} cr_check;

/* NULL if there is no memory. */
json_t *cr_check_record(const cr_check *check);

/* A symptom's name: "unequal noise". */
extern const char *const CR_SYMPTOM_NAMES[CR_SYMPTOM_KINDS];

/* Writes what was found and what to do about it. */
void cr_advise(const cr_design_info *about, cr_symptom_kind kind, const cr_symptom *symptom,
               cr_buffer *out);

#endif
