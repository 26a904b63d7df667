/* Under Zellner's prior every direction shrinks alike, so each component is the least-squares fit
 * scaled down, and the directions need never be formed. */
#include "infer/linear/mixture.h"

credo_status cr_zellner_spectrum(const cr_moments *moments, bool intercept,
                                 const cr_least_squares *fit, cr_arena *arena, cr_spectrum *out,
                                 credo_error *err) {
    size_t rank = fit->rank;
    *out = (cr_spectrum){.p = moments->p,
                         .informed = rank,
                         .shrunk = rank,
                         .count = rank + intercept,
                         .precision = CR_NEW(arena, double, rank + 1),
                         .projection = CR_NEW(arena, double, rank + 1),
                         .fit = fit,
                         .flat_intercept = intercept,
                         .aliases = fit->aliases,
                         .residual = fit->residual,
                         .explained = fit->explained,
                         .df = moments->rows - intercept,
                         .log_constant = cr_rows_log_evidence(moments, intercept)};
    if (arena->failed) return cr_no_memory(err);
    for (size_t k = 0; k < rank; k++) out->precision[k] = 1;
    out->projection[0] = sqrt(fit->explained); /* The first direction is along the fit. */
    return CREDO_OK;
}

static double kept(const cr_grid_node *node) { return 1 / (1 + node->penalty); }

double cr_zellner_marginal(const cr_mixture *m, size_t c, double *locations, double *scales) {
    const cr_least_squares *fit = m->spectrum.fit;
    const cr_curve *curve = &fit->curve;
    double flat = c ? 0 : curve->level, flat2 = c ? 0 : curve->level_scale2;
    double shrunk = c ? curve->slopes[c - 1] : fit->intercept - flat;
    double shrunk2 = c ? cr_curve_slope_scale2(curve, c - 1) : fit->intercept_scale2 - flat2;
    for (size_t i = 0; i < m->n_nodes; i++) {
        const cr_grid_node *node = &m->nodes[i];
        locations[i] = flat + kept(node) * shrunk;
        scales[i] = sqrt(node->noise * (flat2 + kept(node) * shrunk2));
    }
    return flat + kept(&m->mode) * shrunk;
}

void cr_zellner_draw(const cr_least_squares *fit, const cr_grid_node *node, double noise_sd,
                     cr_random *random, double *scratch, double *level, double *slopes) {
    const cr_curve *curve = &fit->curve;
    *level = curve->level + noise_sd * sqrt(curve->level_scale2) * cr_random_normal(random);
    for (size_t j = 0; j < curve->p; j++) slopes[j] = kept(node) * curve->slopes[j];
    cr_curve_add_noise(curve, noise_sd * sqrt(kept(node)), random, scratch, slopes);
}

credo_status cr_zellner_curve(const cr_mixture *m, double between, cr_arena *arena,
                              cr_posterior *out, credo_error *err) {
    const cr_curve *fitted = &m->spectrum.fit->curve;
    const cr_grid_node *end = m->nodes + m->n_nodes;
    double mean = 0, lost = 0, variance = 0, within = 0;
    for (const cr_grid_node *node = m->nodes; node < end; node++) {
        mean += node->weight * kept(node);
        lost += node->weight * node->penalty * kept(node);
        within += node->weight * kept(node) * node->noise;
    }
    for (const cr_grid_node *node = m->nodes; node < end; node++) /* Shares near 1 would cancel. */
        variance += node->weight * pow(node->penalty * kept(node) - lost, 2);
    double *spread = CR_NEW(arena, double, fitted->p);
    if (!spread) return cr_no_memory(err);
    CR_TRY(cr_curve_scale(fitted, mean, sqrt(within), arena, &out->curve, err));
    out->curve.level_scale2 *= out->noise_scale2;
    for (size_t j = 0; j < fitted->p; j++) spread[j] = sqrt(between * variance) * fitted->slopes[j];
    cr_curve_widen(&out->curve, spread);
    return CREDO_OK;
}
