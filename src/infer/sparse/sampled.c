#include "infer/sparse/sampled.h"

#include "infer/sparse/path.h"
#include "math/matrix.h"

#include <string.h>

static const char UNMIXED_NOTE[] =
    "The sampler reached its limit before its chains agreed, so the figures are rough. Give "
    "lambda or --noise-sd, or use --prior ridge.";

/* Vectors of p + 1 have the intercept first. */
typedef struct {
    cr_lasso_model model;
    cr_lasso_draws draws; /* Its coefficients are standardised, and skip constant columns. */
    double *intercepts;   /* CR_DRAWS. */
    double *norms;        /* p. */
    double *means, *sds, *map;
    double level_sd; /* For a noise sd of 1. */
    double map_penalty;
} sampled;

static cr_estimate estimate_of(const double *draws, double unit, double level) {
    double tail = (1 - level) / 2;
    return (cr_estimate){.mean = NAN,
                         .sd = NAN,
                         .map = NAN,
                         .lower = cr_draws_quantile(draws, tail) / unit,
                         .upper = cr_draws_quantile(draws, 1 - tail) / unit,
                         .p_positive = 1 - cr_draws_share_below(draws, 0)};
}

static void estimates(const cr_posterior *posterior, double level, cr_estimate *coefficients,
                      cr_estimate *noise_sd) {
    const sampled *self = posterior->detail;
    for (size_t j = 0, k = 0; j <= posterior->curve.p; j++) {
        cr_estimate *e = &coefficients[j];
        *e = (cr_estimate){0};
        if (j && self->norms[j - 1] == 0) continue;
        *e = j ? estimate_of(self->draws.coefficients + k++ * CR_DRAWS, self->norms[j - 1], level)
               : estimate_of(self->intercepts, 1, level);
        e->mean = self->means[j];
        e->sd = self->sds[j];
        e->map = self->map[j];
    }
    if (!noise_sd) return;
    *noise_sd = estimate_of(self->draws.noise_sd, 1, level);
    noise_sd->mean = posterior->df > 1 ? cr_draws_mean(self->draws.noise_sd) : INFINITY;
}

/* A step from a kept draw is again a posterior draw, and repeats no other. */
static void draw(const cr_posterior *posterior, cr_random *random, double *scratch, double *level,
                 double *slopes, double *noise_sd) {
    const sampled *self = posterior->detail;
    size_t i = cr_random_bits(random) % CR_DRAWS, k = self->model.p;
    cr_lasso_chain chain = {.random = *random,
                            .noise_sd = self->draws.noise_sd[i],
                            .lambda = self->draws.lambda[i],
                            .coefficients = slopes};
    chain.offsets = scratch;
    chain.weights = scratch + k;
    for (size_t j = 0; j < k; j++) slopes[j] = self->draws.coefficients[j * CR_DRAWS + i];
    cr_gibbs_refresh(&self->model, &chain);
    *random = chain.random;
    for (size_t j = posterior->curve.p; j-- > 0;)
        slopes[j] = self->norms[j] > 0 ? slopes[--k] / self->norms[j] : 0;
    *noise_sd = chain.noise_sd;
    *level = posterior->curve.level + self->level_sd * *noise_sd * cr_random_normal(random);
}

static void describe(const cr_posterior *posterior, json_t **record) {
    const sampled *self = posterior->detail;
    const cr_lasso_draws *draws = &self->draws;
    if (self->model.learn) {
        cr_estimate lambda = estimate_of(draws->lambda, 1, cr_json_get(*record, "level"));
        cr_json_set(record, "lambda",
                    json_pack("{sf sf sf}", "median", cr_draws_quantile(draws->lambda, 0.5),
                              "lower", lambda.lower, "upper", lambda.upper));
    }
    cr_json_extend(record, json_pack("{so s{si si si so so}}", "map_penalty",
                                     cr_json_number(self->map_penalty), "sampler", "chains",
                                     CR_CHAINS, "draws", CR_DRAWS, "thinning", (int)draws->thinning,
                                     "r_hat", cr_json_number(draws->worst.r_hat), "effective_size",
                                     cr_json_number(round(draws->worst.effective_size))));
    cr_posterior_describe(posterior, record);
}

