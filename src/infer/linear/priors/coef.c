#include "infer/linear/priors/coef.h"

#include "infer/linear/mixture.h"
#include "infer/spec.h"

#include <string.h>

static const char INTERCEPT[] = "(Intercept)";

/* A name may hold '=', as in poly(x, 2, raw=TRUE)[1], and so may the brackets of the prior. */
static const char *find_separator(const char *text) {
    const char *at = strrchr(text, '(');
    while (at && at > text && *at != '=') at--;
    return at && at > text ? at : NULL;
}

static credo_status parse(const char *text, cr_arena *arena, cr_belief *out, credo_error *err) {
    static const char *const PARAMETERS[] = {"mean", "sd", NULL};
    const char *separator = find_separator(text);
    cr_spec spec = {.name = ""};
    double values[2] = {NAN, NAN};
    if (separator) CR_TRY(cr_spec_parse(separator + 1, arena, &spec, err));
    if (strcmp(spec.name, "normal") == 0) CR_TRY(cr_spec_bind(&spec, PARAMETERS, values, err));
    if (!separator || isnan(values[0]) || !(values[1] > 0))
        return cr_fail(err, CREDO_EARG,
                       "cannot use --coef '%.200s'; give a coefficient's name, a mean and a "
                       "positive sd, such as 'x=normal(2, 0.1)'",
                       text);
    const char *name = text + strspn(text, " \t`");
    while (separator > name && strchr(" \t`", separator[-1])) separator--;
    *out = (cr_belief){values[0], values[1],
                       cr_arena_printf(arena, "%.*s", (int)(separator - name), name)};
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

credo_status cr_coef_check(credo_strings coef, credo_error *err) {
    cr_arena scratch = {0};
    cr_belief unused;
    credo_status status = CREDO_OK;
    for (size_t i = 0; i < coef.count && status == CREDO_OK; i++)
        status = parse(coef.items[i], &scratch, &unused, err);
    cr_arena_free(&scratch);
    return status;
}

static credo_status read_beliefs(const cr_regression *regression, cr_arena *arena,
                                 cr_belief *beliefs, credo_error *err) {
    size_t p = regression->moments->p, first = !regression->intercept;
    const char **names = CR_NEW(arena, const char *, p + 1);
    if (!names) return cr_no_memory(err);
    for (size_t c = 0; c <= p; c++) {
        names[c] = c ? regression->names[c - 1] : INTERCEPT;
        beliefs[c].sd = INFINITY;
    }
    credo_strings coef = regression->prior->coef, known = {names + first, p + 1 - first};
    for (size_t i = 0; i < coef.count; i++) {
        cr_belief belief;
        size_t index;
        CR_TRY(parse(coef.items[i], arena, &belief, err));
        CR_TRY(cr_choose("coefficient", belief.name, known, &index, err));
        if (beliefs[first + index].name)
            return cr_fail(err, CREDO_EARG, "--coef gives '%.200s' two priors; keep one",
                           belief.name);
        beliefs[first + index] = belief;
    }
    return CREDO_OK;
}

static credo_status solve(const cr_regression *regression, const cr_moments *moments,
                          const cr_belief *beliefs, cr_arena *arena, cr_posterior *out,
                          credo_error *err) {
    cr_mixture_prior prior = {.noise_sd = regression->prior->noise_sd};
    cr_spectrum spectrum;
    double mode;
    CR_TRY(cr_spectrum_solve(moments, regression->intercept, beliefs, true, arena, &spectrum, err));
    /* If the coefficients can fit any response exactly, nothing keeps the noise from zero. */
    double df = spectrum.df - (spectrum.residual == 0 ? (double)spectrum.informed : 0);
    if (prior.noise_sd == 0) CR_TRY(cr_require_df(moments, df, err));
    CR_TRY(cr_mixture_posterior(&spectrum, &prior, arena, out, &mode, err));
    if (spectrum.count > spectrum.shrunk + spectrum.flat_intercept) out->log_evidence = NAN;
    return CREDO_OK;
}

static credo_status solve_null(const cr_regression *regression, const cr_moments *moments,
                               const double *values, cr_arena *arena, cr_posterior *out,
                               credo_error *err) {
    cr_belief intercept = {values[0], values[1], NULL};
    return solve(regression, moments, &intercept, arena, out, err);
}

credo_status cr_coef_posterior(const cr_regression *regression, cr_arena *arena, cr_posterior *out,
                               credo_error *err) {
    cr_belief *beliefs = CR_NEW(arena, cr_belief, regression->moments->p + 1);
    if (!beliefs) return cr_no_memory(err);
    CR_TRY(read_beliefs(regression, arena, beliefs, err));
    CR_TRY(solve(regression, regression->moments, beliefs, arena, out, err));
    out->beliefs = beliefs;
    return cr_compare_with_null(solve_null, regression, (double[]){beliefs[0].mean, beliefs[0].sd},
                                out, err);
}
