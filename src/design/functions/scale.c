/* scale(x): x less its mean, over its standard deviation. */
#include "design/function.h"

#include <math.h>

/* The mean is kept in two parts, so that a large offset costs no digits. */
enum { CENTRE, MEAN_FROM_CENTRE, SD, N_STATE };

static const char *prepare(cr_call *call) {
    call->width = 1;
    call->needs.degree = 1;
    call->n_state = N_STATE;
    return NULL;
}

static bool learn(cr_call *call, const cr_sketch *sketch) {
    const cr_recurrence *recurrence = &sketch->recurrence;
    double n = sketch->count;
    call->state[CENTRE] = recurrence->centre;
    call->state[MEAN_FROM_CENTRE] = recurrence->diagonal[0];
    call->state[SD] = recurrence->coupling[0] * (n >= 2 ? sqrt(n / (n - 1)) : 1);
    return recurrence->size > 1;
}

static void evaluate(const cr_call *call, const double *x, size_t rows, double *out, size_t pitch) {
    (void)pitch;
    double centre = call->state[CENTRE], mean = call->state[MEAN_FROM_CENTRE], sd = call->state[SD];
    for (size_t i = 0; i < rows; i++) out[i] = (x[i] - centre - mean) / sd;
}

static void span(const cr_call *call, double *low, double *high) {
    double mean = call->state[CENTRE] + call->state[MEAN_FROM_CENTRE];
    *low = mean - CR_EVEN_REACH * call->state[SD];
    *high = mean + CR_EVEN_REACH * call->state[SD];
}

const cr_basis cr_scale = {.prepare = prepare, .learn = learn, .evaluate = evaluate, .span = span};
