/* Both events are the part of the unit square on one side of a straight line. Integrating along
 * that line, by the logit of the way from end to end, moves every singularity off to infinity. */
#include "infer/rate/pair.h"

#include "infer/rate/distribution.h"
#include "math/quadrature.h"

#include <math.h>

/* The stretch of [0, 1] that one variable covers along the line. */
typedef struct {
    const cr_beta *beta;
    double before, length, after; /* They sum to 1. */
    double log_length;
} span;

typedef struct {
    span narrow, wide;
    int side; /* Of the line, on which the wide variable must lie. */
} line;

static cr_unit point_on(const span *on, cr_unit way) {
    double x = on->before + on->length * way.x, y = on->after + on->length * way.y;
    return (cr_unit){x, y, on->before > 0 ? log(x) : on->log_length + way.log_x,
                     on->after > 0 ? log(y) : on->log_length + way.log_y};
}

/* The log of a point's distance from one end of the span, which is `margin` from that end of
 * [0, 1]. A point off the span is put so near the end that no mass lies between. */
static double log_distance(const span *on, double margin, double from_edge, double log_from_edge) {
    if (margin == 0) return log_from_edge;
    return fmax(log(fmax(from_edge - margin, 0)), fmin(log(margin), on->log_length) - 70);
}

/* The inverse of point_on(), in logits. */
static double way_to(const span *on, double logit) {
    cr_unit at = cr_unit_at(logit);
    double log_to_end = log_distance(on, on->after, at.y, at.log_y);
    if (on->after > 0.5) { /* Then 1 - x would round away a short span. */
        double log_way = fmin(at.log_x - on->log_length, 0);
        log_to_end = on->log_length + fmax(log(-expm1(log_way)), -70);
    }
    return log_distance(on, on->before, at.x, at.log_x) - log_to_end;
}

static void integrand(double logit, const void *context, double *out) {
    const line *along = context;
    cr_unit way = cr_unit_at(logit), at = point_on(&along->narrow, way);
    cr_log_tails tails = cr_beta_tails(along->wide.beta, point_on(&along->wide, way));
    double stretch = along->narrow.log_length + (way.log_x - at.log_x) + (way.log_y - at.log_y);
    *out = cr_beta_log_density(along->narrow.beta, at) + stretch +
           (along->side == CR_BELOW ? tails.below : tails.above);
}

/* The narrow variable's mass past the end of the line at which the event is certain. */
static double certain_mass(const line *along) {
    const span *on = &along->narrow;
    if (along->side == CR_ABOVE) {
        if (on->before == 0) return 0;
        return exp(cr_beta_tails(on->beta, cr_unit_of(on->before, on->length + on->after)).below);
    }
    if (on->after == 0) return 0;
    cr_unit end = cr_unit_of(on->before + on->length, on->after);
    if (on->before == 0) end.log_x = on->log_length;
    return exp(cr_beta_tails(on->beta, end).above);
}

/* The mass with x at or below the line. */
static double mass_below(span x, span y, bool x_is_narrow, cr_accuracy accuracy) {
    line along = x_is_narrow ? (line){x, y, CR_ABOVE} : (line){y, x, CR_BELOW};
    const cr_beta *beta = along.narrow.beta;
    double depth = 4 - log(accuracy.least * accuracy.relative);
    double centre = cr_beta_centre(beta), scale = cr_beta_scale(beta);
    double width = way_to(&along.narrow, centre + scale) - way_to(&along.narrow, centre - scale);
    cr_integrand f = {.logs = integrand,
                      .context = &along,
                      .count = 1,
                      .low = way_to(&along.narrow, cr_beta_reach(beta, CR_BELOW, depth)),
                      .high = way_to(&along.narrow, cr_beta_reach(beta, CR_ABOVE, depth)),
                      .centre = way_to(&along.narrow, centre),
                      .scale = fmin(fmax(width / 2, scale), 1.5),
                      .finest = fmin(scale, cr_beta_scale(along.wide.beta)) / 16,
                      .tolerance = accuracy.relative};
    double scratch[CR_INTEGRAL_SCRATCH(1)], log_mass;
    cr_log_integrals(&f, scratch, &log_mass);
    return exp(log_mass) + certain_mass(&along);
}

double cr_difference_cdf(const cr_beta *x, const cr_beta *y, double limit, cr_accuracy accuracy) {
    if (fabs(limit) >= 1) return limit > 0;
    double up = fmax(limit, 0), down = fmax(-limit, 0);
    double length = 1 - fabs(limit), log_length = log1p(-fabs(limit));
    return mass_below((span){x, up, length, down, log_length},
                      (span){y, down, length, up, log_length},
                      cr_beta_variance(x) < cr_beta_variance(y), accuracy);
}

static span scaled_span(const cr_beta *beta, double log_length) {
    return (span){beta, 0, exp(log_length), -expm1(log_length), log_length};
}

static double relative_variance(const cr_beta *beta) {
    return beta->b / beta->a / (beta->a + beta->b + 1);
}

double cr_log_ratio_cdf(const cr_beta *x, const cr_beta *y, double limit, cr_accuracy accuracy) {
    return mass_below(scaled_span(x, fmin(limit, 0)), scaled_span(y, fmin(-limit, 0)),
                      relative_variance(x) < relative_variance(y), accuracy);
}
