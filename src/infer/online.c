/* The posterior precision is alpha I + beta X'X, kept as a factor M that each row rotates into.
 *
 * Forgetting scales all of M, prior included, which is O(p). The precision is then M + owed I,
 * where `owed` is what the prior has lost. Questions allow for it exactly, by a few steps of
 * iteration; when those are not enough, it is repaid into the factor, which is O(p^3). */
#include "kernels/online.h"

#include "base/error.h"
#include "base/memory.h"
#include "math/random.h"

#include <credo/online.h>
#include <math.h>
#include <string.h>

enum { MOST_FEATURES = 1 << 16, MOST_STEPS = 12, STATE_VERSION = 1 };
static const double SETTLED = 1e-13, LEAST_PRIOR_KEPT = 1e-6, LARGEST = 1e100;

typedef struct {
    uint64_t version, features, rows;
    double alpha, beta, forget, owed;
    cr_random random;
} settings;

struct credo_online {
    cr_arena arena;
    settings state;
    cr_online_factor factor; /* Its variances are the row after the last of `u`. */
    const cr_online_kernels *kernels;
    double *row, *half, *solved, *start, *settled; /* Work space. */
};

static size_t width_for(size_t p) { return (p / CR_ONLINE_PADDING + 1) * CR_ONLINE_PADDING; }
static size_t factor_bytes(size_t p) { return (p + 1) * width_for(p) * sizeof(double); }

static credo_status check_settings(const settings *state, credo_error *err) {
    if (state->features < 1 || state->features > MOST_FEATURES)
        return cr_fail(err, CREDO_EARG, "the number of features must be from 1 to %d",
                       MOST_FEATURES);
    if (!(fabs(log(state->alpha)) <= log(LARGEST) && fabs(log(state->beta)) <= log(LARGEST)))
        return cr_fail(err, CREDO_EARG, "alpha and beta must be positive, from 1e-100 to 1e100");
    if (!(state->forget >= 1 / LARGEST && state->forget <= 1))
        return cr_fail(err, CREDO_EARG, "forget must be above 0 and at most 1");
    return CREDO_OK;
}

static credo_status create(const settings *state, credo_online **out, credo_error *err) {
    size_t p = state->features, width = width_for(p);
    cr_arena arena = {0};
    credo_online *online = CR_NEW(&arena, credo_online, 1);
    double *u = cr_arena_alloc(&arena, 1, factor_bytes(p));
    double *work = CR_NEW(&arena, double, 5 * width);
    if (!online || !u || !work) {
        cr_arena_free(&arena);
        return cr_no_memory(err);
    }
    *online = (credo_online){.arena = arena,
                             .state = *state,
                             .factor = {p, width, u, u + p * width},
                             .kernels = CR_PICK(cr_online, cr_isa_in_use()),
                             .row = work,
                             .half = work + width,
                             .solved = work + 2 * width,
                             .start = work + 3 * width,
                             .settled = work + 4 * width};
    for (size_t i = 0; i < p; i++) {
        u[i * width + i] = 1;
        online->factor.variances[i] = 1 / state->alpha;
    }
    *out = online;
    return CREDO_OK;
}

credo_status credo_online_create(size_t features, const credo_online_options *given,
                                 credo_online **out, credo_error *err) {
    *out = NULL;
    credo_online_options opts = CR_OPTIONS(credo_online_options, given);
    settings state = {.version = STATE_VERSION,
                      .features = features,
                      .alpha = opts.alpha ? opts.alpha : 1,
                      .beta = opts.beta ? opts.beta : 1,
                      .forget = opts.forget ? opts.forget : 1,
                      .random = cr_random_stream(opts.seed, 0)};
    CR_TRY(check_settings(&state, err));
    return create(&state, out, err);
}

void credo_online_free(credo_online *online) {
    if (online) cr_arena_free(&online->arena);
}

size_t credo_online_features(const credo_online *online) { return online->factor.p; }
uint64_t credo_online_rows(const credo_online *online) { return online->state.rows; }

static double *cleared_row(credo_online *online) {
    return memset(online->row, 0, online->factor.width * sizeof(double));
}

static double *padded_row(credo_online *online, const double *x) {
    size_t p = online->factor.p;
    memset(online->row + online->factor.width - CR_ONLINE_PADDING, 0,
           CR_ONLINE_PADDING * sizeof *x);
    return memcpy(online->row, x, p * sizeof *x);
}

/* The prior is an observation of zero for each weight. */
static void repay(credo_online *online) {
    for (size_t i = 0; online->state.owed && i < online->factor.p; i++) {
        cleared_row(online)[i] = 1;
        online->kernels->absorb(&online->factor, i, online->row, 1 / online->state.owed);
    }
    online->state.owed = 0;
}

static credo_status check_row(const credo_online *online, const double *x, credo_error *err) {
    for (size_t i = 0; i < online->factor.p; i++)
        if (!(fabs(x[i]) <= LARGEST))
            return cr_fail(err, CREDO_EDATA, "x[%zu] is %g; it must be finite, and below 1e100", i,
                           x[i]);
    return CREDO_OK;
}

