/* Finding a row-major matrix among views. For kernel sources alone. */
#ifndef CR_KERNELS_ADJACENT_H
#define CR_KERNELS_ADJACENT_H

#include "base/view.h"
#include "kernels/vector.h"

/* How many of `count` columns, from the first, lie side by side in memory, in whole vectors. */
static inline size_t cr_adjacent_columns(const cr_view *columns, size_t count) {
    size_t found = 1;
    while (found < count && columns[found].stride == columns->stride &&
           (uintptr_t)columns[found].data == (uintptr_t)columns->data + found * sizeof(double))
        found++;
    return found - found % CR_LANES;
}

#endif
