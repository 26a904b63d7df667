#include "infer/linear/conjugate.h"

#include "base/error.h"
#include "infer/linear/student.h"

static void add_to(cr_moments *m, size_t i, size_t j, cr_dd value) {
    cr_dd *entry = cr_scatter_at(m, i, j);
    *entry = cr_dd_add(*entry, value);
}

/* The intercept's prior is a row whose columns are zero and whose response is the prior mean. */
static credo_status add_intercept_row(cr_moments *m, const cr_conjugate *prior, cr_arena *scratch,
                                      credo_error *err) {
    cr_dd *row = CR_NEW(scratch, cr_dd, m->p + 1);
    if (!row) return cr_no_memory(err);
    row[m->p] = cr_dd_of(prior->mean);
    cr_moments_join(m, cr_dd_of(prior->penalty), row);
    return CREDO_OK;
}

static credo_status penalised_fit(const cr_moments *moments, const cr_conjugate *prior,
                                  cr_arena *arena, cr_least_squares *fit, credo_error *err) {
    size_t p = moments->p;
    cr_arena scratch = {0};
    cr_moments m;
    credo_status status = cr_moments_copy(moments, false, &scratch, &m, err);
    if (status == CREDO_OK && prior->shrink_intercept)
        status = add_intercept_row(&m, prior, &scratch, err);
    if (status == CREDO_OK) {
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
