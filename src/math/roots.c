#include "math/roots.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

enum { MOST_STEPS = 2200 }; /* Enough to halve or double across the whole range of doubles. */

typedef struct {
    double x, f;
} point;

/* Chandrupatla (1997): inverse quadratic interpolation where the last three points show that it is
 * safe, bisection otherwise. `a` is the newest point and `b` brackets the root with it. */
static double narrow(cr_function f, const void *context, point a, point b, double tolerance) {
    if (a.f == 0) return a.x;
    if (b.f == 0) return b.x;
    if (!((a.f < 0 && b.f > 0) || (a.f > 0 && b.f < 0))) return NAN;
    double fraction = 0.5;
    for (int i = 0; i < MOST_STEPS; i++) {
        point next = {a.x + fraction * (b.x - a.x), 0}, c = a;
        next.f = f(next.x, context);
        if (isnan(next.f)) return NAN;
        if ((next.f < 0) != (a.f < 0)) {
            c = b;
            b = a;
        }
        a = next;
        point best = fabs(a.f) < fabs(b.f) ? a : b;
        double margin = (DBL_EPSILON * fabs(best.x) + tolerance / 2 + DBL_MIN) / fabs(b.x - a.x);
        if (best.f == 0 || margin > 0.5) return best.x;
        double along = (a.x - b.x) / (c.x - b.x), up = (a.f - b.f) / (c.f - b.f);
        bool smooth = up * up < along && (1 - up) * (1 - up) < 1 - along;
        fraction = !smooth ? 0.5
                           : a.f / (b.f - a.f) * c.f / (b.f - c.f) +
                                 (c.x - a.x) / (b.x - a.x) * a.f / (c.f - a.f) * b.f / (c.f - b.f);
        fraction = fmin(1 - margin, fmax(margin, fraction));
    }
    return a.x;
}

double cr_find_root(cr_function f, const void *context, double low, double high, double tolerance) {
    return narrow(f, context, (point){low, f(low, context)}, (point){high, f(high, context)},
                  tolerance);
}

double cr_solve_increasing(cr_function f, const void *context, double guess, double step,
                           double tolerance) {
    point near = {guess, f(guess, context)};
    if (near.f == 0) return guess;
    if (near.f > 0) step = -step;
    for (int i = 0; i < MOST_STEPS && !isnan(near.f) && isfinite(near.x + step); i++) {
        point far = {near.x + step, f(near.x + step, context)};
        if (far.f == 0 || (far.f < 0) != (near.f < 0))
            return narrow(f, context, near, far, tolerance);
        near = far;
        step *= 2;
    }
    return NAN;
}

/* Golden-section search. */
double cr_find_maximum(cr_function f, const void *context, double low, double high,
                       double tolerance) {
    const double golden = (3 - sqrt(5)) / 2;
    point best = {low + golden * (high - low), 0};
    best.f = f(best.x, context);
    for (int i = 0; i < MOST_STEPS && high - low > tolerance + 4 * DBL_EPSILON * fabs(best.x);
         i++) {
        double far = high - best.x > best.x - low ? high : low;
        point trial = {best.x + golden * (far - best.x), 0};
        trial.f = f(trial.x, context);
        point loser = trial.f > best.f ? best : trial;
        if (trial.f > best.f) best = trial;
        *(loser.x < best.x ? &low : &high) = loser.x;
    }
    return best.x;
}
