/* A column of numbers that someone else owns. */
#ifndef CR_BASE_VIEW_H
#define CR_BASE_VIEW_H

#include <stddef.h>

/* Row i is data[i * stride]. Neighbouring views of a row-major matrix have consecutive `data` and
 * one stride, which kernels look for. A stride of 0 is a constant. */
typedef struct {
    const double *data;
    ptrdiff_t stride;
} cr_view;

static inline double cr_at(cr_view view, size_t row) {
    return view.data[(ptrdiff_t)row * view.stride];
}

#endif
