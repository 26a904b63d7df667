#include "infer/diagnostics/ranking.h"

#include <stdlib.h>

static int compare(const void *left, const void *right) {
    const cr_ranked_row *a = left, *b = right;
    if (a->influence != b->influence) return a->influence > b->influence ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

void cr_ranking_settle(cr_ranking *ranking) {
    if (ranking->count) qsort(ranking->rows, ranking->count, sizeof *ranking->rows, compare);
    if (ranking->count < ranking->most) return;
    ranking->count = ranking->most;
    ranking->floor = ranking->rows[ranking->most - 1].influence;
}

bool cr_ranking_add(cr_ranking *ranking, cr_ranked_row row) {
    if (!CR_RESERVE(ranking->rows, ranking->capacity, ranking->count + 1)) return false;
    ranking->rows[ranking->count++] = row;
    if (ranking->count / 2 >= ranking->most) cr_ranking_settle(ranking);
    return true;
}

bool cr_ranking_drain(cr_ranking *total, cr_ranking *next, uint64_t first_row) {
    for (size_t i = 0; i < next->count; i++) {
        next->rows[i].row += first_row;
        if (!cr_ranking_add(total, next->rows[i])) return false;
    }
    next->count = 0;
    next->floor = total->floor;
    return true;
}
