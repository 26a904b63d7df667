/* Scratch columns, and copying chosen rows into them. */
#ifndef CR_DESIGN_SCAN_GATHER_H
#define CR_DESIGN_SCAN_GATHER_H

#include "base/view.h"

#include <credo/base.h>

/* Columns of one length, handed out in turn. Start from {0}. */
typedef struct {
    char *memory, *next;
    size_t size;
    size_t pitch; /* Items from one column to the next. */
} cr_scratch;

/* Takes back all columns, and makes room for this many of doubles and of codes. */
bool cr_scratch_reset(cr_scratch *scratch, size_t rows, size_t numbers, size_t codes);
double *cr_scratch_numbers(cr_scratch *scratch, size_t columns);
int32_t *cr_scratch_codes(cr_scratch *scratch);
void cr_scratch_free(cr_scratch *scratch);

/* Some of a batch's rows: those listed, in rising order, or the first `count` if `rows` is NULL. */
typedef struct {
    const uint32_t *rows;
    size_t count;
} cr_row_list;

static inline size_t cr_selected(cr_row_list selection, size_t i) {
    return selection.rows ? selection.rows[i] : i;
}

/* Each takes one column of `scratch` if it has to copy. NULL stays NULL. */
cr_view cr_gather(cr_scratch *scratch, cr_view from, cr_row_list selection);
const double *cr_gather_array(cr_scratch *scratch, cr_view from, cr_row_list selection);
const int32_t *cr_gather_codes(cr_scratch *scratch, const int32_t *from, cr_row_list selection);

#endif
