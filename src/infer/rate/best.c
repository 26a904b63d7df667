#include "infer/rate/best.h"

#include "base/error.h"
#include "infer/rate/mixture.h"
#include "math/quadrature.h"

#include <math.h>

static const double UNDERFLOW_DEPTH = 750;

/* The arms that could win. The first, the leader, has the highest mean. */
typedef struct {
    const cr_beta **betas;
    size_t count;
} field;

/* With densities f and distribution functions F, arm i is best with probability
 * Int f_i Prod_{j != i} F_j. Last comes the leader's loss, Int F_0 (1 - Prod_{j > 0} F_j) dx. */
static void integrands(double logit, const void *context, double *out) {
    const field *arms = context;
    cr_unit at = cr_unit_at(logit);
    cr_log_tails leader = cr_beta_tails(arms->betas[0], at);
    double others_below = 0;
    for (size_t i = 1; i < arms->count; i++) {
        cr_log_tails tails = cr_beta_tails(arms->betas[i], at);
        out[i] = tails.density - tails.below;
        others_below += tails.below;
    }
    for (size_t i = 1; i < arms->count; i++) out[i] += others_below + leader.below;
    out[0] = leader.density + others_below;
    out[arms->count] = leader.below + log(-expm1(others_below)) + at.log_x + at.log_y;
}

/* Finds the range in which the largest can lie, and the arms that reach it. */
static void pick_field(const cr_beta *betas, size_t count, field *arms, cr_integrand *integrand) {
    const cr_beta *leader = betas;
    integrand->low = integrand->high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (cr_mean_gap(&betas[i], leader) > 0) leader = &betas[i];
        integrand->low = fmax(integrand->low, cr_beta_reach(&betas[i], CR_BELOW, UNDERFLOW_DEPTH));
    }
    const cr_beta *narrowest = arms->betas[arms->count++] = leader;
    for (const cr_beta *beta = betas; beta < betas + count; beta++) {
        double high = cr_beta_reach(beta, CR_ABOVE, UNDERFLOW_DEPTH);
        if (high < integrand->low) continue;
        if (beta != leader) arms->betas[arms->count++] = beta;
        if (cr_beta_scale(beta) < cr_beta_scale(narrowest)) narrowest = beta;
        integrand->high = fmax(integrand->high, high);
    }
    integrand->count = arms->count + 1;
    integrand->centre = cr_beta_centre(narrowest);
    integrand->scale = cr_beta_scale(narrowest);
    integrand->finest = integrand->scale / 16;
}

credo_status cr_find_best(const cr_beta *betas, size_t count, double tolerance, double *p_best,
                          double *losses, credo_error *err) {
    cr_arena arena = {0};
    field arms = {CR_NEW(&arena, const cr_beta *, count), 0};
    double *scratch = CR_NEW(&arena, double, CR_INTEGRAL_SCRATCH(count + 1));
    double *logs = CR_NEW(&arena, double, count + 1);
    if (arena.failed) {
        cr_arena_free(&arena);
        return cr_no_memory(err);
    }
    cr_integrand integrand = {.logs = integrands, .context = &arms, .tolerance = tolerance};
    pick_field(betas, count, &arms, &integrand);
    cr_log_integrals(&integrand, scratch, logs);
    double log_total = cr_log_total(logs, arms.count, 1);
    for (size_t i = 0; i < count; i++) p_best[i] = 0;
    for (size_t i = 0; i < arms.count; i++)
        p_best[arms.betas[i] - betas] = exp(logs[i] - log_total);
    /* Every loss is measured from the same expected maximum. */
    for (size_t i = 0; losses && i < count; i++)
        losses[i] = exp(logs[arms.count]) + cr_mean_gap(arms.betas[0], &betas[i]);
    cr_arena_free(&arena);
    return CREDO_OK;
}
