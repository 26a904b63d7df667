/* How a layout finds a row's columns. It goes by each factor's level and not by the cell, so a new
 * combination of known levels has its place too. */
#ifndef CR_DESIGN_PLACEMENT_H
#define CR_DESIGN_PLACEMENT_H

#include "design/layout.h"

/* The levels of one factor that the layout has. */
typedef struct {
    int32_t feature;
    int32_t *ranks; /* By code; CR_GAP if the layout lacks it, as it does all later codes. */
    size_t n_codes;
} cr_known_levels;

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
