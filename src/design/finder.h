/* cr_table_find() for many names: on a wide table each takes constant time. */
#ifndef CR_DESIGN_FINDER_H
#define CR_DESIGN_FINDER_H

#include "table/keys.h"
#include "table/table.h"

/* Start from {table}. */
typedef struct {
    const credo_table *table;
    cr_keys names;
    size_t *columns; /* By name; SIZE_MAX if several have it. */
} cr_finder;

credo_status cr_find(cr_finder *finder, const char *name, size_t *column, credo_error *err);
void cr_finder_free(cr_finder *finder);

#endif
