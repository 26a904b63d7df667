#include "math/beta.h"

#include "math/special.h"

#include <math.h>
#include <stdbool.h>

static const double LOG_ROOT_TWO_PI = 0.91893853320467274178;
/* With both parameters this large, the series is good to 1e-13 within four standard deviations. */
static const double SERIES_FROM = 24, SERIES_DEVIANCE = 8;
/* Below this, 1 minus the continued fraction would keep fewer than ten digits. */
static const double TINY_SHAPE = 3e-5;
enum { MOST_TERMS = 1000 };

cr_unit cr_unit_at(double logit) {
    double odds = exp(-fabs(logit)), large = 1 / (1 + odds), log_large = -log1p(odds);
    if (logit < 0) return (cr_unit){odds * large, large, logit + log_large, log_large};
    return (cr_unit){large, odds * large, log_large, log_large - logit};
}

cr_unit cr_unit_of(double x, double y) {
    return x < y ? (cr_unit){x, y, log(x), log1p(-x)} : (cr_unit){x, y, log1p(-y), log(y)};
}

/* count * (e - log(1 + e)) for e = excess / count, where count + excess = total * exp(log_at). */
static double deviance_part(double count, double excess, double total, double log_at) {
    if (count == 0) return excess;
    double e = excess / count;
    if (e < -0.5) return excess - count * (log_at + log(total / count));
    if (fabs(e) > 0.1) return excess - count * log1p(e);
    double r = e / (2 + e), s = r * r; /* log(1 + e) = 2 atanh(r) */
    double odd = 1. / 3 + s * (1. / 5 + s * (1. / 7 + s * (1. / 9 + s * (1. / 11 + s / 13))));
    return count * r * (e - 2 * s * odd);
}

double cr_deviance(double a, double b, cr_unit at) {
    double excess = b * at.x - a * at.y;
    return deviance_part(a, excess, a + b, at.log_x) + deviance_part(b, -excess, a + b, at.log_y);
}

/* What Stirling's formula leaves out of log Gamma(x). */
static double stirling_rest(double x) {
    if (x < 12) return cr_log_gamma(x) - (x - 0.5) * log(x) + x - LOG_ROOT_TWO_PI;
    double r = 1 / x, s = r * r;
    double last = 1. / 1680 - s * (1. / 1188 - s * (691. / 360360));
    return r * (1. / 12 - s * (1. / 360 - s * (1. / 1260 - s * last)));
}

double cr_log_rising(double shape, double count) {
    if (count == 0) return 0;
    return count * log1p(shape / count) + (shape - 0.5) * log1p(count / shape) +
           (stirling_rest(shape + count) - stirling_rest(shape));
}

static bool has_series(const cr_beta *beta) {
    return beta->a >= SERIES_FROM && beta->b >= SERIES_FROM;
}

/* Temme's uniform expansion. With w the signed root of twice the deviance, the mass below is
 * Phi(w) - density * P(w). The standardised excess u(w) obeys u u' = w (1 + u sd/a) (1 - u sd/b),
 * which gives its power series; dz/dw is w / (u sd), and integrating that by parts gives P. */
static void expand(cr_beta *beta) {
    enum { N = CR_BETA_TERMS };
    double a = beta->a, b = beta->b, sd = sqrt(a * b / (a + b));
    double skew = sd / a - sd / b, bend = 1 / (a + b);
    double u[N + 2] = {0, 1}, square[N + 3] = {0, 0, 1}, slope[N + 1] = {1 / sd};
    int n = beta->terms = fmin(a, b) < 1000 ? N : N / 2;
    for (int k = 1; k <= n; k++) {
        square[k + 2] = (skew * u[k] - bend * square[k]) * (2. / (k + 2));
        double cross = 0, sum = 0;
        for (int j = 2; j <= k; j++) cross += u[j] * u[k + 2 - j];
        u[k + 1] = (square[k + 2] - cross) / 2;
        for (int j = 0; j < k; j++) sum -= slope[j] * u[k + 1 - j];
        slope[k] = sum;
    }
    for (int k = n; k >= 1; k--)
        beta->series[k - 1] = slope[k] + (k + 1 < n ? (k + 1) * beta->series[k + 1] : 0);
}

