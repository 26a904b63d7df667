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

/* In integers, so that it vectorises: only an exponent of all ones carries into the sign. */
static inline bool cr_view_is_finite(cr_view view, size_t rows) {
    uint64_t carries = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t bits;
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a view with rows has data.
        memcpy(&bits, &view.data[(ptrdiff_t)row * view.stride], sizeof bits);
        carries |= (bits & UINT64_C(0x7FF) << 52) + (UINT64_C(1) << 52);
    }
    return !(carries >> 63);
}

static inline bool cr_all_finite(size_t count, const double *values) {
    return cr_view_is_finite((cr_view){values, 1}, count);
}

#endif
