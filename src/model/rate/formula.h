/* The formulas of rates: `won ~ arm`, `won ~ 1` and `outcome == value ~ arm`. */
#ifndef CR_MODEL_RATE_FORMULA_H
#define CR_MODEL_RATE_FORMULA_H

#include "base/memory.h"

typedef struct {
    const char *response;
    const char *value; /* May be NULL. */
    const char *arm;   /* NULL for one arm. */
} cr_rate_formula;

credo_status cr_rate_formula_parse(const char *text, cr_arena *arena, cr_rate_formula *out,
                                   credo_error *err);

#endif
