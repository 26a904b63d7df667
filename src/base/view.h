/* A column of numbers that someone else owns. */
#ifndef CR_BASE_VIEW_H
#define CR_BASE_VIEW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Row i is data[i * stride]. Neighbouring views of a row-major matrix have consecutive `data` and
 * one stride, which kernels look for. A stride of 0 is a constant. */
typedef struct {
    const double *data;
    ptrdiff_t stride;
} cr_view;

static inline double cr_at(cr_view view, size_t row) {
    return view.data[(ptrdiff_t)row * view.stride];
}

/* Written to vectorise: a finite number less itself is +0, which has no bit set. */
static inline bool cr_all_finite(size_t count, const double *values) {
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++) {
        double difference = values[i] - values[i]; // NOLINT(misc-redundant-expression): see above.
        uint64_t bits;
        memcpy(&bits, &difference, sizeof bits);
        any |= bits;
    }
    return !any;
}

#endif
