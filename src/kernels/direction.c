#include "kernels/direction.h"

#include "kernels/vector.h"

static cr_parabola measure(size_t n, const double *direction, const double *weights,
                           const double *values) {
    cr_vec curvatures = {0}, slopes = {0};
    size_t j = 0;
    for (; j + CR_LANES <= n; j += CR_LANES) {
        cr_vec along = cr_load(direction + j), weighted = along * cr_load(weights + j);
        curvatures += weighted * along;
        slopes += weighted * cr_load(values + j);
    }
    cr_parabola sum = {cr_lane_sum(curvatures), cr_lane_sum(slopes)};
    for (; j < n; j++) {
        sum.curvature += direction[j] * weights[j] * direction[j];
        sum.slope += direction[j] * weights[j] * values[j];
    }
    return sum;
}

static void move(size_t n, double distance, const double *direction, double *values) {
    size_t j = 0;
    for (; j + CR_LANES <= n; j += CR_LANES)
        cr_store(values + j, cr_load(values + j) + distance * cr_load(direction + j));
    for (; j < n; j++) values[j] += distance * direction[j];
}

const cr_direction_kernels CR_KERNELS(cr_direction) = {measure, move};
