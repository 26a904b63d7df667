#include "infer/classify/laplace.h"

#include "base/error.h"
#include "base/sizes.h"
#include "infer/spec.h"
#include "kernels/precise.h"

#include <string.h>

static const double DEFAULT_SCALE = 2.5;

static credo_status read_scale(const char *text, cr_arena *arena, double *scale, credo_error *err) {
    enum { AUTO, GAUSSIAN, FLAT };
    static const char *const names[] = {"auto", "gaussian", "flat"};
    static const char *const parameters[] = {"scale", NULL};
    cr_spec spec;
    size_t chosen;
    double given = NAN;
    CR_TRY(cr_spec_parse(text, arena, &spec, err));
    CR_TRY(cr_choose("logistic prior", spec.name, (credo_strings){names, CR_COUNT(names)}, &chosen,
                     err));
    CR_TRY(cr_spec_bind(&spec, chosen == GAUSSIAN ? parameters : parameters + 1, &given, err));
    if (given < 1e-100 || given > 1e100)
        return cr_fail(err, CREDO_EARG, "the prior's scale must be from 1e-100 to 1e100, not %g",
                       given);
    *scale = chosen == FLAT ? INFINITY : isnan(given) ? DEFAULT_SCALE : given;
    return CREDO_OK;
}

credo_status cr_logistic_scale(const credo_prior *prior, double *scale, credo_error *err) {
    *scale = DEFAULT_SCALE;
    if (!prior) return CREDO_OK;
    if (prior->coef.count || prior->noise_sd != 0 || prior->shrink_intercept)
        return cr_fail(err, CREDO_EARG,
                       "--coef, --noise-sd and --shrink-intercept are for linear regression; the "
                       "logistic priors are gaussian(scale) and flat");
    if (!prior->prior) return CREDO_OK;
    cr_arena arena = {0};
    credo_status status = read_scale(prior->prior, &arena, scale, err);
    cr_arena_free(&arena);
    return status;
}

credo_status cr_logistic_pose(const cr_moments *spread, bool intercept, double scale,
                              cr_arena *arena, cr_logistic_problem *out, credo_error *err) {
    double rate = spread->mean[spread->p].hi, rows = spread->rows;
    if (intercept && !(rate > 0 && rate < 1))
        return cr_fail(err, CREDO_ESINGULAR,
                       "every row has the same class; logistic regression needs rows of both");
    /* Cov(X) divides by rows - 1, which fractional counts could take to zero. */
    *out = (cr_logistic_problem){.intercept = intercept,
                                 .spread = *spread,
                                 .penalty = 1 / (scale * scale * fmax(rows - 1, rows / 2))};
    return cr_least_squares_solve(&out->spread, intercept, arena, &out->linear, err);
}

/* The slopes are widened a piece at a time, which needs no allocation. */
static double scatter_along(const cr_moments *moments, const double *slopes) {
    enum { PIECE = 128 };
    const cr_precise_kernels *kernels = CR_PICK(cr_precise, cr_isa_in_use());
    cr_dd sum = {0}, twice[PIECE];
    for (size_t first = 0; first < moments->p; first += PIECE)
        for (size_t i = first; i < moments->p; i++) {
            size_t k = i - first;
            if (k < PIECE) twice[k] = cr_dd_of(slopes[i]); /* The diagonal counts once. */
            cr_dd row = kernels->dot(cr_smaller(k + 1, PIECE),
                                     moments->scatter + cr_packed(i, first), twice);
            if (k < PIECE) twice[k].hi *= 2;
            sum = cr_dd_add(sum, cr_dd_mul(row, cr_dd_of(slopes[i])));
        }
    return fmax(sum.hi, 0);
}

/* How far the slopes take the curve between the problem's centre and the moments' mean. */
static double rise_to_mean(const cr_logistic_problem *problem, const cr_moments *moments,
                           const double *slopes) {
    cr_dd rise = {0};
    for (size_t j = 0; j < moments->p; j++) {
        cr_dd gap = cr_dd_sub(moments->mean[j], cr_dd_of(cr_logistic_centre(problem, j)));
        rise = cr_dd_add(rise, cr_dd_mul(gap, cr_dd_of(slopes[j])));
    }
    return rise.hi;
}

double cr_curve_squares(const cr_logistic_problem *problem, const cr_moments *moments,
                        const double *point) {
    double mean = point[moments->p] + rise_to_mean(problem, moments, point);
    return moments->rows * mean * mean + scatter_along(moments, point);
}

