/* Each arm's rate is its own draw from a list of values. */
#include "base/error.h"
#include "infer/rate/forecast.h"
#include "infer/rate/priors.h"
#include "math/quadrature.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_VALUES = 2001 }; /* Comparing two arms sorts every pair of values. */

typedef struct {
    double value, mass;
} atom;

static int by_value(const void *left, const void *right) {
    const atom *a = left, *b = right;
    if (a->value != b->value) return a->value < b->value ? -1 : 1;
    return (a->mass > b->mass) - (a->mass < b->mass);
}

static credo_status check_argument(const cr_spec *spec, size_t index, credo_error *err) {
    const cr_argument *argument = &spec->arguments[index];
    if (argument->key)
        return cr_fail(err, CREDO_EARG, "the prior 'grid' takes no names; write value:weight");
    if (argument->value < 0 || argument->value > 1)
        return cr_fail(err, CREDO_EARG, "the grid's value %g is not a rate from 0 to 1",
                       argument->value);
    if (argument->weight < 0)
        return cr_fail(err, CREDO_EARG, "the grid's weight %g is negative", argument->weight);
    if (!isnan(argument->weight) != !isnan(spec->arguments[0].weight))
        return cr_fail(err, CREDO_EARG, "give every value of the grid a weight, or none");
    for (size_t i = 0; i < index; i++)
        if (spec->arguments[i].value == argument->value)
            return cr_fail(err, CREDO_EARG,
                           "the grid has %g twice; to favour a value, write value:weight",
                           argument->value);
    return CREDO_OK;
}

static credo_status read_grid(const cr_spec *spec, cr_arena *arena, cr_rate_answer *answer,
                              credo_error *err) {
    size_t n = answer->n_values = spec->n_arguments;
    if (n == 0 || n > MOST_VALUES)
        return cr_fail(err, CREDO_EARG,
                       "the prior 'grid' takes from 1 to %d rates, as in grid(1/6,1/2,5/6)",
                       MOST_VALUES);
    answer->values = CR_NEW(arena, double, n);
    answer->weights = CR_NEW(arena, double, n);
    if (arena->failed) return cr_no_memory(err);
    double total = 0;
    for (size_t k = 0; k < n; k++) {
        CR_TRY(check_argument(spec, k, err));
        answer->values[k] = spec->arguments[k].value;
        answer->weights[k] = isnan(spec->arguments[k].weight) ? 1 : spec->arguments[k].weight;
        total += answer->weights[k];
    }
    if (total == 0 || isinf(total))
        return cr_fail(err, CREDO_EARG, "the grid's weights must have a positive, finite sum");
    for (size_t k = 0; k < n; k++) answer->weights[k] /= total;
    return CREDO_OK;
}

static double log_power(double log_base, double count) { return count ? count * log_base : 0; }

/* Returns the arm's log evidence less its largest log likelihood. */
static double update(const cr_rate_answer *grid, credo_arm counts, cr_rate_arm *arm) {
    double failures = counts.trials - counts.successes, top = -INFINITY, sum = 0;
    for (size_t k = 0; k < grid->n_values; k++) {
        cr_unit rate = cr_unit_of(grid->values[k], 1 - grid->values[k]);
        arm->log_likelihood[k] =
            log_power(rate.log_x, counts.successes) + log_power(rate.log_y, failures);
        arm->posterior[k] = log(grid->weights[k]) - cr_deviance(counts.successes, failures, rate);
        top = fmax(top, arm->posterior[k]);
    }
    for (size_t k = 0; k < grid->n_values; k++)
        sum += arm->posterior[k] = exp(arm->posterior[k] - top);
    for (size_t k = 0; k < grid->n_values; k++) arm->posterior[k] /= sum;
    return isfinite(top) ? top + log(sum) : top;
}

/* Each end is the least value at which the distribution function reaches it. Sorts the atoms. */
static cr_spread spread_of(atom *atoms, size_t count, double tail) {
    qsort(atoms, count, sizeof *atoms, by_value);
    double mean = 0, variance = 0, below = 0, above = 0;
    for (size_t k = 0; k < count; k++)
        if (atoms[k].mass > 0) mean += atoms[k].mass * atoms[k].value;
    for (size_t k = 0; k < count; k++)
        if (atoms[k].mass > 0) variance += atoms[k].mass * pow(atoms[k].value - mean, 2);
    size_t low = 0, high = count - 1;
    while (low < high && (below += atoms[low].mass) < tail * (1 - 1e-12)) low++;
    while (low < high && (above += atoms[high].mass) <= tail * (1 + 1e-12)) high--;
    return (cr_spread){mean, sqrt(variance), atoms[low].value, atoms[high].value};
}

static void describe(const cr_rate_answer *grid, const cr_rate_question *question, atom *atoms,
                     cr_rate_arm *arm) {
    size_t best = 0, ties = 0;
    for (size_t k = 0; k < grid->n_values; k++) {
        atoms[k] = (atom){grid->values[k], arm->posterior[k]};
        if (arm->posterior[k] > arm->posterior[best]) best = k;
    }
    for (size_t k = 0; k < grid->n_values; k++)
        ties += arm->posterior[k] >= arm->posterior[best] * (1 - 1e-12);
    if (ties == 1)
        arm->map = grid->values[best];
    else
        arm->map_note = "not unique: several rates are equally probable";
    arm->rate = spread_of(atoms, grid->n_values, question->tail);
    if (question->next > 0) cr_forecast_grid(grid->values, grid->n_values, question, arm);
}