static const cr_posterior_methods METHODS = {
    .estimates = estimates, .draw = draw, .describe = describe};

/* The weights that make second moments of the draws the squared scales of a t. With very few rows
 * plain moments are unstable or infinite, so each draw is weighed by its chi-squared variable. */
static void weigh_draws(const sampled *self, double df, double *weights) {
    double plain = 1 / pow(cr_t_spread(df), 2);
    for (size_t i = 0; i < CR_DRAWS; i++)
        weights[i] = df > 4 ? plain
                            : cr_ridge_squares(&self->model, self->draws.lambda[i]) / df /
                                  pow(self->draws.noise_sd[i], 2);
}

static double weighted_mean(const double *draws, const double *weights) {
    double sum = 0, total = 0;
    for (size_t i = 0; i < CR_DRAWS; i++) {
        sum += weights[i] * (draws[i] - draws[0]);
        total += weights[i];
    }
    return draws[0] + sum / total;
}

/* The k x k root of the standardised coefficients' scale matrix. It is factored along the axes,
 * where it is nearly diagonal, so that narrow directions keep their digits. */
static credo_status find_root(const sampled *self, const double *means, const double *weights,
                              cr_arena *scratch, double *root, credo_error *err) {
    enum { BLOCK = CR_CHAIN_DRAWS / 4 };
    size_t k = self->model.p;
    double *centred = CR_NEW(scratch, double, BLOCK *k), *along = CR_NEW(scratch, double, BLOCK *k);
    double *scale = CR_NEW(scratch, double, k *k), *floors = CR_NEW(scratch, double, k);
    if (scratch->failed) return cr_no_memory(err);
    for (size_t first = 0; first < CR_DRAWS; first += BLOCK) {
        for (size_t i = 0; i < BLOCK; i++) {
            const double *values = self->draws.coefficients + first + i;
            double factor = sqrt(weights[first + i] / CR_DRAWS);
            for (size_t j = 0; j < k; j++)
                centred[i * k + j] = factor * (values[j * CR_DRAWS] - means[j]);
        }
        cr_multiply(BLOCK, k, k, centred, false, self->model.transposed, false, along);
        cr_multiply(k, k, BLOCK, along, true, along, false, root);
        cr_add_multiple(k * k, 1, root, scale);
    }
    for (size_t j = 0; j < k; j++) floors[j] = 1e-12 * scale[j * k + j];
    cr_cholesky_skipping(k, scale, floors, 1);
    for (size_t j = 0; j < k; j++) memset(scale + j * k, 0, j * sizeof *scale);
    cr_multiply(k, k, k, self->model.transposed, false, scale, true, root);
    return CREDO_OK;
}

/* The t with the draws' mean and variance, which predictions use. */
static credo_status fit_curve(sampled *self, const cr_standard *standard, cr_arena *scratch,
                              cr_posterior *out, credo_error *err) {
    size_t p = standard->p, k = self->model.p;
    double *weights = CR_NEW(scratch, double, CR_DRAWS), *means = CR_NEW(scratch, double, k);
    double *root = CR_NEW(scratch, double, k *k), *work = CR_NEW(scratch, double, p);
    if (scratch->failed) return cr_no_memory(err);
    weigh_draws(self, out->df, weights);
    for (size_t j = 0; j < k; j++)
        means[j] = weighted_mean(self->draws.coefficients + j * CR_DRAWS, weights);
    CR_TRY(find_root(self, means, weights, scratch, root, err));
    for (size_t i = 0; i < CR_DRAWS; i++)
        out->noise_scale2 += weights[i] * pow(self->draws.noise_sd[i], 2) / CR_DRAWS;
    if (self->model.noise_sd > 0) out->noise_scale2 = pow(self->model.noise_sd, 2);

    cr_curve *curve = &out->curve;
    curve->level_scale2 = out->noise_scale2 * self->level_sd * self->level_sd;
    for (size_t j = 0, from = 0; j < p; j++) {
        if (self->norms[j] == 0) continue;
        cr_add_multiple(k, 1 / self->norms[j], root + from * k, curve->root + j * p);
        curve->slopes[j] = means[from++];
    }
    self->means[0] = cr_unstandardise(standard, curve->slopes, curve->slopes);
    for (size_t j = 0; j <= p; j++)
        self->sds[j] = cr_t_spread(out->df) * sqrt(j ? cr_curve_slope_scale2(curve, j - 1)
                                                     : cr_curve_intercept_scale2(curve, work));
    return CREDO_OK;
}

