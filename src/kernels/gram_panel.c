/* A panel's weights, and the trace of squares that underflow. */
#include "kernels/gram_panel.h"

#include "kernels/elementary.h"

#include <float.h>

/* To about 1e-16 plus a few ulps for positive x, and finite at 0. */
CR_INLINE cr_vec logarithm(cr_vec x) {
    const int64_t one = (int64_t)0x3ff << 52, fraction = ((int64_t)1 << 52) - 1;
    cr_ivec subnormal = x < DBL_MIN, bits = (cr_ivec)cr_blend(subnormal, x * 0x1p54, x);
    cr_ivec exponent = (bits >> 52) - (subnormal & 54) - 1023;
    cr_vec twos = (cr_vec)(exponent + (cr_ivec)cr_splat(CR_ROUNDER)) - CR_ROUNDER;
    return cr_madd(twos, cr_splat(M_LN2), cr_log1p((cr_vec)((bits & fraction) | one) - 1));
}

/* Also asks for those of the next panel. */
static void pack_values(const double *values, const cr_gram_rows *rows, size_t top, size_t count,
                        double *to) {
    if (rows->index) {
        for (size_t r = 0; r < count; r++) to[r] = values[cr_gram_row(rows, top + r)];
        for (size_t r = count; r < whole_vectors(count); r++) to[r] = 0;
        return;
    }
    const double *from = values + rows->first + top;
    for (size_t r = 0; r < count; r += CR_LANES) {
        cr_store(to + r, cr_load_up_to(from + r, count - r));
        __builtin_prefetch(from + cr_smaller(r + CR_PANEL_ROWS, rows->count - top));
    }
}

void cr_pack_weights(const cr_gram_rows *rows, size_t top, size_t count, const double *ones,
                     cr_panel *panel, cr_weight_tally *tally) {
    bool both = rows->weights && rows->counts;
    const double *counts = both ? panel->counts : ones;
    pack_values(rows->weights ? rows->weights : rows->counts, rows, top, count, panel->weights);
    if (both) pack_values(rows->counts, rows, top, count, panel->counts);
    if (tally && rows->weights) {
        cr_vec count_sum = {0}, log_sum = {0};
        for (size_t r = 0; r < count; r += CR_LANES) {
            count_sum += cr_load(counts + r);
            log_sum += cr_load(counts + r) * logarithm(cr_load(panel->weights + r));
        }
        tally->counts += total(count_sum);
        tally->log_weights += total(log_sum);
    }
    for (size_t r = 0; both && r < count; r += CR_LANES)
        cr_store(panel->weights + r, cr_load(panel->weights + r) * cr_load(counts + r));
}

static bool is_zero(const double *column, size_t length) {
    cr_ivec nonzero = {0};
    for (size_t r = 0; r < length; r += CR_LANES) nonzero |= cr_load(column + r) != 0;
    return !cr_any_lane(nonzero);
}

bool cr_trace_underflow(const double *columns, size_t n, size_t length, size_t side,
                        double *triangle) {
    bool zeros = false;
    for (size_t i0 = 0; i0 < n; i0 += side) {
        size_t height = cr_smaller(side, n - i0);
        double *tile = triangle + cr_triangle(i0) + i0 * height;
        for (size_t i = 0; i < height; i++) {
            double *square = tile + cr_triangle(i) + i;
            if (*square == 0 && !is_zero(columns + (i0 + i) * STRIDE, length)) *square = DBL_MIN;
            zeros |= *square == 0;
        }
    }
    return zeros;
}