/* Every pair of values that the two arms can take, as a difference or as a lift. */
static size_t list_pairs(const cr_rate_answer *grid, const cr_rate_arm *arm, bool as_lift,
                         atom *atoms) {
    size_t count = 0;
    for (size_t j = 0; j < grid->n_values; j++)
        for (size_t k = 0; k < grid->n_values; k++) {
            double mass = grid->arms->posterior[j] * arm->posterior[k];
            double gap = grid->values[k] - grid->values[j];
            if (mass > 0)
                atoms[count++] = (atom){as_lift && gap ? gap / grid->values[j] : gap, mass};
        }
    return count;
}

static void contrast(const cr_rate_answer *grid, double tail, atom *atoms, const cr_rate_arm *arm) {
    cr_contrast *out = arm->contrast;
    size_t count = list_pairs(grid, arm, false, atoms);
    out->difference = spread_of(atoms, count, tail);
    out->p_positive = out->p_negative = 0;
    for (const atom *pair = atoms; pair < atoms + count; pair++) {
        if (pair->value > 0) out->p_positive = fmin(out->p_positive + pair->mass, 1);
        if (pair->value < 0) out->p_negative = fmin(out->p_negative + pair->mass, 1);
    }
    out->lift = spread_of(atoms, list_pairs(grid, arm, true, atoms), tail);
}

/* The arms at one value of the grid. */
typedef struct {
    double *below, *at; /* Each arm's mass. */
    double *shortfall; /* The mean of how far it lies below the value, counting 0 if it does not. */
    size_t count;
} level;

/* Ties go to the highest of uniform draws. These are the log chances that each arm is at this
 * value, and beats the rest with a draw of `draw`. */
static void tie_break(double draw, const void *context, double *out) {
    const level *arms = context;
    double after = 0, before = 0;
    for (size_t i = arms->count; i-- > 0;) {
        out[i] = after;
        after += log(arms->below[i] + draw * arms->at[i]);
    }
    for (size_t i = 0; i < arms->count; i++) {
        out[i] += before + log(arms->at[i]);
        before += log(arms->below[i] + draw * arms->at[i]);
    }
}

/* An arm loses its shortfall if the best of the others is at this value. That chance is built from
 * positive terms alone, so that it stays right when it is small. */
static void add_losses(const level *arms, cr_rate_arm *out) {
    for (size_t i = 0; i < arms->count; i++) {
        double all_below = 1, best_here = 0;
        for (size_t j = 0; j < arms->count; j++) {
            if (j == i) continue;
            best_here = best_here * (arms->below[j] + arms->at[j]) + all_below * arms->at[j];
            all_below *= arms->below[j];
        }
        out[i].expected_loss += best_here * arms->shortfall[i];
    }
}

static credo_status rank(cr_rate_answer *grid, size_t count, atom *order, cr_arena *arena,
                         credo_error *err) {
    level arms = {CR_NEW(arena, double, count), CR_NEW(arena, double, count),
                  CR_NEW(arena, double, count), count};
    double *logs = CR_NEW(arena, double, count);
    double *scratch = CR_NEW(arena, double, CR_INTEGRAL_SCRATCH(count));
    if (arena->failed) return cr_no_memory(err);
    cr_integrand wins = {tie_break, &arms, count, .high = 1, .scale = 1, .tolerance = 1e-11};
    for (size_t i = 0; i < count; i++) grid->arms[i].p_best = grid->arms[i].expected_loss = 0;
    for (size_t k = 0; k < grid->n_values; k++) order[k] = (atom){grid->values[k], k};
    qsort(order, grid->n_values, sizeof *order, by_value);
    for (size_t k = 0; k < grid->n_values; k++) {
        for (size_t i = 0; i < count; i++) {
            arms.below[i] += arms.at[i];
            arms.at[i] = grid->arms[i].posterior[(size_t)order[k].mass];
            if (k) arms.shortfall[i] += arms.below[i] * (order[k].value - order[k - 1].value);
        }
        cr_log_integrals(&wins, scratch, logs);
        for (size_t i = 0; i < count; i++) grid->arms[i].p_best += exp(logs[i]);
        add_losses(&arms, grid->arms);
    }
    for (size_t i = 0; i < count; i++)
        if (grid->arms[i].p_best > 1) grid->arms[i].p_best = 1;
    return CREDO_OK;
}

credo_status cr_rate_grid(const cr_spec *spec, const cr_rate_question *question, cr_arena *arena,
                          cr_rate_answer *answer, credo_error *err) {
    answer->family = "grid";
    CR_TRY(read_grid(spec, arena, answer, err));
    size_t n = answer->n_values, count = question->count;
    bool compared = cr_rate_compares(question, answer);
    atom *atoms = CR_NEW(arena, atom, compared ? n * n : n);
    double *columns = CR_NEW(arena, double, 2 * n * count);
    if (arena->failed) return cr_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        cr_rate_arm *arm = &answer->arms[i];
        arm->log_likelihood = columns + 2 * n * i;
        arm->posterior = arm->log_likelihood + n;
        if (i == 0) answer->log_occam_same = update(answer, cr_rate_total(question), arm);
        double log_occam = update(answer, question->arms[i], arm);
        answer->log_occam += log_occam;
        if (isfinite(log_occam)) describe(answer, question, atoms, arm);
    }
    if (!compared || !isfinite(answer->log_occam)) return CREDO_OK;
    for (size_t i = 1; i < count; i++) contrast(answer, question->tail, atoms, &answer->arms[i]);
    return rank(answer, count, atoms, arena, err);
}
