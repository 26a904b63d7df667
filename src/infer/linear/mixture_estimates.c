/* The exact marginals of a mixture's coefficients. */
#include "infer/linear/mixture.h"

#include "base/sizes.h"
#include "base/threads.h"
#include "math/matrix.h"
#include "math/special.h"

static const double SMALL_CHANCE = 1e-5;

typedef struct {
    const cr_mixture *mixture;
    double tail, quantile; /* Of an interval's lower end; the standard t's at its upper end. */
    double height;         /* The standard t's density at zero. */
    double faintest;       /* The weight below which a node cannot move an interval. */
    const double *locations, *scales; /* Of the coefficient in hand. */
    cr_estimate *out;                 /* Of them all. */
} marginal;

/* Neighbouring coefficients share each reading of a direction, and its divisions. */
enum { MOST_AT_ONCE = 16, ROOM = 2 * CR_MOST_NODES, COEFFICIENTS_PER_CHUNK = 256 };
typedef struct {
    size_t first, count;
    double maps[MOST_AT_ONCE];
    double locations[ROOM], scales[ROOM]; /* count x the nodes. */
} components;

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

static bool has_variance(const cr_mixture *m, size_t c) {
    const cr_spectrum *s = &m->spectrum;
    for (size_t k = 0; !s->fit && k < s->count; k++)
        if (is_unbounded(m, k) && moves_along(s, k, c)) return false;
    return true;
}

/* Adds directions `k` up to `end`, which behave alike. The scales are still squared. */
static void add_directions(const cr_mixture *m, size_t k, size_t end, components *to) {
    const cr_spectrum *s = &m->spectrum;
    size_t n = m->n_nodes;
    double precision = s->precision[k], length = sqrt(precision);
    double scores[MOST_AT_ONCE] = {0}, loads2[MOST_AT_ONCE] = {0}, factors[CR_MOST_NODES];
    for (size_t d = k; d < end; d++) {
        const double *loads = s->directions + d * (s->p + 2) + to->first;
        for (size_t c = 0; c < to->count; c++) {
            scores[c] += loads[c] * s->projection[d] * length;
            loads2[c] += loads[c] * loads[c];
        }
    }
    for (size_t i = 0; i < n; i++) factors[i] = cr_node_variance(s, &m->nodes[i], k);
    for (size_t c = 0; c < to->count; c++)
        cr_add_multiple(n, loads2[c], factors, to->scales + c * n);
    if (k >= s->informed) return;
    for (size_t i = 0; i < n; i++) factors[i] = 1 / (precision + m->nodes[i].penalty);
    for (size_t c = 0; c < to->count; c++) {
        cr_add_multiple(n, scores[c], factors, to->locations + c * n);
        to->maps[c] += scores[c] / (precision + m->mode.penalty);
    }
}

static void gather(const cr_mixture *m, components *to) {
    const cr_spectrum *s = &m->spectrum;
    size_t n = m->n_nodes;
    for (size_t c = 0; c < to->count; c++) {
        double *locations = to->locations + c * n, *scales = to->scales + c * n;
        to->maps[c] = s->fit ? cr_fits_marginal(m, to->first + c, locations, scales)
                             : s->origin[to->first + c];
        for (size_t i = 0; !s->fit && i < n; i++) locations[i] = to->maps[c], scales[i] = 0;
    }
    if (s->fit) return;
    for (size_t k = 0, end = 0; k < s->count; k = end) {
        end = k + 1;
        while (end < s->count && end != s->shrunk && s->precision[end] == s->precision[k]) end++;
        add_directions(m, k, end, to);
    }
    for (size_t i = 0; i < to->count * n; i++) to->scales[i] = sqrt(to->scales[i]);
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

static cr_estimate coefficient_estimate(const marginal *g, size_t c, double map) {
    const cr_mixture *m = g->mixture;
    cr_estimate out = {.map = map};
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
    out.sd = has_variance(m, c) ? sqrt(variance) : INFINITY;
    out.lower = out.mean + lower_end(g, 1, out.mean);
    out.upper = out.mean - lower_end(g, -1, out.mean);
    return out;
}

static credo_status estimate_range(void *context, int worker, size_t first, size_t end,
                                   credo_error *err) {
    (void)worker, (void)err;
    marginal g = *(const marginal *)context;
    size_t n = g.mixture->n_nodes;
    components some;
    for (some.first = first; some.first < end; some.first += some.count) {
        some.count = cr_smaller(end - some.first, cr_smaller(MOST_AT_ONCE, ROOM / n));
        gather(g.mixture, &some);
        for (size_t c = 0; c < some.count; c++) {
            g.locations = some.locations + c * n;
            g.scales = some.scales + c * n;
            g.out[some.first + c] = coefficient_estimate(&g, some.first + c, some.maps[c]);
        }
    }
    return CREDO_OK;
}

void cr_mixture_estimates(const cr_posterior *posterior, double level, cr_estimate *coefficients,
                          cr_estimate *noise_sd) {
    const cr_mixture *m = posterior->detail;
    marginal g = {.mixture = m, .tail = (1 - level) / 2, .out = coefficients};
    g.quantile = -cr_t_quantile(m->df, g.tail);
    g.height = isinf(m->df) ? 1 / sqrt(2 * M_PI)
                            : 1 / (sqrt(m->df * M_PI) * cr_gamma_ratio(m->df / 2, 0.5));
    g.faintest = 1e-11 * g.tail;
    cr_ranges_run((cr_ranges){estimate_range, &g, m->spectrum.p + 1, COEFFICIENTS_PER_CHUNK},
                  m->spectrum.workers, NULL);
    if (noise_sd) *noise_sd = cr_mixture_noise(m, g.tail);
}
