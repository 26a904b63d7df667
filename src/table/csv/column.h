/* One worker's reading of one request, a tile at a time. */
#ifndef CR_TABLE_CSV_COLUMN_H
#define CR_TABLE_CSV_COLUMN_H

#include "base/buffer.h"
#include "table/csv/file.h"
#include "table/level_cache.h"
#include "table/table.h"

/* What the readers of one scan share. */
typedef struct {
    const cr_csv_settings *settings;
    const cr_csv_number_kernels *kernels;
    cr_csv_powers powers;
    const cr_csv_file *file;
} cr_conversion;

void cr_conversion_init(cr_conversion *conversion, const cr_csv_settings *settings);

typedef struct {
    cr_request request; /* With the column's place in the file being read. */
    bool booleans;      /* TRUE and FALSE are numbers here. */
    /* The batch: the one that suits the reading. */
    double *numbers;
    int32_t *codes;
    cr_text *texts;
    cr_buffer unescaped;
    cr_level_cache cache;
    cr_decimal cached_decimal; /* The one that gave the cached fields their meaning. */
    size_t declined;           /* Numbers that the kernel has lately left to the general path. */
    bool dressed;              /* There were many. The values do not depend on it. */
} cr_column_reader;

/* Reads the tile into the batch from row `first`, which is 0 for a new batch. On failure,
 * `*failed_row` is the row of the tile. */
credo_status cr_column_read(cr_column_reader *reader, const cr_conversion *conversion,
                            const cr_chunk *chunk, const cr_tile *tile, size_t first,
                            size_t *failed_row, credo_error *err);
void cr_column_reader_free(cr_column_reader *reader);

#endif
