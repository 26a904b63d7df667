/* What adding a block needs besides the summary. */
#ifndef CR_SUMMARY_ADD_H
#define CR_SUMMARY_ADD_H

#include "summary/store.h"

typedef struct cr_workspace {
    size_t n_views;
    cr_view *views; /* Of all the segments, in order. */
    double *scratch;
    double *square;   /* For the test of conditioning; made on first use. */
    cr_record *fresh; /* The part's record of the rows in hand. */
    cr_summary *trial;
    uint32_t *order, *present, *ends; /* The rows by part; see add.c. */
    size_t order_capacity, present_capacity, ends_capacity;
} cr_workspace;

/* Adds some rows of the block, all of one part. */
credo_status cr_add_part(cr_summary *summary, const cr_block *block, int32_t part,
                         const cr_gram_rows *rows, credo_error *err);

#endif
