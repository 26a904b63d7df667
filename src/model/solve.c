/* From a model's state to a fit for each of its groups. */
#include "base/error.h"
#include "base/threads.h"
#include "model/model.h"

enum { GROUPS_PER_CHUNK = 32 };

credo_status cr_find_groups(const credo_model *model, cr_arena *arena, cr_group **out,
                            size_t *count, credo_error *err) {
    const cr_design_info *about = cr_design_about(model->design);
    CR_TRY(cr_require_rows(model, err));
    size_t n_groups = about->by ? cr_levels_count(about->groups) : 1;
    cr_group *groups = CR_NEW(arena, cr_group, n_groups);
    if (!groups) return cr_no_memory(err);
    for (int32_t part = 0, parts = (int32_t)cr_design_parts(model->design); part < parts; part++) {
        int32_t code = 0, class_code;
        if (about->by) cr_design_part(model->design, part, &code, &class_code);
        if (groups[code].n_parts++ == 0) groups[code].first_part = part;
    }
    for (size_t i = 0; about->by && i < n_groups; i++)
        groups[i].name = cr_levels_name(about->groups, (int32_t)i).data;
    *out = groups;
    *count = n_groups;
    return CREDO_OK;
}

typedef struct {
    cr_occupancy whole;
    const cr_group *group;
} group_occupancy;

static bool group_has(const void *context, int32_t part, size_t segment, int32_t cell) {
    (void)part;
    const group_occupancy *self = context;
    for (int32_t i = 0; i < self->group->n_parts; i++)
        if (self->whole.has(self->whole.context, self->group->first_part + i, segment, cell))
            return true;
    return false;
}

static void list_for_group(const void *context, int32_t part, size_t segment, cr_buffer *cells) {
    (void)part;
    const group_occupancy *self = context;
    for (int32_t i = 0; i < self->group->n_parts; i++)
        self->whole.list(self->whole.context, self->group->first_part + i, segment, cells);
}

credo_status cr_group_layout(const credo_model *model, const cr_group *group, size_t formula,
                             cr_arena *arena, const cr_layout **out, credo_error *err) {
    group_occupancy occupancy = {model->family->store->occupancy(model->state), group};
    cr_occupancy of_group = {group_has, &occupancy, occupancy.whole.list ? list_for_group : NULL};
    return cr_layout_create(model->design, formula, of_group, 0, arena, out, err);
}

static credo_status lay_out(const credo_model *model, cr_group *group, const cr_layout *previous,
                            cr_arena *arena, credo_error *err) {
    bool no_factors = cr_design_about(model->design)->shape.n_segments == 1;
    group->layout = previous;
    if (previous && no_factors) return CREDO_OK;
    return cr_group_layout(model, group, 0, arena, &group->layout, err);
}

typedef struct {
    CR_PER_WORKER cr_arena arena;
    const cr_layout *last_layout;
} solver;

typedef struct {
    const credo_model *model;
    const credo_run *run;
    solver *solvers;
    credo_status first_status; /* Of the first group. */
} solving;

static credo_status solve_chunk(void *context, int worker, size_t first, size_t end,
                                credo_error *err) {
    solving *self = context;
    const credo_model *model = self->model;
    solver *own = &self->solvers[worker];
    const credo_run alone = {.threads = 1};
    for (size_t i = first; i < end; i++) {
        cr_group *group = &model->groups[i];
        credo_status status = lay_out(model, group, own->last_layout, &own->arena, err);
        if (status == CREDO_OK) own->last_layout = group->layout;
        if (status == CREDO_OK)
            status = model->family->solve(model, group, &alone, &own->arena, err);
        if (i == 0) self->first_status = status;
        if (status == CREDO_ENOMEM) return status;
        if (status == CREDO_OK) continue;
        group->fit = NULL;
        group->failure = cr_arena_string(&own->arena, err->message);
        if (!group->failure) return cr_no_memory(err);
    }
    credo_progress progress = {"solving", "groups", (double)first, (double)model->n_groups};
    return worker == 0 ? cr_progress(self->run, progress, err) : CREDO_OK;
}

static credo_status solve_groups(credo_model *model, const credo_run *run, credo_error *err) {
    int workers = cr_workers(run);
    solving self = {model, run, CR_NEW(&model->arena, solver, (size_t)workers), CREDO_OK};
    if (!self.solvers) return cr_no_memory(err);
    cr_ranges ranges = {solve_chunk, &self, model->n_groups, GROUPS_PER_CHUNK};
    credo_status status = cr_ranges_run(ranges, workers, err);
    for (int i = 0; i < workers; i++) cr_arena_adopt(&model->arena, &self.solvers[i].arena);
    CR_TRY(status);
    for (size_t i = 0; i < model->n_groups; i++)
        if (model->groups[i].fit) return CREDO_OK;
    return cr_fail(err, self.first_status, "no group can be fitted; for %s = %s: %s",
                   cr_design_about(model->design)->by, model->groups[0].name,
                   model->groups[0].failure);
}

credo_status cr_model_solve(credo_model *model, const credo_run *run, credo_error *err) {
    CR_TRY(cr_find_groups(model, &model->arena, &model->groups, &model->n_groups, err));
    if (model->groups[0].name) return solve_groups(model, run, err);
    CR_TRY(lay_out(model, model->groups, NULL, &model->arena, err));
    return model->family->solve(model, model->groups, run, &model->arena, err);
}

/* Only a model without groups keeps its fit; one with groups is solved again on loading. */
void cr_model_pack_fits(const credo_model *model, cr_buffer *out) {
    if (model->family->pack_fit && model->groups && !model->groups[0].name)
        model->family->pack_fit(model->groups, out);
}

credo_status cr_model_restore(credo_model *model, const double *packed, size_t count,
                              credo_error *err) {
    if (!model->family->unpack_fit || cr_design_about(model->design)->by)
        return cr_fail(err, CREDO_EDATA, "it holds a fit that its family does not keep");
    CR_TRY(cr_find_groups(model, &model->arena, &model->groups, &model->n_groups, err));
    CR_TRY(lay_out(model, model->groups, NULL, &model->arena, err));
    return model->family->unpack_fit(model, model->groups, packed, count, &model->arena, err);
}
