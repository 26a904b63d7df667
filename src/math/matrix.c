#include "math/matrix.h"

#include "base/sizes.h"
#include "base/threads.h"

/* The multiplications that repay starting a thread. */
static const double WORK_PER_THREAD = 2e6;

static credo_status multiply_blocks(void *context, int worker, size_t first, size_t end,
                                    credo_error *err) {
    (void)worker, (void)err;
    const cr_product *product = context;
    const cr_product_kernels *kernels = CR_PICK(cr_products, cr_isa_in_use());
    size_t across = cr_divide_up(product->n, CR_PRODUCT_COLUMNS);
    for (size_t i = first; i < end; i++)
        kernels->block(product, i / across * CR_PRODUCT_ROWS, i % across * CR_PRODUCT_COLUMNS);
    return CREDO_OK;
}

void cr_product_run(cr_product product, int workers) {
    size_t blocks =
        cr_divide_up(product.m, CR_PRODUCT_ROWS) * cr_divide_up(product.n, CR_PRODUCT_COLUMNS);
    double repaid = (double)product.m * (double)product.n * (double)product.k / WORK_PER_THREAD;
    if (repaid < workers) workers = (int)repaid;
    if (workers > 1)
        cr_ranges_run((cr_ranges){multiply_blocks, &product, blocks, 1}, workers, NULL);
    else
        multiply_blocks(&product, 0, 0, blocks, NULL);
}

void cr_multiply(size_t m, size_t n, size_t k, const double *a, bool transpose_a, const double *b,
                 bool transpose_b, double *c) { // NOLINT(readability-non-const-parameter): written.
    cr_product_run((cr_product){m, n, k, .a = {a, transpose_a ? m : k, transpose_a},
                                .b = {b, transpose_b ? k : n, transpose_b}, .c = c, .stride = n},
                   1);
}

void cr_copy_transposed(size_t m, size_t n, const double *from, size_t from_stride, double *to,
                        size_t to_stride) {
    enum { BAND = 32 }; /* Rows read together, so that whole cache lines are written. */
    for (size_t top = 0; top < m; top += BAND)
        for (size_t j = 0, bottom = cr_smaller(top + BAND, m); j < n; j++)
            for (size_t i = top; i < bottom; i++) to[j * to_stride + i] = from[i * from_stride + j];
}
