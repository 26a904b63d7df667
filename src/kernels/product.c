/* A strip of B's columns is copied to the stack, and multiplied by a few of A's rows at a time
 * where they lie. So a product allocates nothing and cannot fail. */
#include "kernels/product.h"

#include "base/sizes.h"
#include "kernels/vector.h"

enum { HEIGHT = CR_REGISTERS / 4, VECTORS = 3, WIDTH = VECTORS * CR_LANES, DEPTH = 192 };

/* Of B's rows from `front` and its columns from `left`. Rows outside first..end are zero. */
typedef struct {
    cr_vec rows[DEPTH][VECTORS];
    size_t front, left, width, first, end;
} strip;

/* How many of `count` are left after so many whole vectors. */
CR_INLINE size_t after(size_t count, int vectors) {
    return count - cr_smaller(count, (size_t)vectors * CR_LANES);
}

static void copy_rows(cr_operand b, size_t depth, strip *to) {
    const double *from = b.data + to->front * b.stride + to->left;
    for (size_t l = 0, width = to->width; l < depth; l++, from += b.stride)
        UNROLLED for (int v = 0; v < VECTORS; v++) to->rows[l][v] =
            cr_load_up_to(from + v * CR_LANES, after(width, v));
}

static void copy_columns(cr_operand b, size_t depth, strip *to) {
    const double *from = b.data + to->left * b.stride + to->front;
    for (size_t l = 0, width = to->width; l < depth; l += CR_LANES)
        for (size_t j = 0; j < WIDTH; j += CR_LANES) {
            cr_vec square[CR_LANES];
            UNROLLED for (int i = 0; i < CR_LANES; i++) square[i] =
                j + i < width ? cr_load_up_to(from + (j + i) * b.stride + l, depth - l)
                              : cr_splat(0);
            cr_transpose(square);
            UNROLLED for (int i = 0; i < CR_LANES; i++) to->rows[l + i][j / CR_LANES] = square[i];
        }
}

CR_INLINE bool is_zero(const cr_vec row[VECTORS]) {
    cr_ivec other = {0};
    UNROLLED for (int v = 0; v < VECTORS; v++) other |= row[v] != 0;
    return !cr_any_lane(other);
}

static void fill_strip(const cr_product *job, size_t front, size_t left, strip *b) {
    b->front = front, b->left = left, b->width = cr_smaller(job->n - left, WIDTH);
    b->first = 0, b->end = cr_smaller(job->k - front, DEPTH);
    (job->b.transposed ? copy_columns : copy_rows)(job->b, b->end, b);
    while (b->first < b->end && is_zero(b->rows[b->first])) b->first++;
    while (b->first < b->end && is_zero(b->rows[b->end - 1])) b->end--;
}

/* Rows past the last repeat it, and are not stored. */
static void multiply_tile(const cr_product *job, const strip *b, size_t top) {
    size_t height = cr_smaller(job->m - top, HEIGHT), width = b->width, stride = job->stride;
    size_t down = job->a.transposed ? 1 : job->a.stride,
           along = job->a.transposed ? job->a.stride : 1;
    const double *a[HEIGHT];
    double *c = job->c + top * stride + b->left;
    cr_vec sums[HEIGHT][VECTORS];
    UNROLLED for (int i = 0; i < HEIGHT; i++) {
        size_t row = cr_smaller(i, height - 1);
        a[i] = job->a.data + (top + row) * down + b->front * along;
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            sums[i][v] = cr_splat(0);
            __builtin_prefetch(c + row * stride + v * CR_LANES, 1);
        }
        __builtin_prefetch(c + row * stride + WIDTH - 1, 1);
    }
    for (size_t l = b->first; l < b->end; l++)
        UNROLLED for (int i = 0; i < HEIGHT; i++) UNROLLED for (int v = 0; v < VECTORS; v++)
            sums[i][v] = cr_madd(cr_splat(a[i][l * along]), b->rows[l][v], sums[i][v]);
    bool keep = job->subtract || b->front;
    cr_vec sign = cr_splat(job->subtract ? -1 : 1);
    UNROLLED for (int i = 0; i < HEIGHT; i++) UNROLLED for (int v = 0; v < VECTORS; v++) {
        if ((size_t)i >= height) continue;
        double *to = c + i * stride + v * CR_LANES;
        cr_vec before = keep ? cr_load_up_to(to, after(width, v)) : cr_splat(0);
        cr_store_up_to(to, after(width, v), cr_madd(sign, sums[i][v], before));
    }
}

static void block(const cr_product *job, size_t top, size_t left) {
    size_t bottom = cr_smaller(top + CR_PRODUCT_ROWS, job->m);
    size_t right = cr_smaller(left + CR_PRODUCT_COLUMNS, job->n);
    strip b;
    for (size_t front = 0; front == 0 || front < job->k; front += DEPTH)
        for (size_t j = left; j < right; j += WIDTH) {
            size_t end = job->upper ? cr_smaller(bottom, j + WIDTH) : bottom;
            if (end <= top) continue;
            fill_strip(job, front, j, &b);
            if (b.first == b.end && (job->subtract || front)) continue;
            for (size_t i = top; i < end; i += HEIGHT) multiply_tile(job, &b, i);
        }
}

const cr_product_kernels CR_KERNELS(cr_products) = {block};
