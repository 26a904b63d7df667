#include "infer/subsets/average.h"

#include "base/error.h"
#include "base/threads.h"
#include "math/matrix.h"

#include <float.h>
#include <string.h>

/* A covariance whose Cholesky pivots are smaller than this, relative to its diagonal, has too few
 * digits left for the variance of a prediction. */
static const double LEAST_PIVOT = 1e-11;

static credo_status solve_members(cr_average *average, cr_arena *arena, credo_error *err) {
    const cr_space *space = average->space;
    const cr_shortlist *sample = &average->findings->sample;
    if (!sample->count || !average->findings->best.count)
        return cr_fail(err, CREDO_EDATA, "no model has a finite Bayes factor; rescale the columns");
    double total = 0, sum = 0;
    for (size_t m = 0; m < sample->count; m++) total += sample->items[m].probability;
    for (size_t m = 0; m < sample->count; m++) {
        CR_TRY(cr_member_solve(space, sample->items[m].model, arena, &average->members[m], err));
        average->cumulative[m] = sum += average->members[m].share =
            sample->items[m].probability / total;
        credo_progress progress = {"solving", "models", (double)m, (double)sample->count};
        CR_TRY(cr_progress(space->selection.run, progress, err));
    }
    return cr_member_solve(space, average->findings->best.items[0].model, arena, &average->best,
                           err);
}

/* Takes a vector v to be added as v v' to a covariance, or to its factor. It may change v. */
typedef void vector_taker(size_t p, double *matrix, double *vector);

static void add_product(size_t p, double *upper, double *vector) {
    for (size_t i = 0; i < p; i++)
        if (vector[i] != 0) cr_add_multiple(p - i, vector[i], vector + i, upper + i * p + i);
}

/* Covariances list the columns last first, so that the transposed factor, read backwards, is the
 * upper triangular root that predictions are quickest with. */
static size_t reversed(size_t p, size_t column) { return p - 1 - column; }

/* The slopes' covariance over the sample: within each member, and between them. */
static void sum_members(const cr_average *average, vector_taker *take, double *vector,
                        double *matrix) {
    size_t p = average->posterior.curve.p;
    memset(matrix, 0, p * p * sizeof *matrix);
    for (const cr_member *m = average->members; m < average->members + average->n_members; m++) {
        const cr_curve *own = &m->fit.curve;
        for (size_t axis = 0; axis <= m->width; axis++) {
            bool shrinking = axis == m->width;
            double size = sqrt(m->share * (shrinking ? m->t_variance : m->spread));
            memset(vector, 0, p * sizeof *vector);
            for (size_t j = 0; j < m->width; j++)
                vector[reversed(p, m->columns[j])] =
                    size * (shrinking ? own->slopes[j] : own->root[j * m->width + axis]);
            take(p, matrix, vector);
        }
        for (size_t j = 0; j < p; j++) vector[reversed(p, j)] = -average->means[j + 1];
        for (size_t j = 0; j < m->width; j++) vector[reversed(p, m->columns[j])] += m->means[j + 1];
        for (size_t j = 0; j < p; j++) vector[j] *= sqrt(m->share);
        take(p, matrix, vector);
    }
}

/* Each of these two sets the slopes' means and covariance, and returns the noise variance. */
static double sampled_moments(cr_average *average, double *vector, double *covariance) {
    double noise = 0;
    for (const cr_member *m = average->members; m < average->members + average->n_members; m++) {
        noise += m->share * m->noise_variance;
        for (size_t j = 0; j < m->width; j++)
            average->means[m->columns[j] + 1] += m->share * m->means[j + 1];
    }
    sum_members(average, add_product, vector, covariance);
    return noise;
}

static double exact_moments(cr_average *average, double *covariance) {
    const cr_space *space = average->space;
    const double *sums = average->findings->sums, *lengths = space->lengths;
    size_t p = average->posterior.curve.p;
    for (size_t i = 1; i <= space->p; i++) {
        const double *mean = sums + cr_sums_row(i), *scatter = mean + 1;
        average->means[space->columns[i] + 1] = *mean * lengths[0] / lengths[i];
        for (size_t j = 1; j <= i; j++) {
            size_t a = reversed(p, space->columns[i]), b = reversed(p, space->columns[j]);
            covariance[a < b ? a * p + b : b * p + a] =
                scatter[j] * (lengths[0] / lengths[i]) * (lengths[0] / lengths[j]);
        }
    }
    return sums[CR_SUM_NOISE] * lengths[0] * lengths[0] / (space->df - 2);
}

/* Replaces the covariance with its Cholesky factor. Nearly dependent columns, or slopes that are
 * known far better within models than between them, need one built from the sample's own roots. */
static void factor_covariance(cr_average *average, double *vector, double *matrix) {
    size_t p = average->posterior.curve.p;
    for (size_t j = 0; j < p; j++) {
        size_t i = reversed(p, j);
        average->sds[j + 1] = sqrt(fmax(matrix[i * p + i], 0));
        vector[i] = LEAST_PIVOT * matrix[i * p + i];
    }
    cr_cholesky_skipping(p, matrix, vector, 1);
    bool accurate = true;
    for (size_t i = 0; i < p; i++) accurate &= matrix[i * p + i] > 0 || vector[i] < DBL_MIN;
    if (!accurate) sum_members(average, cr_update_triangle, vector, matrix);
}

