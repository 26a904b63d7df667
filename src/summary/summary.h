/* Sums of products of a design's values, for each part. It grows with the columns, never the rows.
 */
#ifndef CR_SUMMARY_SUMMARY_H
#define CR_SUMMARY_SUMMARY_H

#include "base/buffer.h"
#include "design/layout.h"
#include "summary/moments.h"

typedef struct cr_summary cr_summary; /* One writer at a time. */

credo_status cr_summary_create(const cr_shape *shape, cr_summary **out, credo_error *err);
void cr_summary_free(cr_summary *summary);

/* The shortest block that is efficient to add. Longer ones are a little better. */
size_t cr_summary_batch_rows(const cr_shape *shape);

/* Takes unchecked blocks. */
credo_status cr_summary_add(cr_summary *summary, cr_block *block, credo_error *err);

/* Moves a worker's rows into the total, leaving it empty, at a cost that follows what it held. */
credo_status cr_summary_drain(cr_summary *total, cr_summary *worker, credo_error *err);

/* Adds the rows of `from`, each counted `discount` times. A NULL mapping is the identity. */
credo_status cr_summary_merge(cr_summary *into, const cr_summary *from, const cr_mapping *mapping,
                              double discount, credo_error *err);

/* Multiplies every row's count by `factor`, in [0, 1]. Cells stay occupied. */
void cr_summary_discount(cr_summary *summary, double factor);

cr_occupancy cr_summary_occupancy(const cr_summary *summary);
double cr_summary_rows(const cr_summary *summary, int32_t part); /* Or of CR_ANY_PART. */

/* The moments of one part's columns, in `arena`. `response` says that segment 0 ends with one.
 * `pattern` is the layout's, or NULL for a full triangle. */
credo_status cr_summary_moments(const cr_summary *summary, int32_t part, const cr_layout *layout,
                                bool response, const cr_pattern *pattern, cr_arena *arena,
                                cr_moments *out, credo_error *err);

/* As an array of doubles, the same for equal summaries. Unpacking trusts nothing: parts must be
 * below `n_parts`, and each segment's cells below its `n_cells`. */
void cr_summary_pack(const cr_summary *summary, cr_buffer *out);
credo_status cr_summary_unpack(const cr_shape *shape, size_t n_parts, const size_t *n_cells,
                               const double *packed, size_t count, cr_summary **out,
                               credo_error *err);

#endif
