/* Gram-Schmidt and Givens steps for the search over subsets. */
#include "kernels/subsets.h"
#include "kernels/vector.h"

enum { TOGETHER = 4 };

CR_INLINE void project_some(const double *rows, size_t count, size_t stride, const double *x,
                            size_t length, double *out) {
    cr_vec sums[TOGETHER] = {{0}};
    for (size_t j = 0; j < length; j += CR_LANES)
        for (size_t i = 0; i < count; i++)
            sums[i] = cr_madd(cr_load(rows + i * stride + j), cr_load(x + j), sums[i]);
    for (size_t i = 0; i < count; i++) out[i] = cr_lane_sum(sums[i]);
}

static void project(const double *rows, size_t count, size_t stride, const double *x, size_t length,
                    double *out) {
    size_t i = 0;
    for (; i + TOGETHER <= count; i += TOGETHER)
        project_some(rows + i * stride, TOGETHER, stride, x, length, out + i);
    for (; i < count; i++) project_some(rows + i * stride, 1, stride, x, length, out + i);
}

static void subtract(const double *rows, size_t count, size_t stride, const double *amounts,
                     double *x, size_t length) {
    for (size_t i = 0; i < count; i++, rows += stride) {
        cr_vec amount = cr_splat(-amounts[i]);
        for (size_t j = 0; j < length; j += CR_LANES)
            cr_store(x + j, cr_madd(amount, cr_load(rows + j), cr_load(x + j)));
    }
}

static void rotate(double *a, double *b, size_t length, double cosine, double sine) {
    for (size_t j = 0; j < length; j += CR_LANES) {
        cr_vec first = cr_load(a + j), second = cr_load(b + j);
        cr_store(a + j, cr_madd(cr_splat(cosine), first, sine * second));
        cr_store(b + j, cr_madd(cr_splat(cosine), second, -sine * first));
    }
}

const cr_basis_kernels CR_KERNELS(cr_subsets_basis) = {project, subtract, rotate};
