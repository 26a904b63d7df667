#include "infer/sparse/chains.h"

#include "base/error.h"
#include "base/threads.h"
#include "base/view.h"

#include <math.h>

enum { WARM_UP = 300, GOOD_SIZE = 400, MOST_THINNING = 256 };
static const double GOOD_R_HAT = 1.01;
/* In matrix entries that one chain visits: between reports of progress, and in one round. */
static const double SPELL_WORK = 2e7, MOST_WORK = 1e10;
/* Apart from the streams of `credo sample`, which has the same seed by default. */
static const uint64_t FIRST_STREAM = UINT64_MAX - CR_CHAINS;

typedef struct {
    const cr_lasso_model *model;
    cr_lasso_draws *out;
    cr_lasso_chain chains[CR_CHAINS];
    size_t first, end; /* The spell being run, in draws; those before WARM_UP are not kept. */
    double *copy;      /* Of one unknown's draws. */
} sampler;

static credo_status run_spell(void *context, int worker, uint64_t index, credo_error *err) {
    (void)worker, (void)err;
    sampler *s = context;
    cr_lasso_chain chain = s->chains[index]; /* A copy shares no cache line with another. */
    for (size_t i = s->first; i < s->end; i++) {
        double tuning = i < WARM_UP ? 1 / sqrt((double)(i * s->out->thinning) + 10) : 0;
        for (size_t k = 0; k < s->out->thinning; k++) cr_gibbs_step(s->model, &chain, tuning);
        if (i < WARM_UP) continue;
        size_t draw = index * CR_CHAIN_DRAWS + i - WARM_UP;
        for (size_t j = 0; j < s->model->p; j++)
            s->out->coefficients[j * CR_DRAWS + draw] = chain.coefficients[j];
        s->out->noise_sd[draw] = chain.noise_sd;
        s->out->lambda[draw] = chain.lambda;
    }
    s->chains[index] = chain;
    return CREDO_OK;
}

static double step_work(const cr_lasso_model *model) { return pow((double)model->p + 20, 2); }

static credo_status run_round(sampler *s, const credo_run *run, credo_error *err) {
    enum { TOTAL = WARM_UP + CR_CHAIN_DRAWS };
    size_t spell = (size_t)ceil(SPELL_WORK / step_work(s->model) / (double)s->out->thinning);
    cr_pipeline pipeline = {.work = run_spell, .context = s, .chunks = CR_CHAINS};
    for (s->first = 0; s->first < TOTAL; s->first = s->end) {
        credo_progress progress = {"sampling", "draws", (double)s->first * CR_CHAINS,
                                   TOTAL * CR_CHAINS};
        CR_TRY(cr_progress(run, progress, err));
        s->end = s->first + spell < TOTAL ? s->first + spell : TOTAL;
        CR_TRY(cr_pipeline_run(&pipeline, cr_workers(run), err));
    }
    return CREDO_OK;
}

/* The noise and lambda, which follow the coefficients, are judged by their logs. */
static credo_status judge(sampler *s, credo_error *err) {
    cr_mixing *worst = &s->out->worst;
    *worst = (cr_mixing){1, CR_DRAWS};
    for (size_t j = 0; j < s->model->p + 2; j++) {
        const double *draws = s->out->coefficients + j * CR_DRAWS;
        for (size_t i = 0; i < CR_DRAWS; i++)
            s->copy[i] = j < s->model->p ? draws[i] : log(draws[i]);
        if (!cr_all_finite(CR_DRAWS, s->copy))
            return cr_fail(err, CREDO_EDATA,
                           "the prior and the response differ too much in scale to be sampled; "
                           "change the prior's values or the response's units");
        cr_mixing mixing = cr_draws_mixing(s->copy);
        worst->r_hat = fmax(worst->r_hat, mixing.r_hat);
        worst->effective_size = fmin(worst->effective_size, mixing.effective_size);
    }
    s->out->mixed = worst->r_hat <= GOOD_R_HAT && worst->effective_size >= GOOD_SIZE;
    return CREDO_OK;
}

/* Each round goes on from the last, and keeps its draws further apart. */
static credo_status run_rounds(sampler *s, const credo_run *run, credo_error *err) {
    cr_lasso_draws *out = s->out;
    double most = fmin(MOST_THINNING, floor(MOST_WORK / CR_CHAIN_DRAWS / step_work(s->model)));
    for (;;) {
        CR_TRY(run_round(s, run, err));
        CR_TRY(judge(s, err));
        if (out->mixed || (double)out->thinning >= most) return CREDO_OK;
        double growth = fmin(fmax(2 * GOOD_SIZE / out->worst.effective_size, 1.5), 16);
        out->thinning = (size_t)fmin(ceil((double)out->thinning * growth), most);
    }
}

credo_status cr_run_chains(const cr_lasso_model *model, uint64_t seed, const credo_run *run,
                           cr_arena *arena, cr_lasso_draws *out, credo_error *err) {
    size_t p = model->p;
    double *draws = CR_NEW(arena, double, (p + 2) * CR_DRAWS);
    if (!draws) return cr_no_memory(err);
    *out = (cr_lasso_draws){.coefficients = draws,
                            .noise_sd = draws + p * CR_DRAWS,
                            .lambda = draws + (p + 1) * CR_DRAWS,
                            .thinning = 1};
    cr_arena scratch = {0};
    sampler s = {.model = model, .out = out, .copy = CR_NEW(&scratch, double, CR_DRAWS)};
    for (size_t i = 0; i < CR_CHAINS; i++) {
        enum { GAP = 32 }; /* Keeps other chains out of the lines that a core prefetches. */
        double *vectors = CR_NEW(&scratch, double, 5 * p + GAP);
        if (!vectors) break;
        s.chains[i] = (cr_lasso_chain){.random = cr_random_stream(seed, FIRST_STREAM + i),
                                       .coefficients = vectors,
                                       .offsets = vectors + p,
                                       .weights = vectors + 2 * p,
                                       .trial_coefficients = vectors + 3 * p,
                                       .trial_offsets = vectors + 4 * p};
        cr_gibbs_start(model, &s.chains[i]);
    }
    credo_status status = scratch.failed ? cr_no_memory(err) : run_rounds(&s, run, err);
    cr_arena_free(&scratch);
    return status;
}
