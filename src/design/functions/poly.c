/* poly(x, degree): polynomials that are orthogonal, with length 1, over the rows they learned from.
 * With raw=TRUE, the powers of x. */
#include "design/formula/arithmetic.h"
#include "design/function.h"

#include <math.h>

enum { DEGREE, RAW };
enum { CENTRE, CONSTANT, STEPS }; /* Then a diagonal entry and a coupling for each degree. */

static const char *prepare(cr_call *call) {
    call->width = (size_t)call->parameters[DEGREE];
    if (call->parameters[RAW]) return NULL;
    call->needs.degree = call->width;
    call->n_state = STEPS + 2 * call->width;
    return NULL;
}

static bool learn(cr_call *call, const cr_sketch *sketch) {
    const cr_recurrence *recurrence = &sketch->recurrence;
    call->state[CENTRE] = recurrence->centre;
    call->state[CONSTANT] = 1 / sqrt(sketch->count);
    for (size_t j = 0; j < call->width; j++) {
        call->state[STEPS + 2 * j] = recurrence->diagonal[j];
        call->state[STEPS + 2 * j + 1] = recurrence->coupling[j];
    }
    return recurrence->size > call->width;
}

static void evaluate(const cr_call *call, const double *x, size_t rows, double *out, size_t pitch) {
    for (size_t j = 0; j < call->width; j++, out += pitch) {
        if (call->parameters[RAW]) {
            for (size_t i = 0; i < rows; i++) out[i] = j ? cr_power(x[i], (double)j + 1) : x[i];
            continue;
        }
        const double *step = call->state + STEPS + 2 * j;
        double centre = call->state[CENTRE], constant = call->state[CONSTANT];
        double diagonal = step[0], shrink = 1 / step[1], coupling = j ? step[-1] : 0;
        for (size_t i = 0; i < rows; i++) {
            double last = j > 0 ? (out - pitch)[i] : constant;
            double before = j > 1 ? (out - 2 * pitch)[i] : constant;
            out[i] = ((x[i] - centre - diagonal) * last - coupling * before) * shrink;
        }
    }
}

static void span(const cr_call *call, double *low, double *high) {
    if (call->parameters[RAW]) return;
    double mean = call->state[CENTRE] + call->state[STEPS], sd = call->state[STEPS + 1];
    *low = mean - CR_EVEN_REACH * sd;
    *high = mean + CR_EVEN_REACH * sd;
}

const cr_basis cr_poly = {{{"degree", 1, 1, CR_HIGHEST_DEGREE, true}, {"raw", 0, 0, 1, false}},
                          prepare,
                          learn,
                          evaluate,
                          span};
