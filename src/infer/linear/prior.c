#include "infer/linear/prior.h"

#include "math/special.h"

const char CR_EXACT_FIT_NOTE[] =
    "The model fits the response exactly, so the noise is estimated as zero and the intervals "
    "allow for none. If there is noise, give its size with --noise-sd.";

void cr_posterior_show(cr_posterior *posterior, const char *name, double value) {
    for (size_t i = 0; i < CR_COUNT(posterior->values); i++) {
        if (posterior->values[i].name) continue;
        posterior->values[i] = (cr_prior_value){name, value};
        return;
    }
}

static json_t *describe_beliefs(const cr_belief *beliefs, size_t count) {
    json_t *array = json_array();
    for (const cr_belief *b = beliefs; b < beliefs + count; b++)
        if (b->name)
            cr_json_append(&array,
                           json_pack("{ss sf sf}", "name", b->name, "mean", b->mean, "sd", b->sd));
    return array;
}

void cr_posterior_describe(const cr_posterior *posterior, json_t **record) {
    json_t *prior = json_incref(json_object_get(*record, "prior"));
    for (size_t i = 0; i < CR_COUNT(posterior->values) && posterior->values[i].name; i++)
        cr_json_set(&prior, posterior->values[i].name, cr_json_number(posterior->values[i].value));
    if (posterior->beliefs)
        cr_json_set(&prior, "coef", describe_beliefs(posterior->beliefs, posterior->curve.p + 1));
    cr_json_set(record, "prior", prior);
    if (!posterior->note) return;
    json_t *notes = json_incref(json_object_get(*record, "notes"));
    if (!notes) notes = json_array();
    cr_json_append(&notes, json_string(posterior->note));
    cr_json_set(record, "notes", notes);
}

double cr_noise_log_evidence(cr_noise_prior noise, double df, double squares) {
    if (noise.sd > 0)
        return -df * (log(2 * M_PI) / 2 + log(noise.sd)) - squares / noise.sd / noise.sd / 2;
    double shape = noise.shape + df / 2, rate = noise.rate + squares / 2;
    double constant =
        noise.rate > 0 ? noise.shape * log(noise.rate) - cr_log_gamma(noise.shape) : 0;
    return constant + cr_log_gamma(shape) - shape * log(rate) - df / 2 * log(2 * M_PI);
}

double cr_rows_log_evidence(const cr_moments *moments, bool flat_intercept) {
    return (moments->log_weights - (flat_intercept ? log(moments->rows) : 0)) / 2;
}

credo_status cr_compare_with_null(cr_solver solve, const cr_regression *regression,
                                  const double *values, cr_posterior *out, credo_error *err) {
    if (isnan(out->log_evidence)) return CREDO_OK;
    cr_moments response = *regression->moments;
    response.mean += response.p;
    response.scatter = cr_scatter_at(&response, response.p, response.p);
    response.pattern = NULL;
    response.p = 0;
    cr_arena scratch = {0};
    cr_posterior null = {0};
    credo_status status = solve(regression, &response, values, &scratch, &null, NULL);
    cr_arena_free(&scratch);
    if (status == CREDO_OK) out->log_bayes_factor = out->log_evidence - null.log_evidence;
    return status == CREDO_ENOMEM ? cr_no_memory(err) : CREDO_OK;
}

credo_status cr_require_df(const cr_moments *moments, double df, credo_error *err) {
    if (df > 0) return CREDO_OK;
    return cr_fail(err, CREDO_ESINGULAR,
                   "too few rows (%g) to estimate the noise as well as the coefficients; add rows, "
                   "%sgive the noise with --noise-sd, or use a proper prior such as "
                   "--prior 'normal(alpha=1,beta=1)'",
                   moments->rows, moments->rows > 1 ? "use --prior ridge, " : "");
}
