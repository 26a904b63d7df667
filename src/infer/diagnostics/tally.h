/* What a check keeps of a run of consecutive rows. It grows with the columns, never the rows. */
#ifndef CR_INFER_DIAGNOSTICS_TALLY_H
#define CR_INFER_DIAGNOSTICS_TALLY_H

#include "infer/diagnostics/subject.h"

typedef struct {
    double scored, size;
} cr_level_sums;

typedef struct {
    cr_residual_sums sums;
    double first, last; /* Standardised errors, to join runs with. */
    double most_standardised, most_t2;
    cr_power_sums *powers; /* For each of the subject's probes. */
    /* For each column, then each sparse entry's baseline; NULL if there are no factors. */
    cr_level_sums *levels;
} cr_residual_tally;

/* A failure is left in the arena. */
cr_residual_tally cr_residual_tally_create(const cr_subject *subject, cr_arena *arena);

/* Adds a slice that cr_subject_predict() has filled from the same `rows` and `first`. */
void cr_residual_tally_add(const cr_subject *subject, const cr_rows *rows, size_t first,
                           const cr_check_slice *slice, cr_residual_tally *tally);

/* Moves the run that follows `total` into it, leaving `next` empty. */
void cr_residual_tally_drain(const cr_subject *subject, cr_residual_tally *total,
                             cr_residual_tally *next);

/* Whether the rows have the moments that the subject was fitted to. If they differ in a dense
 * column, `*column` is its name; otherwise it is NULL. */
bool cr_are_fitted_rows(const cr_subject *subject, const cr_residual_tally *tally,
                        const char **column);

/* Whether an approximation failed for so many rows that the rest would mislead. */
static inline bool cr_has_broken_down(const cr_subject *subject, const cr_residual_tally *tally) {
    return subject->approximate && tally->sums.scored < 0.95 * tally->sums.rows;
}

/* Scores, in a form that adds over groups. Start from {0}. */
typedef struct {
    double rows, predicted, scored; /* All, those with an error, and those with a log score too. */
    double error2, elpd, elpd_scatter;
    double covered[CR_CHECK_LEVELS];
} cr_scores;

void cr_scores_add(cr_scores *scores, const cr_subject *subject, const cr_residual_tally *tally);

#endif
