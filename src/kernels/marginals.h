/* Running means and scatters of columns taken one at a time, as naive Bayes needs them. */
#ifndef CR_KERNELS_MARGINALS_H
#define CR_KERNELS_MARGINALS_H

#include "base/view.h"
#include "kernels/dispatch.h"

#include <stdbool.h>
#include <stdint.h>

enum { CR_STRIP = 8 };

/* Eight neighbouring columns. A column's mean is origin + mean: the origin is a value near its
 * others, so that a large offset costs no digits. All zero is a column with no rows. */
typedef struct {
    double weight[CR_STRIP], origin[CR_STRIP], mean[CR_STRIP], scatter[CR_STRIP];
} cr_strip;

typedef struct {
    size_t rows, width;
    const cr_view *columns; /* NaN is a gap. */
    const double *mass;     /* Each row's weight, > 0; NULL for 1. */
    const int32_t *parts;
    cr_strip *const *strips; /* By part. */
} cr_marginal_rows;

typedef struct {
    /* Returns false if a value was infinite; the strips are then spoilt. */
    bool (*add)(const cr_marginal_rows *rows);
} cr_marginal_kernels;

CR_DECLARE_KERNELS(cr_marginal_kernels, cr_marginal);

#endif
