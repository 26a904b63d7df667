#include "infer/rate/arms.h"

#include "base/error.h"
#include "base/sizes.h"
#include "base/threads.h"
#include "infer/rate/best.h"
#include "infer/rate/contrast.h"
#include "infer/rate/forecast.h"
#include "infer/rate/priors.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double successes, trials;
    size_t index;
} entry;

typedef struct {
    const cr_shared_prior *prior;
    const cr_rate_question *question;
    cr_rate_answer *answer;
    entry *order;   /* By counts: arms with the same counts have the same posterior. */
    cr_beta *betas; /* `room` for each worker. */
    size_t room, chunk_size;
    size_t parts_to_rank;    /* The first chunks each rank the arms under one coarse part... */
    double *p_best, *losses; /* ...into a row of these. */
} job;

static int by_counts(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->trials != b->trials) return a->trials < b->trials ? -1 : 1;
    if (a->successes != b->successes) return a->successes < b->successes ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool repeats_previous(const entry *order, size_t place) {
    return place && order[place].trials == order[place - 1].trials &&
           order[place].successes == order[place - 1].successes;
}

static void find_map(cr_rate_arm *arm) {
    double a = arm->alpha, b = arm->beta;
    if (a == 1 && b == 1)
        arm->map_note = "not unique: every rate is equally probable";
    else if (a < 1 && b < 1)
        arm->map_note = "not unique: the density grows without bound at both 0 and 1";
    else if (a < 1)
        arm->map_note = "not defined: the density grows without bound at 0";
    else if (b < 1)
        arm->map_note = "not defined: the density grows without bound at 1";
    else
        arm->map = (a - 1) / ((a - 1) + (b - 1));
}

static void draw(const cr_rate_mixture *mixture, cr_density *out) {
    cr_distribution logit = cr_rate_mixture_logit(mixture);
    cr_draw_density(&logit, true, out);
}

static credo_status describe(const job *work, size_t place, cr_beta *betas, credo_error *err) {
    const cr_rate_question *question = work->question;
    size_t index = work->order[place].index;
    cr_rate_arm *arm = &work->answer->arms[index];
    bool is_new = !repeats_previous(work->order, place);
    if (is_new || arm->density) {
        cr_rate_mixture mixture =
            cr_rate_mixture_after(work->prior->fine, question->arms[index], betas);
        cr_blend_part beta = cr_rate_mixture_as_beta(&mixture);
        arm->alpha = beta.a;
        arm->beta = beta.b;
        arm->rate = cr_rate_mixture_spread(&mixture, question->tail);
        find_map(arm);
        if (arm->density) draw(&mixture, arm->density);
    }
    bool forecast = is_new && question->next > 0;
    if (!forecast && !arm->contrast) return CREDO_OK;
    cr_beta_blend coarse = work->prior->coarse;
    cr_rate_mixture mixture = cr_rate_mixture_after(coarse, question->arms[index], betas);
    if (forecast) cr_forecast_mixture(&mixture, question, &arm->forecast);
    if (!arm->contrast) return CREDO_OK;
    cr_rate_mixture first = cr_rate_mixture_after(coarse, question->arms[0], betas + coarse.count);
    return cr_contrast_mixtures(&mixture, &first, question->tail, arm->contrast, err);
}

static credo_status rank(const job *work, size_t part, cr_beta *betas, credo_error *err) {
    size_t count = work->question->count;
    cr_beta_blend coarse = work->prior->coarse, one = {&coarse.parts[part], 1};
    for (size_t i = 0; i < count; i++)
        cr_rate_mixture_after(one, work->question->arms[i], &betas[i]);
    return cr_find_best(betas, count, cr_blend_tolerance(coarse), work->p_best + part * count,
                        work->losses + part * count, err);
}

static credo_status work_on(void *context, int worker, uint64_t chunk, credo_error *err) {
    const job *work = context;
    cr_beta *betas = work->betas + worker * work->room;
    if (chunk < work->parts_to_rank) return rank(work, chunk, betas, err);
    size_t first = (chunk - work->parts_to_rank) * work->chunk_size, count = work->question->count;
    if (worker == 0)
        CR_TRY(cr_progress(work->question->run, (credo_progress){"solving", "arms", first, count},
                           err));
    for (size_t place = first; place < first + work->chunk_size && place < count; place++)
        CR_TRY(describe(work, place, betas, err));
    return CREDO_OK;
}

static void gather(const job *work) {
    size_t count = work->question->count;
    for (size_t place = 0; place < count; place++) {
        size_t index = work->order[place].index;
        cr_rate_arm *arm = &work->answer->arms[index], own = *arm;
        if (repeats_previous(work->order, place)) {
            *arm = work->answer->arms[work->order[place - 1].index];
            arm->contrast = own.contrast;
            arm->density = own.density;
        } else if (work->parts_to_rank) {
            arm->p_best = arm->expected_loss = 0;
            for (size_t k = 0; k < work->parts_to_rank; k++) {
                double weight = work->prior->coarse.parts[k].weight;
                arm->p_best += weight * work->p_best[k * count + index];
                arm->expected_loss += weight * work->losses[k * count + index];
            }
            if (arm->p_best > 1) arm->p_best = 1;
        }
    }
}

static void make_room_for_figures(const cr_rate_question *question, cr_arena *arena,
                                  cr_rate_answer *answer) {
    answer->density = CR_NEW(arena, cr_density, 1);
    for (size_t i = 0; i < question->count && i < CR_MOST_DRAWN; i++) {
        cr_rate_arm *arm = &answer->arms[i];
        arm->density = CR_NEW(arena, cr_density, 1);
        if (arm->contrast) arm->contrast->density = CR_NEW(arena, cr_density, 1);
    }
}

credo_status cr_describe_arms(const cr_shared_prior *prior, const cr_rate_question *question,
                              cr_arena *arena, cr_rate_answer *answer, credo_error *err) {
    size_t count = question->count;
    bool compared = cr_rate_compares(question, answer);
    int workers = cr_workers(question->run);
    job work = {.prior = prior, .question = question, .answer = answer};
    work.chunk_size = 1 + count / 256;
    work.parts_to_rank = compared ? prior->coarse.count : 0;
    work.room = prior->fine.count + 2 * prior->coarse.count + (compared ? count : 0);
    work.order = CR_NEW(arena, entry, count);
    work.betas = CR_NEW(arena, cr_beta, work.room * workers);
    work.p_best = CR_NEW(arena, double, work.parts_to_rank *count);
    work.losses = CR_NEW(arena, double, work.parts_to_rank *count);
    if (question->figures) make_room_for_figures(question, arena, answer);
    if (arena->failed) return cr_no_memory(err);

    for (size_t i = 0; i < count; i++)
        work.order[i] = (entry){question->arms[i].successes, question->arms[i].trials, i};
    qsort(work.order, count, sizeof *work.order, by_counts);
    size_t chunks = work.parts_to_rank + cr_divide_up(count, work.chunk_size);
    CR_TRY(cr_pipeline_run(&(cr_pipeline){.work = work_on, .context = &work, .chunks = chunks},
                           workers, err));
    gather(&work);

    cr_rate_mixture unseen = cr_rate_mixture_after(prior->fine, (credo_arm){0}, work.betas);
    if (answer->new_arm) *answer->new_arm = cr_rate_mixture_spread(&unseen, question->tail);
    if (answer->density) draw(&unseen, answer->density);
    return CREDO_OK;
}
