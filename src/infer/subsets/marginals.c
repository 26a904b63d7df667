/* An averaged coefficient is zero in the models without it, and one or two t's in each of the
 * others. That mixture is taken from the sample of models; where the mass at zero, the mean and the
 * variance are known exactly, it is moved and stretched to match them. */
#include "infer/subsets/average.h"

#include "math/roots.h"
#include "math/special.h"

enum { TAIL_CELLS = 512, FURTHEST_TABLED = 24 };

/* Every component has the same degrees of freedom, so one table of the log of the t's tail, against
 * x / (x + 2), serves millions of calls to about 1e-9. */
typedef struct {
    double df;
    double logs[TAIL_CELLS + 3]; /* From one cell below zero. */
} t_table;

static const double CELLS_IN_ONE = (TAIL_CELLS - 1) * (FURTHEST_TABLED + 2.0) / FURTHEST_TABLED;

static void tabulate_tail(t_table *table, double df) {
    table->df = df;
    for (int i = 0; i < TAIL_CELLS + 3; i++) {
        double place = (i - 1) / CELLS_IN_ONE;
        table->logs[i] = log(cr_t_cdf(df, -2 * place / (1 - place)));
    }
}

static double t_cdf(const t_table *table, double x) {
    double size = fabs(x);
    if (!(size < FURTHEST_TABLED)) return cr_t_cdf(table->df, x);
    double place = size / (size + 2) * CELLS_IN_ONE;
    const double *y = table->logs + (int)place;
    double a = place - (int)place, b = a - 1; /* Lagrange's cubic through four points. */
    double tail = exp((a + 1) * (a - 2) * (b * y[1] - a * y[2]) / 2 +
                      a * b * ((a + 1) * y[3] - (a - 2) * y[0]) / 6);
    return x > 0 ? 1 - tail : tail;
}

typedef struct {
    double share, location, inverse_scale;
} component;

/* The coefficient where it is not zero, or with `sign` -1 its negative. */
typedef struct {
    const t_table *table;
    component components[CR_MOST_SAMPLED * CR_MOST_PARTS];
    size_t count;
    double mass, mean, sd;
    double sign, target;
} slab;

static void gather(const cr_average *average, size_t index, slab *out) {
    double present = 0, total = 0, sum = 0, squares = 0, spread = cr_t_spread(out->table->df);
    out->count = 0;
    for (const cr_member *m = average->members; m < average->members + average->n_members; m++) {
        ptrdiff_t at = cr_member_find(m, index);
        if (at < 0) continue;
        present += m->share;
        cr_part parts[CR_MOST_PARTS];
        for (size_t i = cr_member_parts(m, (size_t)at, out->table->df, parts); i-- > 0;) {
            if (!(parts[i].sd > 0)) continue;
            double share = m->share * parts[i].share;
            out->components[out->count++] = (component){share, parts[i].mean, spread / parts[i].sd};
            total += share;
            sum += share * parts[i].mean;
        }
    }
    out->mass = average->inclusion[index] * (present > 0 ? fmin(total / present, 1) : 1);
    out->mean = sum / total;
    for (component *c = out->components; c < out->components + out->count; c++) {
        c->share /= total;
        squares += c->share * (pow(c->location - out->mean, 2) + pow(spread / c->inverse_scale, 2));
    }
    out->sd = sqrt(squares);
}

static void match_moments(slab *s, double mean, double sd) {
    double slab_mean = mean / s->mass;
    double variance = sd * sd / s->mass - (1 - s->mass) * slab_mean * slab_mean;
    /* Otherwise the rounding of the mass would swamp the variance. */
    if (!(variance > 1e-8 * slab_mean * slab_mean)) return;
    if (!s->count) {
        s->components[s->count++] = (component){1, 0, cr_t_spread(s->table->df)};
        s->mean = 0;
        s->sd = 1;
    }
    double stretch = sqrt(variance) / s->sd;
    for (component *c = s->components; c < s->components + s->count; c++) {
        c->location = slab_mean + stretch * (c->location - s->mean);
        c->inverse_scale /= stretch;
    }
    s->mean = slab_mean;
    s->sd = sqrt(variance);
}

