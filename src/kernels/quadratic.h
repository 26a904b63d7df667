/* For each row x: slopes . d and |root' d|^2, where d = x - centre. */
#ifndef CR_KERNELS_QUADRATIC_H
#define CR_KERNELS_QUADRATIC_H

#include "base/view.h"
#include "kernels/dispatch.h"

#include <stdbool.h>

typedef struct {
    size_t p;
    const double *centre, *slopes;
    /* The root, `tile_width` columns at a time and padded with zeros; each tile is row-major. A
     * triangular root's tiles end at their last nonzero row. NULL for no squares. */
    const double *tiles;
    bool triangular;
} cr_quadratic_form;

typedef struct {
    size_t tile_width;
    size_t panel_rows; /* `panel` holds this many doubles for each column. */
    /* Adds `level` to each mean and `floor` to each square. */
    void (*evaluate)(const cr_quadratic_form *form, const cr_view *columns, size_t rows,
                     double level, double floor, double *panel, double *means, double *squares);
} cr_quadratic_kernels;

CR_DECLARE_KERNELS(cr_quadratic_kernels, cr_quadratic);

#endif
