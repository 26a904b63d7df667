#include "kernels/residuals.h"

#include "kernels/elementary.h"

#define ITEMS(array) ((int)(sizeof(array) / sizeof *(array)))

CR_INLINE cr_vec root(cr_vec x) {
    UNROLLED for (int lane = 0; lane < CR_LANES; lane++) x[lane] = sqrt(x[lane]);
    return x;
}

CR_INLINE cr_vec logarithm(cr_vec x) {
    cr_ivec small = x < 1;
    cr_vec size = cr_log1p(cr_blend(small, 1 / x, x) - 1);
    return cr_blend(small, -size, size);
}

static void downdate_rows(const cr_downdate *d, cr_check_slice *restrict s) {
    const cr_vec zero = {0};
    double per_noise = 1 / d->noise_scale;
    for (size_t i = 0; i < s->rows; i += CR_LANES) {
        cr_vec count = cr_load(s->count + i), precision = cr_load(s->precision + i);
        cr_vec out = cr_at_most(count, cr_splat(d->left_out)), pull = out * precision;
        cr_vec doubt = cr_load(s->scale2 + i) * per_noise * per_noise;
        cr_vec slack = 1 - pull * doubt;
        cr_ivec known = (slack > d->least_slack) & (count > 0);
        cr_vec stretch = cr_blend(known, 1 / slack, zero), scored = cr_blend(known, count, zero);
        cr_vec plain = cr_blend(count > 0, cr_load(s->response + i) - cr_load(s->mean + i), zero);
        cr_vec residual = plain * per_noise, error = residual * stretch;
        cr_vec variance = 1 / precision + doubt * stretch, narrowness = 1 / variance;
        cr_vec standardised = error * root(narrowness);
        cr_vec weight = count * (d->left_out ? precision : narrowness);
        if (isfinite(d->df))
            variance *= cr_at_least((d->df - pull * residual * error) / (d->df - out),
                                    cr_splat(d->least_noise));
        cr_store(s->scored + i, scored);
        cr_store(s->error + i, plain * stretch);
        cr_store(s->variance + i, variance);
        cr_store(s->t2 + i, error * error / variance);
        cr_store(s->leverage + i, precision * doubt);
        cr_store(s->influence + i,
                 d->left_out ? pull * pull * error * error * doubt : standardised * standardised);
        cr_store(s->standardised + i, standardised);
        cr_store(s->weight + i, weight);
        cr_store(s->residual + i, weight * residual);
        /* This power of a normal's magnitude is nearly normal itself. */
        cr_store(s->size + i, scored * root(cr_magnitude(standardised)));
    }
}

static void predict(const cr_downdate *d, cr_check_slice *s) {
    downdate_rows(d, s);
    for (size_t i = 0; i < s->rows; i += CR_LANES) {
        cr_vec t2 = cr_load(s->t2 + i);
        cr_vec df = d->df - cr_at_most(cr_load(s->count + i), cr_splat(d->left_out));
        cr_vec misfit = isfinite(d->df) ? (df + 1) * cr_log1p(t2 / df) : t2;
        cr_store(s->log_score + i,
                 d->constant - 0.5 * (logarithm(cr_load(s->variance + i)) + misfit));
    }
}

/* The sum of a * b * c; NULL is a column of ones. */
CR_INLINE double sum_of(size_t rows, const double *a, const double *b, const double *c) {
    cr_vec sum = {0};
    for (size_t i = 0; i < rows; i += CR_LANES)
        sum += cr_load(a + i) * (b ? cr_load(b + i) : cr_splat(1)) *
               (c ? cr_load(c + i) : cr_splat(1));
    return cr_lane_sum(sum);
}

static void add_covered(const cr_downdate *d, const cr_check_slice *s, double *sums) {
    for (int k = 0; k < CR_CHECK_LEVELS; k++) {
        cr_vec covered = {0};
        for (size_t i = 0; i < s->rows; i += CR_LANES)
            covered += cr_blend(cr_load(s->t2 + i) <= d->quantile2[k], cr_load(s->scored + i),
                                cr_splat(0));
        sums[k] += cr_lane_sum(covered);
    }
}

