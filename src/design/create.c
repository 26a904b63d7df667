/* Binds formulas to a table: what `.` means, and the types and state of what they use. */
#include "base/error.h"
#include "design/finder.h"
#include "design/plan.h"

typedef struct {
    const char *spelling; /* As a formula or option has it, if one names the column. */
    bool taken;           /* By the response or an option. */
    bool label;
} column_use;

typedef struct {
    const cr_design_spec *spec;
    credo_table *table;
    const credo_run *run;
    credo_error *err;
    cr_arena scratch;
    cr_finder finder;
    column_use *uses;
    bool pi_is_column, inherits_dot;
} creation;

static int32_t input_named(const cr_design *design, const char *name) {
    return design ? cr_keys_find(&design->input_keys, name, strlen(name)) : CR_GAP;
}

static credo_status note_name(creation *c, const char *name, bool taken) {
    size_t column;
    CR_TRY(cr_find(&c->finder, name, &column, c->err));
    if (!c->uses[column].spelling) c->uses[column].spelling = name;
    c->uses[column].taken |= taken;
    return CREDO_OK;
}

/* Looks up every column under `node`, even those that the formula removes. */
static credo_status note_names(creation *c, const cr_node *node, bool taken) {
    if (node->kind == CR_NODE_NAME && (c->pi_is_column || strcmp(node->name, "pi") != 0)) {
        credo_status status = note_name(c, node->name, taken);
        /* The formula may only remove it, from a `.` that is settled. If not, the scan fails. */
        if (status == CREDO_EARG && c->inherits_dot) return CREDO_OK;
        if (status == CREDO_EARG) cr_point_at(node, c->err);
        return status;
    }
    const cr_formula_function *function;
    if (node->kind == CR_NODE_CALL) CR_TRY(cr_function_of(node, &function, c->err));
    for (const cr_node *child = node->first; child; child = child->next) {
        CR_TRY(note_names(c, child, taken));
        if (node->kind == CR_NODE_CALL) break; /* The other arguments are constants. */
    }
    return CREDO_OK;
}

static credo_status note_uses(creation *c, const cr_design *design) {
    for (size_t i = 0; i < c->table->columns.count; i++) c->uses[i].spelling = NULL;
    for (size_t f = 0; f < design->info.formulas.count; f++) {
        CR_TRY(note_names(c, design->formulas[f].response, true));
        CR_TRY(note_names(c, design->formulas[f].predictors, false));
    }
    const char *options[] = {design->info.weights, design->info.counts, design->info.by};
    for (size_t i = 0; i < CR_COUNT(options); i++)
        if (options[i]) CR_TRY(note_name(c, options[i], true));
    return CREDO_OK;
}

static credo_status choose_dot(creation *c, cr_design *design) {
    const cr_design *like = c->spec->like;
    credo_strings names = c->table->columns;
    cr_arena *arena = &design->arena;
    if (c->inherits_dot) {
        design->dot = cr_arena_strings(arena, like->dot);
        design->labels = cr_arena_strings(arena, like->labels);
        return arena->failed ? cr_no_memory(c->err) : CREDO_OK;
    }
    const char **dot = CR_NEW(arena, const char *, 2 * names.count), **labels;
    if (!dot) return cr_no_memory(c->err);
    design->dot.items = dot;
    design->labels.items = labels = dot + names.count;
    for (size_t i = 0; i < names.count; i++) {
        const column_use *use = &c->uses[i];
        const char *name = names.items[i];
        if (use->taken) continue;
        if (!*name)
            labels[design->labels.count++] = cr_arena_printf(arena, "column %zu (unnamed)", i + 1);
        else if (use->label)
            labels[design->labels.count++] = cr_arena_string(arena, name);
        else
            dot[design->dot.count++] = use->spelling ? use->spelling : cr_arena_string(arena, name);
    }
    return arena->failed ? cr_no_memory(c->err) : CREDO_OK;
}

static bool only_gives_levels(const cr_design *design, size_t input) {
    for (size_t id = 0; id < design->variable_keys.count; id++) {
        const cr_variable *variable = &design->variables[id];
        /* A word among classes 0 and 1 is a slip, unless factor() says otherwise. */
        bool bare_response = variable->role == CR_ROLE_RESPONSE && !variable->function;
        for (size_t i = 0; i < variable->inputs.count; i++)
            if ((size_t)variable->inputs.items[i] == input &&
                (bare_response || variable->argument->kind != CR_NODE_NAME ||
                 !cr_wants_levels(design, variable)))
                return false;
    }
    return true;
}

static void announce_inputs(creation *c, const cr_design *design) {
    const cr_source *source = c->table->source;
    for (size_t i = 0, column; source->expect && i < design->input_keys.count; i++)
        if (cr_find(&c->finder, design->inputs[i].name, &column, NULL) == CREDO_OK)
            source->expect(c->table, column);
}

