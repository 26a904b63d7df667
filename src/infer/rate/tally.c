#include "infer/rate/tally.h"

#include "base/error.h"
#include "math/beta.h"
#include "math/quadrature.h"

#include <stdlib.h>

/* The summand is analytic for positive counts, so between a count and its double a Gauss rule of
 * ten nodes gives the sum to rounding. */
enum { NODES_AN_OCTAVE = 10, CROWDED = 40 };

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void append(cr_tally *tally, double value, double weight) {
    tally->values[tally->count] = value;
    tally->weights[tally->count++] = weight;
}

/* In place: it never writes past what it has read. */
static credo_status thin(cr_tally *tally, credo_error *err) {
    const double *values = tally->values, *weights = tally->weights;
    size_t count = tally->count;
    tally->count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double total = 0;
        while (end < count && values[end] <= 2 * values[first]) total += weights[end++];
        if (end - first < CROWDED) {
            for (size_t i = first; i < end; i++) append(tally, values[i], weights[i]);
            continue;
        }
        cr_gauss_rule rule;
        CR_TRY(cr_gauss_rule_for(values + first, weights + first, end - first, NODES_AN_OCTAVE,
                                 &rule, err));
        for (size_t i = 0; i < rule.count; i++)
            append(tally, rule.nodes[i], total * rule.weights[i]);
    }
    return CREDO_OK;
}

credo_status cr_tally_arms(const cr_rate_question *question, double per_success, double per_failure,
                           cr_arena *arena, cr_tally *out, credo_error *err) {
    size_t n = question->count;
    *out = (cr_tally){CR_NEW(arena, double, n), CR_NEW(arena, double, n), 0};
    if (arena->failed) return cr_no_memory(err);
    for (size_t i = 0; i < n; i++) {
        credo_arm arm = question->arms[i];
        out->values[i] = per_success * arm.successes + per_failure * (arm.trials - arm.successes);
    }
    qsort(out->values, n, sizeof *out->values, ascending);
    for (size_t i = 0; i < n; i++) {
        if (!out->count || out->values[i] != out->values[out->count - 1])
            append(out, out->values[i], 0);
        out->weights[out->count - 1]++;
    }
    return thin(out, err);
}

double cr_tally_log_rising(const cr_tally *tally, double shape) {
    double sum = 0;
    for (size_t i = 0; i < tally->count; i++)
        sum += tally->weights[i] * cr_log_rising(shape, tally->values[i]);
    return sum;
}
