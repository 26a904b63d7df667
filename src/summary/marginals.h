/* For each part, each numeric column's mean and scatter and each factor's counts, over the rows
 * where it has no gap. A row costs what its columns do, not their square. Values that belong to a
 * factor's segment, as in x:g, are not kept. */
#ifndef CR_SUMMARY_MARGINALS_H
#define CR_SUMMARY_MARGINALS_H

#include "base/buffer.h"
#include "base/double_double.h"
#include "design/design.h"

typedef struct cr_marginals cr_marginals; /* One writer at a time. */

/* These do as their namesakes in summary.h. Blocks must have parts, and may have gaps. */
credo_status cr_marginals_create(const cr_shape *shape, cr_marginals **out, credo_error *err);
void cr_marginals_free(cr_marginals *marginals);
credo_status cr_marginals_add(cr_marginals *marginals, cr_block *block, credo_error *err);
credo_status cr_marginals_drain(cr_marginals *total, cr_marginals *worker, credo_error *err);
credo_status cr_marginals_merge(cr_marginals *into, const cr_marginals *from,
                                const cr_mapping *mapping, credo_error *err);
void cr_marginals_discount(cr_marginals *marginals, double factor);
cr_occupancy cr_marginals_occupancy(const cr_marginals *marginals);
double cr_marginals_rows(const cr_marginals *marginals, int32_t part);
void cr_marginals_pack(const cr_marginals *marginals, cr_buffer *out);
credo_status cr_marginals_unpack(const cr_design *design, const double *packed, size_t count,
                                 cr_marginals **out, credo_error *err);

/* Weights are counts times precisions. Segment 0, cell 0 gives that of the whole part. */
double cr_marginals_weight(const cr_marginals *marginals, int32_t part, size_t segment,
                           int32_t cell);

typedef struct {
    double weight;
    cr_dd mean;
    double scatter;
} cr_marginal;

/* Of a stored value of segment 0, in a part that has rows. */
cr_marginal cr_marginals_column(const cr_marginals *marginals, int32_t part, size_t value);

#endif