static double slab_cdf(const slab *s, double x) {
    double sum = 0;
    for (const component *c = s->components; c < s->components + s->count; c++)
        sum += c->share * t_cdf(s->table, (x - s->sign * c->location) * c->inverse_scale);
    return sum;
}

static double excess(double x, const void *context) {
    const slab *s = context;
    return slab_cdf(s, x) - s->target;
}

/* The point with probability `tail` below it, given the probability `negative` below zero. */
static double lower_quantile(slab *s, double tail, double negative) {
    if (tail >= negative && tail <= negative + (1 - s->mass)) return 0;
    s->target = (tail < negative ? tail : tail - (1 - s->mass)) / s->mass;
    double guess = s->sign * s->mean + s->sd * cr_normal_quantile(s->target);
    return cr_solve_increasing(excess, s, guess, s->sd / 8, 1e-9 * s->sd);
}

static cr_estimate estimate_coefficient(const cr_average *average, size_t index, double level,
                                        slab *s) {
    ptrdiff_t best = cr_member_find(&average->best, index);
    cr_estimate out = {.mean = average->means[index],
                       .sd = average->sds[index],
                       .map = best < 0 ? 0 : average->best.means[best]};
    gather(average, index, s);
    if (average->findings->sums) match_moments(s, out.mean, out.sd);
    if (!s->count) return out;
    s->sign = 1;
    out.lower = lower_quantile(s, (1 - level) / 2, s->mass * slab_cdf(s, 0));
    s->sign = -1;
    out.p_positive = fmin(1, s->mass * slab_cdf(s, 0));
    out.upper = 0 - lower_quantile(s, (1 - level) / 2, out.p_positive);
    return out;
}

static double trigamma_excess(double log_shape, const void *variance) {
    return *(const double *)variance - cr_trigamma(exp(log_shape));
}

/* The interval is that of the inverse gamma whose log has the mixture's mean and variance. */
static cr_estimate estimate_noise(const cr_average *average, double level) {
    const cr_member *members = average->members;
    double shape = average->space->df / 2, mean = 0, log_rate = 0, variance = cr_trigamma(shape);
    for (const cr_member *m = members; m < members + average->n_members; m++) {
        mean += m->share * sqrt(m->noise_variance * (shape - 1));
        log_rate += m->share * log(m->noise_variance * (shape - 1));
    }
    for (const cr_member *m = members; m < members + average->n_members; m++)
        variance += m->share * pow(log(m->noise_variance * (shape - 1)) - log_rate, 2);
    double matched = exp(cr_solve_increasing(trigamma_excess, &variance, log(shape), 0.1, 1e-12));
    double rate = exp(log_rate - cr_digamma(shape) + cr_digamma(matched)), tail = (1 - level) / 2;
    return (cr_estimate){.mean = mean * cr_gamma_ratio(shape - 0.5, 0.5),
                         .sd = NAN,
                         .map = NAN,
                         .lower = sqrt(rate / cr_gamma_upper_quantile(matched, tail)),
                         .upper = sqrt(rate / cr_gamma_quantile(matched, tail)),
                         .p_positive = 1};
}

void cr_average_estimates(const cr_posterior *posterior, double level, cr_estimate *coefficients,
                          cr_estimate *noise_sd) {
    const cr_average *average = posterior->detail;
    t_table table;
    tabulate_tail(&table, posterior->df);
    slab s = {.table = &table};
    for (size_t index = 0; index <= posterior->curve.p; index++)
        coefficients[index] = estimate_coefficient(average, index, level, &s);
    if (noise_sd) *noise_sd = estimate_noise(average, level);
}
