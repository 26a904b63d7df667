#include "infer/subsets/member.h"

#include "base/error.h"
#include "math/matrix.h"

/* How far a coefficient's mean moves as t goes from 0 to 1. */
static double pull(const cr_least_squares *fit, size_t at) {
    return at ? -fit->curve.slopes[at - 1] : fit->curve.level - fit->intercept;
}

static void shrink(const cr_space *space, cr_member *member) {
    const cr_least_squares *fit = &member->fit;
    double total = fit->residual + fit->explained;
    member->residual = fmax(fit->residual, space->scorer.least_unexplained * total);
    cr_score score = space->kernels->score(&space->scorer, member->residual / total, fit->rank);
    double t = member->t = score.t;
    member->t_variance = fmax(score.t_squared - t * t, 0);
    member->noise_variance = (member->residual + t * fit->explained) / (space->df - 2);
    member->spread =
        (member->residual * (1 - t) + (t - score.t_squared) * fit->explained) / (space->df - 2);
    member->means[0] = fit->intercept + t * pull(fit, 0);
    for (size_t j = 0; j < member->width; j++)
        member->means[j + 1] = (1 - t) * fit->curve.slopes[j];
}

static credo_status fit_model(const cr_space *space, const uint64_t *model, cr_arena *scratch,
                              cr_arena *arena, cr_member *out, credo_error *err) {
    size_t *places = CR_NEW(scratch, size_t, space->fixed + space->room);
    if (!places) return cr_no_memory(err);
    size_t k = cr_model_places(space, model, places);
    *out = (cr_member){
        .width = k, .columns = CR_NEW(arena, size_t, k), .means = CR_NEW(arena, double, k + 1)};
    if (arena->failed) return cr_no_memory(err);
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

/* The parts are Gauss's two-point rule for the beta distribution with the mean and variance of t.
 */
size_t cr_member_parts(const cr_member *member, size_t at, double df, cr_part *parts) {
    const cr_least_squares *fit = &member->fit;
    const double *root = at ? fit->curve.root + (at - 1) * (member->width + 1) : NULL;
    double unshrunk = at ? 0 : fit->curve.level_scale2;
    double shrunk =
        at ? cr_dot(member->width - at + 1, root, root) : fit->intercept_scale2 - unshrunk;
    if (!(shrunk + unshrunk > 0)) return 0;
    double mean = member->t, sd = sqrt(member->t_variance);
    size_t count = sd > 0 ? 2 : 1;
    double half_skew = sd > 0 ? (1 - 2 * mean) * sd / (mean * (1 - mean) + sd * sd) : 0;
    double reach = sqrt(1 + half_skew * half_skew);
    for (size_t i = 0; i < count; i++) {
        double side = i ? 1 : -1, step = sd * (half_skew + side * reach);
        double t = fmin(fmax(mean + step, 0), 1);
        double noise_variance = (member->residual + t * fit->explained) / (df - 2);
        parts[i] = (cr_part){(1 - side * half_skew / reach) / (double)count,
                             member->means[at] + step * pull(fit, at),
                             sqrt(noise_variance * (unshrunk + (1 - t) * shrunk))};
    }
    return count;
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
        sqrt((member->residual + t * fit->explained) / 2 / cr_random_gamma(random, df / 2));
    for (size_t j = 0; j < k; j++) scratch[j] = noise_sd * sqrt(1 - t) * cr_random_normal(random);
    for (size_t j = 0; j < k; j++)
        slopes[member->columns[j]] = (1 - t) * fit->curve.slopes[j] +
                                     cr_dot(k - j, fit->curve.root + j * k + j, scratch + j);
    return noise_sd;
}
