/* What the elimination of a pattern's blocks leaves, and the fit that is read from it. */
#ifndef CR_INFER_LINEAR_ELIMINATION_LEVELS_H
#define CR_INFER_LINEAR_ELIMINATION_LEVELS_H

#include "infer/linear/elimination.h"

/* Some columns, each regressed on those before it. */
typedef struct {
    size_t n;
    const size_t *columns;
    cr_dd *weights; /* Packed. Row t combines the columns up to t into the residual of that one. */
    cr_dd *squares; /* Of the residuals; zero for an alias. */
} cr_block_fit;

/* The ones are column p + 1. */
typedef struct {
    const cr_elimination *e;
    size_t p, n_blocks;
    cr_block_fit *blocks; /* One that has moved to the border is empty. */
    cr_block_fit border;  /* What the blocks leave of the ones, the other columns, the response. */
    bool *centred;        /* Whether each of those is taken about its mean. */
    bool *in_block;       /* By column, as is the next. */
    cr_dd *on_blocks; /* Rows of border.n: the border's slopes on a block's column. A column of the
                         border has -1 in its own place. */

    cr_arena *scratch;
    double *spread, *size, *errors; /* By column, for judging aliases. */
    size_t *kept;
    cr_ldl ldl;
    cr_dd *tile;
} cr_levels_work;

/* The weight of column j in the residual of the border's column t. */
cr_dd cr_border_weight(const cr_levels_work *work, size_t j, size_t t);

credo_status cr_fit_from_levels(const cr_levels_work *work, cr_arena *arena, credo_error *err);

#endif
