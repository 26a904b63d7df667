/* The exact marginal of a mixture's noise sd. The noise falls along the grid. */
#include "infer/linear/mixture.h"

#include "infer/linear/student.h"
#include "math/special.h"

typedef struct {
    const cr_mixture *mixture;
    double tail, sign; /* The sign is 1 for the lower end and -1 for the upper. */
    int parts;         /* For a free noise: how many nodes stand for each of the grid's. */
    double start;      /* For a tied noise: where the cell in hand begins. */
} noise_end;

/* How far the tail beyond an sd exceeds its target, made to increase. */
static double free_excess(double log_sd, const void *context) {
    const noise_end *end = context;
    const cr_mixture *m = end->mixture;
    double shape = m->df / 2, precision = exp(-2 * log_sd), sum = 0;
    for (const cr_grid_node *cell = m->nodes; cell < m->nodes + m->n_nodes; cell++) {
        for (int i = 0; i < end->parts && cell->weight > 1e-12 * end->tail; i++) {
            cr_grid_node node =
                i ? cr_mixture_node(m, cell->place + m->step * i / end->parts) : *cell;
            double x = shape * node.noise * precision;
            sum += node.weight *
                   (end->sign > 0 ? cr_gamma_survival(shape, x) : cr_gamma_cdf(shape, x));
        }
    }
    return end->sign * (sum / end->parts - end->tail);
}

/* With few rows to spare, the noise can move from node to node by more than each one's own spread.
 * Near an interval's end, the grid must then be finer. */
static int parts_needed(const noise_end *end, double log_sd) {
    const cr_mixture *m = end->mixture;
    double spread = 1 / sqrt(m->df / 2 + 2), most = 1;
    for (const cr_grid_node *node = m->nodes; node + 1 < m->nodes + m->n_nodes; node++) {
        double here = log(node[0].noise) - 2 * log_sd, next = log(node[1].noise) - 2 * log_sd;
        bool near = here > -3 * spread && next < 3 * spread && node->weight > 1e-6 * end->tail;
        if (near) most = fmax(most, (here - next) / spread);
    }
    return (int)ceil(fmin(most, 1000));
}

static double free_quantile(noise_end end) {
    double width = 1 / sqrt(end.mixture->df), tolerance = 1e-9 * width;
    double guess = log(end.mixture->mode.noise) / 2 - end.sign * width;
    double log_sd = cr_solve_increasing(free_excess, &end, guess, width, tolerance);
    end.parts = parts_needed(&end, log_sd);
    if (end.parts > 1)
        log_sd = cr_solve_increasing(free_excess, &end, log_sd, width / 20, tolerance);
    return exp(log_sd);
}

/* How far the mass from `start` to `place` exceeds the target, by five-point Gauss-Legendre. */
static double tied_excess(double place, const void *context) {
    static const double POINTS[] = {0, 0.5384693101056831, -0.5384693101056831, 0.9061798459386640,
                                    -0.9061798459386640};
    static const double WEIGHTS[] = {128.0 / 225, 0.4786286704993665, 0.2369268850561891};
    const noise_end *end = context;
    double half = (place - end->start) / 2, sum = 0;
    for (size_t i = 0; i < CR_COUNT(POINTS); i++)
        sum += WEIGHTS[(i + 1) / 2] *
               cr_mixture_node(end->mixture, end->start + half * (1 + POINTS[i])).weight;
    return sum * fabs(half) / end->mixture->step - end->tail;
}

static double tied_quantile(noise_end end) {
    const cr_mixture *m = end.mixture;
    double finish = 0;
    for (size_t i = 0; i < m->n_nodes; i++) {
        end.start = m->nodes[end.sign > 0 ? m->n_nodes - 1 - i : i].place + end.sign * m->step / 2;
        finish = end.start - end.sign * m->step;
        double excess = tied_excess(finish, &end);
        if (excess >= 0) break;
        end.tail = -excess;
    }
    double place = cr_find_root(tied_excess, &end, fmin(end.start, finish), fmax(end.start, finish),
                                1e-11 * m->step);
    return sqrt(cr_mixture_node(m, place).noise);
}

cr_estimate cr_mixture_noise(const cr_mixture *m, double tail) {
    if (m->n_nodes == 1 || m->prior.noise_sd > 0)
        return cr_noise_estimate(m->df, m->mode.noise, tail);
    double mean = 0;
    for (size_t i = 0; i < m->n_nodes; i++) mean += m->nodes[i].weight * sqrt(m->nodes[i].noise);
    mean = m->spectrum.df > 1 ? mean * cr_mean_noise_sd(m->df, 1) : INFINITY;
    double (*quantile)(noise_end) =
        m->scaling.role == CR_NOISE_FREE ? free_quantile : tied_quantile;
    return (cr_estimate){mean,
                         NAN,
                         NAN,
                         quantile((noise_end){m, tail, 1, 1, 0}),
                         quantile((noise_end){m, tail, -1, 1, 0}),
                         NAN};
}
