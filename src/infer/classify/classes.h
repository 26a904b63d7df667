/* The moments of each class of a group, and of all of them together. */
#ifndef CR_INFER_CLASSIFY_CLASSES_H
#define CR_INFER_CLASSIFY_CLASSES_H

#include "design/layout.h"
#include "summary/summary.h"

/* Those of `count` parts from `first`, in `arena`. Precisions are scaled to average 1 over all the
 * classes, so a class's `rows` is its share of the weight, and all have one `mean_weight`. */
credo_status cr_class_moments(const cr_summary *summary, int32_t first, size_t count,
                              const cr_layout *layout, const cr_pattern *pattern, cr_arena *arena,
                              cr_moments **out, credo_error *err);

/* The moments of all their rows, with a response that is `outcomes[k]` throughout class k. */
credo_status cr_pool_classes(const cr_moments *classes, const double *outcomes, size_t count,
                             cr_arena *arena, cr_moments *out, credo_error *err);

/* Makes every row count `factor` times as much. */
void cr_scale_moments(cr_moments *moments, double factor);

#endif
