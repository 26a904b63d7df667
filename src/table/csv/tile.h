/* The cells of a few dozen rows, found in a chunk of whole records. */
#ifndef CR_TABLE_CSV_TILE_H
#define CR_TABLE_CSV_TILE_H

#include "kernels/csv.h"
#include "table/csv/dialect.h"

/* Whole records, with CR_CSV_MARGIN readable bytes on each side, and how far they have been read.
 */
typedef struct {
    cr_text text;
    bool first, last; /* It has the file's first row; its last. */
    size_t at;        /* After a failure, the place to blame. */
    uint64_t lines;   /* Before `at`, while all is well. */
} cr_chunk;

typedef struct {
    const cr_dialect *dialect;
    const cr_csv_index_kernels *kernels;
    size_t most_rows;
    size_t gaps_until; /* Before this place in the chunk, bare separators are a row of gaps. */
    int32_t *bounds;
    const char *text;
    size_t stride, rows;
} cr_tile;

/* Its memory is the arena's; check that. */
cr_tile cr_tile_create(const cr_dialect *dialect, cr_arena *arena);

/* Takes the next rows, leaving out blank ones: `most_rows` of them unless the chunk ends. After a
 * failure it holds the rows before the bad one. */
credo_status cr_tile_next(cr_tile *tile, cr_chunk *chunk, credo_error *err);

static inline cr_csv_column cr_tile_column(const cr_tile *tile, size_t column) {
    return (cr_csv_column){tile->text, tile->bounds + column, tile->stride, tile->rows};
}

static inline cr_text cr_column_field(const cr_csv_column *column, size_t row) {
    return cr_field_at(column->text, column->bounds + row * column->stride);
}

/* Whether a record that is not blank has a cell for each column, and nothing more. */
bool cr_record_fits(const cr_dialect *dialect, cr_csv_record record);

#endif
