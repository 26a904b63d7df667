#include "infer/linear/student.h"

#include "math/special.h"

#include <string.h>

typedef struct {
    double location, scale2;
} intercept;

double cr_mean_noise_sd(double df, double scale2) {
    if (isinf(df) || scale2 == 0) return sqrt(scale2);
    return df > 1 ? sqrt(scale2 * df / 2) * cr_gamma_ratio((df - 1) / 2, 0.5) : INFINITY;
}

cr_estimate cr_noise_estimate(double df, double scale2, double tail) {
    double scale = sqrt(scale2);
    cr_estimate noise = {cr_mean_noise_sd(df, scale2), NAN, NAN, scale, scale, NAN};
    if (isinf(df) || scale == 0) return noise;
    noise.lower *= sqrt(df / 2 / cr_gamma_upper_quantile(df / 2, tail));
    noise.upper *= sqrt(df / 2 / cr_gamma_quantile(df / 2, tail));
    return noise;
}

static void estimates(const cr_posterior *posterior, double level, cr_estimate *coefficients,
                      cr_estimate *noise_sd) {
    const cr_curve *curve = &posterior->curve;
    const intercept *first = posterior->detail;
    double df = posterior->df, tail = (1 - level) / 2, quantile = -cr_t_quantile(df, tail);
    coefficients[0] = cr_t_estimate(first->location, sqrt(first->scale2), df, quantile);
    for (size_t j = 0; j < curve->p; j++) {
        double scale = sqrt(cr_curve_slope_scale2(curve, j));
        coefficients[j + 1] = cr_t_estimate(curve->slopes[j], scale, df, quantile);
    }
    if (noise_sd) *noise_sd = cr_noise_estimate(df, posterior->noise_scale2, tail);
}

static void draw(const cr_posterior *posterior, cr_random *random, double *scratch, double *level,
                 double *slopes, double *noise_sd) {
    const cr_curve *curve = &posterior->curve;
    double shape = posterior->df / 2;
    double stretch = isinf(shape) ? 1 : sqrt(shape / cr_random_gamma(random, shape));
    *noise_sd = stretch * sqrt(posterior->noise_scale2);
    *level = curve->level + stretch * sqrt(curve->level_scale2) * cr_random_normal(random);
    memcpy(slopes, curve->slopes, curve->p * sizeof *slopes);
    cr_curve_add_noise(curve, stretch, random, scratch, slopes);
}

static credo_status conditional(cr_posterior *copy, cr_arena *arena, const char **held,
                                credo_error *err) {
    (void)arena, (void)err;
    *held = copy->prior == cr_flat_prior.name ? NULL : "the prior, as it was set on all the rows";
    return CREDO_OK;
}

static const cr_posterior_methods METHODS = {estimates, draw, cr_posterior_describe, conditional};

credo_status cr_student_posterior(const cr_student *student, cr_arena *arena, cr_posterior *out,
                                  credo_error *err) {
    const cr_least_squares *fit = student->fit;
    intercept *first = CR_NEW(arena, intercept, 1);
    if (arena->failed) return cr_no_memory(err);

    cr_noise_prior noise = student->noise;
    out->df = noise.sd > 0 ? INFINITY : student->df + 2 * noise.shape;
    out->noise_scale2 =
        noise.sd > 0 ? noise.sd * noise.sd : (student->squares + 2 * noise.rate) / out->df;
    if (out->noise_scale2 == 0) out->note = CR_EXACT_FIT_NOTE;

    double kept = student->shrinkage, scale = sqrt(kept * out->noise_scale2);
    CR_TRY(cr_curve_scale(&fit->curve, kept, scale, arena, &out->curve, err));
    out->curve.level_scale2 *= out->noise_scale2;
    first->location = kept * fit->intercept + (1 - kept) * fit->curve.level;
    first->scale2 =
        out->noise_scale2 * (kept * fit->intercept_scale2 + (1 - kept) * fit->curve.level_scale2);
    out->aliases = fit->aliases;
    out->methods = &METHODS;
    out->detail = first;
    return CREDO_OK;
}
