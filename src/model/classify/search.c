#include "model/classify/search.h"

#include "base/error.h"
#include "base/threads.h"
#include "infer/classify/classes.h"

enum { QUESTS_PER_CHUNK = 32 };

static credo_status require_two_classes(const cr_design_info *about, credo_error *err) {
    size_t count = cr_levels_count(about->classes);
    if (count == 2) return CREDO_OK;
    if (count == 1)
        return cr_fail(err, CREDO_EDATA,
                       "the response '%.200s' is '%.100s' in every row; logistic regression needs "
                       "rows of two classes",
                       about->response, cr_levels_name(about->classes, 0).data);
    return cr_fail(err, CREDO_EDATA,
                   "the response '%.200s' has %zu classes ('%.60s', '%.60s', '%.60s'%s), and "
                   "logistic regression takes two; use --family naive, lda or qda",
                   about->response, count, cr_levels_name(about->classes, 0).data,
                   cr_levels_name(about->classes, 1).data, cr_levels_name(about->classes, 2).data,
                   count > 3 ? "..." : "");
}

static credo_status pool(const credo_model *model, const cr_group *group, const cr_layout *layout,
                         cr_arena *arena, cr_moments *out, credo_error *err) {
    const cr_logistic_state *state = model->state;
    double outcomes[2] = {0};
    for (int32_t k = 0; k < group->n_parts; k++) {
        int32_t group_code, class_code;
        cr_design_part(model->design, group->first_part + k, &group_code, &class_code);
        outcomes[k] = class_code;
    }
    const cr_pattern *pattern;
    CR_TRY(cr_pattern_find(layout, arena, &pattern, err));
    cr_arena scratch = {0};
    cr_moments *classes;
    credo_status status =
        cr_class_moments(state->classes, group->first_part, (size_t)group->n_parts, layout, pattern,
                         &scratch, &classes, err);
    if (status == CREDO_OK)
        status = cr_pool_classes(classes, outcomes, (size_t)group->n_parts, arena, out, err);
    cr_arena_free(&scratch);
    return status;
}

credo_status cr_pose_curve(const credo_model *model, const cr_group *group, size_t curve,
                           double scale, int workers, cr_arena *arena, const cr_layout **layout,
                           cr_logistic_problem *out, credo_error *err) {
    static const cr_layout intercept_alone = {.intercept = true};
    const cr_design_info *about = cr_design_about(model->design);
    CR_TRY(require_two_classes(about, err));
    *layout = curve == about->formulas.count ? &intercept_alone : curve ? NULL : group->layout;
    if (!*layout) CR_TRY(cr_group_layout(model, group, curve, arena, layout, err));
    cr_moments spread;
    CR_TRY(pool(model, group, *layout, arena, &spread, err));
    spread.workers = workers;
    return cr_logistic_pose(&spread, (*layout)->intercept, scale, arena, out, err);
}

static credo_status start_after(cr_search *search, size_t index, const cr_likelihoods *earlier,
                                credo_error *err) {
    cr_quest *quest = &search->quests[index];
    cr_arena scratch = {0};
    cr_quadratic likelihood;
    credo_status status =
        cr_likelihood_of(earlier, index / search->n_groups, index % search->n_groups, quest->layout,
                         &quest->newton.problem, &scratch, &likelihood, err);
    if (status == CREDO_OK)
        status = cr_newton_start(&quest->newton, &likelihood, false, &search->arena, err);
    cr_arena_free(&scratch);
    return status;
}

static credo_status begin_quest(cr_search *search, size_t index, const cr_group *group,
                                const cr_logistic_state *earlier, credo_error *err) {
    cr_quest *quest = &search->quests[index];
    double before = earlier ? earlier->verdicts[index].outcome : CR_SEARCHING;
    credo_status status =
        cr_pose_curve(search->model, group, index / search->n_groups, search->scale,
                      search->workers, &search->arena, &quest->layout, &quest->newton.problem, err);
    if (status == CREDO_ESINGULAR || (status == CREDO_OK && before > CR_CONVERGED)) {
        quest->verdict.outcome = status == CREDO_OK ? CR_FAILED_BEFORE : CR_ONE_CLASS;
        return CREDO_OK;
    }
    CR_TRY(status);
    search->searching++;
    if (earlier && before == CR_CONVERGED)
        return start_after(search, index, earlier->likelihoods, err);
    bool offset = cr_design_about(search->model->design)->has_offset;
    return cr_newton_start(&quest->newton, NULL, offset, &search->arena, err);
}

