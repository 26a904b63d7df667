/* How a layout finds a row's columns. It goes by each factor's level and not by the cell, so a new
 * combination of known levels has its place too. */
#ifndef CR_DESIGN_PLACEMENT_H
#define CR_DESIGN_PLACEMENT_H

#include "base/sizes.h"
#include "design/layout.h"

/* The levels of one factor that the layout has. A group may have few of many, and then lists them.
 */
typedef struct {
    int32_t feature;
    int32_t *ranks;       /* By code, with CR_GAP for those it lacks; or by place in `codes`. */
    const int32_t *codes; /* Ascending, or NULL. */
    size_t count;         /* Of the ranks. */
} cr_known_levels;

/* Where the code's rank is kept; `count` if it is not. */
static inline size_t cr_rank_place(const cr_known_levels *levels, int32_t code) {
    if (!levels->codes) return cr_smaller((size_t)code, levels->count);
    size_t low = 0;
    for (size_t span = levels->count; span > 1; span -= span / 2)
        if (levels->codes[low + span / 2] <= code) low += span / 2;
    return levels->count && levels->codes[low] == code ? low : levels->count;
}

/* CR_GAP for a gap, or a level that the layout lacks. `ranks` ends with one more, for those. */
static inline int32_t cr_rank_of(const cr_known_levels *levels, int32_t code) {
    return levels->ranks[cr_rank_place(levels, code)];
}

/* One factor of a term: a level moves the column by (rank - skipped) * stride. */
typedef struct {
    const cr_known_levels *levels;
    uint32_t segment, place; /* Its place among the factors of the term's segment. */
    int32_t skipped, stride;
} cr_axis;

/* How one sparse entry is found. */
typedef struct {
    cr_column source; /* Its segment and value. */
    int32_t first;    /* Its column where no axis moves it. */
    const cr_axis *axes;
    size_t n_axes;
} cr_route;

struct cr_placement {
    cr_known_levels *factors;
    size_t n_factors;
    cr_axis *axes; /* Of all terms, even those with no columns. */
    size_t n_axes;
    cr_route *routes;
};

#endif
