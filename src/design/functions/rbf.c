/* rbf(x, k): k Gaussian bumps, evenly spaced from the least x to the greatest, each with a standard
 * deviation of one spacing. */
#include "design/function.h"

#include <math.h>

enum { FIRST_CENTRE, SPACING, N_STATE };

static const char *prepare(cr_call *call) {
    call->width = (size_t)call->parameters[0];
    call->n_state = N_STATE;
    return NULL;
}

static bool learn(cr_call *call, const cr_sketch *sketch) {
    bool single = call->width == 1;
    double spacing = (sketch->most - sketch->least) / (single ? 2 : (double)call->width - 1);
    call->state[FIRST_CENTRE] = sketch->least + (single ? spacing : 0);
    call->state[SPACING] = spacing;
    return spacing > 0;
}

static void evaluate(const cr_call *call, const double *x, size_t rows, double *out, size_t pitch) {
    for (size_t j = 0; j < call->width; j++)
        for (size_t i = 0; i < rows; i++) {
            double distance = (x[i] - call->state[FIRST_CENTRE]) / call->state[SPACING] - (double)j;
            out[j * pitch + i] = exp(-distance * distance / 2);
        }
}

static void span(const cr_call *call, double *low, double *high) {
    *low = call->state[FIRST_CENTRE] - (call->width == 1) * call->state[SPACING];
    *high = call->state[FIRST_CENTRE] + fmax((double)call->width - 1, 1) * call->state[SPACING];
}

const cr_basis cr_rbf = {{{"k", NAN, 1, 1000, false}}, prepare, learn, evaluate, span};
