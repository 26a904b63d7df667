#include "infer/linear/mixture.h"

#include "math/matrix.h"

#include <string.h>

/* By rejection, under an envelope that is constant across each node's cell. Nodes with fits
 * stand for their cells, as they do in the quadrature. */
static cr_grid_node draw_node(const cr_mixture *m, cr_random *random) {
    if (m->n_nodes == 1) return m->mode;
    for (;;) {
        double target = cr_random_uniform(random) * m->nodes[m->n_nodes - 1].envelope, below = 0;
        const cr_grid_node *cell = m->nodes;
        while (cell->envelope < target) below = cell++->envelope;
        double place = cell->place + (cr_random_uniform(random) - 0.5) * m->step;
        cr_grid_node node = cell->fit ? *cell : cr_mixture_node(m, place);
        if (target - below <= node.weight) return node;
    }
}

static void draw(const cr_posterior *posterior, cr_random *random, double *scratch, double *level,
                 double *slopes, double *noise_sd) {
    const cr_mixture *m = posterior->detail;
    const cr_spectrum *s = &m->spectrum;
    size_t p = s->p;
    cr_grid_node node = draw_node(m, random);
    double stretch = isinf(m->df) ? 1 : sqrt(m->df / 2 / cr_random_gamma(random, m->df / 2));
    *noise_sd = stretch * sqrt(node.noise);
    if (s->fit) {
        cr_fits_draw(m, &node, *noise_sd, random, scratch, level, slopes);
        return;
    }
    *level = s->origin[p + 1];
    memcpy(slopes, s->origin + 1, p * sizeof *slopes);
    for (size_t k = 0; k < s->count; k++) {
        const double *direction = s->directions + k * (p + 2);
        double z = cr_node_mean(s, &node, k) +
                   stretch * sqrt(cr_node_variance(s, &node, k)) * cr_random_normal(random);
        cr_add_multiple(p, z, direction + 1, slopes);
        *level += z * direction[p + 1];
    }
    for (size_t j = 0; j < p; j++) scratch[j] = posterior->curve.centre[j] - s->centre[j];
    *level += cr_dot(p, slopes, scratch);
}

static void use_one_node(cr_mixture *m, double penalty, double noise, double prior_variance) {
    m->mode = (cr_grid_node){.penalty = penalty,
                             .noise = noise,
                             .prior_variance = prior_variance,
                             .weight = 1,
                             .fit = m->mode.fit};
    m->nodes = &m->mode;
    m->n_nodes = 1;
}

static credo_status conditional(cr_posterior *copy, cr_arena *arena, const char **held,
                                credo_error *err) {
    cr_mixture m = *(const cr_mixture *)copy->detail;
    if (m.n_nodes == 1) return CREDO_OK;
    *held = m.scaling.role == CR_NOISE_TIED ? "the noise sd, at its most probable value"
                                            : "the prior's scale, at its most probable value";
    use_one_node(&m, m.mode.penalty, m.mode.noise, m.mode.prior_variance);
    return cr_mixture_curve(&m, arena, copy, err);
}

static const cr_posterior_methods METHODS = {cr_mixture_estimates, draw, cr_posterior_describe,
                                             conditional};

/* An exact fit with rows to spare drives the noise to zero and the evidence to infinity. The
 * directions that the data do not inform keep their prior. */
static void take_exact_fit(cr_mixture *m, cr_posterior *out) {
    const cr_spectrum *s = &m->spectrum;
    double length2 = 0;
    for (size_t k = 0; k < s->informed; k++)
        length2 += s->projection[k] * s->projection[k] / s->precision[k];
    use_one_node(m, 0, 0, m->prior.log_density ? length2 / s->df : 1);
    out->note = CR_EXACT_FIT_NOTE;
    out->log_evidence = INFINITY;
    if (s->explained > 0) out->log_bayes_factor = INFINITY;
}

/* The spectrum's prior variance is 1. */
static credo_status solve_fixed_prior(cr_mixture *m, cr_arena *arena, cr_posterior *out,
                                      credo_error *err) {
    double variance = m->prior.noise_sd * m->prior.noise_sd;
    if (variance > 0) {
        use_one_node(m, variance, variance, 1);
        m->log_total = cr_scaling_log_likelihood(&m->scaling, -log(variance));
    } else {
        CR_TRY(cr_mixture_integrate(m, arena, err));
    }
    out->log_evidence =
        m->log_total + m->spectrum.log_constant - m->spectrum.df / 2 * log(2 * M_PI);
    return CREDO_OK;
}

static credo_status solve_scaled_prior(cr_mixture *m, cr_arena *arena, cr_posterior *out,
                                       credo_error *err) {
    const cr_spectrum *s = &m->spectrum;
    if (s->informed) {
        CR_TRY(cr_mixture_integrate(m, arena, err));
        out->log_bayes_factor = m->log_total - cr_scaling_log_likelihood(&m->scaling, -INFINITY);
    } else {
        double t = exp(m->prior.centre), noise = cr_scaling_noise(&m->scaling, t);
        use_one_node(m, 1 / t, noise, noise * t);
        out->log_bayes_factor = 0;
    }
    out->log_evidence = out->log_bayes_factor + s->log_constant +
                        cr_noise_log_evidence((cr_noise_prior){.sd = m->prior.noise_sd}, s->df,
                                              s->residual + s->explained);
    return CREDO_OK;
}

credo_status cr_mixture_posterior(const cr_spectrum *spectrum, const cr_mixture_prior *prior,
                                  cr_arena *arena, cr_posterior *out, double *mode,
                                  credo_error *err) {
    cr_mixture *m = CR_NEW(arena, cr_mixture, 1);
    if (!m) return cr_no_memory(err);
    bool known = prior->noise_sd > 0;
    cr_noise_role role = !prior->log_density ? CR_NOISE_TIED
                         : known             ? CR_NOISE_KNOWN
                                             : CR_NOISE_FREE;
    *m = (cr_mixture){.spectrum = *spectrum,
                      .prior = *prior,
                      .scaling = {&m->spectrum, role, prior->noise_sd * prior->noise_sd},
                      .df = role == CR_NOISE_FREE ? spectrum->df : INFINITY};
    bool saturated = spectrum->df <= (double)spectrum->informed && spectrum->explained > 0;
    if (!known && spectrum->residual == 0 && !saturated)
        take_exact_fit(m, out);
    else if (role == CR_NOISE_TIED)
        CR_TRY(solve_fixed_prior(m, arena, out, err));
    else
        CR_TRY(solve_scaled_prior(m, arena, out, err));
    *mode = 1 / m->mode.penalty;
    out->methods = &METHODS;
    out->detail = m;
    out->aliases = m->spectrum.aliases;
    return cr_mixture_curve(m, arena, out, err);
}
