/* A step's size is the root mean square of the changes that it makes to the rows' log odds, and its
 * gain is twice what it should add to the log posterior. Neither depends on the columns' units. */
#include "infer/classify/newton.h"

#include "base/error.h"

#include <string.h>

enum { MOST_PASSES = 200 };

static size_t point_bytes(const cr_newton *newton) {
    return (newton->problem.spread.p + 1) * sizeof(double);
}

/* The discriminant's slopes are those of least squares over the outcome's residual variance. */
static void start_from_discriminant(cr_newton *newton) {
    const cr_logistic_problem *problem = &newton->problem;
    size_t p = problem->spread.p;
    double rows = problem->spread.rows, rate = problem->spread.mean[p].hi;
    /* The floor keeps rare outcomes and clean splits from starting far out. */
    double variance = fmax(problem->linear.residual / rows, 0.05) + problem->penalty;
    for (size_t j = 0; j < p; j++) newton->point[j] = problem->linear.curve.slopes[j] / variance;
    double gap = problem->linear.explained / (rows * rate * (1 - rate) * variance);
    newton->point[p] = log(rate / (1 - rate)) + (rate - 0.5) * gap;
}

static credo_status start_from_earlier(cr_newton *newton, const cr_quadratic *earlier,
                                       credo_error *err) {
    cr_arena scratch = {0};
    cr_laplace solved;
    credo_status status = cr_laplace_solve(&newton->problem, earlier, &scratch, &solved, err);
    if (status == CREDO_OK) memcpy(newton->point, solved.mode, point_bytes(newton));
    cr_arena_free(&scratch);
    return status;
}

credo_status cr_newton_start(cr_newton *newton, const cr_quadratic *earlier, bool offset,
                             cr_arena *arena, credo_error *err) {
    size_t p = newton->problem.spread.p;
    newton->point = CR_NEW(arena, double, p + 1);
    newton->best = CR_NEW(arena, double, p + 1);
    if (arena->failed) return cr_no_memory(err);
    newton->best_value = -INFINITY;
    newton->last_size = newton->last_gain = INFINITY;
    double rate = newton->problem.spread.mean[p].hi;
    bool good_start = !earlier && !offset && newton->problem.intercept;
    newton->damping = good_start && rate * (1 - rate) > 0.05 ? CR_LEAST_DAMPING : CR_FULL_DAMPING;
    if (good_start) start_from_discriminant(newton);
    return earlier ? start_from_earlier(newton, earlier, err) : CREDO_OK;
}

/* After an overshoot, a damped pass at the best point; if that overshoots too, half its step. */
static void retreat(cr_newton *newton) {
    for (size_t j = 0; j <= newton->problem.spread.p; j++)
        newton->point[j] =
            newton->damped_step ? (newton->point[j] + newton->best[j]) / 2 : newton->best[j];
    newton->damping = CR_FULL_DAMPING;
}

static size_t fastest_column(const cr_logistic_problem *problem, const double *step) {
    size_t fastest = 0;
    double most = 0;
    for (size_t j = 0; j < problem->spread.p; j++) {
        double moved = step[j] * step[j] * cr_moment(&problem->spread, j, j, problem->intercept).hi;
        if (moved > most) most = moved, fastest = j;
    }
    return fastest;
}

static cr_outcome judge(const cr_newton *newton, double size, double gain, double reach) {
    double rows = newton->problem.spread.rows;
    if (newton->damping > CR_LEAST_DAMPING) return CR_SEARCHING;
    /* Where a pass costs little, one more brings the covariance to full precision. */
    double p = (double)newton->problem.spread.p, cost = rows * (p * p + 500);
    bool polished = cost > 1e8 || size < 1e-12 || newton->last_size < CR_SMALL_STEP * reach;
    if (size < CR_SMALL_STEP * reach) return polished ? CR_CONVERGED : CR_SEARCHING;
    /* Near a mode, gains fall quadratically. If they are tiny and do not, the steps are either
     * rounding, or lead where the likelihood has no curvature left and so no maximum. */
    bool stalled = gain < 1e-9 * fmin(rows, 1e5) && gain > newton->last_gain / 10;
    if (!stalled) return CR_SEARCHING;
    if (gain > 1e-3 * rows * size * size) return CR_CONVERGED;
    return newton->problem.penalty == 0 ? CR_SEPARATED : CR_SEARCHING;
}

