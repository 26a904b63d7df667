/* A table that keeps a sample of the rows that pass through its first scan. */
#ifndef CR_TABLE_SAMPLER_H
#define CR_TABLE_SAMPLER_H

#include "base/memory.h"
#include "table/table.h"

/* The columns that the scan read as numbers or levels, each an array of doubles.
 * The rows are the same on every run and for any number of threads. */
typedef struct {
    credo_column *columns;
    size_t n_columns, rows;
    bool is_subset; /* Rows were left out for want of room. */
} cr_sample;

typedef struct {
    credo_table base; /* Scan this. It needs no freeing. */
    credo_table *table;
    size_t most_rows; /* Fewer are kept of a very wide table. */
    bool keep_gaps;   /* Rows with gaps may be chosen too. */
    cr_arena *arena;  /* Holds the sample. */
    cr_sample sample;
} cr_sampler;

cr_sampler cr_sampler_of(credo_table *table, size_t most_rows, bool keep_gaps, cr_arena *arena);

#endif
