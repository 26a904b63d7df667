/* The rates are draws from one unknown Beta(m k, (1 - m) k). Its mean m is uniform, and so is
 * 1 / sqrt(1 + k), its standard deviation over the largest possible. That prior is proper, and has
 * the tail that Gelman and others (Bayesian Data Analysis, 5.3) recommend.
 *
 * The posterior of (logit m, log k) is summed by the trapezoidal rule, in rows of equal k. */
#include "base/buffer.h"
#include "base/error.h"
#include "infer/rate/arms.h"
#include "infer/rate/priors.h"
#include "infer/rate/tally.h"
#include "math/quadrature.h"
#include "math/roots.h"

#include <math.h>

enum { MOST_STEPS = 200, MOST_NODES = 2 * MOST_STEPS + 1 }; /* Each way from a peak, and in all. */

/* Beyond this a Beta is too narrow for doubles, and the rates are as good as equal. */
static const double LARGEST_K = 1e18;

/* The more arms, the more nearly normal the posterior, and the fewer nodes it needs. */
typedef struct {
    size_t most_arms;
    double fineness;      /* Steps, in standard deviations. */
    double depth;         /* Nodes this far below the peak's log density are the last. */
    size_t rows, columns; /* Of the Gauss rule that is the coarse prior. */
} effort;
static const effort EFFORTS[] = {{8, 0.4, 20, 16, 6},
                                 {40, 0.5, 18, 10, 4},
                                 {CR_MOST_COMPARED_POOLED, 0.6, 16, 8, 3},
                                 {SIZE_MAX, 1, 14, 10, 3}};

typedef struct {
    double at, sd, height;
} peak;

typedef struct {
    cr_tally successes, failures, trials;
    const effort *effort;
    peak *last_row; /* Neighbouring rows peak at nearly the same place. */
    double log_k;
} surface;

/* Equal steps of one variable, and the log of the mass at each. */
typedef struct {
    double at[MOST_NODES], log_mass[MOST_NODES];
    size_t count;
} walk;

/* The log posterior is the sum of these two. Each factor of the likelihood holds just one count. */
static double along_row(double logit_m, const void *context) {
    const surface *on = context;
    cr_unit m = cr_unit_at(logit_m);
    double k = exp(on->log_k);
    return m.log_x + m.log_y + cr_tally_log_rising(&on->successes, m.x * k) +
           cr_tally_log_rising(&on->failures, m.y * k);
}

static double row_constant(const surface *on) {
    double k = exp(on->log_k);
    return on->log_k - M_LN2 - 1.5 * log1p(k) - cr_tally_log_rising(&on->trials, k);
}

/* Widens three points until they hold the peak, narrows them until the outer two are about a
 * standard deviation from it, and fits a parabola. */
static peak find_peak(cr_function f, const void *context, double guess, double step) {
    double x[] = {guess - step, guess, guess + step};
    double y[] = {f(x[0], context), f(x[1], context), f(x[2], context)};
    for (int i = 0; i < MOST_STEPS; i++) {
        int high = y[2] > y[0] ? 2 : 0, low = 2 - high, side = y[1] - y[high] < 0.05 ? high : low;
        double drop = y[1] - y[side];
        if (side == low && drop < 2) break;
        if (drop < 0) {
            x[low] = x[1], y[low] = y[1];
            x[1] = x[high], y[1] = y[high];
            x[high] = x[1] + 2 * (x[1] - x[low]);
        } else {
            double stretch = side == high ? 2.3 : fmax(sqrt(0.5 / drop), 0.1);
            x[side] = x[1] + stretch * (x[side] - x[1]);
        }
        y[side] = f(x[side], context);
    }
    double left = (y[1] - y[0]) / (x[1] - x[0]), right = (y[2] - y[1]) / (x[2] - x[1]);
    double bend = 2 * (left - right) / (x[2] - x[0]), at = (x[0] + x[1]) / 2 + left / bend;
    return (peak){at, 1 / sqrt(bend), y[1] + bend * pow(at - x[1], 2) / 2};
}

