/* Delimited text as a table. From the bytes up:
 *
 *     codecs, unpack          decompress
 *     stream, input           recode and read by offset
 *     records, cell           the grammar, and the meaning of a cell: the general path
 *     dialect, file           the separator, header and decimal marks, from the first lines
 *     chunks, tile            whole records for each worker, and the bounds of their cells
 *     column                  cells to numbers, codes and text
 *     profile, scan           the two things that a source does */
#ifndef CR_TABLE_CSV_CSV_H
#define CR_TABLE_CSV_CSV_H

#include "table/csv/chunks.h"
#include "table/table.h"

typedef struct {
    bool known;
    cr_column_profile profile;
} cr_csv_verdict;

typedef struct {
    credo_table table; /* Its columns are those of the first file. */
    cr_arena arena;
    cr_csv_settings settings;
    cr_csv_file *files;
    size_t n_files;
    cr_csv_verdict *verdicts; /* For each column. */
} cr_csv;

/* Where an open file has a column of the table. */
credo_status cr_csv_locate(const cr_csv *csv, const cr_csv_file *file, size_t column, size_t *place,
                           credo_error *err);

/* Opens a file, and closes it if it can be opened again: any number take the memory of two. */
credo_status cr_csv_acquire(const cr_csv *csv, cr_csv_file *file, credo_error *err);
void cr_csv_release(cr_csv *csv, cr_csv_file *file);

/* Whether a column may be one of TRUE and FALSE, as far as is known without reading on. */
bool cr_csv_may_be_boolean(const cr_csv *csv, size_t column);

credo_status cr_csv_profile(credo_table *table, size_t column, cr_column_profile *out,
                            credo_error *err);
credo_status cr_csv_scan(credo_table *table, const cr_scan *scan, credo_error *err);

#endif
