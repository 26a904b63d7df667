#include "infer/linear/posterior.h"

#include "infer/linear/bayes_factor.h"
#include "infer/linear/prior.h"
#include "infer/spec.h"

#include <string.h>

extern const cr_prior_kind cr_auto_prior, cr_normal_prior, cr_nig_prior, cr_g_prior, cr_jzs_prior,
    cr_ard_prior, cr_laplace_prior;

/* The first is the default. */
static const cr_prior_kind *const PRIORS[] = {&cr_auto_prior,  &cr_flat_prior, &cr_normal_prior,
                                              &cr_ridge_prior, &cr_nig_prior,  &cr_g_prior,
                                              &cr_jzs_prior,   &cr_ard_prior,  &cr_laplace_prior};
enum { N_PRIORS = CR_COUNT(PRIORS) }; // NOLINT(bugprone-sizeof-expression): it counts pointers.

typedef struct {
    const cr_prior_kind *kind;
    double values[CR_MOST_PRIOR_PARAMETERS];
} choice;

static credo_status read_spec(const char *text, cr_arena *scratch, choice *out, credo_error *err) {
    const char *names[N_PRIORS];
    for (size_t i = 0; i < N_PRIORS; i++) names[i] = PRIORS[i]->name;
    cr_spec spec;
    size_t index;
    CR_TRY(cr_spec_parse(text, scratch, &spec, err));
    CR_TRY(cr_choose("prior", spec.name, (credo_strings){names, CR_COUNT(names)}, &index, err));
    out->kind = PRIORS[index];
    CR_TRY(cr_spec_bind(&spec, out->kind->parameters, out->values, err));
    for (size_t i = 0; out->kind->parameters[i]; i++)
        if (out->values[i] <= 0 && strcmp(out->kind->parameters[i], "mean") != 0)
            return cr_fail(err, CREDO_EARG, "%s must be positive in the prior '%s', not %g",
                           out->kind->parameters[i], out->kind->name, out->values[i]);
    return CREDO_OK;
}

static credo_status check_options(const credo_prior *prior, const cr_prior_kind *kind,
                                  credo_error *err) {
    double variance = prior->noise_sd * prior->noise_sd;
    if (prior->noise_sd != 0 && !(prior->noise_sd > 0 && isnormal(variance)))
        return cr_fail(err, CREDO_EARG, "--noise-sd must lie between 1e-150 and 1e150, not %g",
                       prior->noise_sd);
    if (prior->noise_sd > 0 && !kind->takes_noise_sd)
        return cr_fail(
            err, CREDO_EARG,
            "the prior '%s' estimates the noise; leave out --noise-sd, or use --prior normal",
            kind->name);
    if (prior->coef.count && !kind->takes_coef)
        return cr_fail(err, CREDO_EARG,
                       "--coef leaves the other coefficients flat, so it cannot go with the prior "
                       "'%s'; leave out one of them",
                       kind->name);
    if (prior->shrink_intercept && !kind->takes_shrink_intercept)
        return cr_fail(err, CREDO_EARG,
                       "the prior '%s' keeps the intercept flat; --shrink-intercept needs --prior "
                       "normal or nig",
                       kind->name);
    return CREDO_OK;
}

static credo_status choose(const credo_prior *prior, choice *out, credo_error *err) {
    *out = (choice){.kind = PRIORS[0]};
    if (prior->prior) {
        cr_arena scratch = {0};
        credo_status status = read_spec(prior->prior, &scratch, out, err);
        cr_arena_free(&scratch);
        CR_TRY(status);
    }
    CR_TRY(check_options(prior, out->kind, err));
    return out->kind->check ? out->kind->check(prior, out->values, err) : CREDO_OK;
}

credo_status cr_prior_check(const credo_prior *prior, credo_error *err) {
    choice unused;
    return prior ? choose(prior, &unused, err) : CREDO_OK;
}

credo_status cr_posterior_solve(cr_regression *regression, cr_arena *arena,
                                const cr_posterior **out, credo_error *err) {
    static const credo_prior DEFAULT = CREDO_INIT(credo_prior);
    const cr_moments *moments = regression->moments;
    if (!regression->prior) regression->prior = &DEFAULT;
    choice chosen;
    CR_TRY(choose(regression->prior, &chosen, err));
    if (!(moments->rows > 0)) return cr_fail(err, CREDO_ESINGULAR, "there are no rows to fit");
    cr_posterior *posterior = CR_NEW(arena, cr_posterior, 1);
    if (!posterior) return cr_no_memory(err);
    posterior->prior = chosen.kind->name;
    posterior->log_evidence = posterior->log_bayes_factor = NAN;
    posterior->response_scale2 = cr_moment(moments, moments->p, moments->p, true).hi /
                                 fmax(moments->rows - 1, fmin(moments->rows, 1));
    CR_TRY(chosen.kind->solve(regression, chosen.values, arena, posterior, err));
    if (regression->prior->noise_sd > 0)
        cr_posterior_show(posterior, "noise_sd", regression->prior->noise_sd);
    *out = posterior;
    return CREDO_OK;
}

credo_status cr_regression_least_squares(cr_regression *regression, cr_arena *arena,
                                         credo_error *err) {
    if (regression->least_squares) return CREDO_OK;
    cr_least_squares *fit = CR_NEW(arena, cr_least_squares, 1);
    if (!fit) return cr_no_memory(err);
    CR_TRY(cr_least_squares_solve(regression->moments, regression->intercept, arena, fit, err));
    regression->least_squares = fit;
    return CREDO_OK;
}

double cr_posterior_log_bayes_factor(const cr_posterior *posterior,
                                     const cr_regression *regression) {
    const credo_prior *prior = regression->prior;
    bool plain =
        posterior->prior == cr_flat_prior.name && !prior->coef.count && prior->noise_sd == 0;
    if (!plain) return posterior->log_bayes_factor;
    const cr_least_squares *fit = regression->least_squares;
    double rows = regression->moments->rows, total = fit->explained + fit->residual;
    return cr_jzs_log_bayes_factor(rows, rows - regression->intercept, (double)fit->rank,
                                   fit->explained / total, fit->residual / total);
}
