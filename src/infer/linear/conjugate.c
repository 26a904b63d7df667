#include "infer/linear/conjugate.h"

#include "infer/linear/student.h"

static void add_to(cr_moments *m, size_t i, size_t j, cr_dd value) {
    cr_dd *entry = cr_scatter_at(m, i, j);
    *entry = cr_dd_add(*entry, value);
}

/* The intercept's prior is a row whose columns are zero and whose response is the prior mean. */
static void add_intercept_row(cr_moments *m, const cr_conjugate *prior) {
    size_t p = m->p;
    cr_dd total = cr_two_sum(m->rows, prior->penalty), kept = cr_dd_div(cr_dd_of(m->rows), total);
    cr_dd weight = cr_dd_mul(kept, cr_dd_of(prior->penalty));
    m->mean[p] = cr_dd_sub(m->mean[p], cr_dd_of(prior->mean));
    const cr_pattern *pattern = m->pattern;
    for (size_t a = 0; a <= p; a++) {
        size_t i = pattern ? pattern->places[a].column : a;
        cr_dd weighted = cr_dd_mul(weight, m->mean[i]);
        for (size_t b = 0; b <= a; b++) {
            /* The scatter between blocks follows from the means, as the row is in none. */
            if (pattern && b == pattern->border) b = pattern->places[a].first;
            size_t j = pattern ? pattern->places[b].column : b;
            add_to(m, i, j, cr_dd_mul(weighted, m->mean[j]));
        }
    }
    for (size_t i = 0; i <= p; i++) m->mean[i] = cr_dd_mul(kept, m->mean[i]);
    m->mean[p] = cr_dd_add(m->mean[p], cr_dd_of(prior->mean));
    m->rows = total.hi;
    m->rows_rest = total.lo;
}

static credo_status penalised_fit(const cr_moments *moments, const cr_conjugate *prior,
                                  cr_arena *arena, cr_least_squares *fit, credo_error *err) {
    size_t p = moments->p;
    cr_arena scratch = {0};
    cr_moments m;
    credo_status status = cr_moments_copy(moments, false, &scratch, &m, err);
    if (status == CREDO_OK) {
        if (prior->shrink_intercept) add_intercept_row(&m, prior);
        cr_dd pull = cr_two_product(prior->penalty, prior->mean);
        for (size_t j = 0; j < p; j++) {
            add_to(&m, j, j, cr_dd_of(prior->penalty));
            add_to(&m, p, j, pull);
            add_to(&m, p, p, cr_dd_mul(pull, cr_dd_of(prior->mean)));
        }
        status = cr_least_squares_solve(&m, prior->intercept, arena, fit, err);
    }
    cr_arena_free(&scratch);
    return status;
}

credo_status cr_conjugate_posterior(const cr_moments *moments, const cr_conjugate *prior,
                                    cr_arena *arena, cr_posterior *out, credo_error *err) {
    if (!isnormal(prior->penalty) || !isfinite(prior->penalty * prior->mean * prior->mean))
        return cr_fail(err, CREDO_EARG,
                       "the prior's values are too large or too small to compute with");
    bool flat_intercept = prior->intercept && !prior->shrink_intercept;
    double df = moments->rows - flat_intercept;
    if (prior->noise.sd == 0) CR_TRY(cr_require_df(moments, df + 2 * prior->noise.shape, err));
    cr_least_squares fit;
    CR_TRY(penalised_fit(moments, prior, arena, &fit, err));
    double log_determinant = fit.log_determinant - (double)fit.rank * log(prior->penalty);
    if (prior->shrink_intercept) log_determinant += log1p(moments->rows / prior->penalty);
    out->log_evidence = cr_noise_log_evidence(prior->noise, df, fit.residual) +
                        cr_rows_log_evidence(moments, flat_intercept) - log_determinant / 2;
    return cr_student_posterior(&(cr_student){&fit, 1, prior->noise, df, fit.residual}, arena, out,
                                err);
}