static void draw_intercepts(sampled *self, const cr_curve *curve, uint64_t seed) {
    cr_random random = cr_random_stream(seed, UINT64_MAX);
    for (size_t i = 0; i < CR_DRAWS; i++)
        self->intercepts[i] =
            curve->level + self->level_sd * self->draws.noise_sd[i] * cr_random_normal(&random);
    for (size_t j = 0, k = 0; j < curve->p; j++)
        if (self->norms[j] > 0)
            cr_add_multiple(CR_DRAWS, -curve->centre[j] / self->norms[j],
                            self->draws.coefficients + k++ * CR_DRAWS, self->intercepts);
}

static credo_status summarise(sampled *self, const cr_regression *regression,
                              const cr_standard *standard, cr_arena *scratch, cr_posterior *out,
                              credo_error *err) {
    CR_TRY(fit_curve(self, standard, scratch, out, err));
    draw_intercepts(self, &out->curve, regression->prior->seed);
    /* Given lambda and the noise, the posterior's peak is the lasso at their product. */
    double lambda = cr_draws_quantile(self->draws.lambda, 0.5);
    self->map_penalty = lambda * cr_draws_quantile(self->draws.noise_sd, 0.5);
    cr_path_point *lasso;
    CR_TRY(cr_lasso_path(standard, &self->map_penalty, regression->run, scratch, &lasso, err));
    self->map[0] = cr_unstandardise(standard, lasso->coefficients, self->map + 1);
    cr_posterior_show(out, "lambda", lambda);
    if (!self->draws.mixed) out->note = UNMIXED_NOTE;
    return CREDO_OK;
}

credo_status cr_sampled_posterior(const cr_regression *regression, const cr_standard *standard,
                                  const cr_lasso_model *model, cr_arena *arena, cr_posterior *out,
                                  credo_error *err) {
    size_t p = standard->p;
    sampled *self = CR_NEW(arena, sampled, 1);
    if (!self) return cr_no_memory(err);
    *self = (sampled){.model = *model,
                      .intercepts = CR_NEW(arena, double, CR_DRAWS),
                      .norms = cr_arena_copy(arena, standard->norms, p, sizeof(double)),
                      .means = CR_NEW(arena, double, p + 1),
                      .sds = CR_NEW(arena, double, p + 1),
                      .map = CR_NEW(arena, double, p + 1),
                      .level_sd = sqrt(standard->least_squares.curve.level_scale2)};
    const cr_curve *fitted = &standard->least_squares.curve;
    out->curve = (cr_curve){.p = p,
                            .level = fitted->level,
                            .centre = cr_arena_copy(arena, fitted->centre, p, sizeof(double)),
                            .root = CR_NEW(arena, double, p *p)};
    if (arena->failed) return cr_no_memory(err);
    out->curve.slopes = self->means + 1;
    out->df = model->noise_sd > 0 ? INFINITY : model->df;
    out->methods = &METHODS;
    out->detail = self;
    CR_TRY(
        cr_run_chains(model, regression->prior->seed, regression->run, arena, &self->draws, err));
    cr_arena scratch = {0};
    credo_status status = summarise(self, regression, standard, &scratch, out, err);
    cr_arena_free(&scratch);
    return status;
}
