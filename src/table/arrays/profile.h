/* The type of a column of strings. A data frame's reader keeps dates as text, and numbers too if
 * there is one stray word among them. They get the type that they have in a file, so that the scan
 * reports the word. */
#ifndef CR_TABLE_ARRAYS_PROFILE_H
#define CR_TABLE_ARRAYS_PROFILE_H

#include "table/arrays/array.h"

/* A column's arrays, in order. `next` gives no rows once there are no more. */
typedef struct {
    credo_status (*next)(void *context, const cr_array **array, size_t *rows, credo_error *err);
    void *context;
} cr_array_pieces;

/* Takes as many pieces of a CR_TEXT column as it needs. Where they are cut changes nothing. */
credo_status cr_profile_text(cr_array_pieces pieces, const char *name, cr_column_profile *out,
                             credo_error *err);

/* What strings with these different values are taken for: CR_DATE, CR_NUMBER or CR_TEXT. */
cr_column_type cr_type_of_strings(const cr_levels *values);

#endif
