#include "kernels/logistic.h"

#include "kernels/adjacent.h"
#include "kernels/elementary.h"

/* Keeps weights far above underflow, and too small to matter. */
static const double SUREST_LOG_ODDS = 300;

static double linearise(const cr_logistic_rows *rows, double *weight, double *response) {
    const cr_logistic_rows in = *rows;
    cr_vec constants = {0};
    for (size_t i = 0; i < in.rows; i += CR_LANES) {
        size_t left = in.rows - i;
        cr_vec curve = cr_load_up_to(in.curve + i, left), sign = cr_load_up_to(in.sign + i, left);
        cr_vec mass = in.mass ? cr_load_up_to(in.mass + i, left) : cr_magnitude(sign);
        cr_vec margin = sign * (in.offset ? curve + cr_load_up_to(in.offset + i, left) : curve);
        cr_vec odds = cr_exp(-cr_at_most(cr_magnitude(margin), cr_splat(SUREST_LOG_ODDS)));
        cr_vec likelier = 1 / (1 + odds), rarer = odds * likelier;
        cr_vec hit = cr_blend(margin > 0, likelier, rarer);
        cr_vec miss = cr_blend(margin > 0, rarer, likelier);
        hit = cr_at_least(hit, cr_splat(in.damping));
        cr_vec log_likelihood = cr_at_most(margin, cr_splat(0)) - cr_log1p(odds);
        constants += mass * (log_likelihood - miss * curve * (sign + 0.5 * hit * curve));
        cr_store_up_to(weight + i, left, cr_at_least(mass * hit * miss, cr_splat(0x1p-1000)));
        cr_store_up_to(response + i, left, curve + sign / hit);
    }
    return cr_lane_sum(constants);
}

CR_INLINE void sketch_vector(cr_vec residual, cr_vec weight, cr_vec curve, cr_vec value,
                             cr_vec sums[CR_SKETCH_SUMS]) {
    cr_vec weighted = weight * value;
    sums[CR_GRADIENT] = cr_madd(residual, value, sums[CR_GRADIENT]);
    sums[CR_WITH_LEVEL] += weighted;
    sums[CR_WITH_CURVE] = cr_madd(weighted, curve, sums[CR_WITH_CURVE]);
    sums[CR_WITH_ITSELF] = cr_madd(weighted, value, sums[CR_WITH_ITSELF]);
}

/* Lanes are columns. */
static void sketch_adjacent(const cr_sketch_rows *rows, cr_view first, size_t count,
                            const double *centre, double *sums, size_t stride) {
    enum { ROWS = CR_REGISTERS / 4 };
    const cr_sketch_rows in = *rows;
    size_t row = 0;
    for (; row + ROWS <= in.rows; row += ROWS) {
        const double *values = first.data + (ptrdiff_t)row * first.stride;
        cr_vec residual[ROWS], weight[ROWS], curve[ROWS];
        UNROLLED for (int i = 0; i < ROWS; i++) {
            residual[i] = cr_splat(in.residual[row + i]);
            weight[i] = cr_splat(in.weight[row + i]);
            curve[i] = cr_splat(in.curve[row + i]);
        }
        for (size_t j = 0; j < count; j += CR_LANES) {
            cr_vec shift = cr_load(centre + j), own[CR_SKETCH_SUMS];
            UNROLLED for (int k = 0; k < CR_SKETCH_SUMS; k++) own[k] =
                cr_load(sums + k * stride + j);
            UNROLLED for (int i = 0; i < ROWS; i++) {
                sketch_vector(residual[i], weight[i], curve[i],
                              cr_load(values + i * first.stride + j) - shift, own);
            }
            UNROLLED for (int k = 0; k < CR_SKETCH_SUMS; k++)
                cr_store(sums + k * stride + j, own[k]);
        }
    }
    for (; row < in.rows; row++)
        for (size_t j = 0; j < count; j++)
            cr_sketch_value(&in, row, (first.data + (ptrdiff_t)row * first.stride)[j] - centre[j],
                            sums + j, stride);
}

/* Lanes are rows. Those that follow in memory are likely to be the next block's. */
static void sketch_column(const cr_sketch_rows *rows, cr_view column, double centre, double *sums,
                          size_t stride) {
    cr_vec own[CR_SKETCH_SUMS] = {{0}};
    size_t row = 0;
    for (; row + CR_LANES <= rows->rows; row += CR_LANES) {
        cr_vec values;
        if (column.stride == 1) {
            values = cr_load(column.data + row);
            __builtin_prefetch(column.data + rows->rows + row, 0, 2);
        } else {
            UNROLLED for (int i = 0; i < CR_LANES; i++) values[i] = cr_at(column, row + i);
        }
        sketch_vector(cr_load(rows->residual + row), cr_load(rows->weight + row),
                      cr_load(rows->curve + row), values - centre, own);
    }
    UNROLLED for (int k = 0; k < CR_SKETCH_SUMS; k++) sums[k * stride] += cr_lane_sum(own[k]);
    for (; row < rows->rows; row++)
        cr_sketch_value(rows, row, cr_at(column, row) - centre, sums, stride);
}

