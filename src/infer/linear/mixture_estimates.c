/* The exact marginals of a mixture's coefficients. */
#include "infer/linear/mixture.h"

#include "math/special.h"

static const double SMALL_CHANCE = 1e-5;

typedef struct {
    const cr_mixture *mixture;
    double tail, quantile; /* Of an interval's lower end; the standard t's at its upper end. */
    double height;         /* The standard t's density at zero. */
    double faintest;       /* The weight below which a node cannot move an interval. */
    double locations[CR_MOST_NODES], scales[CR_MOST_NODES]; /* Of the coefficient in hand. */
} marginal;

/* Few rows, where mixtures are the default, give a finite series for the t distribution function
 * (Abramowitz and Stegun 26.7.3-4). It is several times quicker, but good only to 1e-15 absolute,
 * so it serves where the sum being formed is at least `size`. */
static double t_cdf(double df, double z, double size) {
    if (df > 100 || df != floor(df) || size < SMALL_CHANCE || !(fabs(z) < 1e100))
        return cr_t_cdf(df, z);
    int n = (int)df;
    double cosine2 = df / (df + z * z), term = z / sqrt(df + z * z), sum = 0;
    if (n % 2) term *= sqrt(cosine2);
    for (int k = 2 + n % 2; k <= n; k += 2) {
        sum += term;
        term *= cosine2 * ((k - 1.0) / k);
    }
    return 0.5 + (n % 2 ? (atan(z / sqrt(df)) + sum) / M_PI : sum / 2);
}

/* Whether the direction's variance, integrated over the scale's tail, is infinite. */
static bool is_unbounded(const cr_mixture *m, size_t k) {
    const cr_spectrum *s = &m->spectrum;
    if (m->n_nodes == 1) return false;
    if (m->scaling.role == CR_NOISE_TIED) return k >= s->shrunk && s->df <= 2;
    bool noisy = s->residual > 0 || m->scaling.role == CR_NOISE_KNOWN;
    return k >= s->informed && k < s->shrunk && s->informed == 1 && noisy;
}

/* Whether coefficient c moves along direction k by more than rounding. The intercept's load is a
 * sum over the columns. */
static bool moves_along(const cr_spectrum *s, size_t k, size_t c) {
    const double *direction = s->directions + k * (s->p + 2);
    double terms = 0;
    for (size_t j = 0; c == 0 && j < s->p; j++) terms += fabs(s->centre[j] * direction[j + 1]);
    return fabs(direction[c]) > 1e-12 * terms;
}

/* Fills in coefficient c's components and its MAP. False if its variance is infinite. */
static bool gather(marginal *g, size_t c, double *map) {
    const cr_mixture *m = g->mixture;
    const cr_spectrum *s = &m->spectrum;
    if (s->fit) {
        *map = cr_fits_marginal(m, c, g->locations, g->scales);
        return true;
    }
    bool bounded = true;
    double score = 0, load2 = 0;
    *map = s->origin[c];
    for (size_t i = 0; i < m->n_nodes; i++) g->locations[i] = s->origin[c], g->scales[i] = 0;
    for (size_t k = 0; k < s->count; k++) {
        double load = s->directions[k * (s->p + 2) + c], precision = s->precision[k];
        score += load * s->projection[k] * sqrt(precision);
        load2 += load * load;
        bounded &= !is_unbounded(m, k) || !moves_along(s, k, c);
        /* A run of directions that behave alike visits the nodes once. */
        if (k + 1 < s->count && k + 1 != s->shrunk && s->precision[k + 1] == precision) continue;
        for (size_t i = 0; i < m->n_nodes; i++)
            g->scales[i] += load2 * cr_node_variance(s, &m->nodes[i], k);
        for (size_t i = 0; score != 0 && i < m->n_nodes; i++)
            g->locations[i] += score / (precision + m->nodes[i].penalty);
        if (score != 0) *map += score / (precision + m->mode.penalty);
        score = load2 = 0;
    }
    for (size_t i = 0; i < m->n_nodes; i++) g->scales[i] = sqrt(g->scales[i]);
    return bounded;
}

/* Halley's method, kept between the components' own quantiles, for the lower end of `sign` times
 * the coefficient. It works about `centre`, since the interval may be a few roundings wide. */
