/* Where the entries of a scatter matrix are kept when most columns belong to one factor. No row is
 * in two of its cells, so their products about zero form a block on the diagonal for each cell,
 * and what lies between the blocks follows from the means. The other columns are the border.
 *
 * Columns are given places: the border, which ends with the response, and then block after block.
 * The row for a place holds its entries with the border, then those with its block, up to itself.
 */
#ifndef CR_SUMMARY_PATTERN_H
#define CR_SUMMARY_PATTERN_H

#include "design/layout.h"

enum { CR_WIDEST_BLOCK = 32 };

typedef struct {
    size_t column;
    size_t first, end; /* The places of its block. */
    size_t row;        /* Where its row starts. */
} cr_place_in_pattern;

typedef struct {
    size_t border, size; /* The number of its places; the number of entries. */
    const size_t *place_of;
    const cr_place_in_pattern *places;
} cr_pattern;

/* `*out` is NULL if no factor is large enough to gain by it. */
credo_status cr_pattern_find(const cr_layout *layout, cr_arena *arena, const cr_pattern **out,
                             credo_error *err);

#endif
