/* A design's life, and what it tells of itself. */
#include "base/error.h"
#include "design/plan.h"

#include <stdlib.h>

enum {
    MOST_NAMES_NOTED = 10,
    MOST_EFFORT = 200 * 1000 * 1000,
    MOST_TERMS_MET = 20 * CR_MOST_COLUMNS
};

credo_status cr_spend(cr_design *design, size_t effort, credo_error *err) {
    design->effort += effort;
    if (design->effort <= MOST_EFFORT && design->term_keys.count <= MOST_TERMS_MET) return CREDO_OK;
    return cr_fail(err, CREDO_EARG, "the formula is too large to expand; use fewer terms");
}

credo_status cr_too_many_columns(const char *culprit, credo_error *err) {
    return cr_fail(err, CREDO_EARG,
                   "%.200s would make more than %d columns, which is the limit; use fewer terms",
                   culprit, CR_MOST_COLUMNS);
}

static bool has_dot(const cr_node *node) {
    for (const cr_node *child = node->first; child; child = child->next)
        if (has_dot(child)) return true;
    return node->kind == CR_NODE_DOT;
}

credo_status cr_design_parse(const cr_design_spec *spec, cr_design **out, credo_error *err) {
    *out = NULL;
    size_t count = spec->formulas.count;
    if (!count || count > CR_MOST_FORMULAS)
        return cr_fail(err, CREDO_EARG, "there are %zu formulas; give from 1 to %d", count,
                       CR_MOST_FORMULAS);
    for (size_t f = 0; f < count; f++)
        if (!spec->formulas.items[f]) return cr_fail(err, CREDO_EARG, "a formula is needed");
    cr_design *design = calloc(1, sizeof *design);
    if (!design || pthread_mutex_init(&design->lock, NULL) != 0) {
        free(design);
        return cr_no_memory(err);
    }
    *out = design;
    cr_arena *arena = &design->arena;
    design->classes = spec->classes;
    design->no_rows = true;
    design->info.formulas = cr_arena_strings(arena, spec->formulas);
    design->info.weights = cr_arena_string(arena, spec->weights);
    design->info.counts = cr_arena_string(arena, spec->counts);
    design->info.by = cr_arena_string(arena, spec->by);
    design->formulas = CR_NEW(arena, cr_formula, count);
    if (arena->failed) return cr_no_memory(err);
    for (size_t f = 0; f < count; f++) {
        cr_formula *formula = &design->formulas[f];
        CR_TRY(cr_parse_formula(design->info.formulas.items[f], arena, &formula->response,
                                &formula->predictors, err));
        design->has_dot = design->has_dot || has_dot(formula->predictors);
    }
    return CREDO_OK;
}

static void describe_response(const cr_variable *response, cr_design_info *info) {
    cr_node *node = response->argument;
    info->response = response->name;
    if (response->function) return;
    while (node->kind == CR_NODE_CALL && !node->scalar) node = cr_unbracket(node->first);
    info->response_is_column = node->kind == CR_NODE_NAME;
    if (node->scalar && cr_unbracket(node->first)->kind == CR_NODE_NAME)
        info->undo_response = cr_inverse_of(node->scalar);
}

static void add_note(cr_design *design, const char **notes, const char *what, credo_strings names) {
    if (!names.count) return;
    cr_buffer note = {0};
    cr_buffer_printf(&note, "%s: ", what);
    cr_buffer_list(&note, names, MOST_NAMES_NOTED, -1);
    notes[design->info.notes.count++] = cr_arena_string(&design->arena, cr_buffer_text(&note));
    design->arena.failed |= note.failed;
    cr_buffer_free(&note);
}

static credo_status describe(cr_design *design, credo_error *err) {
    enum { PREDICTS = 1, AS_NUMBER = 2, N_NOTES = 4 };
    cr_design_info *info = &design->info;
    size_t n_inputs = design->input_keys.count, n_dates = 0;
    uint8_t *uses = CR_NEW(&design->arena, uint8_t, n_inputs);
    const char **inputs = CR_NEW(&design->arena, const char *, 3 * n_inputs + N_NOTES);
    if (design->arena.failed) return cr_no_memory(err);
    const char **columns = inputs + n_inputs, **dates = columns + n_inputs,
               **notes = dates + n_inputs;
    for (size_t f = 0; f < design->feature_keys.count; f++) {
        const cr_feature *feature = &design->features[f];
        const cr_variable *variable = feature->variable;
        bool predicts = variable->role <= CR_ROLE_OFFSET || variable->role == CR_ROLE_GROUP;
        bool as_levels = feature->factor.levels && variable->argument->kind == CR_NODE_NAME;
        for (size_t i = 0; i < variable->inputs.count; i++)
            uses[variable->inputs.items[i]] |=
                (predicts ? PREDICTS : 0) | (as_levels ? 0 : AS_NUMBER);
    }
    for (size_t i = 0; i < n_inputs; i++) {
        const cr_design_input *input = &design->inputs[i];
        columns[i] = input->name;
        if (uses[i] & PREDICTS) inputs[info->inputs.count++] = input->name;
        if (uses[i] & AS_NUMBER && input->type == CR_DATE) dates[n_dates++] = input->name;
    }
    info->inputs.items = inputs;
    info->columns = (credo_strings){columns, n_inputs};
    info->notes.items = notes;
    add_note(design, notes, "left out of '.' as labels", design->labels);
    add_note(design, notes, "dates are taken as days since 1970-01-01",
             (credo_strings){dates, n_dates});
    if (design->idle_power)
        notes[info->notes.count++] = "^ crosses terms, so x^2 is only x; for a power write I(x^2)";
    if (design->features[design->variables[design->response].feature].encoding == CR_YES_OR_NO)
        notes[info->notes.count++] =
            "the response is yes or no, and is fitted as the number 1 or 0; for probabilities, use "
            "--family logistic, naive, lda or qda";
    describe_response(&design->variables[design->response], info);
    info->has_offset = design->formulas[0].offsets.count > 0;
    return design->arena.failed ? cr_no_memory(err) : CREDO_OK;
}

