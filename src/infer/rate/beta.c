/* Each arm's rate is its own draw from one known Beta. */
#include "base/error.h"
#include "infer/rate/arms.h"
#include "infer/rate/priors.h"

#include <math.h>

static const double LEAST_SHAPE = 1e-12, MOST_SHAPE = 1e15;

static credo_status solve(double a, double b, const cr_rate_question *question, cr_arena *arena,
                          cr_rate_answer *answer, credo_error *err) {
    answer->family = "beta";
    answer->alpha = a;
    answer->beta = b;
    for (size_t i = 0; i < question->count; i++)
        answer->log_occam += cr_beta_log_occam(a, b, question->arms[i]);
    answer->log_occam_same = cr_beta_log_occam(a, b, cr_rate_total(question));
    cr_beta_blend prior = {&(cr_blend_part){a, b, 1}, 1};
    return cr_describe_arms(&(cr_shared_prior){prior, prior}, question, arena, answer, err);
}

credo_status cr_rate_beta(const cr_spec *spec, const cr_rate_question *question, cr_arena *arena,
                          cr_rate_answer *answer, credo_error *err) {
    double shapes[] = {1, 1};
    if (spec->n_arguments)
        CR_TRY(cr_spec_bind(spec, (const char *const[]){"a", "b", NULL}, shapes, err));
    for (int i = 0; i < 2; i++) {
        if (isnan(shapes[i]))
            return cr_fail(err, CREDO_EARG, "the prior 'beta' takes two values, as in beta(2,2)");
        if (shapes[i] < LEAST_SHAPE || shapes[i] > MOST_SHAPE)
            return cr_fail(err, CREDO_EARG,
                           "the values of the prior 'beta' must be positive (from %g to %g), not "
                           "%g; a weak prior is beta(1,1) or beta(0.5,0.5)",
                           LEAST_SHAPE, MOST_SHAPE, shapes[i]);
    }
    return solve(shapes[0], shapes[1], question, arena, answer, err);
}

credo_status cr_rate_uniform(const cr_spec *spec, const cr_rate_question *question, cr_arena *arena,
                             cr_rate_answer *answer, credo_error *err) {
    CR_TRY(cr_rate_no_arguments(spec, err));
    return solve(1, 1, question, arena, answer, err);
}

credo_status cr_rate_jeffreys(const cr_spec *spec, const cr_rate_question *question,
                              cr_arena *arena, cr_rate_answer *answer, credo_error *err) {
    CR_TRY(cr_rate_no_arguments(spec, err));
    return solve(0.5, 0.5, question, arena, answer, err);
}