/* Sets the inputs' types, and `*found_labels` if `.` must leave some out. */
static credo_status find_types(creation *c, cr_design *design, bool *found_labels) {
    const cr_design *like = c->spec->like;
    size_t count = design->input_keys.count, column;
    bool *suspects = NULL;
    for (size_t i = 0; i < count; i++) {
        cr_design_input *input = &design->inputs[i];
        int32_t known = input_named(like, input->name);
        if (known != CR_GAP) input->type = like->inputs[known].type;
        if (input->type != CR_EMPTY) continue;
        cr_column_profile profile = {0};
        CR_TRY(cr_find(&c->finder, input->name, &column, c->err));
        CR_TRY(c->table->source->profile(c->table, column, &profile, c->err));
        /* Codes such as 250.0, 250.00 and V70 are three levels, not numbers and a stray word. */
        input->type = profile.has_words && only_gives_levels(design, i) ? CR_TEXT : profile.type;
        input->by_schema = input->type == CR_TEXT && cr_is_sharded(c->table);
        bool from_dot = !c->uses[column].spelling;
        if (!found_labels || !from_dot || input->type != CR_TEXT || !profile.mostly_distinct)
            continue;
        if (!suspects && !(suspects = CR_NEW(&c->scratch, bool, count)))
            return cr_no_memory(c->err);
        suspects[i] = true;
    }
    if (!suspects) return CREDO_OK;
    CR_TRY(cr_confirm_labels(design, c->table, c->run, suspects, c->err));
    for (size_t i = 0; i < count; i++) {
        if (!suspects[i]) continue;
        CR_TRY(cr_find(&c->finder, design->inputs[i].name, &column, c->err));
        c->uses[column].label = *found_labels = true;
    }
    return CREDO_OK;
}

static credo_status draft(creation *c, cr_design **out, bool *found_labels) {
    CR_TRY(cr_design_parse(c->spec, out, c->err));
    cr_design *design = *out;
    design->pi_is_column = c->pi_is_column;
    CR_TRY(note_uses(c, design));
    if (design->has_dot) CR_TRY(choose_dot(c, design));
    CR_TRY(cr_design_expand(design, c->err));
    announce_inputs(c, design);
    return find_types(c, design, found_labels);
}

static void inherit_state(cr_design *design, const cr_design *like) {
    for (size_t f = 0; f < design->feature_keys.count; f++) {
        cr_feature *feature = &design->features[f];
        if (feature->learned) continue;
        cr_text key = cr_keys_at(&design->feature_keys, f);
        int32_t found = cr_keys_find(&like->feature_keys, key.data, key.size);
        const cr_feature *model = found == CR_GAP ? NULL : &like->features[found];
        if (!model || !model->learned || model->call.n_state < feature->call.n_state) continue;
        memcpy(feature->call.state, model->call.state, feature->call.n_state * sizeof(double));
        feature->learned = true;
    }
}

static credo_status create(creation *c, cr_design **out) {
    const cr_design *like = c->spec->like;
    credo_strings names = c->table->columns;
    c->uses = CR_NEW(&c->scratch, column_use, names.count);
    if (!c->uses) return cr_no_memory(c->err);
    for (size_t i = 0; i < names.count; i++) c->pi_is_column |= !strcmp(names.items[i], "pi");
    if (like) c->pi_is_column = like->pi_is_column;
    c->inherits_dot = like && like->has_dot && !cr_is_blank(like);
    bool found_labels = false;
    CR_TRY(draft(c, out, &found_labels));
    if (found_labels) {
        cr_design_free(*out);
        CR_TRY(draft(c, out, NULL));
    }
    CR_TRY(cr_design_build(*out, c->err));
    if (like) inherit_state(*out, like);
    return cr_design_learn(*out, c->table, c->run, c->err);
}

credo_status cr_design_conclude(credo_status status, cr_design **design) {
    if (status == CREDO_OK) {
        cr_design_refresh(*design);
    } else {
        cr_design_free(*design);
        *design = NULL;
    }
    return status;
}

credo_status cr_design_create(const cr_design_spec *spec, credo_table *table, const credo_run *run,
                              cr_design **out, credo_error *err) {
    creation c = {spec, table, run, err, .finder.table = table};
    *out = NULL;
    credo_status status = create(&c, out);
    cr_finder_free(&c.finder);
    cr_arena_free(&c.scratch);
    return cr_design_conclude(status, out);
}

static credo_status copy(const cr_design *from, cr_design **out, credo_error *err) {
    const cr_design_info *info = &from->info;
    cr_design_spec spec = {info->formulas, from->classes, info->weights,
                           info->counts,   info->by,      NULL};
    CR_TRY(cr_design_parse(&spec, out, err));
    cr_design *design = *out;
    design->pi_is_column = from->pi_is_column;
    design->no_rows = from->no_rows;
    design->dot = cr_arena_strings(&design->arena, from->dot);
    design->labels = cr_arena_strings(&design->arena, from->labels);
    if (design->arena.failed) return cr_no_memory(err);
    CR_TRY(cr_design_expand(design, err));
    for (size_t i = 0; i < from->input_keys.count; i++)
        design->inputs[i].type = from->inputs[i].type;
    CR_TRY(cr_design_build(design, err));
    inherit_state(design, from);
    for (size_t f = 0; f < from->feature_keys.count; f++) {
        cr_factor *factor = &design->features[f].factor;
        if (!factor->levels) continue;
        cr_levels_free(factor->levels);
        *factor = from->features[f].factor;
        if (!(factor->levels = cr_levels_copy(factor->levels))) return cr_no_memory(err);
    }
    for (size_t s = 0; s <= from->segment_keys.count; s++) {
        const cr_keys *cells = &cr_crossing_at(from, s)->cells;
        for (size_t i = 0; i < cells->count; i++)
            CR_TRY(cr_add_cell(design, cr_crossing_at(design, s), cr_keys_ids(cells, i).items,
                               &(int32_t){0}, err));
    }
    return CREDO_OK;
}

credo_status cr_design_copy(const cr_design *design, cr_design **out, credo_error *err) {
    return cr_design_conclude(copy(design, out, err), out);
}
