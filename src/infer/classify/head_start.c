/* The Hessian is first taken as the columns' scatter, scaled to the sketch's diagonal. Secants then
 * correct it: two from the sketch, along the level and the slopes, where it differs most from the
 * scatter, and then one from each step so far. */
#include "infer/classify/head_start.h"

#include "base/error.h"
#include "kernels/logistic.h"
#include "math/matrix.h"

#include <string.h>

enum { MOST_PASSES = 30, MOST_SETBACKS = 3 };
enum { LEVEL, SLOPES, STEPS, MOST_SECANTS = STEPS + MOST_PASSES };

typedef struct {
    const cr_logistic_problem *problem;
    size_t p, secants;
    double *moves, *falls; /* MOST_SECANTS of each: a move, and the fall in the gradient over it. */
    double *sketch, *scales, *spare;
} history;

static double *nth(const history *self, double *vectors, size_t k) {
    return vectors + k * (self->p + 1);
}

/* Multiplies by the transposed root of the inverse scatter into `spare`, and returns the squared
 * length. */
static double whiten(const history *self, const double *vector) {
    const cr_curve *curve = &self->problem->linear.curve;
    size_t p = self->p;
    memset(self->spare, 0, p * sizeof(double));
    for (size_t i = 0; i < p; i++)
        cr_add_multiple(p - i, vector[i], curve->root + i * p + i, self->spare + i);
    self->spare[p] = vector[p] * sqrt(curve->level_scale2);
    return cr_dot(p + 1, self->spare, self->spare);
}

static void divide_by_scatter(const history *self, double *vector) {
    const cr_curve *curve = &self->problem->linear.curve;
    size_t p = self->p;
    for (size_t i = 0; i <= p; i++) vector[i] *= self->scales[i];
    whiten(self, vector);
    for (size_t i = 0; i < p; i++)
        vector[i] = self->scales[i] * cr_dot(p - i, curve->root + i * p + i, self->spare + i);
    vector[p] *= self->scales[p] * curve->level_scale2;
}

/* The two-loop recursion, from a gradient to a step. It passes over secants with no curvature. */
static void divide_by_hessian(const history *self, double *vector) {
    size_t n = self->p + 1;
    double shares[MOST_SECANTS], inverses[MOST_SECANTS];
    for (size_t k = self->secants; k-- > 0;) {
        const double *move = nth(self, self->moves, k), *fall = nth(self, self->falls, k);
        double curvature = cr_dot(n, move, fall);
        inverses[k] = curvature > 0 ? 1 / curvature : 0;
        shares[k] = cr_dot(n, move, vector) * inverses[k];
        cr_add_multiple(n, -shares[k], fall, vector);
    }
    divide_by_scatter(self, vector);
    for (size_t k = 0; k < self->secants; k++)
        cr_add_multiple(n, shares[k] - cr_dot(n, nth(self, self->falls, k), vector) * inverses[k],
                        nth(self, self->moves, k), vector);
}

/* Makes the sketch that of the log posterior, but for its diagonal. */
static void add_prior(const history *self, const double *point) {
    const cr_logistic_problem *problem = self->problem;
    double *pull = memset(self->spare, 0, self->p * sizeof(double));
    for (size_t j = 0; j < CR_SKETCH_SUMS * (self->p + 1); j++)
        self->sketch[j] /= problem->spread.mean_weight;
    for (size_t i = 0; i < self->p; i++) {
        double sum = 0;
        for (size_t j = 0; j <= i; j++) {
            double moment = cr_moment(&problem->spread, i, j, problem->intercept).hi;
            sum += moment * point[j];
            pull[j] += moment * point[i];
        }
        pull[i] = sum;
    }
    cr_add_multiple(self->p, -problem->penalty, pull, nth(self, self->sketch, CR_GRADIENT));
    cr_add_multiple(self->p, problem->penalty, pull, nth(self, self->sketch, CR_WITH_CURVE));
}

/* A column gets a scale of its own only as far as it is independent of the others: scaling nearly
 * dependent columns apart would turn the directions in which they have little scatter. */
