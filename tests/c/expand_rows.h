/* Placed rows as a plain matrix, for the unit tests and the fuzzers. */
#ifndef TESTS_EXPAND_ROWS_H
#define TESTS_EXPAND_ROWS_H

#include "design/layout.h"

#include <string.h>

/* Writes `count` rows from `first`, each of layout->p columns, zeros included. */
static inline void expand_rows(const cr_rows *rows, size_t first, size_t count, double *out,
                               size_t stride) {
    const cr_layout *layout = rows->layout;
    for (size_t i = first; i < first + count; i++, out += stride) {
        if (layout->n_dense < layout->p) memset(out, 0, layout->p * sizeof *out);
        for (size_t j = 0; j < layout->n_dense; j++)
            out[layout->dense[j]] = cr_at(rows->dense[j], i);
        for (size_t j = 0; j < layout->n_sparse; j++) {
            int32_t column = rows->sparse[j].columns[i];
            if (column != CR_GAP) out[column] = cr_at(rows->sparse[j].values, i);
        }
    }
}

#endif
