/* An even grid that covers every peak of the posterior of x = log t. Beyond the range where peaks
 * can lie, x runs away exponentially from the grid, so long tails take few nodes. */
#include "infer/linear/mixture.h"

#include "base/sizes.h"

#include <float.h>

enum { NEAREST = 8 };
static const double MARGIN = 3; /* Between the last possible peak and the stretching. */
static const double DEPTH = 30; /* A node matters down to e^-DEPTH of the highest. */
static const double WIDEST_STEP = 0.4;

static double log_density(double x, const void *context) {
    const cr_mixture *m = context;
    double prior = m->prior.log_density ? m->prior.log_density(x - m->prior.centre) : 0;
    return prior + cr_scaling_log_likelihood(&m->scaling, x);
}

/* x at a place on the grid, and the log density of the place. */
static cr_peak stretch(const cr_mixture *m, double place) {
    double left = exp(m->low - place), right = exp(place - m->high), x = place - left + right;
    return (cr_peak){x, log_density(x, m) + log1p(left + right)};
}

/* Inverts stretch() by Newton's method, for x in [low, high]. */
static double place_of(const cr_mixture *m, double x) {
    double place = x;
    for (int i = 0; i < 6; i++) {
        double left = exp(m->low - place), right = exp(place - m->high);
        place -= (place - left + right - x) / (1 + left + right);
    }
    return place;
}

static cr_grid_node node_at(const cr_mixture *m, double x) {
    double t = exp(x), noise = cr_scaling_noise(&m->scaling, t);
    return (cr_grid_node){.penalty = 1 / t, .noise = noise, .prior_variance = noise * t};
}

static cr_grid_node node_of_place(const cr_mixture *m, double place) {
    cr_peak point = stretch(m, place);
    cr_grid_node node = node_at(m, point.x);
    node.place = place;
    node.weight = m->step * exp(point.value - m->log_total);
    return node;
}

/* By Lagrange's formula on the nearest nodes, where the likelihood takes a whole fit. */
static cr_grid_node interpolate(const cr_mixture *m, double place) {
    size_t count = cr_smaller(m->n_nodes, NEAREST), next = 0;
    while (next < m->n_nodes && m->nodes[next].place < place) next++;
    const cr_grid_node *first =
        m->nodes + cr_smaller(next - cr_smaller(next, count / 2), m->n_nodes - count);
    double log_weight = 0, log_noise = 0;
    for (const cr_grid_node *a = first; a < first + count; a++) {
        double share = 1;
        for (const cr_grid_node *b = first; b < first + count; b++)
            if (b != a) share *= (place - b->place) / (a->place - b->place);
        log_weight += share * log(fmax(a->weight, DBL_MIN));
        log_noise += share * log(a->noise);
    }
    return (cr_grid_node){.noise = exp(log_noise), .weight = exp(log_weight), .place = place};
}

cr_grid_node cr_mixture_node(const cr_mixture *m, double place) {
    return (m->spectrum.penalised ? interpolate : node_of_place)(m, place);
}

/* Variances can grow as fast as e^|x|, so far nodes matter for longer. */
static bool matters(cr_peak point, cr_peak best) {
    double fall = best.value - point.value, distance = fabs(point.x - best.x);
    return fall < DEPTH + fmin(distance, 2 * DEPTH) && distance < 300;
}

/* At most half the peak's standard deviation. */
static double step_for(const cr_mixture *m, cr_peak peak, double step) {
    for (;;) {
        double bend =
            2 * peak.value - log_density(peak.x - step, m) - log_density(peak.x + step, m);
        if (!(bend > 0.25) || step < 1e-9) return step;
        step *= fmax(0.1, sqrt(0.24 / bend));
    }
}

/* Fills in the nodes' places. False if there are too many. */
static bool cover(cr_mixture *m, const cr_peaks *peaks, double *places) {
    double anchor = place_of(m, peaks->best.x), last = -INFINITY;
    m->n_nodes = 0;
    for (const cr_peak *peak = peaks->items; peak < peaks->items + peaks->count; peak++) {
        double top = round((place_of(m, peak->x) - anchor) / m->step), i = top;
        if (top <= last || !matters(*peak, peaks->best)) continue;
        while (i - 1 > last && top - i < CR_MOST_NODES &&
               matters(stretch(m, anchor + (i - 1) * m->step), peaks->best))
            i--;
        while (i <= top || matters(stretch(m, anchor + i * m->step), peaks->best)) {
            if (m->n_nodes == CR_MOST_NODES) return false;
            places[m->n_nodes++] = anchor + i * m->step;
            last = i++;
        }
    }
    return true;
}

static void weigh(cr_mixture *m, const double *places, double highest) {
    cr_grid_node *nodes = m->nodes;
    double total = 0, envelope = 0;
    m->log_total = highest;
    for (size_t i = 0; i < m->n_nodes; i++) {
        nodes[i] = node_of_place(m, places[i]);
        total += nodes[i].weight;
    }
    m->log_total += log(total);
    for (size_t i = 0; i < m->n_nodes; i++) nodes[i].weight /= total;
    /* Between nodes this close, a peak stands at most 4% above them. */
    for (size_t i = 0; i < m->n_nodes; i++) {
        double beside = fmax(nodes[i - (i > 0)].weight, nodes[i + (i + 1 < m->n_nodes)].weight);
        nodes[i].envelope = envelope += 1.1 * fmax(nodes[i].weight, beside);
    }
}

static credo_status fit_nodes(cr_mixture *m, cr_arena *arena) {
    cr_penalised *penalised = m->spectrum.penalised;
    for (size_t i = 0; i < m->n_nodes; i++)
        m->nodes[i].fit = cr_penalised_fit(penalised, m->nodes[i].penalty, arena);
    m->mode.fit = cr_penalised_fit(penalised, m->mode.penalty, arena);
    if (m->mode.fit) m->spectrum.aliases = m->mode.fit->aliases;
    return penalised->status;
}

credo_status cr_mixture_integrate(cr_mixture *m, cr_arena *arena, credo_error *err) {
    cr_scaling_range(&m->scaling, &m->low, &m->high);
    if (m->prior.log_density) {
        m->low = fmin(m->low, m->prior.centre - log1p((double)m->spectrum.informed));
        m->high = fmax(m->high, m->prior.centre);
    }
    m->low -= MARGIN;
    m->high += MARGIN;
    cr_peaks peaks = cr_find_peaks(log_density, m, m->low, m->high);
    if (!isfinite(peaks.best.value))
        return cr_fail(
            err, CREDO_EDATA,
            "the prior and the data differ too much in scale to be combined; change their units");
    m->mode = node_at(m, peaks.best.x);
    m->step = WIDEST_STEP;
    for (size_t i = 0; i < peaks.count; i++)
        if (peaks.items[i].value > peaks.best.value - DEPTH)
            m->step = step_for(m, peaks.items[i], m->step);

    double places[CR_MOST_NODES];
    while (!cover(m, &peaks, places)) m->step *= 1.25;
    m->nodes = CR_NEW(arena, cr_grid_node, m->n_nodes);
    if (!m->nodes) return cr_no_memory(err);
    weigh(m, places, peaks.best.value);
    return m->spectrum.penalised ? fit_nodes(m, arena) : CREDO_OK;
}
