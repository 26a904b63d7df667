#include "infer/sparse/standard.h"

#include "base/error.h"

credo_status cr_standardise(const cr_moments *moments, bool intercept, cr_arena *arena,
                            cr_standard *out, credo_error *err) {
    size_t p = moments->p;
    double *rows = CR_NEW(arena, double, (p + 1) * p), *norms = CR_NEW(arena, double, p);
    if (arena->failed) return cr_no_memory(err);
    cr_least_squares fit;
    CR_TRY(cr_least_squares_factor(moments, intercept, arena, &fit, rows, err));
    size_t varying = 0;
    for (size_t j = 0; j < p; j++) {
        norms[j] = cr_column_scale(moments, j, intercept) * sqrt(moments->rows);
        varying += norms[j] > 0;
    }
    for (double *row = rows; row < rows + fit.rank * (p + 1); row += p + 1)
        for (size_t j = 0; j < p; j++) row[j] = norms[j] > 0 ? row[j] / norms[j] : 0;
    *out = (cr_standard){.moments = moments,
                         .intercept = intercept,
                         .p = p,
                         .varying = varying,
                         .rank = fit.rank,
                         .df = moments->rows - intercept,
                         .rows = rows,
                         .norms = norms,
                         .residual = fit.residual,
                         .total = fit.residual + fit.explained,
                         .least_squares = fit};
    return CREDO_OK;
}

double cr_unstandardise(const cr_standard *standard, const double *coefficients, double *slopes) {
    const cr_dd *mean = standard->moments->mean;
    cr_dd intercept = mean[standard->p];
    for (size_t j = 0; j < standard->p; j++) {
        slopes[j] = standard->norms[j] > 0 ? coefficients[j] / standard->norms[j] : 0;
        if (slopes[j] != 0)
            intercept = cr_dd_sub(intercept, cr_dd_mul(cr_dd_of(slopes[j]), mean[j]));
    }
    return standard->intercept ? intercept.hi : 0;
}
