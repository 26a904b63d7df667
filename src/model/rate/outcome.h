/* Which values of a yes/no column are successes. */
#ifndef CR_MODEL_RATE_OUTCOME_H
#define CR_MODEL_RATE_OUTCOME_H

#include "table/levels.h"

typedef struct {
    const char *column;
    const char *wanted; /* The value that the formula calls a success; may be NULL. */
    cr_levels *written; /* The cells as they are. */
    cr_levels *kinds;   /* The same with one spelling each: Yes and YES, or 1 and 1.0. */
} cr_outcome;

/* Sorts a code of `written` into kind 0 or 1. Threads may call it together. */
credo_status cr_outcome_kind(const cr_outcome *outcome, int32_t code, int32_t *kind,
                             credo_error *err);

typedef struct {
    int kind;
    const char *value; /* NULL where it goes without saying, as with 1 or yes. */
    bool guessed;      /* It is only the later of the two in byte order. */
} cr_success;

/* Once every cell has been sorted. */
credo_status cr_outcome_success(const cr_outcome *outcome, cr_success *out, credo_error *err);

#endif
