#include "infer/classify/discriminant.h"

#include "base/error.h"
#include "math/matrix.h"

static cr_class_sample sample_of(const cr_moments *moments, size_t column) {
    return (cr_class_sample){moments->rows, moments->mean[column],
                             moments->scatter[cr_packed(column, column)].hi};
}

/* Sets the class's mean, and adds its rows to the upper triangle of a scale matrix. */
static void add_class(const cr_discriminant *fit, const cr_moments *moments, double *pull,
                      double *mean, double *scale) {
    size_t p = fit->p;
    for (size_t j = 0; j < p; j++) {
        cr_class_sample sample = sample_of(moments, j);
        cr_shrunk shrunk = cr_shrink(&sample, &fit->priors[j]);
        mean[j] = shrunk.mean;
        pull[j] = shrunk.pull;
        for (size_t i = 0; i <= j; i++)
            scale[i * p + j] += moments->scatter[cr_packed(j, i)].hi + pull[i] * pull[j];
    }
}

/* Adds the prior to a scale matrix, and overwrites it with the root of its inverse. */
static credo_status invert_scale(const cr_discriminant *fit, double *scale, double *diagonal,
                                 cr_wishart *posterior, credo_error *err) {
    size_t p = fit->p;
    for (size_t j = 0; j < p; j++) {
        diagonal[j] = scale[j * p + j] + fit->priors[j].variance;
        scale[j * p + j] = fit->priors[j].variance > 0 ? diagonal[j] : 1;
    }
    if (cr_cholesky(p, scale) < p)
        return cr_fail(err, CREDO_ESINGULAR,
                       "the covariance is singular to rounding; remove columns that repeat others");
    for (size_t j = 0; j < p; j++) posterior->log_determinant += 2 * log(scale[j * p + j]);
    cr_invert_triangle(p, scale, 1);
    for (size_t j = 0; j < p; j++) {
        if (fit->priors[j].variance > 0)
            posterior->columns++;
        else
            scale[j * p + j] = 0;
    }
    return CREDO_OK;
}

/* With m the class's mean and c the common centre, |x - m|^2 = |x - c|^2 - 2 (m - c).(x - c) +
 * |m - c|^2, so classes that share a covariance need one quadratic form between them. */
static void set_linear_distance(const cr_curve *common, double *whitened, cr_normal_class *own) {
    size_t p = common->p;
    for (size_t j = 0; j < p; j++) whitened[j] = 0;
    for (size_t i = 0; i < p; i++)
        for (size_t j = i; j < p; j++)
            whitened[j] += common->root[i * p + j] * (own->mean[i] - common->centre[i]);
    own->distance.level = cr_dot(p, whitened, whitened);
    own->distance.centre = common->centre;
    for (size_t i = 0; i < p; i++)
        own->distance.slopes[i] = -2 * cr_dot(p - i, common->root + i * p + i, whitened + i);
}

static credo_status solve_shared(cr_discriminant *fit, const cr_moments *moments, double *work,
                                 cr_arena *arena, credo_error *err) {
    size_t p = fit->p;
    double *diagonal = CR_NEW(arena, double, p);
    fit->common = (cr_curve){.p = p,
                             .centre = CR_NEW(arena, double, p),
                             .slopes = CR_NEW(arena, double, p),
                             .root = CR_NEW(arena, double, p *p),
                             .triangular = true};
    if (arena->failed) return cr_no_memory(err);
    cr_wishart posterior = {0};
    for (size_t k = 0; k < fit->n_classes; k++) {
        add_class(fit, &moments[k], work, fit->classes[k].mean, fit->common.root);
        posterior.covariance_rows += moments[k].rows;
    }
    CR_TRY(invert_scale(fit, fit->common.root, diagonal, &posterior, err));
    for (size_t j = 0; j < p; j++) fit->common.centre[j] = fit->priors[j].mean.hi;
    for (size_t k = 0; k < fit->n_classes; k++) {
        posterior.mean_rows = moments[k].rows;
        fit->classes[k].posterior = posterior;
        fit->classes[k].scatter = diagonal;
        set_linear_distance(&fit->common, work, &fit->classes[k]);
    }
    return CREDO_OK;
}

static credo_status solve_alone(const cr_discriminant *fit, const cr_moments *moments, double *work,
                                cr_arena *arena, cr_normal_class *own, credo_error *err) {
    own->scatter = CR_NEW(arena, double, fit->p);
    own->distance.root = CR_NEW(arena, double, fit->p * fit->p);
    if (arena->failed) return cr_no_memory(err);
    own->distance.centre = own->mean;
    own->posterior = (cr_wishart){.mean_rows = moments->rows, .covariance_rows = moments->rows};
    add_class(fit, moments, work, own->mean, own->distance.root);
    return invert_scale(fit, own->distance.root, own->scatter, &own->posterior, err);
}

credo_status cr_discriminant_solve(const cr_moments *classes, size_t count, bool shared,
                                   cr_arena *arena, cr_discriminant *out, credo_error *err) {
    size_t p = classes->p;
    *out = (cr_discriminant){.p = p,
                             .n_classes = count,
                             .shared = shared,
                             .priors = CR_NEW(arena, cr_column_prior, p),
                             .classes = CR_NEW(arena, cr_normal_class, count)};
    cr_class_sample *samples = CR_NEW(arena, cr_class_sample, count);
    double *work = CR_NEW(arena, double, p), *vectors = CR_NEW(arena, double, 2 * p * count);
    if (arena->failed) return cr_no_memory(err);
    for (size_t j = 0; j < p; j++) {
        for (size_t k = 0; k < count; k++) samples[k] = sample_of(&classes[k], j);
        out->priors[j] = cr_column_prior_of(samples, count);
    }
    for (size_t k = 0; k < count; k++) {
        cr_normal_class *own = &out->classes[k];
        own->mean = vectors + 2 * k * p;
        own->distance = (cr_curve){.p = p, .slopes = own->mean + p, .triangular = true};
        if (!shared) CR_TRY(solve_alone(out, &classes[k], work, arena, own, err));
    }
    return shared ? solve_shared(out, classes, work, arena, err) : CREDO_OK;
}

/* The squared distance between two classes' means, under their shared covariance. */
static double separation(const cr_normal_class *a, const cr_normal_class *b) {
    double sum = 0;
    for (size_t j = 0; j < a->distance.p; j++)
        sum += (b->distance.slopes[j] - a->distance.slopes[j]) * (a->mean[j] - b->mean[j]);
    return sum / 2;
}

void cr_discriminant_leave_out(const cr_discriminant *fit, size_t own, double weight,
                               double *values, size_t stride) {
    const cr_normal_class *home = &fit->classes[own];
    double own_distance2 = values[own * stride];
    cr_left_out left = cr_wishart_without(&home->posterior, weight, own_distance2);
    for (size_t k = 0; k < fit->n_classes; k++) {
        cr_wishart posterior = k == own || fit->shared ? left.posterior : fit->classes[k].posterior;
        double distance2 = k == own ? left.distance2 : values[k * stride];
        if (k != own && fit->shared) {
            /* Sherman and Morrison's formula, with the inner product from the law of cosines. */
            double inner = (distance2 + own_distance2 - separation(home, &fit->classes[k])) / 2;
            distance2 += weight * left.inflation * inner * inner / (1 - left.leverage);
            posterior.mean_rows = fit->classes[k].posterior.mean_rows;
        }
        cr_t_density density = cr_wishart_density(&posterior);
        values[k * stride] = cr_log_t(&density, distance2);
    }
}