static void set_curve(cr_average *average, double noise_variance, const double *factor) {
    const cr_space *space = average->space;
    const cr_moments *moments = space->selection.moments;
    cr_curve *curve = &average->posterior.curve;
    size_t p = curve->p;
    double to_scale2 = (space->df - 2) / space->df;
    average->posterior.noise_scale2 = to_scale2 * noise_variance;
    for (size_t i = 0; i < p; i++)
        for (size_t j = i; j < p; j++)
            curve->root[i * p + j] = sqrt(to_scale2) * factor[reversed(p, j) * p + reversed(p, i)];
    if (!space->selection.intercept) return;

    curve->level = moments->mean[p].hi;
    curve->level_scale2 = average->posterior.noise_scale2 / moments->rows;
    for (size_t j = 0; j < p; j++) curve->centre[j] = moments->mean[j].hi;
    double variance = noise_variance / moments->rows;
    for (size_t axis = 0; axis < p; axis++) {
        double along = 0;
        for (size_t j = 0; j < p; j++)
            along += factor[axis * p + reversed(p, j)] * curve->centre[j];
        variance += along * along;
    }
    average->means[0] = curve->level - cr_dot(p, curve->slopes, curve->centre);
    average->sds[0] = sqrt(variance);
    average->inclusion[0] = 1;
}

static void draw(const cr_posterior *posterior, cr_random *random, double *scratch, double *level,
                 double *slopes, double *noise_sd) {
    const cr_average *average = posterior->detail;
    double uniform = cr_random_uniform(random);
    size_t low = 0, high = average->n_members - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (average->cumulative[middle] < uniform)
            low = middle + 1;
        else
            high = middle;
    }
    const cr_member *member = &average->members[low];
    memset(slopes, 0, posterior->curve.p * sizeof *slopes);
    *noise_sd = cr_member_draw(member, posterior->df, random, scratch, slopes);
    *level = posterior->curve.level +
             *noise_sd * sqrt(member->fit.curve.level_scale2) * cr_random_normal(random);
}

static const cr_posterior_methods METHODS = {.estimates = cr_average_estimates, .draw = draw};

double cr_term_inclusion(const cr_average *average, size_t term, double *error) {
    const cr_space *space = average->space;
    *error = 0;
    if (space->roles[term] != CR_TERM_FREE) return space->roles[term] == CR_TERM_ALWAYS;
    *error = average->findings->errors[space->numbers[term]];
    return average->findings->inclusion[space->numbers[term]];
}

static credo_status summarise(cr_average *average, cr_arena *scratch, credo_error *err) {
    const cr_selection *selection = &average->space->selection;
    size_t p = selection->moments->p;
    double *matrix = CR_NEW(scratch, double, p *p), *vector = CR_NEW(scratch, double, p);
    if (scratch->failed) return cr_no_memory(err);
    double noise_variance = average->findings->sums ? exact_moments(average, matrix)
                                                    : sampled_moments(average, vector, matrix);
    factor_covariance(average, vector, matrix);
    set_curve(average, noise_variance, matrix);
    for (size_t t = 0; t < selection->n_terms; t++) {
        double error, inclusion = cr_term_inclusion(average, t, &error);
        for (size_t j = 0; j < selection->terms[t].count; j++)
            average->inclusion[selection->terms[t].first + j + 1] = inclusion;
    }
    return CREDO_OK;
}

credo_status cr_average_create(const cr_space *space, const cr_findings *findings, cr_arena *arena,
                               cr_average **out, credo_error *err) {
    size_t p = space->selection.moments->p, n_members = findings->sample.count;
    cr_average *average = *out = CR_NEW(arena, cr_average, 1);
    if (!average) return cr_no_memory(err);
    *average = (cr_average){
        .posterior = {.prior = space->selection.prior.fixed ? "g" : "jzs",
                      .methods = &METHODS,
                      .detail = average,
                      .curve = {.p = p,
                                .centre = CR_NEW(arena, double, p),
                                .root = CR_NEW(arena, double, p *p),
                                .triangular = true},
                      .df = space->df,
                      .response_scale2 = space->lengths[0] * space->lengths[0] / space->df,
                      .log_evidence = NAN,
                      .log_bayes_factor = NAN},
        .space = space,
        .findings = findings,
        .members = CR_NEW(arena, cr_member, n_members),
        .n_members = n_members,
        .cumulative = CR_NEW(arena, double, n_members),
        .means = CR_NEW(arena, double, p + 1),
        .sds = CR_NEW(arena, double, p + 1),
        .inclusion = CR_NEW(arena, double, p + 1)};
    if (arena->failed) return cr_no_memory(err);
    average->posterior.curve.slopes = average->means + 1;
    CR_TRY(solve_members(average, arena, err));
    cr_arena scratch = {0};
    credo_status status = summarise(average, &scratch, err);
    cr_arena_free(&scratch);
    return status;
}
