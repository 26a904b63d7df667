/* There are at most k successes in n trials just when the rate is below the (k + 1)th smallest of
 * n uniform draws, which is Beta(k + 1, n - k). So an interval needs no sum over the counts. */
#include "infer/rate/forecast.h"

#include "infer/rate/contrast.h"
#include "infer/rate/pair.h"

#include <math.h>

typedef struct outlook outlook;
struct outlook {
    /* The probability that the rate is on that side of `threshold`. */
    double (*beyond)(const outlook *self, const cr_beta *threshold, int side);
    const cr_rate_question *question;
    const cr_rate_mixture *mixture;
    const double *values, *weights;
    size_t n_values;
};

/* The mass at or below k, or the mass above it. */
static double tail_at(const outlook *view, const cr_rate_forecast *forecast, double k, int side) {
    double n = view->question->next, sum = 0;
    if (!forecast->probabilities) {
        cr_beta threshold;
        cr_beta_init(&threshold, k + 1, n - k);
        return view->beyond(view, &threshold, side);
    }
    size_t first = side == CR_BELOW ? 0 : (size_t)k + 1, last = (size_t)(side == CR_BELOW ? k : n);
    for (size_t i = first; i <= last; i++) sum += forecast->probabilities[i];
    return sum;
}

/* The least count whose distribution function reaches that end of the interval, allowing for
 * rounding where it does so exactly. Chebyshev's inequality gives the first bracket. */
static double interval_end(const outlook *view, const cr_rate_forecast *forecast, int side) {
    double tail = view->question->tail, reach = forecast->count.sd / sqrt(tail) + 1;
    double low = fmax(floor(forecast->count.mean - reach), 0);
    double high = fmin(ceil(forecast->count.mean + reach), view->question->next);
    while (low < high) {
        double middle = low + floor((high - low) / 2);
        if (side * (tail - tail_at(view, forecast, middle, side)) >= -1e-12 * tail)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void summarise(const outlook *view, double mean, double variance, double trial_variance,
                      cr_rate_forecast *out) {
    double n = view->question->next;
    out->count.mean = n * mean;
    out->count.sd = sqrt(n * trial_variance + n * (n - 1) * variance);
    out->count.lower = interval_end(view, out, CR_BELOW);
    out->count.upper = interval_end(view, out, CR_ABOVE);
}

/* The log of a binomial probability at the rate that makes it largest. */
static double log_binomial_peak(double k, double n) {
    return -cr_beta_log_occam(1, 1, (credo_arm){NULL, k, n}) - log(n + 1);
}

static double mixture_beyond(const outlook *self, const cr_beta *threshold, int side) {
    cr_beta_blend prior = self->mixture->prior;
    cr_accuracy accuracy = {cr_blend_tolerance(prior), self->question->tail};
    double sum = 0;
    for (size_t k = 0; k < prior.count; k++) {
        const cr_beta *rate = &self->mixture->betas[k];
        sum += prior.parts[k].weight * (side == CR_BELOW
                                            ? cr_difference_cdf(rate, threshold, 0, accuracy)
                                            : cr_difference_cdf(threshold, rate, 0, accuracy));
    }
    return sum;
}

/* By the ratios of neighbours, outwards from the mean so that nothing starts from an underflow. */
static void add_beta_binomial(const cr_beta *beta, double weight, size_t n, double *out) {
    double a = beta->a, b = beta->b;
    size_t start = (size_t)round(cr_beta_mean(beta) * n);
    double at_start = weight * exp(log_binomial_peak(start, n) +
                                   cr_beta_log_occam(a, b, (credo_arm){NULL, start, n}));
    out[start] += at_start;
    double p = at_start;
    for (size_t k = start; k < n; k++)
        out[k + 1] += p *= (n - k) * (a + k) / ((k + 1) * (b + (n - k - 1)));
    p = at_start;
    for (size_t k = start; k > 0; k--)
        out[k - 1] += p *= k * (b + (n - k)) / ((n - k + 1) * (a + (k - 1)));
}

void cr_forecast_mixture(const cr_rate_mixture *mixture, const cr_rate_question *question,
                         cr_rate_forecast *out) {
    for (size_t k = 0; out->probabilities && k < mixture->prior.count; k++)
        add_beta_binomial(&mixture->betas[k], mixture->prior.parts[k].weight,
                          (size_t)question->next, out->probabilities);
    outlook view = {.beyond = mixture_beyond, .question = question, .mixture = mixture};
    summarise(&view, mixture->mean, mixture->variance, mixture->mean * mixture->complement, out);
}

static double grid_beyond(const outlook *self, const cr_beta *threshold, int side) {
    double sum = 0;
    for (size_t i = 0; i < self->n_values; i++) {
        double value = self->values[i];
        cr_log_tails tails = cr_beta_tails(threshold, cr_unit_of(value, 1 - value));
        sum += self->weights[i] * exp(side == CR_BELOW ? tails.above : tails.below);
    }
    return sum;
}

void cr_forecast_grid(const double *values, size_t count, const cr_rate_question *question,
                      cr_rate_arm *arm) {
    double n = question->next, *probabilities = arm->forecast.probabilities;
    for (size_t k = 0; probabilities && k <= (size_t)n; k++) {
        double peak = log_binomial_peak(k, n);
        for (size_t i = 0; i < count; i++) {
            double deviance = cr_deviance(k, n - k, cr_unit_of(values[i], 1 - values[i]));
            probabilities[k] += arm->posterior[i] * exp(peak - deviance);
        }
    }
    outlook view = {grid_beyond, question, NULL, values, arm->posterior, count};
    double mean = arm->rate.mean;
    summarise(&view, mean, pow(arm->rate.sd, 2), mean * (1 - mean), &arm->forecast);
}