double cr_prior_squares(const cr_logistic_problem *problem, const double *point) {
    const cr_moments *spread = &problem->spread;
    if (problem->penalty == 0) return 0;
    return problem->penalty * (problem->intercept ? scatter_along(spread, point)
                                                  : cr_curve_squares(problem, spread, point));
}

double cr_quadratic_at(const cr_logistic_problem *problem, const cr_quadratic *likelihood,
                       const double *point) {
    const cr_moments *moments = &likelihood->moments;
    size_t p = moments->p;
    double mean = point[p] + rise_to_mean(problem, moments, point);
    cr_dd linear = cr_dd_mul(moments->mean[p], cr_two_product(moments->rows, mean));
    for (size_t j = 0; j < p; j++)
        linear =
            cr_dd_add(linear, cr_dd_mul(moments->scatter[cr_packed(p, j)], cr_dd_of(point[j])));
    return likelihood->constant + linear.hi - cr_curve_squares(problem, moments, point) / 2;
}

/* The prior adds to the scatter as rows with a zero response would. Aliased columns become
 * constant, so that every pass leaves out the same ones. */
static void add_prior(const cr_logistic_problem *problem, cr_moments *moments) {
    size_t p = moments->p;
    for (size_t i = 0; i < p && problem->penalty > 0; i++)
        for (size_t j = 0; j <= i; j++) {
            cr_dd prior = cr_moment(&problem->spread, i, j, problem->intercept);
            cr_dd *sum = &moments->scatter[cr_packed(i, j)];
            *sum = cr_dd_add(*sum, cr_dd_mul(prior, cr_dd_of(problem->penalty)));
        }
    const cr_aliases *aliases = &problem->linear.aliases;
    for (size_t a = 0; a < aliases->count; a++) {
        size_t column = aliases->columns[a];
        if (!problem->intercept) moments->mean[column] = cr_dd_of(0);
        for (size_t j = 0; j <= p; j++) moments->scatter[cr_packed(column, j)] = cr_dd_of(0);
    }
}

/* The flat prior on the intercept has density 1. */
static double log_intercept_volume(double precision) { return log(2 * M_PI / precision) / 2; }

credo_status cr_laplace_solve(const cr_logistic_problem *problem, const cr_quadratic *likelihood,
                              cr_arena *arena, cr_laplace *out, credo_error *err) {
    cr_moments moments = likelihood->moments;
    size_t p = moments.p;
    moments.mean = cr_arena_copy(arena, moments.mean, p + 1, sizeof(cr_dd));
    moments.scatter = cr_arena_copy(arena, moments.scatter, cr_packed(p, p) + 1, sizeof(cr_dd));
    double *mode = CR_NEW(arena, double, p + 1);
    if (arena->failed) return cr_no_memory(err);
    add_prior(problem, &moments);
    cr_least_squares solved;
    CR_TRY(cr_least_squares_solve(&moments, problem->intercept, arena, &solved, err));
    memcpy(mode, solved.curve.slopes, p * sizeof *mode);
    if (problem->intercept) mode[p] = moments.mean[p].hi - rise_to_mean(problem, &moments, mode);
    *out = (cr_laplace){.normal = solved,
                        .mode = mode,
                        .determined = solved.rank == problem->linear.rank,
                        .log_likelihood = cr_quadratic_at(problem, likelihood, mode),
                        .log_evidence = NAN};
    if (problem->penalty == 0) return CREDO_OK;
    double log_narrowing = solved.log_determinant - problem->linear.log_determinant -
                           (double)solved.rank * log(problem->penalty);
    out->log_evidence = out->log_likelihood -
                        (cr_prior_squares(problem, mode) + log_narrowing) / 2 +
                        (problem->intercept ? log_intercept_volume(moments.rows) : 0);
    return CREDO_OK;
}

double cr_null_log_likelihood(const cr_logistic_problem *problem) {
    double rate = problem->spread.mean[problem->spread.p].hi;
    return problem->spread.rows * (rate * log(rate) + (1 - rate) * log1p(-rate));
}

double cr_null_log_evidence(const cr_logistic_problem *problem) {
    double rate = problem->spread.mean[problem->spread.p].hi;
    return cr_null_log_likelihood(problem) +
           log_intercept_volume(problem->spread.rows * rate * (1 - rate));
}
