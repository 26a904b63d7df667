/* The textbook model: w ~ N(0, I / alpha) and noise precision beta. Whichever is left out is set
 * at the global maximum of the evidence. */
#include "infer/linear/conjugate.h"
#include "infer/linear/scaling.h"

enum { ALPHA, BETA };

/* The search goes this far, in log(beta / alpha), past the range where the evidence varies. */
static const double REACH = 20;

static const char NO_SIGNAL_NOTE[] =
    "The evidence is greatest with every weight at zero, so alpha is set as high as makes any "
    "difference and the weights' intervals are far too narrow. --prior ridge allows for not "
    "knowing alpha.";
static const char NO_NOISE_NOTE[] =
    "The evidence is greatest with no noise, so beta is set as high as makes any difference and "
    "the intervals allow for no noise. Give beta, or use --prior ridge.";

typedef struct {
    double alpha, beta; /* NaN until known. */
    const char *note;
    bool unbounded; /* The evidence has no maximum. */
} precisions;

static credo_status check(const credo_prior *prior, const double *values, credo_error *err) {
    if (prior->noise_sd == 0 || isnan(values[BETA])) return CREDO_OK;
    return cr_fail(err, CREDO_EARG, "beta and --noise-sd both give the noise; keep one");
}

static credo_status check_learnable(const cr_spectrum *s, const precisions *given,
                                    credo_error *err) {
    if (isnan(given->alpha) && isnan(given->beta) && s->shrunk && s->df <= 1)
        return cr_fail(err, CREDO_ESINGULAR,
                       "too few rows to learn both alpha and beta; give them, as in --prior "
                       "'normal(alpha=1,beta=1)'");
    if (isnan(given->beta) && s->residual + s->explained == 0)
        return cr_fail(err, CREDO_ESINGULAR,
                       "the response is constant, so beta cannot be learnt; give it, as in --prior "
                       "'normal(beta=1)'");
    if (isnan(given->alpha) && s->shrunk && !s->informed)
        return cr_fail(err, CREDO_ESINGULAR,
                       "every column is constant, so alpha cannot be learnt; give it, as in "
                       "--prior 'normal(alpha=1)'");
    return CREDO_OK;
}

static double log_likelihood(double x, const void *scaling) {
    return cr_scaling_log_likelihood(scaling, x);
}

/* A supremum at either end is approached as a plateau, so the end stands for it. */
static double maximise(const cr_scaling *scaling, precisions *out) {
    double low, high;
    cr_scaling_range(scaling, &low, &high);
    low -= REACH;
    high += REACH;
    cr_peak best = cr_find_peaks(log_likelihood, scaling, low, high).best;
    double plateau = best.value - 1e-9 - 1e-14 * fabs(best.value);
    if (log_likelihood(low, scaling) >= plateau) {
        out->note = NO_SIGNAL_NOTE;
        return exp(low);
    }
    if (!(log_likelihood(high, scaling) >= plateau)) return exp(best.x);
    out->note = NO_NOISE_NOTE;
    out->unbounded = scaling->spectrum->df > (double)scaling->spectrum->informed;
    return exp(high);
}

static credo_status learn(const cr_moments *moments, const cr_conjugate *prior, cr_arena *scratch,
                          precisions *out, credo_error *err) {
    bool has_alpha = !isnan(out->alpha), has_beta = !isnan(out->beta);
    cr_belief *beliefs = CR_NEW(scratch, cr_belief, moments->p + 1);
    if (!beliefs) return cr_no_memory(err);
    for (size_t c = 0; c <= moments->p; c++) beliefs[c].sd = has_alpha ? 1 / sqrt(out->alpha) : 1;
    if (!prior->shrink_intercept) beliefs[0].sd = INFINITY;
    cr_spectrum s;
    CR_TRY(cr_spectrum_solve(moments, prior->intercept, beliefs, false, scratch, &s, err));
    if (!has_beta) CR_TRY(cr_require_df(moments, s.df, err));
    CR_TRY(check_learnable(&s, out, err));
    if (!s.informed) {
        if (!has_beta) out->beta = s.df / s.residual;
        return CREDO_OK;
    }
    cr_scaling scaling = {&s,
                          has_alpha  ? CR_NOISE_TIED
                          : has_beta ? CR_NOISE_KNOWN
                                     : CR_NOISE_FREE,
                          1 / out->beta};
    double t = maximise(&scaling, out);
    if (!has_beta) out->beta = 1 / cr_scaling_noise(&scaling, t);
    if (!has_alpha) out->alpha = out->beta / t;
    return CREDO_OK;
}

static credo_status solve_moments(const cr_regression *regression, const cr_moments *moments,
                                  const double *values, cr_arena *arena, cr_posterior *out,
                                  credo_error *err) {
    double noise_sd = regression->prior->noise_sd;
    precisions found = {.alpha = values[ALPHA],
                        .beta = noise_sd > 0 ? 1 / (noise_sd * noise_sd) : values[BETA]};
    cr_conjugate prior = {.intercept = regression->intercept,
                          .shrink_intercept =
                              regression->intercept && regression->prior->shrink_intercept};
    if (isnan(found.alpha) || isnan(found.beta)) {
        cr_arena scratch = {0};
        credo_status status = learn(moments, &prior, &scratch, &found, err);
        cr_arena_free(&scratch);
        CR_TRY(status);
    }
    prior.penalty = moments->p || prior.shrink_intercept ? found.alpha / found.beta : 1;
    prior.noise.sd = noise_sd > 0 ? noise_sd : 1 / sqrt(found.beta);
    CR_TRY(cr_conjugate_posterior(moments, &prior, arena, out, err));
    if (found.unbounded) out->log_evidence = INFINITY;
    out->note = found.note;
    cr_posterior_show(out, "alpha", found.alpha);
    cr_posterior_show(out, "beta", found.beta);
    return CREDO_OK;
}

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    CR_TRY(solve_moments(regression, regression->moments, values, arena, out, err));
    return cr_compare_with_null(solve_moments, regression, values, out, err);
}

const cr_prior_kind cr_normal_prior = {.name = "normal",
                                       .parameters = {"alpha", "beta"},
                                       .takes_noise_sd = true,
                                       .takes_shrink_intercept = true,
                                       .check = check,
                                       .solve = solve};
