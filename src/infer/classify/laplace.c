#include "infer/classify/laplace.h"

#include "base/error.h"
#include "base/sizes.h"
#include "infer/spec.h"
#include "kernels/precise.h"
#include "math/matrix.h"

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

/* Between two blocks the scatter is minus the rows times the product of the means. */
static double scatter_along_pattern(const cr_moments *moments, const double *slopes) {
    const cr_pattern *pattern = moments->pattern;
    cr_dd sum = {0}, between = {0}, so_far = {0}, of_earlier_blocks = {0};
    for (size_t a = 0; a <= moments->p; a++) {
        size_t i = pattern->places[a].column;
        cr_dd row = {0}, slope = cr_dd_of(i < moments->p ? slopes[i] : 0);
        for (size_t b = 0, at = pattern->places[a].row; b <= a; b++, at++) {
            if (b == pattern->border) b = pattern->places[a].first;
            size_t j = pattern->places[b].column;
            if (j < moments->p)
                row = cr_dd_add(
                    row, cr_dd_mul(moments->scatter[at], cr_dd_of((b < a ? 2 : 1) * slopes[j])));
        }
        sum = cr_dd_add(sum, cr_dd_mul(row, slope));
        if (a < pattern->border) continue;
        if (a == pattern->places[a].first) of_earlier_blocks = so_far;
        cr_dd mean = cr_dd_mul(moments->mean[i], slope);
        between = cr_dd_add(between, cr_dd_mul(mean, of_earlier_blocks));
        so_far = cr_dd_add(so_far, mean);
    }
    between = cr_dd_mul(between, cr_precise_rows(moments));
    return fmax(cr_dd_sub(sum, cr_dd_add(between, between)).hi, 0);
}

/* The slopes are widened a piece at a time, which needs no allocation. */
static double scatter_along(const cr_moments *moments, const double *slopes) {
    enum { PIECE = 128 };
    if (moments->pattern) return scatter_along_pattern(moments, slopes);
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
        linear = cr_dd_add(linear, cr_dd_mul(cr_moment(moments, p, j, true), cr_dd_of(point[j])));
    return likelihood->constant + linear.hi - cr_curve_squares(problem, moments, point) / 2;
}

/* The prior is the columns' own rows, lightly weighted, with a level response. Under an intercept
 * they would have one of their own, so the gap between the two means should add nothing; but a
 * pattern holds only the moments of rows taken together, and for it the gap is taken out later. */
static void add_prior(const cr_logistic_problem *problem, cr_moments *moments, cr_dd *gap) {
    const cr_moments *spread = &problem->spread;
    size_t p = moments->p;
    for (size_t j = 0; j <= p; j++) gap[j] = cr_moment(moments, p, j, true);
    CR_PICK(cr_precise, cr_isa_in_use())
        ->add_multiple(cr_scatter_size(spread), cr_dd_of(problem->penalty), spread->scatter,
                       moments->scatter);
    for (size_t j = 0; j <= p; j++) *cr_scatter_at(moments, p, j) = gap[j];
    if (problem->intercept && !moments->pattern) return;
    memcpy(gap, spread->mean, p * sizeof *gap);
    gap[p] = problem->intercept ? moments->mean[p] : cr_dd_of(0);
    cr_moments_join(moments, cr_dd_mul(cr_precise_rows(spread), cr_dd_of(problem->penalty)), gap);
}

/* Aliased columns become zeros, so that every pass leaves out the same ones. */
static void erase_aliases(const cr_aliases *aliases, cr_moments *moments) {
    for (size_t a = 0; a < aliases->count; a++) {
        moments->mean[aliases->columns[a]] = cr_dd_of(0);
        for (size_t j = 0; j <= moments->p; j++) {
            cr_dd *entry = cr_scatter_at(moments, aliases->columns[a], j);
            if (entry) *entry = cr_dd_of(0);
        }
    }
}

/* Takes weight gap gap' from the fit's precision, by Sherman and Morrison's formula, and leaves it
 * that of the likelihood's rows. `work` holds 3 (p + 2). */
static void remove_gap(const cr_moments *rows, double weight, const cr_dd *gap, double *work,
                       cr_least_squares *fit) {
    cr_curve *curve = &fit->curve;
    size_t p = curve->p;
    double *along = work, *moved = work + p + 2, *scratch = moved + p + 2;
    for (size_t j = 0; j < p; j++) along[j] = gap[j].hi;
    double left = 1 - weight * cr_curve_times_scale(curve, along, scratch, moved);
    cr_add_multiple(p, weight / left * cr_dot(p, along, curve->slopes), moved, curve->slopes);
    for (size_t j = 0; j < p; j++) moved[j] *= sqrt(weight / left);
    cr_curve_widen(curve, moved);
    fit->log_determinant += log(left);
    curve->level_scale2 = 1 / rows->rows;
    fit->intercept = curve->level - cr_dot(p, curve->centre, curve->slopes);
    fit->intercept_scale2 = cr_curve_intercept_scale2(curve, scratch);
}

static credo_status fit_with_prior(const cr_logistic_problem *problem, const cr_moments *rows,
                                   cr_arena *scratch, cr_arena *arena, cr_least_squares *out,
                                   credo_error *err) {
    size_t p = rows->p;
    cr_moments moments;
    CR_TRY(cr_moments_copy(rows, false, scratch, &moments, err));
    cr_dd *gap = CR_NEW(scratch, cr_dd, p + 1);
    double *work = CR_NEW(scratch, double, 3 * (p + 2));
    if (scratch->failed) return cr_no_memory(err);
    if (problem->penalty > 0) add_prior(problem, &moments, gap);
    erase_aliases(&problem->linear.aliases, &moments);
    CR_TRY(cr_least_squares_solve(&moments, problem->intercept, arena, out, err));
    if (!problem->intercept) return CREDO_OK;
    for (size_t j = 0; j < p; j++) out->curve.centre[j] = rows->mean[j].hi;
    double light = problem->penalty * problem->spread.rows;
    if (moments.pattern && light > 0)
        remove_gap(rows, light * (rows->rows / moments.rows), gap, work, out);
    return CREDO_OK;
}

/* The flat prior on the intercept has density 1. */
static double log_intercept_volume(double precision) { return log(2 * M_PI / precision) / 2; }

credo_status cr_laplace_solve(const cr_logistic_problem *problem, const cr_quadratic *likelihood,
                              cr_arena *arena, cr_laplace *out, credo_error *err) {
    const cr_moments moments = likelihood->moments;
    size_t p = moments.p;
    double *mode = CR_NEW(arena, double, p + 1);
    if (!mode) return cr_no_memory(err);
    cr_arena scratch = {0};
    cr_least_squares solved;
    credo_status status = fit_with_prior(problem, &moments, &scratch, arena, &solved, err);
    cr_arena_free(&scratch);
    CR_TRY(status);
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
