/* The figures that follow from a result's record alone. */
#ifndef CR_REPORT_FIGURES_RECORDS_H
#define CR_REPORT_FIGURES_RECORDS_H

#include "model/result.h"
#include "report/figures/figure.h"

/* Each kind of result has one of these, listed in report/kinds.c. */
typedef void cr_record_drawer(cr_gallery *gallery, const json_t *record);
cr_record_drawer cr_draw_regression, cr_draw_select, cr_draw_compare, cr_draw_path, cr_draw_rate,
    cr_draw_classifier, cr_draw_check, cr_draw_classifier_check;
/* Parts that they share. */
cr_record_drawer cr_draw_coefficients, cr_draw_groups;

void cr_draw_record(cr_gallery *gallery, const char *kind, const json_t *record);

/* A new reference to a report's figures, or to those of any other record; NULL if memory runs out.
 */
json_t *cr_result_figures(const credo_result *result);

/* Of the `check` in a report's record. */
const char *cr_kind_of_check(const json_t *check);

/* What a model's coefficients add up to: "body_mass_g", or "the log odds of yes". */
const char *cr_outcome_name(const json_t *record, cr_arena *arena);
bool cr_is_intercept(const json_t *coefficient);

#endif
