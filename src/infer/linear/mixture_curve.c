/* A mixture's mean and covariance, as a curve. */
#include "infer/linear/mixture.h"

#include "base/sizes.h"
#include "math/matrix.h"

#include <string.h>

/* The components to average, and what turns their moments into the squared scales of one t. */
typedef struct {
    const cr_grid_node *nodes;
    size_t count;
    double df;
    double within, between; /* Multiply the components' variances, and that of their means. */
} blend;

/* Normal components differ in their noise, which gives the mixture a t's tails. Its df is that of
 * the t whose noise has the same product of mean variance and mean precision. Where the variance
 * is infinite or nearly so, matching it would say little of the intervals, so the most probable
 * component stands in. */
static blend blend_tied(const cr_mixture *m, cr_grid_node *mode) {
    const cr_spectrum *s = &m->spectrum;
    double variance = 0, excess = 0, df = s->df;
    for (size_t i = 0; i < m->n_nodes; i++) variance += m->nodes[i].weight * m->nodes[i].noise;
    for (size_t i = 0; i < m->n_nodes; i++) {
        double ratio = m->nodes[i].noise / variance;
        excess += m->nodes[i].weight * (ratio - 1) * (ratio - 1) / ratio;
    }
    double factor = 1 / (1 + excess);
    if (df > 2 && excess < 4) return (blend){m->nodes, m->n_nodes, 2 + 2 / excess, factor, factor};
    *mode = m->mode;
    mode->weight = 1;
    for (size_t k = 0; k < s->informed; k++)
        df -= s->precision[k] / (s->precision[k] + mode->penalty);
    double least = fmin(s->df, 0.5); /* Discounted rows can be fewer than the coefficients. */
    return (blend){mode, 1, fmin(fmax(df, least), 2.5), 1, 0};
}

static blend choose_blend(const cr_mixture *m, cr_grid_node *mode) {
    if (m->scaling.role == CR_NOISE_TIED && m->n_nodes > 1) return blend_tied(m, mode);
    return (blend){m->nodes, m->n_nodes, m->df, 1, fmax(0, 1 - 2 / m->df)};
}

typedef struct {
    double *mean;     /* p + 2, like a direction. */
    double *scales;   /* Of each direction's coordinate, within components. */
    double *triangle; /* R'R is the covariance of the informed ones, which are correlated. */
} moments;

static credo_status average(const cr_spectrum *s, const blend *b, cr_arena *scratch, moments *out,
                            credo_error *err) {
    size_t r = s->informed, width = s->p + 2;
    double *means = CR_NEW(scratch, double, r), *gap = CR_NEW(scratch, double, r);
    *out = (moments){cr_arena_copy(scratch, s->origin, width, sizeof(double)),
                     CR_NEW(scratch, double, s->count), CR_NEW(scratch, double, r *r)};
    if (scratch->failed) return cr_no_memory(err);
    const cr_grid_node *end = b->nodes + b->count;
    for (size_t k = 0; k < s->count; k++) {
        double variance = 0;
        for (const cr_grid_node *node = b->nodes; node < end; node++)
            variance += node->weight * cr_node_variance(s, node, k);
        out->scales[k] = sqrt(b->within * variance);
    }
    for (size_t k = 0; k < r; k++) {
        for (const cr_grid_node *node = b->nodes; node < end; node++)
            means[k] += node->weight * cr_node_mean(s, node, k);
        cr_add_multiple(width, means[k], s->directions + k * width, out->mean);
        out->triangle[k * r + k] = out->scales[k];
    }
    for (const cr_grid_node *node = b->nodes; node < end; node++) {
        double factor = sqrt(b->between * node->weight);
        for (size_t k = 0; k < r; k++) gap[k] = factor * (cr_node_mean(s, node, k) - means[k]);
        cr_update_triangle(r, out->triangle, gap);
    }
    return CREDO_OK;
}

/* The uncertainty has `count` independent parts. This writes the first of them as the columns of a
 * height x width matrix of zeros: each has the slopes, and then the level if there is room. */
