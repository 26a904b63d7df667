/* A table's rows in a solved model's columns, each routed to its group. */
#ifndef CR_MODEL_ROWS_H
#define CR_MODEL_ROWS_H

#include "model/model.h"

typedef struct {
    /* As for a design, but keep_gaps comes from the family. Its `visit` may be NULL; it is called
     * for each block after the rows of that block. */
    cr_block_scan blocks;
    bool drop_unseen; /* Skip rows with a new level or group; by default they are an error. */
    /* Before the rows of each block; may be NULL. */
    credo_status (*begin)(void *context, int worker, cr_block *block, credo_error *err);
    /* For each fitted group that has rows in the block. */
    credo_status (*visit)(void *context, int worker, size_t group, const cr_rows *rows,
                          credo_error *err);
} cr_row_scan;

/* A class code beyond the model's classes is an error that names the class. */
credo_status cr_model_scan(const credo_model *model, credo_table *table, const cr_row_scan *scan,
                           cr_scan_totals *totals, credo_error *err);

/* Says so in a record's notes, if the scan skipped any rows. */
void cr_note_skipped(json_t **record, const cr_scan_totals *totals);

/* Reads the --unseen option. */
credo_status cr_choose_unseen(const char *choice, bool *drop, credo_error *err);

#endif
