/* Independent chains, from empty and from crowded models, in rounds that double in length. All but
 * the last round is burn-in. The spread between the chains gives the Monte Carlo error. */
#include "infer/subsets/findings.h"

#include "base/error.h"
#include "base/threads.h"
#include "infer/subsets/chain.h"

#include <string.h>

enum {
    FIRST_SWEEPS = 16,
    ENOUGH_SWEEPS = CR_MOST_SAMPLED / CR_CHAINS,
    FEWEST_TRACKED = 256, /* Best models, whose visits tell how much of the posterior they hold. */
    MOST_TRACKED = 4096,
    FEWEST_VISITS = 20
};

static const double WANTED_ERROR = CR_AGREEMENT / 4;
/* In multiplications. No round starts after MOST_WORK, which takes two cores about half a minute.
 */
static const double MOST_WORK = 2e12, WORK_OF_A_SLICE = 1e9, WORK_OF_A_MODEL = 3000;

typedef struct {
    cr_chain chain;
    size_t swept; /* In this round. */
    double work;
    uint64_t *draws; /* Evenly spaced through the round. */
} runner;

typedef struct {
    const cr_space *space;
    runner runners[CR_CHAINS];
    cr_subset_basis bases[CR_CHAINS]; /* By worker. */
    int workers;
    size_t sweeps, draws; /* For each chain in this round; both are powers of two. */
} search;

/* A slice is short enough to stop after. Each one refits, so rounding does not build up. */
static credo_status run_slice(void *context, int worker, uint64_t index,
                              credo_error *err __attribute__((unused))) {
    search *job = context;
    if (job->runners[index].swept == job->sweeps) return CREDO_OK;
    /* Copies, so that threads do not write to neighbouring memory. */
    runner own = job->runners[index];
    cr_subset_basis basis = job->bases[worker];
    size_t words = job->space->words, spacing = job->sweeps / job->draws;
    double work = 0, before = own.chain.evaluated;
    cr_chain_resume(&own.chain, &basis);
    double refit = basis.work;
    while (own.swept < job->sweeps && work < WORK_OF_A_SLICE + 4 * refit) {
        cr_chain_sweep(&own.chain, own.swept);
        memcpy(own.draws + own.swept++ / spacing * words, own.chain.model,
               words * sizeof(uint64_t));
        work = basis.work +
               (own.chain.evaluated - before + (double)job->space->n_terms) * WORK_OF_A_MODEL / 2;
    }
    own.work += work;
    job->runners[index] = own;
    return CREDO_OK;
}

static credo_status run_round(search *job, cr_findings *out, credo_error *err) {
    double mean_square_width = 0;
    for (runner *r = job->runners; r < job->runners + CR_CHAINS; r++) {
        r->swept = 0;
        memset(r->chain.inclusion, 0, job->space->n_terms * sizeof(double));
        mean_square_width += pow((double)(job->space->fixed + r->chain.width), 2) / CR_CHAINS;
    }
    job->draws = job->sweeps;
    while (job->draws * CR_CHAINS > cr_sample_size(mean_square_width)) job->draws /= 2;
    for (size_t swept = 0; swept < job->sweeps * CR_CHAINS;) {
        cr_pipeline pipeline = {.work = run_slice, .context = job, .chunks = CR_CHAINS};
        CR_TRY(cr_pipeline_run(&pipeline, job->workers, err));
        swept = 0;
        out->evaluated = 0;
        for (int c = 0; c < CR_CHAINS; c++) {
            swept += job->runners[c].swept;
            out->evaluated += job->runners[c].chain.evaluated;
        }
        credo_progress progress = {"searching", "models", out->evaluated, 0};
        CR_TRY(cr_progress(job->space->selection.run, progress, err));
    }
    return CREDO_OK;
}

/* Sets the inclusion probabilities and their errors, and says whether to stop. */
static bool assess(const search *job, cr_findings *out) {
    double worst = 0, work = 0;
    out->sweeps = (double)job->sweeps;
    for (size_t t = 0; t < job->space->n_terms; t++) {
        double sum = 0, squares = 0;
        for (int c = 0; c < CR_CHAINS; c++) sum += job->runners[c].chain.inclusion[t];
        for (int c = 0; c < CR_CHAINS; c++)
            squares += pow(job->runners[c].chain.inclusion[t] - sum / CR_CHAINS, 2);
        out->inclusion[t] = sum / CR_CHAINS / out->sweeps;
        out->errors[t] = sqrt(squares / (CR_CHAINS - 1) / CR_CHAINS) / out->sweeps;
        worst = fmax(worst, out->errors[t]);
    }
    for (int c = 0; c < CR_CHAINS; c++) work += job->runners[c].work;
    /* Chains that do not yet agree get longer. */
    double allowed = worst > CR_AGREEMENT ? MOST_WORK : MOST_WORK / 32;
    return work > allowed || (job->sweeps >= ENOUGH_SWEEPS && worst <= WANTED_ERROR);
}

