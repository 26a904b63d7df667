/* Exact sums over every model. Walks are fixed by the plan and pooled in order, and the shortlists
 * do not depend on who offered what, so the thread count changes nothing. */
#include "infer/subsets/findings.h"

#include "base/error.h"
#include "base/threads.h"
#include "infer/subsets/plan.h"

/* Log weights may pass their reference by this much before the sums could overflow. */
static const double HEADROOM = 400;
/* A model with less probability than this is left out of the sample. */
static const double NEGLIGIBLE = 1e-15;

typedef struct {
    cr_walk walk;
    cr_shortlist best, sample;
} worker_state;

typedef struct {
    const cr_space *space;
    cr_plan plan;
    worker_state *workers;
    double first_reference;
    double reference; /* Of the findings' sums and inclusion. */
    double *gaps;
    cr_findings *findings;
} enumeration;

static void take_offer(void *context, uint64_t model, double log_weight, double priority) {
    worker_state *worker = context;
    cr_shortlist_offer(&worker->best, &model, log_weight, log_weight);
    cr_shortlist_offer(&worker->sample, &model, priority, log_weight);
    worker->walk.weight_bar = cr_shortlist_bar(&worker->best);
    worker->walk.priority_bar = cr_shortlist_bar(&worker->sample);
}

static credo_status run_walk(void *context, int worker, uint64_t chunk, credo_error *err) {
    const enumeration *job = context;
    const cr_plan *plan = &job->plan;
    cr_walk *walk = &job->workers[worker].walk;
    walk->prefixes = plan->prefixes + plan->walks[chunk].first;
    walk->count = plan->walks[chunk].count;
    walk->room = plan->walks[chunk].room;
    walk->reference = job->first_reference;
    job->space->kernels->walk(&plan->tree, walk);
    if (walk->heaviest > walk->reference + HEADROOM) {
        cr_walk again = *walk;
        walk->reference = again.reference = walk->heaviest;
        again.weight_bar = again.priority_bar = INFINITY; /* These models have been offered. */
        job->space->kernels->walk(&plan->tree, &again);
    }
    double done = plan->models * (double)chunk / (double)plan->n_walks;
    credo_progress progress = {"averaging", "models", done, plan->models};
    return worker ? CREDO_OK : cr_progress(job->space->selection.run, progress, err);
}

/* Multiplies every model's weight by `factor`. */
static void reweigh(const enumeration *job, double factor) {
    double *sums = job->findings->sums;
    for (size_t i = 0; i < cr_sums_row(0); i++) sums[i] *= factor;
    for (size_t place = 0; place <= job->space->p; place++)
        for (size_t i = cr_sums_row(place) + 1; i < cr_sums_row(place + 1); i++) sums[i] *= factor;
    for (size_t t = 0; t < job->space->n_terms; t++) job->findings->inclusion[t] *= factor;
}

static void pool_lane(const enumeration *job, const cr_walk *walk, size_t lane, double factor) {
    const cr_tree *tree = &job->plan.tree;
    const double *own = walk->sums + lane;
    double *sums = job->findings->sums, weight = factor * own[CR_SUM_WEIGHT];
    if (weight == 0) return;
    double total = sums[CR_SUM_WEIGHT] + weight;
    double old_share = sums[CR_SUM_WEIGHT] / total, between = old_share * weight;
    for (size_t i = 0; i < cr_sums_row(0); i++) sums[i] += factor * own[i * tree->lanes];
    for (size_t place = 0; place <= tree->p; place++) {
        size_t at = cr_sums_row(place);
        job->gaps[place] = own[at * tree->lanes] - sums[at];
        sums[at] = old_share * sums[at] + weight / total * own[at * tree->lanes];
        for (size_t j = 0; j <= place; j++)
            sums[at + 1 + j] += factor * own[(at + 1 + j) * tree->lanes] +
                                between * job->gaps[place] * job->gaps[j];
    }
    for (size_t t = 0; t < tree->n_terms; t++)
        job->findings->inclusion[t] += cr_has(&walk->prefixes[lane], t)
                                           ? weight
                                           : factor * walk->included[t * tree->lanes + lane];
}

static credo_status pool_walk(void *context, int worker, uint64_t chunk __attribute__((unused)),
                              credo_status worked, credo_error *err __attribute__((unused))) {
    enumeration *job = context;
    const cr_walk *walk = &job->workers[worker].walk;
    CR_TRY(worked);
    if (walk->reference > job->reference) {
        reweigh(job, exp(job->reference - walk->reference));
        job->reference = walk->reference;
    }
    for (size_t lane = 0; lane < walk->count; lane++)
        pool_lane(job, walk, lane, exp(walk->reference - job->reference));
    return CREDO_OK;
}

