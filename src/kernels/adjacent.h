/* Finding a row-major matrix among views. For kernel sources alone. */
#ifndef CR_KERNELS_ADJACENT_H
#define CR_KERNELS_ADJACENT_H

#include "base/view.h"
#include "kernels/vector.h"

/* How many of `count` columns, from the first, lie side by side in memory. */
static inline size_t cr_side_by_side(const cr_view *columns, size_t count) {
    size_t found = 1;
    while (found < count && columns[found].stride == columns->stride &&
           (uintptr_t)columns[found].data == (uintptr_t)columns->data + found * sizeof(double))
        found++;
    return found;
}

/* As many of those as fill whole vectors. */
static inline size_t cr_adjacent_columns(const cr_view *columns, size_t count) {
    size_t found = cr_side_by_side(columns, count);
    return found - found % CR_LANES;
}

#endif
