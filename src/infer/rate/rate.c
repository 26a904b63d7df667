#include "infer/rate/rate.h"

#include "base/error.h"
#include "infer/rate/priors.h"
#include "math/beta.h"

#include <math.h>

static const struct {
    const char *name;
    cr_rate_prior *solve;
    size_t most_compared;
} PRIORS[] = {
    {"beta", cr_rate_beta, CR_MOST_COMPARED},
    {"uniform", cr_rate_uniform, CR_MOST_COMPARED},
    {"jeffreys", cr_rate_jeffreys, CR_MOST_COMPARED},
    {"grid", cr_rate_grid, CR_MOST_COMPARED},
    {"pooled", cr_rate_pooled, CR_MOST_COMPARED_POOLED},
};

enum { MOST_FORECAST_ROWS = 10 * 1000, MOST_FORECAST_CELLS = 1000 * 1000 };

/* Allocates all that the question asks for, so that worker threads need not. */
static credo_status prepare(const cr_rate_question *question, cr_arena *arena,
                            cr_rate_answer *answer, credo_error *err) {
    const cr_spread unknown = {NAN, NAN, NAN, NAN};
    const cr_contrast no_contrast = {unknown, unknown, NAN, NAN, NULL};
    bool listed = question->next > 0 && question->next <= MOST_FORECAST_ROWS &&
                  question->next * question->count <= MOST_FORECAST_CELLS;
    size_t rows = listed ? (size_t)question->next + 1 : 0;
    answer->arms = CR_NEW(arena, cr_rate_arm, question->count);
    double *probabilities = CR_NEW(arena, double, question->count *rows);
    for (size_t i = 0; i < question->count && !arena->failed; i++) {
        cr_rate_arm *arm = &answer->arms[i];
        arm->alpha = arm->beta = arm->map = arm->p_best = arm->expected_loss = NAN;
        arm->rate = unknown;
        arm->forecast = (cr_rate_forecast){unknown, listed ? probabilities + i * rows : NULL};
        if (i && cr_rate_compares(question, answer))
            arm->contrast = cr_arena_copy(arena, &no_contrast, 1, sizeof no_contrast);
    }
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

credo_status cr_rate_solve(const char *prior, const cr_rate_question *question, cr_arena *arena,
                           cr_rate_answer *out, credo_error *err) {
    const char *names[CR_COUNT(PRIORS)];
    for (size_t i = 0; i < CR_COUNT(PRIORS); i++) names[i] = PRIORS[i].name;
    cr_spec spec;
    size_t chosen;
    CR_TRY(cr_spec_parse(prior, arena, &spec, err));
    CR_TRY(cr_choose("prior", spec.name, (credo_strings){names, CR_COUNT(names)}, &chosen, err));
    *out = (cr_rate_answer){.alpha = NAN, .beta = NAN};
    out->most_compared = PRIORS[chosen].most_compared;
    CR_TRY(prepare(question, arena, out, err));
    return PRIORS[chosen].solve(&spec, question, arena, out, err);
}

static cr_unit observed_rate(credo_arm arm) {
    return cr_unit_of(arm.successes / arm.trials, (arm.trials - arm.successes) / arm.trials);
}

double cr_rate_best_fit(const cr_rate_question *question) {
    double sum = 0;
    for (size_t i = 0; i < question->count; i++) {
        credo_arm arm = question->arms[i];
        if (arm.successes == 0 || arm.successes == arm.trials) continue;
        cr_unit rate = observed_rate(arm);
        sum += arm.successes * rate.log_x + (arm.trials - arm.successes) * rate.log_y;
    }
    return sum;
}

credo_arm cr_rate_total(const cr_rate_question *question) {
    credo_arm total = {0};
    for (size_t i = 0; i < question->count; i++) {
        total.successes += question->arms[i].successes;
        total.trials += question->arms[i].trials;
    }
    return total;
}

double cr_rate_cost_of_one_rate(const cr_rate_question *question) {
    credo_arm total = cr_rate_total(question);
    if (total.trials == 0) return 0;
    cr_unit rate = observed_rate(total);
    double sum = 0;
    for (size_t i = 0; i < question->count; i++) {
        credo_arm arm = question->arms[i];
        sum += cr_deviance(arm.successes, arm.trials - arm.successes, rate);
    }
    return sum;
}