static double step_for(peak top, const effort *care) { return fmin(care->fineness * top.sd, 0.4); }

static void walk_from(peak top, const effort *care, cr_function f, const void *context, walk *out) {
    double step = step_for(top, care), highest = -INFINITY;
    out->count = 0;
    for (int side = -1; side <= 1; side += 2)
        for (int i = side > 0; i <= MOST_STEPS; i++) {
            double at = top.at + side * i * step, log_mass = f(at, context) + log(step);
            out->at[out->count] = at;
            out->log_mass[out->count++] = log_mass;
            highest = fmax(highest, log_mass);
            if (!(log_mass > highest - care->depth)) break;
        }
}

static surface enter_row(const surface *on, double log_k) {
    surface row = *on;
    row.log_k = log_k;
    *on->last_row = find_peak(along_row, &row, on->last_row->at, on->last_row->sd);
    return row;
}

/* By Laplace's approximation, which is enough to find the way. */
static double rough_row_mass(double log_k, const void *context) {
    surface row = enter_row(context, log_k);
    return row_constant(&row) + row.last_row->height + log(row.last_row->sd);
}

static double walk_row(const surface *on, double log_k, walk *out) {
    surface row = enter_row(on, log_k);
    /* Narrow Betas that lined up from row to row would leave ripples in an arm's posterior. */
    peak start = *row.last_row;
    start.at += remainder(1.545 * log_k, 1) * step_for(start, on->effort);
    walk_from(start, on->effort, along_row, &row, out);
    return row_constant(&row);
}

/* A few large arms and many small ones can disagree about k, so there may be several peaks. */
static peak find_best_row(const surface *on, double trials) {
    double best = 0, highest = -INFINITY;
    for (int log_k = -2; log_k < log1p(trials) + 2; log_k += 2) {
        double height = rough_row_mass(log_k, on);
        if (height > highest) highest = height, best = log_k;
    }
    return find_peak(rough_row_mass, on, best, 1);
}

static cr_blend_part part_at(double logit_m, double log_k, double weight) {
    cr_unit m = cr_unit_at(logit_m);
    double k = fmin(exp(log_k), LARGEST_K);
    return (cr_blend_part){m.x * k, m.y * k, weight};
}

/* Every node of the trapezoidal rule. A weight is a log until all are known. */
typedef struct {
    const surface *on;
    cr_buffer *parts;
} recorder;

static double record_row(double log_k, const void *context) {
    const recorder *to = context;
    walk row;
    double constant = walk_row(to->on, log_k, &row);
    for (size_t i = 0; i < row.count; i++) {
        cr_blend_part part = part_at(row.at[i], log_k, constant + row.log_mass[i]);
        cr_buffer_add(to->parts, &part, sizeof part);
    }
    return constant + cr_log_total(row.log_mass, row.count, 1);
}

static credo_status sum_surface(const surface *on, peak top, cr_arena *arena, walk *rows,
                                cr_beta_blend *out, credo_error *err) {
    cr_buffer nodes = {0};
    walk_from(top, on->effort, record_row, &(recorder){on, &nodes}, rows);
    cr_blend_part *parts = cr_arena_copy(arena, nodes.data, nodes.size, 1);
    size_t count = nodes.size / sizeof *parts, kept = 0;
    bool failed = nodes.failed || arena->failed;
    cr_buffer_free(&nodes);
    if (failed) return cr_no_memory(err);
    double highest = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++) highest = fmax(highest, parts[i].weight);
    for (size_t i = 0; i < count; i++) {
        if (parts[i].weight < highest - on->effort->depth) continue;
        parts[i].weight = exp(parts[i].weight - highest);
        sum += parts[i].weight;
        parts[kept++] = parts[i];
    }
    for (size_t i = 0; i < kept; i++) parts[i].weight /= sum;
    *out = (cr_beta_blend){parts, kept};
    return CREDO_OK;
}