credo_status cr_design_build(cr_design *design, credo_error *err) {
    CR_TRY(cr_build_features(design, err));
    CR_TRY(cr_build_segments(design, err));
    for (size_t f = 0; f < design->info.formulas.count; f++) {
        cr_formula *formula = &design->formulas[f];
        bool dense = true;
        for (size_t t = 0; t < formula->n_terms; t++) dense = dense && !formula->terms[t].segment;
        if (dense)
            CR_TRY(cr_layout_create(design, f, (cr_occupancy){0}, 0, &design->arena,
                                    &formula->layout, err));
    }
    return describe(design, err);
}

void cr_design_refresh(cr_design *design) {
    cr_design_info *info = &design->info;
    if (design->by != CR_GAP) info->groups = cr_feature_of(design, design->by)->factor.levels;
    info->classes = cr_feature_of(design, design->response)->factor.levels;
    info->provisional = false;
    for (size_t i = 0; i < design->input_keys.count; i++)
        info->provisional |= design->inputs[i].type == CR_EMPTY;
    for (size_t f = 0; f < design->feature_keys.count; f++)
        info->provisional |= !design->features[f].learned;
}

void cr_design_free(cr_design *design) {
    if (!design) return;
    for (size_t f = 0; f < design->feature_keys.count; f++)
        cr_levels_free(design->features[f].factor.levels);
    for (size_t s = 0; design->segments && s < design->segment_keys.count; s++)
        cr_keys_free(&design->segments[s].crossing.cells);
    cr_keys_free(&design->input_keys);
    cr_keys_free(&design->variable_keys);
    cr_keys_free(&design->term_keys);
    cr_keys_free(&design->feature_keys);
    cr_keys_free(&design->segment_keys);
    cr_keys_free(&design->value_keys);
    cr_keys_free(&design->parts.cells);
    free(design->inputs);
    free(design->variables);
    pthread_mutex_destroy(&design->lock);
    cr_arena_free(&design->arena);
    free(design);
}

const cr_design_info *cr_design_about(const cr_design *design) { return &design->info; }

static void lock(const cr_design *design) { pthread_mutex_lock((pthread_mutex_t *)&design->lock); }
static void unlock(const cr_design *design) {
    pthread_mutex_unlock((pthread_mutex_t *)&design->lock);
}

size_t cr_count_cells(const cr_design *design, const cr_crossing *crossing) {
    cr_ids features = crossing->features;
    if (!features.count) return 1;
    if (features.count == 1)
        return cr_levels_count(design->features[features.items[0]].factor.levels);
    lock(design);
    size_t count = crossing->cells.count;
    unlock(design);
    return count;
}

void cr_cell_levels(const cr_design *design, const cr_crossing *crossing, int32_t cell,
                    int32_t *levels) {
    levels[0] = cell;
    if (crossing->features.count < 2) return;
    lock(design);
    cr_text key = cr_keys_at(&crossing->cells, (size_t)cell);
    memcpy(levels, key.data, key.size);
    unlock(design);
}

int32_t cr_find_cell(const cr_design *design, const cr_crossing *crossing, const int32_t *levels) {
    size_t count = crossing->features.count;
    if (count < 2) return count ? levels[0] : 0;
    lock(design);
    int32_t cell = cr_keys_find(&crossing->cells, levels, count * sizeof *levels);
    unlock(design);
    return cell;
}

credo_status cr_add_cell(cr_design *design, cr_crossing *crossing, const int32_t *levels,
                         int32_t *cell, credo_error *err) {
    size_t count = crossing->features.count;
    *cell = count ? levels[0] : 0;
    if (count < 2) return CREDO_OK;
    lock(design);
    *cell = cr_keys_add(&crossing->cells, levels, count * sizeof *levels);
    unlock(design);
    return *cell == CR_GAP ? cr_no_memory(err) : CREDO_OK;
}

size_t cr_design_parts(const cr_design *design) { return cr_count_cells(design, &design->parts); }

void cr_design_part(const cr_design *design, int32_t part, int32_t *group, int32_t *class_code) {
    int32_t levels[2] = {0};
    cr_cell_levels(design, &design->parts, part, levels);
    bool grouped = design->by != CR_GAP;
    if (group) *group = grouped ? levels[0] : 0;
    if (class_code) *class_code = design->classes ? levels[grouped] : 0;
}

size_t cr_design_cells(const cr_design *design, size_t segment) {
    return cr_count_cells(design, &design->segments[segment].crossing);
}