static void write_parts(const cr_spectrum *s, const moments *m, size_t height, size_t width,
                        double *parts) {
    size_t r = s->informed, stride = s->p + 2, end = cr_smaller(width, s->count);
    const double *slopes = s->directions + 1;
    cr_product_run(
        (cr_product){
            height, r, r, {slopes, stride, true}, {m->triangle, r, true}, parts, .stride = width},
        s->workers);
    cr_copy_transposed(end - r, height, slopes + r * stride, stride, parts + r, width);
    for (size_t j = 0; j < height; j++)
        for (size_t k = r; k < end; k++) parts[j * width + k] *= m->scales[k];
}

/* With a prior on the intercept, the level is correlated with the slopes. Its regression on them
 * gives the centre at which it is not. */
static credo_status recentre(const cr_spectrum *s, const moments *m, cr_arena *scratch,
                             cr_curve *curve, credo_error *err) {
    size_t p = s->p, n = p + 1;
    double *triangle = CR_NEW(scratch, double, n *n), *part = CR_NEW(scratch, double, n);
    double *parts = CR_NEW(scratch, double, n * s->count);
    if (scratch->failed) return cr_no_memory(err);
    write_parts(s, m, n, s->count, parts);
    for (size_t k = 0; k < s->count; k++) {
        cr_copy_transposed(n, 1, parts + k, s->count, part, n);
        cr_update_triangle(n, triangle, part);
    }
    for (size_t i = p; i-- > 0;) {
        const double *row = triangle + i * n;
        if (row[i] == 0) continue;
        curve->centre[i] =
            -(row[p] + cr_dot(p - i - 1, row + i + 1, curve->centre + i + 1)) / row[i];
        for (size_t j = i; j < p; j++) curve->root[j * p + i] = row[j];
    }
    /* An aliased column's centre is free, and must satisfy its combination as the origin does. */
    for (size_t a = 0; a < s->aliases.count; a++)
        curve->centre[s->aliases.columns[a]] =
            -cr_combination_at(&s->aliases.combinations[a], curve->centre);
    curve->level += cr_dot(p, curve->slopes, curve->centre);
    curve->level_scale2 = triangle[n * n - 1] * triangle[n * n - 1];
    return CREDO_OK;
}

static credo_status fill_curve(const cr_spectrum *s, const blend *b, cr_arena *scratch,
                               cr_curve *curve, credo_error *err) {
    size_t p = s->p;
    moments m;
    CR_TRY(average(s, b, scratch, &m, err));
    memcpy(curve->slopes, m.mean + 1, p * sizeof(double));
    curve->level = m.mean[p + 1];
    bool correlated = false;
    for (size_t k = 0; k < s->shrunk; k++) correlated |= s->directions[k * (p + 2) + p + 1] != 0;
    if (correlated) return recentre(s, &m, scratch, curve, err);

    write_parts(s, &m, p, p, curve->root);
    for (size_t k = s->shrunk; k < s->count; k++) {
        double level = m.scales[k] * s->directions[k * (p + 2) + p + 1];
        curve->level_scale2 += level * level;
    }
    return CREDO_OK;
}

credo_status cr_mixture_curve(const cr_mixture *m, cr_arena *arena, cr_posterior *out,
                              credo_error *err) {
    size_t p = m->spectrum.p;
    cr_grid_node mode;
    blend b = choose_blend(m, &mode);
    out->df = b.df;
    out->noise_scale2 = 0;
    for (size_t i = 0; i < b.count; i++)
        out->noise_scale2 += b.within * b.nodes[i].weight * b.nodes[i].noise;
    if (m->prior.noise_sd > 0) out->noise_scale2 = m->scaling.noise_variance;
    if (m->spectrum.fit) return cr_fits_curve(m, b.between, arena, out, err);
    out->curve = (cr_curve){.p = p,
                            .centre = cr_arena_copy(arena, m->spectrum.centre, p, sizeof(double)),
                            .slopes = CR_NEW(arena, double, p),
                            .root = CR_NEW(arena, double, p *p)};
    if (arena->failed) return cr_no_memory(err);
    cr_arena scratch = {0};
    credo_status status = fill_curve(&m->spectrum, &b, &scratch, &out->curve, err);
    cr_arena_free(&scratch);
    return status;
}