/* In asinh, the slow tails of a walk are short, so that few nodes are spent on them. */
static credo_status gauss_rule_of(const walk *steps, size_t wanted, cr_gauss_rule *out,
                                  credo_error *err) {
    double points[MOST_NODES], weights[MOST_NODES], centre = steps->at[0];
    double total = cr_log_total(steps->log_mass, steps->count, 1);
    for (size_t i = 0; i < steps->count; i++) {
        points[i] = asinh((steps->at[i] - centre) / 2);
        weights[i] = exp(steps->log_mass[i] - total);
    }
    CR_TRY(cr_gauss_rule_for(points, weights, steps->count, wanted, out, err));
    for (size_t i = 0; i < out->count; i++) out->nodes[i] = centre + 2 * sinh(out->nodes[i]);
    return CREDO_OK;
}

static credo_status coarsen(const surface *on, peak top, const walk *rows, cr_arena *arena,
                            cr_beta_blend *out, credo_error *err) {
    bool sharp = top.sd < 0.03; /* The Betas in question are then almost the same. */
    size_t wanted = sharp ? 2 : top.sd < 0.15 ? 4 : on->effort->rows;
    cr_gauss_rule down, across;
    CR_TRY(gauss_rule_of(rows, wanted, &down, err));
    cr_blend_part *parts = CR_NEW(arena, cr_blend_part, down.count * on->effort->columns);
    if (arena->failed) return cr_no_memory(err);
    *out = (cr_beta_blend){parts, 0};
    for (size_t i = 0; i < down.count; i++) {
        walk row;
        walk_row(on, down.nodes[i], &row);
        CR_TRY(gauss_rule_of(&row, sharp ? 2 : on->effort->columns, &across, err));
        for (size_t j = 0; j < across.count; j++)
            parts[out->count++] =
                part_at(across.nodes[j], down.nodes[i], down.weights[i] * across.weights[j]);
    }
    return CREDO_OK;
}

/* The Beta at the posterior means of m and of log k. */
static void name_the_beta(cr_beta_blend blend, cr_rate_answer *answer) {
    double mean = 0, complement = 0, log_k = 0;
    for (const cr_blend_part *part = blend.parts; part < blend.parts + blend.count; part++) {
        double k = part->a + part->b;
        mean += part->weight * part->a / k;
        complement += part->weight * part->b / k;
        log_k += part->weight * log(k);
    }
    answer->alpha = mean * exp(log_k);
    answer->beta = complement * exp(log_k);
}

credo_status cr_rate_pooled(const cr_spec *spec, const cr_rate_question *question, cr_arena *arena,
                            cr_rate_answer *answer, credo_error *err) {
    CR_TRY(cr_rate_no_arguments(spec, err));
    if (question->count < 2)
        return cr_fail(err, CREDO_EARG,
                       "the prior 'pooled' learns from how arms differ, so it needs at least two; "
                       "for one arm use beta(a,b)");
    credo_arm total = cr_rate_total(question);
    peak start = {log((total.successes + 1) / (total.trials - total.successes + 1)), 0.3, 0};
    surface on = {.effort = EFFORTS, .last_row = &start};
    CR_TRY(cr_tally_arms(question, 1, 0, arena, &on.successes, err));
    CR_TRY(cr_tally_arms(question, 0, 1, arena, &on.failures, err));
    CR_TRY(cr_tally_arms(question, 1, 1, arena, &on.trials, err));
    answer->new_arm = CR_NEW(arena, cr_spread, 1);
    if (arena->failed) return cr_no_memory(err);
    while (question->count > on.effort->most_arms) on.effort++;

    peak top = find_best_row(&on, total.trials);
    walk rows;
    cr_shared_prior prior;
    CR_TRY(sum_surface(&on, top, arena, &rows, &prior.fine, err));
    CR_TRY(coarsen(&on, top, &rows, arena, &prior.coarse, err));
    answer->family = "pooled";
    answer->log_occam = cr_log_total(rows.log_mass, rows.count, 1);
    answer->log_occam_same = cr_beta_log_occam(1, 1, total); /* k is infinite, m still uniform. */
    name_the_beta(prior.fine, answer);
    if (question->count > CR_MOST_COMPARED_POOLED) prior.fine = prior.coarse;
    return cr_describe_arms(&prior, question, arena, answer, err);
}
