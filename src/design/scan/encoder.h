/* One worker's way from a batch to a block: compute, screen, assemble. */
#ifndef CR_DESIGN_SCAN_ENCODER_H
#define CR_DESIGN_SCAN_ENCODER_H

#include "design/scan/cache.h"
#include "design/scan/gather.h"
#include "design/scan/reader.h"

typedef struct {
    cr_design *design;
    const cr_reader *reader;
    const cr_block_scan *scan;
    cr_arena arena;
    size_t n_numbers, n_factors; /* Scratch columns that computing takes, and factors. */
    cr_scratch computed, assembled;
    cr_cache *caches; /* For each feature, and then for each crossing. */

    /* The whole batch. */
    cr_batch *batch;
    cr_view *inputs, *columns, *values;
    const int32_t **codes; /* By feature. */
    cr_view weights, counts, offset;
    uint8_t *marks; /* What is amiss in each row; stale unless `marked`. */
    bool marked;
    cr_row_list usable;

    /* Its usable rows. */
    cr_view *block_values;
    const int32_t **block_codes;
    cr_segment *segments;

    bool wary; /* The last batch had gaps, so the next probably has too. */
    bool had_rows;
    uint64_t rows_read, rows_dropped;
    uint64_t *gaps; /* By request. */
} cr_encoder;

/* NULL if memory runs out. */
cr_encoder *cr_encoder_create(cr_design *design, const cr_reader *reader,
                              const cr_block_scan *scan);
void cr_encoder_free(cr_encoder *encoder);

/* Computes every feature and value for all the batch's rows. */
credo_status cr_encoder_compute(cr_encoder *encoder, cr_batch *batch, credo_error *err);

/* Marks the rows that are amiss in what an unchecked block would hide. */
void cr_screen_hidden(cr_encoder *encoder);
/* Marks the rest, and sets `usable`. A value that is neither usable nor a gap is an error. */
credo_status cr_screen_rest(cr_encoder *encoder, credo_error *err);
/* For a block that was refused: if a term has a value too large to square, `err` gains its name. */
void cr_name_huge_term(const cr_encoder *encoder, credo_error *err);

credo_status cr_encoder_assemble(cr_encoder *encoder, cr_block *block, credo_error *err);

#endif
