/* A table for many scans with the same requests. */
#ifndef CR_TABLE_REMEMBERED_H
#define CR_TABLE_REMEMBERED_H

#include "table/table.h"

/* Keeps the numbers and codes of its first scan, if they fit in `budget` bytes, and otherwise reads
 * `table` each time; the batches are the same either way. Every scan must make the same requests,
 * and none for text. `table` is borrowed. */
credo_status cr_table_remember(credo_table *table, size_t budget, credo_table **out,
                               credo_error *err);

#endif
