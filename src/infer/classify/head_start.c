#include "infer/classify/head_start.h"

#include "base/error.h"
#include "math/matrix.h"

#include <string.h>

enum { MOST_PASSES = 30, MOST_SETBACKS = 3 };

typedef struct {
    const cr_logistic_problem *problem;
    size_t n, pairs;
    double *steps, *falls; /* MOST_PASSES of each: a step, and the fall in the gradient over it. */
    double *whitened;
    double stretch; /* The inverse Hessian over the inverse scatter. */
} history;

/* Multiplies by the transposed root of the inverse scatter, and returns the squared length. */
static double whiten(const history *self, const double *vector) {
    const cr_curve *curve = &self->problem->linear.curve;
    size_t p = curve->p;
    memset(self->whitened, 0, p * sizeof(double));
    for (size_t i = 0; i < p; i++)
        cr_add_multiple(p - i, vector[i], curve->root + i * p + i, self->whitened + i);
    self->whitened[p] = vector[p] * sqrt(curve->level_scale2);
    return cr_dot(p + 1, self->whitened, self->whitened);
}

static void divide_by_scatter(const history *self, double *vector) {
    const cr_curve *curve = &self->problem->linear.curve;
    size_t p = curve->p;
    whiten(self, vector);
    for (size_t i = 0; i < p; i++)
        vector[i] = self->stretch * cr_dot(p - i, curve->root + i * p + i, self->whitened + i);
    vector[p] *= self->stretch * curve->level_scale2;
}

/* The two-loop recursion, from a gradient to a step. */
static void divide_by_hessian(const history *self, double *vector) {
    size_t n = self->n;
    double shares[MOST_PASSES], curvatures[MOST_PASSES];
    for (size_t k = self->pairs; k-- > 0;) {
        curvatures[k] = cr_dot(n, self->steps + k * n, self->falls + k * n);
        shares[k] = cr_dot(n, self->steps + k * n, vector) / curvatures[k];
        cr_add_multiple(n, -shares[k], self->falls + k * n, vector);
    }
    divide_by_scatter(self, vector);
    for (size_t k = 0; k < self->pairs; k++)
        cr_add_multiple(n, shares[k] - cr_dot(n, self->falls + k * n, vector) / curvatures[k],
                        self->steps + k * n, vector);
}

static void add_prior(const cr_logistic_problem *problem, const double *point, double *gradient) {
    for (size_t i = 0; i < problem->spread.p; i++)
        for (size_t j = 0; j <= i; j++) {
            double precision =
                problem->penalty * cr_moment(&problem->spread, i, j, problem->intercept).hi;
            gradient[i] -= precision * point[j];
            if (j < i) gradient[j] -= precision * point[i];
        }
}

/* Completes the last pair, whose `fall` holds the gradient before its step. */
static void learn_curvature(history *self, const double *gradient) {
    double *step = self->steps + self->pairs * self->n, *fall = self->falls + self->pairs * self->n;
    cr_add_multiple(self->n, -1, gradient, fall);
    self->stretch = cr_dot(self->n, step, fall) / whiten(self, fall);
    self->pairs++;
}

static credo_status climb(history *self, cr_newton *newton, cr_gradient_pass pass,
                          const void *context, double *gradient, credo_error *err) {
    const cr_moments *spread = &self->problem->spread;
    size_t n = self->n, bytes = n * sizeof(double);
    double least = INFINITY;
    for (int passes = 0, setbacks = 0; passes < MOST_PASSES; passes++) {
        CR_TRY(pass(context, gradient, err));
        for (size_t j = 0; j < n; j++) gradient[j] /= spread->mean_weight;
        add_prior(self->problem, newton->point, gradient);
        double steepness = whiten(self, gradient);
        if (steepness < least) memcpy(newton->best, newton->point, bytes);
        if (!(steepness < least) && ++setbacks == MOST_SETBACKS) break;
        least = fmin(least, steepness);
        if (passes) learn_curvature(self, gradient);
        double *step = memcpy(self->steps + self->pairs * n, gradient, bytes);
        memcpy(self->falls + self->pairs * n, gradient, bytes);
        divide_by_hessian(self, step);
        double size = sqrt(cr_dot(n, step, gradient) * self->stretch / spread->rows);
        if (!(size < 10)) break;
        cr_add_multiple(n, 1, step, newton->point);
        if (size > CR_SMALL_STEP) continue;
        newton->damping = CR_LEAST_DAMPING;
        return CREDO_OK;
    }
    memcpy(newton->point, newton->best, bytes);
    return CREDO_OK;
}

credo_status cr_head_start(cr_newton *newton, cr_gradient_pass pass, const void *context,
                           credo_error *err) {
    const cr_logistic_problem *problem = &newton->problem;
    size_t n = problem->spread.p + 1;
    cr_arena arena = {0};
    history self = {.problem = problem,
                    .n = n,
                    .steps = CR_NEW(&arena, double, MOST_PASSES *n),
                    .falls = CR_NEW(&arena, double, MOST_PASSES *n),
                    .whitened = CR_NEW(&arena, double, n),
                    .stretch = 1 / cr_typical_curvature(problem)};
    double *gradient = CR_NEW(&arena, double, n);
    credo_status status =
        arena.failed ? cr_no_memory(err) : climb(&self, newton, pass, context, gradient, err);
    cr_arena_free(&arena);
    return status;
}
