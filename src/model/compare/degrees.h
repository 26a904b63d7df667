/* Formulas in which `?` stands for each of several whole numbers. */
#ifndef CR_MODEL_COMPARE_DEGREES_H
#define CR_MODEL_COMPARE_DEGREES_H

#include "base/memory.h"

typedef struct {
    credo_strings formulas;
    int *degrees; /* For each; -1 if it had no `?`. */
} cr_candidates;

/* `degrees` is such as "1..8" or "1,2,5", or NULL if no formula has a `?`. */
credo_status cr_expand_degrees(credo_strings formulas, const char *degrees, cr_arena *arena,
                               cr_candidates *out, credo_error *err);

#endif
