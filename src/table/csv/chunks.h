/* Hands out a file's rows in chunks of whole records, cut at places that depend on its text alone.
 */
#ifndef CR_TABLE_CSV_CHUNKS_H
#define CR_TABLE_CSV_CHUNKS_H

#include "table/csv/file.h"

enum { CR_SMALLEST_BLOCK = 1 << 18 };

typedef struct {
    cr_csv_file *file;
    size_t block_bytes; /* About the size of a chunk. */
    bool again;
    /* In parallel; reads the chunk to its end. A failure is given the file and the line of
     * `chunk->at`, unless that is SIZE_MAX. */
    credo_status (*work)(void *context, int worker, cr_chunk *chunk, credo_error *err);
    /* One at a time, in order; may be NULL. */
    credo_status (*commit)(void *context, int worker, credo_error *err);
    void *context;
    int workers;
    const credo_run *run;
    credo_progress progress; /* Before this file. */
} cr_chunking;

credo_status cr_read_chunks(const cr_chunking *job, credo_error *err);

#endif