/* No more than the best model's log weight, and seldom much less. */
static double first_reference(const cr_space *space) {
    size_t rank = 0;
    for (size_t i = 1; i <= space->p; i++) rank += space->factor[cr_factor_row(i) + i] > 0;
    double empty = space->kernels->score(&space->scorer, 1, space->fixed).log_bayes_factor;
    if (space->fixed + space->room < space->p) return empty + space->log_prior[0];
    double full = space->kernels->score(&space->scorer, space->factor[0], rank).log_bayes_factor;
    return fmax(empty + space->log_prior[0], full + space->log_prior[space->n_terms]);
}

static void offer_all(cr_shortlist *list, const cr_shortlist *other) {
    for (const cr_subset *item = other->items; item < other->items + other->count; item++)
        cr_shortlist_offer(list, item->model, item->key, item->log_weight);
}

/* Priority sampling (Duffield, Lund and Thorup 2007): each model stands for its own weight or for
 * the priority of the first one left out, whichever is more. That is unbiased, and heavy models
 * keep their exact weights. */
static void weigh_sample(cr_shortlist *sample, double models, double log_total) {
    cr_shortlist_sort(sample);
    double least = (double)sample->count < models ? sample->items[--sample->count].key : -INFINITY;
    size_t kept = 0;
    for (size_t i = 0; i < sample->count; i++) {
        cr_subset item = sample->items[i];
        item.probability = fmin(1, exp(fmax(item.log_weight, least) - log_total));
        if (item.probability > NEGLIGIBLE) sample->items[kept++] = item;
    }
    sample->count = kept;
}

static void conclude(const enumeration *job, int workers) {
    cr_findings *out = job->findings;
    double log_total = job->reference + log(out->sums[CR_SUM_WEIGHT]);
    reweigh(job, 1 / out->sums[CR_SUM_WEIGHT]);
    for (size_t t = 0; t < job->space->n_terms; t++) out->inclusion[t] = fmin(out->inclusion[t], 1);
    out->evaluated = job->plan.models;
    out->best = job->workers[0].best;
    out->sample = job->workers[0].sample;
    for (int i = 1; i < workers; i++) {
        offer_all(&out->best, &job->workers[i].best);
        offer_all(&out->sample, &job->workers[i].sample);
    }
    weigh_sample(&out->sample, out->evaluated, log_total);
    cr_shortlist_sort(&out->best);
    for (size_t i = 0; i < out->best.count; i++)
        out->best.items[i].probability = fmin(1, exp(out->best.items[i].log_weight - log_total));
}

credo_status cr_enumerate_subsets(const cr_space *space, cr_arena *arena, cr_findings *out,
                                  credo_error *err) {
    enumeration job = {.space = space, .findings = out, .first_reference = first_reference(space)};
    job.reference = job.first_reference;
    *out = (cr_findings){0};
    cr_arena scratch = {0};
    credo_status status = cr_plan_create(space, &scratch, &job.plan, err);
    if (status != CREDO_OK || !job.plan.n_walks) goto done;

    int workers = (int)fmin(cr_workers(space->selection.run), (double)job.plan.n_walks);
    size_t n_best = (size_t)fmin((double)space->selection.top, job.plan.models);
    size_t n_sampled = cr_sample_size(pow((double)(space->fixed + space->room), 2));
    out->inclusion = CR_NEW(arena, double, space->n_terms);
    out->errors = CR_NEW(arena, double, space->n_terms);
    out->sums = CR_NEW(arena, double, cr_sums_row(space->p + 1));
    job.gaps = CR_NEW(&scratch, double, space->p + 1);
    job.workers = CR_NEW(&scratch, worker_state, (size_t)workers);
    for (int i = 0; job.workers && i < workers; i++) {
        cr_arena *lists = i ? &scratch : arena;
        double *workspace = CR_NEW(&scratch, double, space->kernels->workspace(&job.plan.tree));
        job.workers[i] = (worker_state){{.offer = take_offer,
                                         .context = &job.workers[i],
                                         .weight_bar = -INFINITY,
                                         .priority_bar = -INFINITY,
                                         .workspace = workspace},
                                        cr_shortlist_create(n_best, 1, lists),
                                        cr_shortlist_create(n_sampled, 1, lists)};
    }
    cr_pipeline pipeline = {
        .work = run_walk, .commit = pool_walk, .context = &job, .chunks = job.plan.n_walks};
    status = arena->failed || scratch.failed ? cr_no_memory(err)
                                             : cr_pipeline_run(&pipeline, workers, err);
    if (status == CREDO_OK) conclude(&job, workers);
done:
    cr_arena_free(&scratch);
    return status;
}
