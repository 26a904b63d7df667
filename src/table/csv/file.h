/* One file of a table: its input, its dialect and a sample of its rows. */
#ifndef CR_TABLE_CSV_FILE_H
#define CR_TABLE_CSV_FILE_H

#include "table/csv/input.h"
#include "table/csv/tile.h"

typedef struct {
    const char *path, *name;
    uint64_t stored_size; /* 0 unless it is a regular file. */
    /* The rest is set while it is open. */
    cr_input *input;
    cr_arena arena;
    cr_dialect dialect;
    cr_csv_column sample; /* The first column of the first rows. */
    bool sample_is_all;
    bool like_first;      /* Its columns are those of the table, in order. */
    size_t row_bytes;     /* On average, in the sample. */
    cr_decimal *decimals; /* For each column. */
} cr_csv_file;

/* Does nothing if it is open. */
credo_status cr_csv_file_open(cr_csv_file *file, const cr_csv_settings *settings, credo_error *err);
void cr_csv_file_close(cr_csv_file *file);

static inline cr_csv_column cr_csv_file_sample(const cr_csv_file *file, size_t column) {
    cr_csv_column sample = file->sample;
    sample.bounds += column;
    return sample;
}

/* The decimal mark that the cells show, if any. Among commas, "1,5" may as well be a list. */
cr_decimal cr_column_decimal(const cr_csv_column *column, char separator);

#endif