static void add(const cr_downdate *d, const cr_check_slice *s, cr_residual_sums *sums) {
    size_t n = s->rows;
    cr_vec magnitude = {0}, neighbours = {0}, residual2 = {0};
    for (size_t i = 0; i < n; i += CR_LANES) {
        cr_vec own = cr_load(s->standardised + i), weight = cr_load(s->weight + i);
        cr_vec residual = cr_load(s->residual + i);
        magnitude += cr_load(s->scored + i) * cr_magnitude(own);
        neighbours += own * cr_load_up_to(s->standardised + i + 1, n - i - 1);
        residual2 += cr_blend(weight > 0, residual * residual / weight, cr_splat(0));
    }
    sums->magnitude += cr_lane_sum(magnitude);
    sums->neighbours += cr_lane_sum(neighbours);
    sums->residual2 += cr_lane_sum(residual2);
    sums->rows += sum_of(n, s->count, NULL, NULL);
    sums->count2 += sum_of(n, s->count, s->count, NULL);
    sums->leverage += sum_of(n, s->count, s->leverage, NULL);
    sums->scored += sum_of(n, s->scored, NULL, NULL);
    sums->log_score += sum_of(n, s->scored, s->log_score, NULL);
    sums->log_score2 += sum_of(n, s->scored, s->log_score, s->log_score);
    sums->error2 += sum_of(n, s->scored, s->error, s->error);
    sums->standardised += sum_of(n, s->scored, s->standardised, NULL);
    sums->standardised2 += sum_of(n, s->scored, s->standardised, s->standardised);
    add_covered(d, s, sums->covered);
}

/* Adds to `counted` the first `high` powers of x times `a`, and to `summed` the first `low` times
 * `b`. */
CR_INLINE void add_pair(size_t rows, const double *x, const double *a, int high, double *counted,
                        const double *b, int low, double *summed) {
    cr_vec of_a[7] = {{0}}, of_b[7] = {{0}};
    for (size_t i = 0; i < rows; i += CR_LANES) {
        cr_vec value = cr_load(x + i), power = cr_splat(1);
        UNROLLED for (int k = 0; k < high; k++) {
            of_a[k] = cr_madd(power, cr_load(a + i), of_a[k]);
            if (k < low) of_b[k] = cr_madd(power, cr_load(b + i), of_b[k]);
            power *= value;
        }
    }
    UNROLLED for (int k = 0; k < high; k++) counted[k] += cr_lane_sum(of_a[k]);
    UNROLLED for (int k = 0; k < low; k++) summed[k] += cr_lane_sum(of_b[k]);
}

static void add_powers(const cr_check_slice *s, cr_view column, double centre, double factor,
                       cr_power_sums *sums) {
    _Alignas(cr_vec) cr_check_column x;
    size_t n = s->rows;
    if (column.stride == 1)
        for (size_t i = 0; i < n; i++) x[i] = (column.data[i] - centre) * factor;
    else
        for (size_t i = 0; i < n; i++) x[i] = (cr_at(column, i) - centre) * factor;
    for (size_t i = n; i % CR_LANES; i++) x[i] = 0;
    add_pair(n, x, s->weight, ITEMS(sums->weight), sums->weight, s->residual, ITEMS(sums->residual),
             sums->residual);
    add_pair(n, x, s->scored, ITEMS(sums->scored), sums->scored, s->size, ITEMS(sums->size),
             sums->size);
}

static double largest(const cr_check_slice *s, const double *column) {
    cr_vec most = {0};
    for (size_t i = 0; i < s->rows; i += CR_LANES)
        most = cr_at_least(most, cr_magnitude(cr_load(column + i)));
    for (int lane = 1; lane < CR_LANES; lane++)
        if (most[lane] > most[0]) most[0] = most[lane];
    return most[0];
}

const cr_residual_kernels CR_KERNELS(cr_residual) = {predict, add, add_powers, largest};