static void gather_sample(const search *job, cr_shortlist *sample) {
    for (int c = 0; c < CR_CHAINS; c++)
        for (size_t i = 0; i < job->draws; i++) {
            const uint64_t *model = job->runners[c].draws + i * sample->words;
            cr_subset *item = cr_shortlist_find(sample, model);
            if (!item) {
                item = &sample->items[sample->count++];
                memcpy(item->model, model, sample->words * sizeof *model);
            }
            item->probability += 1 / (double)(CR_CHAINS * job->draws);
        }
}

/* The best models' probabilities are in exact proportion; the sample gives their total. */
static void gather_best(search *job, cr_findings *out) {
    cr_shortlist *best = &out->best;
    for (int c = 0; c < CR_CHAINS; c++) {
        cr_chain *chain = &job->runners[c].chain;
        cr_chain_climb(chain, &job->bases[0]);
        for (cr_subset *item = chain->best.items; item < chain->best.items + chain->best.count;
             item++)
            if (!cr_shortlist_find(best, item->model))
                cr_shortlist_offer(best, item->model, item->key, item->log_weight);
    }
    cr_shortlist_sort(best);
    double share = 0, total = 0, highest = best->items[0].log_weight;
    for (size_t i = 0; i < best->count; i++) {
        const cr_subset *drawn = cr_shortlist_find(&out->sample, best->items[i].model);
        share += drawn ? drawn->probability : 0;
        total += exp(best->items[i].log_weight - highest);
    }
    if (share * (double)(CR_CHAINS * job->draws) < FEWEST_VISITS) share = NAN;
    for (size_t i = 0; i < best->count; i++)
        best->items[i].probability = share / total * exp(best->items[i].log_weight - highest);
    if (best->count > job->space->selection.top) best->count = job->space->selection.top;
}

static void start_chains(search *job, const cr_vectors *vectors, size_t n_best, cr_arena *arena) {
    const cr_space *space = job->space;
    cr_pairs pairs = cr_pairs_create(space, arena);
    /* With few rows, a crowded model fits perfectly and says nothing of where to go. */
    double crowded = fmin(1, space->df / 2 / (double)space->p);
    for (int c = 0; c < CR_CHAINS; c++) {
        double density = c % 2 ? crowded * (c + 1) / CR_CHAINS : 0;
        job->runners[c].chain = cr_chain_create(space, pairs, (uint64_t)c, density, n_best, arena);
        job->runners[c].draws = CR_NEW(arena, uint64_t, ENOUGH_SWEEPS * space->words);
    }
    for (int i = 0; i < job->workers; i++) job->bases[i] = cr_subset_basis_create(vectors, arena);
}

credo_status cr_search_subsets(const cr_space *space, cr_arena *arena, cr_findings *out,
                               credo_error *err) {
    size_t n_best = (size_t)fmin(fmax((double)space->selection.top, FEWEST_TRACKED), MOST_TRACKED);
    *out = (cr_findings){.inclusion = CR_NEW(arena, double, space->n_terms),
                         .errors = CR_NEW(arena, double, space->n_terms),
                         .best = cr_shortlist_create(n_best, space->words, arena),
                         .sample = cr_shortlist_create(CR_MOST_SAMPLED, space->words, arena)};
    cr_arena scratch = {0};
    cr_vectors vectors = cr_vectors_create(space, &scratch);
    search job = {.space = space,
                  .workers = (int)fmin(cr_workers(space->selection.run), CR_CHAINS)};
    start_chains(&job, &vectors, n_best, &scratch);
    credo_status status = arena->failed || scratch.failed ? cr_no_memory(err) : CREDO_OK;
    for (job.sweeps = FIRST_SWEEPS; status == CREDO_OK; job.sweeps *= 2) {
        status = run_round(&job, out, err);
        if (job.sweeps > FIRST_SWEEPS && assess(&job, out)) break;
    }
    if (status == CREDO_OK) {
        gather_sample(&job, &out->sample);
        gather_best(&job, out);
    }
    cr_arena_free(&scratch);
    return status;
}
