#include "summary/pattern.h"

#include "base/error.h"
#include "base/sizes.h"

enum { LEAST_COLUMNS = 64, NARROW_BORDER = 128, MAJORITY = 4 };

/* Blocks are eliminated in double-double, and against a wide border the dense route is quicker. */
static bool gains(size_t in_blocks, size_t others) {
    return in_blocks >= LEAST_COLUMNS &&
           in_blocks >= (others <= NARROW_BORDER ? 1 : MAJORITY) * others;
}

typedef struct {
    size_t columns, cells, width;
} extent;

/* The segment with the most columns, and how far it extends. Segment 0 stands for none. */
static extent largest_segment(const cr_layout *layout, cr_arena *scratch, uint32_t *segment) {
    size_t count = 1;
    for (size_t j = 0; j < layout->p; j++) count = cr_larger(count, layout->columns[j].segment + 1);
    extent *extents = CR_NEW(scratch, extent, count), largest = {0};
    if (!extents) return largest;
    for (const cr_column *c = layout->columns; c < layout->columns + layout->p; c++) {
        extent *own = &extents[c->segment];
        *own = (extent){own->columns + 1, cr_larger(own->cells, (size_t)c->cell + 1),
                        cr_larger(own->width, c->value + 1)};
    }
    for (uint32_t s = 1; s < count; s++)
        if (extents[s].width <= CR_WIDEST_BLOCK && extents[s].columns > largest.columns)
            largest = extents[ *segment = s];
    return largest;
}

/* Blocks follow their first columns, so the codes of the levels do not matter. A column that no row
 * has is a block alone. `blocks` is by cell, with the size of each in its `end`. */
static void place_blocks(const cr_layout *layout, uint32_t segment, cr_place_in_pattern *blocks,
                         size_t *place_of, cr_place_in_pattern *places, size_t next) {
    for (size_t j = 0; j < layout->p; j++) {
        cr_column column = layout->columns[j];
        if (column.segment != segment) continue;
        cr_place_in_pattern alone = {.end = 1};
        cr_place_in_pattern *block = column.cell == CR_GAP ? &alone : &blocks[column.cell];
        if (!block->first) {
            block->row = block->first = next;
            next = block->end += next;
        }
        place_of[j] = block->row++;
        places[place_of[j]] = (cr_place_in_pattern){j, block->first, block->end, 0};
    }
}

static credo_status find(const cr_layout *layout, cr_arena *scratch, cr_arena *arena,
                         const cr_pattern **out, credo_error *err) {
    size_t p = layout->p, border = 0, size = 0;
    uint32_t segment = 0;
    extent largest = largest_segment(layout, scratch, &segment);
    if (scratch->failed) return cr_no_memory(err);
    if (!gains(largest.columns, p - largest.columns)) return CREDO_OK;
    cr_place_in_pattern *blocks = CR_NEW(scratch, cr_place_in_pattern, largest.cells);
    cr_place_in_pattern *places = CR_NEW(arena, cr_place_in_pattern, p + 1);
    size_t *place_of = CR_NEW(arena, size_t, p + 1);
    cr_pattern *pattern = CR_NEW(arena, cr_pattern, 1);
    if (scratch->failed || arena->failed) return cr_no_memory(err);
    for (size_t j = 0; j <= p; j++) {
        if (j == p || layout->columns[j].segment != segment)
            places[place_of[j] = border++].column = j;
        else if (layout->columns[j].cell != CR_GAP)
            blocks[layout->columns[j].cell].end++;
    }
    place_blocks(layout, segment, blocks, place_of, places, border);
    for (size_t a = 0; a <= p; a++) {
        places[a].row = size;
        size += a < border ? a + 1 : border + a + 1 - places[a].first;
    }
    *pattern = (cr_pattern){border, size, place_of, places};
    *out = pattern;
    return CREDO_OK;
}

credo_status cr_pattern_find(const cr_layout *layout, cr_arena *arena, const cr_pattern **out,
                             credo_error *err) {
    *out = NULL;
    if (!gains(layout->p - layout->n_dense, layout->n_dense)) return CREDO_OK;
    cr_arena scratch = {0};
    credo_status status = find(layout, &scratch, arena, out, err);
    cr_arena_free(&scratch);
    return status;
}