static void find_scales(const history *self) {
    const cr_logistic_problem *problem = self->problem;
    size_t p = self->p;
    const double *diagonal = nth(self, self->sketch, CR_WITH_ITSELF);
    double common = self->scales[p] =
        1 / sqrt(diagonal[p] / problem->spread.rows + problem->penalty);
    for (size_t j = 0; j < p; j++) {
        const double *row = problem->linear.curve.root + j * p + j;
        double scatter = cr_moment(&problem->spread, j, j, problem->intercept).hi;
        double own = 1 / sqrt(diagonal[j] / scatter + problem->penalty);
        double inflation = scatter * cr_dot(p - j, row, row);
        self->scales[j] = inflation > 0 ? common + (own - common) / inflation : 0;
    }
}

/* The slopes' move is made conjugate to the level's, so that neither secant undoes the other. */
static void take_secants(const history *self, const double *point) {
    size_t p = self->p, bytes = (p + 1) * sizeof(double);
    double *move = memcpy(nth(self, self->moves, SLOPES), point, bytes);
    double *fall =
        memcpy(nth(self, self->falls, SLOPES), nth(self, self->sketch, CR_WITH_CURVE), bytes);
    if (!self->problem->intercept) return;
    const double *level =
        memcpy(nth(self, self->falls, LEVEL), nth(self, self->sketch, CR_WITH_LEVEL), bytes);
    nth(self, self->moves, LEVEL)[p] = 1;
    double share = fall[p] / level[p];
    move[p] -= share;
    cr_add_multiple(p + 1, -share, level, fall);
}

/* Returns the size of the step, as newton.c measures it but through the Hessian. */
static double take_step(history *self, double *point) {
    size_t n = self->p + 1, bytes = n * sizeof(double);
    const double *gradient = nth(self, self->sketch, CR_GRADIENT);
    if (self->secants > STEPS)
        cr_add_multiple(n, -1, gradient, nth(self, self->falls, self->secants - 1));
    find_scales(self);
    take_secants(self, point);
    double *step = memcpy(nth(self, self->moves, self->secants), gradient, bytes);
    memcpy(nth(self, self->falls, self->secants), gradient,
           bytes); /* The next pass completes it. */
    divide_by_hessian(self, step);
    self->secants++;
    cr_add_multiple(n, 1, step, point);
    return self->scales[self->p] * sqrt(cr_dot(n, step, gradient) / self->problem->spread.rows);
}

static credo_status climb(history *self, cr_newton *newton, cr_sketch_pass pass,
                          const void *context, credo_error *err) {
    size_t bytes = (self->p + 1) * sizeof(double);
    double least = INFINITY, last_size = 0, damping = newton->damping;
    memcpy(newton->best, newton->point, bytes);
    for (int passes = 0, setbacks = 0; passes < MOST_PASSES; passes++) {
        CR_TRY(pass(context, self->sketch, err));
        add_prior(self, newton->point);
        double steepness = whiten(self, nth(self, self->sketch, CR_GRADIENT));
        /* Without a prior there may be no mode, and from far out Newton could not tell why. */
        if (steepness < least && self->problem->penalty > 0)
            memcpy(newton->best, newton->point, bytes);
        if (!(steepness < least) && ++setbacks == MOST_SETBACKS) break;
        least = fmin(least, steepness);
        double size = take_step(self, newton->point);
        if (!(size < 10)) break;
        cr_newton_relax(newton, size);
        /* Steps shrink steadily, so the next can be foreseen. To be wrong costs a Hessian. */
        if (size * fmin(2 * size / last_size, 1) < CR_SMALL_STEP) return CREDO_OK;
        last_size = size;
    }
    memcpy(newton->point, newton->best, bytes);
    newton->damping = damping;
    return CREDO_OK;
}

credo_status cr_head_start(cr_newton *newton, cr_sketch_pass pass, const void *context,
                           credo_error *err) {
    size_t n = newton->problem.spread.p + 1;
    cr_arena arena = {0};
    history self = {.problem = &newton->problem,
                    .p = n - 1,
                    .secants = STEPS,
                    .moves = CR_NEW(&arena, double, MOST_SECANTS *n),
                    .falls = CR_NEW(&arena, double, MOST_SECANTS *n),
                    .sketch = CR_NEW(&arena, double, CR_SKETCH_SUMS *n),
                    .scales = CR_NEW(&arena, double, n),
                    .spare = CR_NEW(&arena, double, n)};
    credo_status status =
        arena.failed ? cr_no_memory(err) : climb(&self, newton, pass, context, err);
    cr_arena_free(&arena);
    return status;
}