credo_status cr_search_create(const credo_model *model, const cr_logistic_state *earlier,
                              int workers, cr_search *out, credo_error *err) {
    const cr_design_info *about = cr_design_about(model->design);
    cr_group *groups;
    *out = (cr_search){.model = model, .n_curves = about->formulas.count + about->has_offset};
    out->workers = about->by || about->formulas.count > 1 ? 1 : workers;
    CR_TRY(cr_logistic_scale(&model->prior, &out->scale, err));
    CR_TRY(cr_find_groups(model, &out->arena, &groups, &out->n_groups, err));
    out->quests = CR_NEW(&out->arena, cr_quest, out->n_curves * out->n_groups);
    if (!out->quests) return cr_no_memory(err);
    for (size_t i = 0; i < out->n_curves * out->n_groups; i++)
        CR_TRY(begin_quest(out, i, &groups[i % out->n_groups], earlier, err));
    return CREDO_OK;
}

typedef struct {
    cr_search *search;
    const cr_likelihoods *total;
} stepping;

static credo_status advance(const stepping *job, size_t index, credo_error *err) {
    size_t n_groups = job->search->n_groups;
    cr_quest *quest = &job->search->quests[index];
    if (quest->verdict.outcome != CR_SEARCHING) return CREDO_OK;
    cr_arena scratch = {0};
    cr_quadratic likelihood;
    credo_status status =
        cr_likelihood_of(job->total, index / n_groups, index % n_groups, quest->layout,
                         &quest->newton.problem, &scratch, &likelihood, err);
    if (status == CREDO_OK) status = cr_newton_advance(&quest->newton, &likelihood, err);
    quest->verdict = (cr_verdict){quest->newton.outcome, (double)quest->newton.culprit};
    cr_arena_free(&scratch);
    return status;
}

static credo_status advance_chunk(void *context, int worker, size_t first, size_t end,
                                  credo_error *err) {
    (void)worker;
    const stepping *job = context;
    for (size_t i = first; i < end; i++) CR_TRY(advance(job, i, err));
    return CREDO_OK;
}

credo_status cr_search_step(cr_search *search, const cr_likelihoods *total, const credo_run *run,
                            credo_error *err) {
    double rows = cr_logistic_store.rows(search->model->state, CR_ANY_PART);
    if (!(fabs(total->rows - rows) <= 1e-10 * rows))
        return cr_fail(err, CREDO_EDATA,
                       "a pass met %.15g rows where the first met %.15g; the data must not change "
                       "while it is fitted",
                       total->rows, rows);
    size_t count = search->n_curves * search->n_groups;
    cr_ranges ranges = {advance_chunk, &(stepping){search, total}, count, QUESTS_PER_CHUNK};
    CR_TRY(cr_ranges_run(ranges, cr_workers(run), err));
    search->searching = 0;
    for (size_t i = 0; i < count; i++)
        search->searching += search->quests[i].verdict.outcome == CR_SEARCHING;
    return CREDO_OK;
}

credo_status cr_search_finish(const cr_search *search, cr_likelihoods **total,
                              cr_logistic_state *state, credo_error *err) {
    size_t count = search->n_curves * search->n_groups;
    state->verdicts = CR_NEW(&(*total)->arena, cr_verdict, count);
    if (!state->verdicts) return cr_no_memory(err);
    for (size_t i = 0; i < count; i++) state->verdicts[i] = search->quests[i].verdict;
    state->scale = search->scale;
    state->likelihoods = *total;
    *total = NULL;
    return CREDO_OK;
}