static void sketch(const cr_sketch_rows *rows, size_t width, const cr_view *columns,
                   const double *centre, double *sums) {
    for (size_t j = 0, count; j < width; j += count ? count : 1) {
        count = cr_adjacent_columns(columns + j, width - j);
        if (count)
            sketch_adjacent(rows, columns[j], count, centre + j, sums + j, width);
        else
            sketch_column(rows, columns[j], centre[j], sums + j, width);
    }
}

static void squash(size_t n, double *values) {
    for (size_t i = 0; i < n; i += CR_LANES)
        cr_store_up_to(values + i, n - i, 1 / (1 + cr_exp(-cr_load_up_to(values + i, n - i))));
}

/* The trapezoid rule over the standard normal. Its error falls as exp(-2 pi^2 / (sd * step)),
 * because the logistic's poles are pi from the real line. The odds and the normal density at each
 * node come from those at the last by multiplication. */
CR_INLINE cr_vec average_vector(cr_vec mean, cr_vec variance) {
    cr_vec sd;
    int nodes = 0;
    for (int lane = 0; lane < CR_LANES; lane++)
        sd[lane] =
            variance[lane] <= CR_WIDEST_LOG_ODDS * CR_WIDEST_LOG_ODDS ? sqrt(variance[lane]) : 0;
    cr_vec step = 0.55 / cr_at_least(sd, cr_splat(0.55 / 0.7)), last = (7.5 + sd) / step;
    for (int lane = 0; lane < CR_LANES; lane++)
        nodes = last[lane] > nodes ? (int)last[lane] : nodes;
    cr_vec rise = cr_exp(sd * step), fall = 1 / rise, above = cr_exp(-mean), below = above;
    cr_vec decay = cr_exp(-0.5 * step * step), decay_change = decay * decay;
    cr_vec density = cr_splat(1), total = density, sum = 1 / (1 + above);
    for (int node = 1; node <= nodes; node++) {
        density = cr_blend(last >= (double)node, density * decay, cr_splat(0));
        decay *= decay_change;
        above *= fall;
        below *= rise;
        sum = cr_madd(density, 1 / (1 + above) + 1 / (1 + below), sum);
        total += 2 * density;
    }
    return sum / total;
}

static void average(size_t n, const double *mean, const double *variance, double *out) {
    for (size_t i = 0; i < n; i += CR_LANES)
        cr_store_up_to(
            out + i, n - i,
            average_vector(cr_load_up_to(mean + i, n - i), cr_load_up_to(variance + i, n - i)));
}

static void add_log_t(size_t n, const double *distance2, const cr_t_density *density,
                      double *scores) {
    const cr_t_density t = *density;
    for (size_t i = 0; i < n; i += CR_LANES) {
        cr_vec far = cr_at_most(t.gain * cr_load_up_to(distance2 + i, n - i), cr_splat(1e300));
        cr_ivec known = far >= 0;
        cr_vec term = t.constant - t.power * cr_log1p(cr_blend(known, far, cr_splat(0)));
        cr_store_up_to(scores + i, n - i,
                       cr_load_up_to(scores + i, n - i) + cr_blend(known, term, cr_splat(0)));
    }
}

static void normalise(size_t n, size_t classes, size_t stride, double *scores) {
    for (size_t i = 0; i < n; i += CR_LANES) {
        size_t left = n - i;
        cr_vec best = cr_splat(-INFINITY), total = {0};
        for (size_t k = 0; k < classes; k++)
            best = cr_at_least(cr_load_up_to(scores + k * stride + i, left), best);
        for (size_t k = 0; k < classes; k++) {
            cr_vec share = cr_exp(cr_load_up_to(scores + k * stride + i, left) - best);
            cr_store_up_to(scores + k * stride + i, left, share);
            total += share;
        }
        for (size_t k = 0; k < classes; k++)
            cr_store_up_to(scores + k * stride + i, left,
                           cr_load_up_to(scores + k * stride + i, left) / total);
    }
}

static void likeliest(size_t n, size_t classes, size_t stride, const double *scores, double *out) {
    for (size_t i = 0; i < n; i += CR_LANES) {
        cr_vec best = {0}, most = cr_load_up_to(scores + i, n - i);
        for (size_t k = 1; k < classes; k++) {
            cr_vec score = cr_load_up_to(scores + k * stride + i, n - i);
            best = cr_blend(score > most, cr_splat((double)k), best);
            most = cr_at_least(most, score);
        }
        cr_store_up_to(out + i, n - i, best);
    }
}

const cr_logistic_kernels CR_KERNELS(cr_logistic) = {linearise, sketch,    squash,   average,
                                                     add_log_t, normalise, likeliest};
