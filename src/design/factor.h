/* The levels of factors, and the combinations of them that rows have had. */
#ifndef CR_DESIGN_FACTOR_H
#define CR_DESIGN_FACTOR_H

#include "base/memory.h"
#include "table/keys.h"
#include "table/table.h"

typedef enum { CR_FALSE, CR_NO, CR_TRUE, CR_YES, CR_OTHER_WORD } cr_truth_word;
cr_truth_word cr_truth_word_of(cr_text word); /* In any letter case. */

typedef struct {
    cr_levels *levels;
    cr_column_type type; /* What its levels are the names of. */
    /* Classes take Yes, yes and YES as one level. It ends up with the spelling that is first in
     * byte order, whichever came first in the table. */
    bool folds_case;
    struct {
        int32_t code;
        char spelling[sizeof "false"]; /* Empty until it is met. */
    } words[CR_OTHER_WORD];
} cr_factor;

/* With `folds_case`, one thread at a time. */
credo_status cr_factor_add(cr_factor *factor, cr_text name, int32_t *code, credo_error *err);
/* The level that a finite number, truth value or date stands for. */
credo_status cr_factor_add_value(cr_factor *factor, double value, int32_t *code, credo_error *err);
cr_text cr_factor_name(const cr_factor *factor, int32_t code);

/* Puts codes in the order of their levels, the baseline first. False if memory runs out. */
bool cr_factor_sort(const cr_factor *factor, int32_t *codes, size_t count);

/* The cells of some factors. No factor has the one cell 0, and one factor's cells are its levels;
 * only cells of several are listed, as they are met. */
typedef struct {
    cr_ids features;
    cr_keys cells; /* Of level codes, in the order of `features`. */
} cr_crossing;

#endif