static double lower_end(const marginal *g, double sign, double centre) {
    const cr_mixture *m = g->mixture;
    double x = 0, low = INFINITY, high = -INFINITY, df = m->df;
    for (size_t i = 0; i < m->n_nodes; i++) {
        double end = sign * (g->locations[i] - centre) - g->quantile * g->scales[i];
        if (m->nodes[i].weight < g->faintest) continue;
        x += m->nodes[i].weight * end;
        low = fmin(low, end);
        high = fmax(high, end);
    }
    for (int round = 0; round < 200; round++) {
        double excess = -g->tail, density = 0, slope = 0;
        for (size_t i = 0; i < m->n_nodes; i++) {
            double weight = m->nodes[i].weight,
                   z = (x - sign * (g->locations[i] - centre)) / g->scales[i];
            if (weight < g->faintest) continue;
            double fall = isinf(df) ? z * z : (df + 1) * log1p(z * z / df);
            double part = weight * g->height * exp(-fall / 2) / g->scales[i];
            excess += weight * t_cdf(df, z, g->tail);
            density += part;
            slope -= part * z * (1 + 1 / df) / (1 + z * z / df) / g->scales[i];
        }
        *(excess < 0 ? &low : &high) = x;
        double step = excess / density, bend = step * slope / density / 2;
        double next = x - (fabs(bend) < 0.5 ? step / (1 - bend) : step);
        if (next == x || (fabs(excess) < 1e-4 * g->tail && fabs(bend) < 1e-4)) return next;
        next = next > low && next < high ? next : (low + high) / 2;
        if (next == x) break;
        x = next;
    }
    return x;
}

/* The chance that the coefficient is positive, which is expected to be at least `size`. */
static double chance_positive(const marginal *g, double size) {
    const cr_mixture *m = g->mixture;
    double sum = 0, mass = 0;
    for (size_t i = 0; i < m->n_nodes; i++) {
        sum += m->nodes[i].weight * t_cdf(m->df, g->locations[i] / g->scales[i], size);
        mass += m->nodes[i].weight;
    }
    return fmin(sum / mass, 1);
}

static cr_estimate coefficient_estimate(marginal *g, size_t c) {
    const cr_mixture *m = g->mixture;
    cr_estimate out = {0};
    bool bounded = gather(g, c, &out.map);
    if (m->n_nodes == 1 || g->scales[m->n_nodes / 2] == 0)
        return cr_t_estimate(g->locations[0], g->scales[0], m->df, g->quantile);
    double variance = 0, spread = cr_t_spread(m->df), shift = 0;
    for (size_t i = 0; i < m->n_nodes; i++)
        shift += m->nodes[i].weight * (g->locations[i] - out.map);
    out.mean = out.map + shift;
    for (size_t i = 0; i < m->n_nodes; i++) {
        double weight = m->nodes[i].weight, gap = g->locations[i] - out.mean,
               sd = spread * g->scales[i];
        variance += weight * (gap * gap + sd * sd);
    }
    out.p_positive = chance_positive(g, 1);
    if (out.p_positive < SMALL_CHANCE) out.p_positive = chance_positive(g, 0);
    out.sd = bounded ? sqrt(variance) : INFINITY;
    out.lower = out.mean + lower_end(g, 1, out.mean);
    out.upper = out.mean - lower_end(g, -1, out.mean);
    return out;
}

void cr_mixture_estimates(const cr_posterior *posterior, double level, cr_estimate *coefficients,
                          cr_estimate *noise_sd) {
    const cr_mixture *m = posterior->detail;
    marginal g = {.mixture = m, .tail = (1 - level) / 2};
    g.quantile = -cr_t_quantile(m->df, g.tail);
    g.height = isinf(m->df) ? 1 / sqrt(2 * M_PI)
                            : 1 / (sqrt(m->df * M_PI) * cr_gamma_ratio(m->df / 2, 0.5));
    g.faintest = 1e-11 * g.tail;
    for (size_t c = 0; c <= m->spectrum.p; c++) coefficients[c] = coefficient_estimate(&g, c);
    if (noise_sd) *noise_sd = cr_mixture_noise(m, g.tail);
}