/* Curvature falls as log odds spread out, so Newton's steps outwards fall short. If log odds are
 * normal with root mean square s, the slope along them goes nearly as s / sqrt(s^2 + 2.8), and this
 * is the multiple of the point that the step lacks. It is of second order in the step. */
static double shortfall(double s, double outward) {
    const double knee = 2.8;
    double norm = sqrt(s * s + knee);
    double slope = fmin(fmax((s + knee * outward / (norm * norm)) / norm, 0), 0.9999);
    return fmin(slope * sqrt(knee / (1 - slope * slope)) - s - outward, fabs(outward)) / s;
}

void cr_newton_relax(cr_newton *newton, double size) {
    newton->damping = size < 0.02 ? CR_LEAST_DAMPING : fmax(newton->damping / 4, CR_LEAST_DAMPING);
}

static void step_towards(cr_newton *newton, const cr_quadratic *likelihood, double *mode) {
    const cr_logistic_problem *problem = &newton->problem;
    const cr_moments *spread = &problem->spread;
    double ahead = cr_curve_squares(problem, spread, mode) / spread->rows, *step = mode;
    for (size_t j = 0; j <= spread->p; j++) step[j] -= newton->point[j];
    double size = sqrt(cr_curve_squares(problem, spread, step) / spread->rows);
    double extent = sqrt(cr_curve_squares(problem, spread, newton->point) / spread->rows),
           reach = 1 + extent;
    double gain =
        cr_curve_squares(problem, &likelihood->moments, step) + cr_prior_squares(problem, step);
    newton->outcome = judge(newton, size, gain, reach);
    if (newton->outcome == CR_CONVERGED) return;
    newton->culprit = fastest_column(problem, step);
    double length = fmin(1, 4 * reach / size), extra = 0;
    if (newton->passes <= 2 && newton->damping == CR_LEAST_DAMPING && extent > 1 && size < extent)
        extra = shortfall(extent, (ahead - size * size - extent * extent) / (2 * extent));
    for (size_t j = 0; j <= spread->p && newton->outcome == CR_SEARCHING; j++)
        newton->point[j] += length * step[j] + extra * newton->point[j];
    newton->damped_step = newton->damping == CR_FULL_DAMPING;
    newton->last_size = size;
    newton->last_gain = newton->damping > CR_LEAST_DAMPING ? INFINITY : gain;
    cr_newton_relax(newton, size);
}

static void give_up(cr_newton *newton) {
    newton->outcome = newton->problem.penalty == 0 ? CR_SEPARATED : CR_STUCK;
}

credo_status cr_newton_advance(cr_newton *newton, const cr_quadratic *likelihood,
                               credo_error *err) {
    const cr_logistic_problem *problem = &newton->problem;
    if (newton->outcome != CR_SEARCHING) return CREDO_OK;
    if (++newton->passes == MOST_PASSES) {
        give_up(newton);
        return CREDO_OK;
    }
    double value = cr_quadratic_at(problem, likelihood, newton->point) -
                   cr_prior_squares(problem, newton->point) / 2;
    double rounding = 1e-9 * (fabs(newton->best_value) + problem->spread.rows);
    if (!(value >= newton->best_value - rounding)) {
        retreat(newton);
        return CREDO_OK;
    }
    newton->best_value = value;
    memcpy(newton->best, newton->point, point_bytes(newton));
    cr_arena scratch = {0};
    cr_laplace solved;
    credo_status status = cr_laplace_solve(problem, likelihood, &scratch, &solved, err);
    if (status == CREDO_OK && solved.determined) step_towards(newton, likelihood, solved.mode);
    if (status == CREDO_OK && !solved.determined) give_up(newton);
    cr_arena_free(&scratch);
    return status;
}
