/* Rows as numbers. Columns that involve the same factors form a segment. In a segment each row
 * falls in one cell (a combination of those factors' levels) and is zero in every other, so a
 * factor costs one code a row however many levels it has.
 *
 *     y ~ a + b + g + a:g      segment 0: no factor   values a, b, y
 *                              segment 1: factor g    values a
 *
 * Every segment also has the constant 1, which is not stored: the intercept in segment 0, a cell's
 * indicator elsewhere. All levels are kept; a layout leaves out the baseline when solving. */
#ifndef CR_DESIGN_BLOCK_H
#define CR_DESIGN_BLOCK_H

#include "base/buffer.h"
#include "table/table.h"

typedef struct {
    size_t n_segments;    /* At least 1. */
    const size_t *widths; /* Stored values in each. A numeric response is the last of segment 0. */
    bool has_parts;       /* Rows are summarised apart by group, by class or by both. */
} cr_shape;

typedef struct {
    const int32_t *cells; /* NULL in segment 0, whose one cell is 0. */
    const cr_view *values;
} cr_segment;

/* The usable rows of one batch. Pointers and views are NULL where the design has no such thing. */
typedef struct {
    size_t rows;
    const cr_shape *shape;
    const cr_segment *segments; /* The response here is already less the offset. */
    const int32_t *parts;       /* Set when the response is read. */
    const int32_t *groups;      /* Codes of the --by column. */
    const int32_t *classes;     /* Codes of a response that is a class. */
    const double *weights;      /* Precisions, > 0. */
    const double *counts;       /* Repeats, > 0. */
    const double *offset;

    cr_batch *batch;             /* The rows it came from; its first cells are the kept columns. */
    const uint32_t *source_rows; /* Each row's place in the batch; NULL if none was dropped. */

    /* An unchecked block may hold NaN or infinity in its values. A visit that meets one does
     * nothing but set `recheck`, and is then given the same batch again, checked. */
    bool unchecked;
    bool recheck;
} cr_block;

/* One column of the model. */
typedef struct {
    uint32_t segment;
    uint32_t value; /* 0 is the constant; stored value i is i + 1. */
    int32_t cell;   /* CR_GAP: a combination of levels that no row had, so a column of zeros. */
} cr_column;

/* Where the numbers of one design stand in another with the same meaning. A NULL array is the
 * identity, and CR_GAP marks what has no place because no row used it. */
typedef struct {
    uint32_t segment;
    const uint32_t *values; /* By stored value. */
    const int32_t *cells;
    size_t n_cells;
} cr_segment_mapping;

typedef struct {
    const cr_segment_mapping *segments; /* One for each segment of the source. */
    const int32_t *parts;
    size_t n_parts;
} cr_mapping;

/* Which cells hold rows. Segment 0, cell 0 asks whether the part does. */
enum { CR_ANY_PART = -1 };
typedef struct {
    bool (*has)(const void *context, int32_t part, size_t segment, int32_t cell);
    const void *context;
    /* May be NULL. Appends the cells that one part has, as int32_t, without asking of each. */
    void (*list)(const void *context, int32_t part, size_t segment, cr_buffer *cells);
} cr_occupancy;

#endif
