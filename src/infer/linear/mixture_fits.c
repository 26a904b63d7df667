/* Mixtures whose components are least-squares fits, so that no directions are formed. Under
 * Zellner's prior each is the same fit, shrunk; under a penalty each node has its own. */
#include "infer/linear/mixture.h"

#include "math/matrix.h"

#include <string.h>

cr_spectrum cr_spectrum_without_directions(const cr_moments *moments, bool intercept,
                                           const cr_least_squares *fit) {
    return (cr_spectrum){.p = moments->p,
                         .informed = fit->rank,
                         .shrunk = fit->rank,
                         .count = fit->rank + intercept,
                         .fit = fit,
                         .flat_intercept = intercept,
                         .aliases = fit->aliases,
                         .residual = fit->residual,
                         .explained = fit->explained,
                         .df = moments->rows - intercept,
                         .log_constant = cr_rows_log_evidence(moments, intercept)};
}

/* The slopes are `kept` times those of the fit, and so is their variance. */
typedef struct {
    const cr_least_squares *fit;
    double kept, lost;
} component;

static component component_at(const cr_mixture *m, const cr_grid_node *node) {
    if (node->fit) return (component){node->fit, 1, 0};
    double kept = 1 / (1 + node->penalty);
    return (component){m->spectrum.fit, kept, kept * node->penalty};
}

static double location(component own, size_t c) {
    const cr_curve *curve = &own.fit->curve;
    if (c) return own.kept * curve->slopes[c - 1];
    return own.kept * own.fit->intercept + own.lost * curve->level;
}

double cr_fits_marginal(const cr_mixture *m, size_t c, double *locations, double *scales) {
    double scale2 = 0;
    for (size_t i = 0; i < m->n_nodes; i++) {
        component own = component_at(m, &m->nodes[i]);
        const cr_curve *curve = &own.fit->curve;
        if (i == 0 || m->nodes[i].fit)
            scale2 = c ? cr_curve_slope_scale2(curve, c - 1) : own.fit->intercept_scale2;
        double unshrunk = c ? 0 : own.lost * curve->level_scale2;
        locations[i] = location(own, c);
        scales[i] = sqrt(m->nodes[i].noise * (own.kept * scale2 + unshrunk));
    }
    return location(component_at(m, &m->mode), c);
}

void cr_fits_draw(const cr_mixture *m, const cr_grid_node *node, double noise_sd, cr_random *random,
                  double *scratch, double *level, double *slopes) {
    component own = component_at(m, node);
    const cr_curve *curve = &own.fit->curve;
    *level = curve->level + noise_sd * sqrt(curve->level_scale2) * cr_random_normal(random);
    for (size_t j = 0; j < curve->p; j++) slopes[j] = own.kept * curve->slopes[j];
    cr_curve_add_noise(curve, noise_sd * sqrt(own.kept), random, scratch, slopes);
}

static credo_status shrink_one_fit(const cr_mixture *m, double between, cr_arena *arena,
                                   cr_curve *out, credo_error *err) {
    const cr_curve *fitted = &m->spectrum.fit->curve;
    const cr_grid_node *end = m->nodes + m->n_nodes;
    double kept = 0, lost = 0, variance = 0, within = 0;
    for (const cr_grid_node *node = m->nodes; node < end; node++) {
        component own = component_at(m, node);
        kept += node->weight * own.kept;
        lost += node->weight * own.lost;
        within += node->weight * own.kept * node->noise;
    }
    for (const cr_grid_node *node = m->nodes; node < end; node++) /* Shares near 1 would cancel. */
        variance += node->weight * pow(component_at(m, node).lost - lost, 2);
    double *spread = CR_NEW(arena, double, fitted->p);
    if (!spread) return cr_no_memory(err);
    CR_TRY(cr_curve_scale(fitted, kept, sqrt(within), arena, out, err));
    for (size_t j = 0; j < fitted->p; j++) spread[j] = sqrt(between * variance) * fitted->slopes[j];
    cr_curve_widen(out, spread);
    return CREDO_OK;
}

/* The n bands that start with column j's form a triangle U. With both its indices reversed, U U'
 * is the R'R that rotations add to. */
static void average_block(const cr_mixture *m, size_t j, cr_curve *out) {
    size_t n = cr_curve_band(out, j).count;
    double sum[CR_WIDEST_BLOCK * CR_WIDEST_BLOCK], x[CR_WIDEST_BLOCK];
    memset(sum, 0, n * n * sizeof *sum);
    for (const cr_grid_node *node = m->nodes; node < m->nodes + m->n_nodes; node++) {
        const cr_curve *own = &node->fit->curve;
        double scale = sqrt(node->weight * node->noise);
        for (size_t t = 0; t < n; t++) {
            const double *row = own->root + cr_curve_band(own, j).at;
            for (size_t i = 0; i < n; row += n - i++)
                x[n - 1 - i] = i <= t ? scale * row[t - i] : 0;
            cr_update_triangle(n, sum, x);
        }
    }
    double *to = out->root + cr_curve_band(out, j).at;
    for (size_t i = 0; i < n; i++)
        for (size_t t = i; t < n; t++) *to++ = sum[(n - 1 - t) * n + n - 1 - i];
}

/* The dense parts lie side by side, each with its slopes' distance from the mean in its spare
 * column. */
static credo_status average_fits(const cr_mixture *m, double between, cr_arena *arena,
                                 cr_curve *out, credo_error *err) {
    const cr_curve *first = &m->nodes->fit->curve;
    size_t p = first->p, each = first->bands->width, width = each * m->n_nodes;
    cr_bands bands = {width, first->bands->size + p * (width - each), first->bands->rows};
    *out = *first;
    out->bands = cr_arena_copy(arena, &bands, 1, sizeof bands);
    out->root = CR_NEW(arena, double, bands.size);
    out->slopes = CR_NEW(arena, double, p);
    if (arena->failed) return cr_no_memory(err);
    const cr_grid_node *end = m->nodes + m->n_nodes;
    for (const cr_grid_node *node = m->nodes; node < end; node++)
        cr_add_multiple(p, node->weight, node->fit->curve.slopes, out->slopes);
    for (size_t j = 0; j < p; j++) {
        double *to = out->root + j * width;
        for (const cr_grid_node *node = m->nodes; node < end; node++, to += each) {
            const cr_curve *own = &node->fit->curve;
            cr_add_multiple(each, sqrt(node->weight * node->noise), own->root + j * each, to);
            to[each - 1] = sqrt(between * node->weight) * (own->slopes[j] - out->slopes[j]);
        }
    }
    const cr_pattern *pattern = m->spectrum.penalised->regression->moments->pattern;
    for (size_t a = pattern->border; a <= p; a = pattern->places[a].end)
        average_block(m, pattern->places[a].column, out);
    return CREDO_OK;
}

credo_status cr_fits_curve(const cr_mixture *m, double between, cr_arena *arena, cr_posterior *out,
                           credo_error *err) {
    CR_TRY((m->spectrum.penalised ? average_fits : shrink_one_fit)(m, between, arena, &out->curve,
                                                                   err));
    out->curve.level_scale2 *= out->noise_scale2;
    return CREDO_OK;
}
