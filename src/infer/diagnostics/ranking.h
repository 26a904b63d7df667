/* The few rows, of many, with the greatest influence. Ties go to the earlier row. */
#ifndef CR_INFER_DIAGNOSTICS_RANKING_H
#define CR_INFER_DIAGNOSTICS_RANKING_H

#include "base/memory.h"

typedef struct {
    double influence;
    uint64_t row; /* From 0. */
    size_t group;
    double observed, predicted, t, leverage;
} cr_ranked_row;

/* Start from {.most = N}, and free() `rows`. */
typedef struct {
    size_t most;
    double floor; /* A row with less influence is not worth adding. */
    cr_ranked_row *rows;
    size_t count, capacity;
} cr_ranking;

/* False if there is no memory. */
bool cr_ranking_add(cr_ranking *ranking, cr_ranked_row row);

/* Leaves at most `most` rows, the most influential first. */
void cr_ranking_settle(cr_ranking *ranking);

/* Empties `next`, whose rows are numbered from `first_row`, into `total`. */
bool cr_ranking_drain(cr_ranking *total, cr_ranking *next, uint64_t first_row);

#endif
