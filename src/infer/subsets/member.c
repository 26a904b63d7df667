#include "infer/subsets/member.h"

#include "base/error.h"
#include "math/matrix.h"

static void shrink(const cr_space *space, cr_member *member) {
    const cr_least_squares *fit = &member->fit;
    double total = fit->residual + fit->explained;
    double u = fmax(fit->residual / total, space->scorer.least_unexplained);
    cr_score score = space->kernels->score(&space->scorer, u, fit->rank);
    double t = member->t = score.t, unit = total / (space->df - 2);
    member->t_variance = fmax(score.t_squared - t * t, 0);
    member->noise_variance = unit * (u + t * (1 - u));
    member->spread = unit * (u * (1 - t) + (t - score.t_squared) * (1 - u));

    size_t k = member->width;
    for (size_t j = 0; j < k; j++) {
        const double *root = fit->curve.root + j * k + j;
        double slope = fit->curve.slopes[j];
        member->means[j + 1] = (1 - t) * slope;
        member->sds[j + 1] =
            sqrt(member->spread * cr_dot(k - j, root, root) + member->t_variance * slope * slope);
    }
    double lever = fit->curve.level - fit->intercept, level_scale2 = fit->curve.level_scale2;
    member->means[0] = fit->intercept + t * lever;
    member->sds[0] = sqrt(member->noise_variance * level_scale2 +
                          member->spread * (fit->intercept_scale2 - level_scale2) +
                          member->t_variance * lever * lever);
}

static credo_status fit_model(const cr_space *space, const uint64_t *model, cr_arena *scratch,
                              cr_arena *arena, cr_member *out, credo_error *err) {
    size_t *places = CR_NEW(scratch, size_t, space->fixed + space->room);
    if (!places) return cr_no_memory(err);
    size_t k = cr_model_places(space, model, places);
    *out = (cr_member){
        .width = k, .columns = CR_NEW(arena, size_t, k), .means = CR_NEW(arena, double, 2 * k + 2)};
    if (arena->failed) return cr_no_memory(err);
    out->sds = out->means + k + 1;
    for (size_t j = 0; j < k; j++) out->columns[j] = space->columns[places[j]];
    cr_moments moments;
    CR_TRY(cr_space_moments(space, places, k, scratch, &moments, err));
    return cr_least_squares_solve(&moments, space->selection.intercept, arena, &out->fit, err);
}

credo_status cr_member_solve(const cr_space *space, const uint64_t *model, cr_arena *arena,
                             cr_member *out, credo_error *err) {
    cr_arena scratch = {0};
    credo_status status = fit_model(space, model, &scratch, arena, out, err);
    cr_arena_free(&scratch);
    if (status == CREDO_OK) shrink(space, out);
    return status;
}

ptrdiff_t cr_member_find(const cr_member *member, size_t index) {
    for (size_t j = 0; j < member->width; j++)
        if (member->columns[j] + 1 == index) return (ptrdiff_t)j + 1;
    return index ? -1 : 0;
}

/* From the beta distribution with its mean and variance. Those two alone decide the mean and
 * covariance of the slopes, so the draws have both exactly. */
static double draw_t(const cr_member *member, cr_random *random) {
    double t = member->t, size = t * (1 - t) / member->t_variance - 1;
    if (!(size > 0 && isfinite(size))) return t;
    double part = cr_random_gamma(random, t * size), rest = cr_random_gamma(random, (1 - t) * size);
    return part > 0 ? part / (part + rest) : 0;
}

double cr_member_draw(const cr_member *member, double df, cr_random *random, double *scratch,
                      double *slopes) {
    const cr_least_squares *fit = &member->fit;
    size_t k = member->width;
    double t = draw_t(member, random);
    double noise_sd =
        sqrt((fit->residual + t * fit->explained) / 2 / cr_random_gamma(random, df / 2));
    for (size_t j = 0; j < k; j++) scratch[j] = noise_sd * sqrt(1 - t) * cr_random_normal(random);
    for (size_t j = 0; j < k; j++)
        slopes[member->columns[j]] = (1 - t) * fit->curve.slopes[j] +
                                     cr_dot(k - j, fit->curve.root + j * k + j, scratch + j);
    return noise_sd;
}