void cr_beta_init(cr_beta *beta, double a, double b) {
    beta->a = a;
    beta->b = b;
    beta->log_peak = log(a / (a + b) * b) / 2 - LOG_ROOT_TWO_PI + stirling_rest(a + b) -
                     stirling_rest(a) - stirling_rest(b);
    if (has_series(beta)) expand(beta);
}

double cr_beta_mean(const cr_beta *beta) { return beta->a / (beta->a + beta->b); }

double cr_beta_variance(const cr_beta *beta) {
    double total = beta->a + beta->b;
    return beta->a / total * (beta->b / total) / (total + 1);
}

double cr_beta_centre(const cr_beta *beta) { return log((beta->a + 1) / (beta->b + 1)); }
double cr_beta_scale(const cr_beta *beta) { return sqrt(1 / (beta->a + 1) + 1 / (beta->b + 1)); }

/* Chernoff's bound: the mass beyond a point is at most exp(-deviance). */
double cr_beta_reach(const cr_beta *beta, int side, double depth) {
    double mode = log(beta->a / beta->b), step = 1.02 * sqrt(2 * depth) * cr_beta_scale(beta);
    while (cr_deviance(beta->a, beta->b, cr_unit_at(mode + side * step)) < depth) step *= 1.3;
    return mode + side * step;
}

double cr_beta_log_density(const cr_beta *beta, cr_unit at) {
    return beta->log_peak - cr_deviance(beta->a, beta->b, at);
}

/* The logit's density over the mass below x. This form of the continued fraction (DiDonato and
 * Morris 1992) never forms 1 - x. */
static double hazard(double a, double b, double x, double y) {
    double gap = a * y - b * x + 1;
    double value = a * gap / (a + 1), top_before = 1, bottom_before = 0, inverse = 1 / (a + 1);
    for (int m = 1; m < MOST_TERMS; m++) {
        double shared = m * (b - m) * x * inverse;
        double numerator = shared * (a + (m - 1)) * (a + b + (m - 1)) * x * inverse;
        inverse = 1 / (a + (2 * m + 1));
        double denominator = m + shared + (a + m) * (gap + m * (1 + y)) * inverse;
        bottom_before = 1 / (denominator + numerator * bottom_before);
        double next = (denominator * value + numerator * top_before) * bottom_before;
        if (fabs(next - value) <= 1e-15 * next) return next;
        top_before = value * bottom_before;
        value = next;
    }
    return value;
}

/* The power series, arranged so that every term of its log is of the order of `a`. */
static double log_below_for_tiny_shape(double a, double b, double x, double log_x) {
    double sum = 0, term = 1;
    for (int k = 1; k < MOST_TERMS && fabs(term) > 1e-17; k++) {
        term *= (k - b) * x / k;
        sum += term / (a + k);
    }
    return a * (log_x + cr_digamma(b + 1 + a / 2) - cr_digamma(1 + a / 2)) - log1p(a / b) +
           log1p(a * sum);
}

static double log_complement(double log_p) {
    return log_p < -M_LN2 ? log1p(-exp(log_p)) : log(-expm1(log_p));
}

static double log_near_tail(double a, double b, double x, double y, double log_x, double density) {
    if (a < TINY_SHAPE) return log_below_for_tiny_shape(a, b, x, log_x);
    return density - log(hazard(a, b, x, y));
}

cr_log_tails cr_beta_tails(const cr_beta *beta, cr_unit at) {
    double a = beta->a, b = beta->b, deviance = cr_deviance(a, b, at);
    double density = beta->log_peak - deviance, near, far;
    bool low = at.x * (b + 1) < at.y * (a + 1);
    if (has_series(beta) && deviance < SERIES_DEVIANCE) {
        double w = copysign(sqrt(2 * deviance), b * at.x - a * at.y), sum = 0;
        for (int k = beta->terms - 1; k >= 0; k--) sum = sum * w + beta->series[k];
        double tail = cr_normal_cdf(low ? w : -w) + (low ? -sum : sum) * exp(density);
        near = log(tail);
        far = log1p(-tail);
    } else {
        near = low ? log_near_tail(a, b, at.x, at.y, at.log_x, density)
                   : log_near_tail(b, a, at.y, at.x, at.log_y, density);
        far = log_complement(near);
    }
    return low ? (cr_log_tails){density, near, far} : (cr_log_tails){density, far, near};
}
