#include "infer/rate/distribution.h"

#include "math/beta.h"
#include "math/roots.h"
#include "math/special.h"

#include <float.h>
#include <math.h>

enum { MOST_SECANT_STEPS = 9 };
static const double UNDRAWN_MASS = 5e-4;

typedef struct {
    const cr_distribution *distribution;
    double mass, score;
    int side;
} target;

/* Increasing in x, and nearly straight, because it is measured in normal scores. */
static double overshoot(double x, const void *context) {
    const target *to = context;
    double mass = to->distribution->tail(to->distribution->context, x, to->side, to->mass);
    if (isnan(mass)) return NAN;
    return to->side * (to->score - cr_normal_quantile(fmin(fmax(mass, 1e-300), 1 - DBL_EPSILON)));
}

double cr_quantile(const cr_distribution *distribution, double mass, int side) {
    target to = {distribution, mass, cr_normal_quantile(mass), side};
    double scale = distribution->scale, guess = distribution->centre - side * to.score * scale;
    double x = guess, miss = overshoot(x, &to), step = -miss * scale;
    for (int i = 0; i < MOST_SECANT_STEPS && isfinite(step); i++) {
        if (fabs(miss) < distribution->tolerance || (x + step == x && fabs(miss) < 1e-6))
            return x + step;
        x += step;
        double before = miss;
        miss = overshoot(x, &to);
        step *= miss / (before - miss);
    }
    /* The normal was a poor likeness, so its scale says nothing of the accuracy that is needed. */
    return cr_solve_increasing(overshoot, &to, guess, scale, 0);
}

void cr_draw_density(const cr_distribution *distribution, bool of_logit, cr_density *out) {
    double low = cr_quantile(distribution, UNDRAWN_MASS, CR_BELOW);
    double high = cr_quantile(distribution, UNDRAWN_MASS, CR_ABOVE);
    if (of_logit) {
        low = cr_unit_at(low).x;
        high = cr_unit_at(high).x;
    }
    double step = (high - low) / CR_DENSITY_POINTS, before = UNDRAWN_MASS;
    for (int i = 0; i < CR_DENSITY_POINTS; i++) {
        double edge = low + (i + 1) * step, below = 1 - UNDRAWN_MASS;
        if (of_logit) edge = log(edge / (1 - edge));
        if (i + 1 < CR_DENSITY_POINTS)
            below = distribution->tail(distribution->context, edge, CR_BELOW, UNDRAWN_MASS);
        out->x[i] = low + (i + 0.5) * step;
        out->y[i] = fmax(below - before, 0) / step;
        before = below;
    }
}