credo_status credo_online_update(credo_online *online, const double *x, double y,
                                 credo_error *err) {
    CR_TRY(check_row(online, x, err));
    if (!(fabs(y) <= LARGEST))
        return cr_fail(err, CREDO_EDATA, "y is %g; it must be finite, and below 1e100", y);
    settings *state = &online->state;
    if (state->forget < 1) {
        for (size_t i = 0; i < online->factor.p; i++) online->factor.variances[i] /= state->forget;
        state->owed += (1 - state->forget) * (state->alpha - state->owed);
        if (state->alpha - state->owed < LEAST_PRIOR_KEPT * state->alpha) repay(online);
    }
    padded_row(online, x)[online->factor.p] = y;
    online->kernels->absorb(&online->factor, 0, online->row, 1 / state->beta);
    state->rows++;
    return CREDO_OK;
}

/* Leaves U'^-1 v in `half`, and returns the product of v and the solution of M's equations. */
static double solve_half(credo_online *online, const double *v) {
    online->kernels->forward(&online->factor, padded_row(online, v), online->half);
    return 0 - online->row[online->factor.p];
}

/* Goes on from solve_half() to M^-1 v. */
static const double *solve_rest(credo_online *online) {
    for (size_t i = 0; i < online->factor.p; i++) online->half[i] *= online->factor.variances[i];
    online->kernels->backward(&online->factor, online->half, online->solved);
    return online->solved;
}

/* (I + owed M^-1)^-1 start. If repaying is the cheaper way, it does that and returns NULL. */
static const double *settle(credo_online *online, const double *start) {
    size_t p = online->factor.p;
    if (!online->state.owed) return start;
    double *v = memcpy(online->settled, start, p * sizeof *v);
    for (size_t step = 0; step < 2 + p / 4 && step < MOST_STEPS; step++) {
        solve_half(online, v);
        const double *solved = solve_rest(online);
        bool still = true;
        for (size_t i = 0; i < p; i++) {
            double pull = online->state.owed * solved[i], next = start[i] - pull;
            still &= fabs(next - v[i]) <= SETTLED * (fabs(start[i]) + fabs(pull)) && isfinite(next);
            v[i] = next;
        }
        if (still) return v;
    }
    repay(online);
    return NULL;
}

credo_status credo_online_predict(credo_online *online, const double *x,
                                  credo_online_prediction *out, credo_error *err) {
    CR_TRY(check_row(online, x, err));
    const double *v = settle(online, x);
    double mean = solve_half(online, v ? v : x), variance = 0;
    /* With z = M^-1 v, it is z'Mz + owed z'z: a sum of squares, so nothing cancels. */
    for (size_t i = 0; i < online->factor.p; i++)
        variance += online->half[i] * online->half[i] * online->factor.variances[i];
    const double *z = online->state.owed ? solve_rest(online) : NULL;
    for (size_t i = 0; z && i < online->factor.p; i++) variance += online->state.owed * z[i] * z[i];
    *out = (credo_online_prediction){mean, sqrt(variance + 1 / online->state.beta), sqrt(variance)};
    return CREDO_OK;
}

/* A draw is the mean after noise of covariance M + owed I is added to the equations' right side. */
static void solve_weights(credo_online *online, cr_random *noise, double *weights) {
    const cr_online_factor *factor = &online->factor;
    const double *found = NULL;
    while (!found) {
        memset(online->half, 0, factor->p * sizeof(double));
        if (noise && online->state.owed) {
            for (size_t i = 0; i < factor->p; i++)
                online->start[i] = sqrt(online->state.owed) * cr_random_normal(noise);
            solve_half(online, online->start);
        }
        for (size_t i = 0; i < factor->p; i++) {
            double variance = factor->variances[i];
            online->half[i] = online->half[i] * variance + factor->u[i * factor->width + factor->p];
            if (noise) online->half[i] += sqrt(variance) * cr_random_normal(noise);
        }
        online->kernels->backward(factor, online->half, online->start);
        found = settle(online, online->start);
    }
    memcpy(weights, found, factor->p * sizeof *weights);
}

void credo_online_mean(credo_online *online, double *weights) {
    solve_weights(online, NULL, weights);
}

void credo_online_sample(credo_online *online, double *weights) {
    solve_weights(online, &online->state.random, weights);
}

void credo_online_covariance(credo_online *online, double *covariance) {
    size_t p = online->factor.p;
    repay(online);
    for (size_t i = 0; i < p; i++) {
        cleared_row(online)[i] = 1;
        online->kernels->forward(&online->factor, online->row, online->half);
        const double *column = solve_rest(online);
        for (size_t j = i; j < p; j++) covariance[i * p + j] = covariance[j * p + i] = column[j];
    }
}

credo_status credo_online_write(const credo_online *online, credo_writer to, credo_error *err) {
    CR_TRY(to.write(to.context, &online->state, sizeof online->state, err));
    return to.write(to.context, online->factor.u, factor_bytes(online->factor.p), err);
}

credo_status credo_online_read(const void *bytes, size_t size, credo_online **out,
                               credo_error *err) {
    *out = NULL;
    settings state = {0};
    if (size >= sizeof state) memcpy(&state, bytes, sizeof state);
    if (state.version != STATE_VERSION || check_settings(&state, NULL) != CREDO_OK ||
        !(state.owed >= 0 && state.owed <= state.alpha) ||
        size != sizeof state + factor_bytes(state.features))
        return cr_fail(err, CREDO_EDATA, "these bytes are not the state of an online model");
    CR_TRY(create(&state, out, err));
    memcpy((*out)->factor.u, (const char *)bytes + sizeof state, size - sizeof state);
    return CREDO_OK;
}
