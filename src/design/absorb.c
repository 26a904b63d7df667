/* Matches two designs by what their columns mean, and their levels by name. */
#include "base/error.h"
#include "design/plan.h"

#define REMEDY "; fit every part with the same formula and --like the first model"

typedef struct {
    cr_design *into;
    const cr_design *from;
    cr_arena *arena;
    credo_error *err;
    /* What each of these in `from` is in `into`. */
    int32_t *features, *columns;
    int32_t **levels;
} matching;

static int32_t counterpart(const cr_keys *from, size_t number, const cr_keys *into) {
    cr_text key = cr_keys_at(from, number);
    return cr_keys_find(into, key.data, key.size);
}

static credo_status only_one_has(const char *what, const char *name, credo_error *err) {
    return cr_fail(err, CREDO_EDATA, "the models differ: only one has %s %.200s" REMEDY, what,
                   name);
}

/* Checks that formula `f` of `other` has all the terms of that of `one`. */
static credo_status check_terms(const matching *m, const cr_design *one, const cr_design *other,
                                size_t f) {
    const cr_formula *formula = &one->formulas[f], *theirs = &other->formulas[f];
    bool *present = CR_NEW(m->arena, bool, other->term_keys.count);
    if (!present) return cr_no_memory(m->err);
    for (size_t t = 0; t < theirs->n_terms; t++) present[theirs->terms[t].key] = true;
    for (const cr_term *term = formula->terms; term < formula->terms + formula->n_terms; term++) {
        int32_t key[CR_MOST_ORDER];
        size_t count = term->variables.count;
        for (size_t i = 0; i < count; i++)
            key[i] = counterpart(&one->variable_keys, (size_t)term->variables.items[i],
                                 &other->variable_keys);
        cr_sort_ids(key, count);
        int32_t found = cr_keys_find(&other->term_keys, key, count * sizeof *key);
        if (found == CR_GAP || !present[found]) return only_one_has("the term", term->name, m->err);
    }
    if (formula->intercept == theirs->intercept) return CREDO_OK;
    return only_one_has("an", "intercept", m->err);
}

/* Checks that `other` has the response, offsets and options of `one`. */
static credo_status check_roles(const cr_design *one, const cr_design *other, credo_error *err) {
    static const char *const roles[] = {[CR_ROLE_OFFSET] = "the term",
                                        [CR_ROLE_RESPONSE] = "the response",
                                        [CR_ROLE_WEIGHTS] = "--weights",
                                        [CR_ROLE_COUNTS] = "--counts",
                                        [CR_ROLE_GROUP] = "--by"};
    for (size_t id = 0; id < one->variable_keys.count; id++) {
        const cr_variable *variable = &one->variables[id];
        /* Counts only stand for repeated rows, so one part may have them and another not. */
        if (!variable->argument || variable->role == CR_ROLE_TERM ||
            variable->role == CR_ROLE_COUNTS)
            continue;
        int32_t found = counterpart(&one->variable_keys, id, &other->variable_keys);
        if (found == CR_GAP || !other->variables[found].argument)
            return only_one_has(roles[variable->role], variable->name, err);
    }
    return CREDO_OK;
}

static credo_status check_formulas(const matching *m) {
    const cr_design *into = m->into, *from = m->from;
    if (into->classes != from->classes || into->info.formulas.count != from->info.formulas.count)
        return cr_fail(m->err, CREDO_EDATA, "the models are of different kinds");
    CR_TRY(check_roles(into, from, m->err));
    CR_TRY(check_roles(from, into, m->err));
    for (size_t f = 0; f < into->info.formulas.count; f++) {
        /* With no rows, `.` could not tell labels from factors. */
        if (cr_is_blank(from) &&
            !strcmp(into->info.formulas.items[f], from->info.formulas.items[f]))
            continue;
        CR_TRY(check_terms(m, into, from, f));
        CR_TRY(check_terms(m, from, into, f));
    }
    return CREDO_OK;
}

static credo_status match_types(const matching *m, const cr_feature *ours,
                                const cr_feature *theirs) {
    static const char *const types[] = {[CR_NUMBER] = "numbers",
                                        [CR_TEXT] = "text",
                                        [CR_BOOLEAN] = "TRUE and FALSE",
                                        [CR_DATE] = "dates",
                                        [CR_EMPTY] = "nothing but gaps"};
    cr_ids inputs = theirs->variable->inputs;
    if (inputs.count != ours->variable->inputs.count)
        return only_one_has("the column", "pi", m->err);
    /* TRUE, yes and 1 are the same response. */
    bool any_type = ours->variable->role == CR_ROLE_RESPONSE && !m->into->classes;
    for (size_t i = 0; i < inputs.count; i++) {
        cr_design_input *input = &m->into->inputs[ours->variable->inputs.items[i]];
        cr_column_type a = input->type, b = m->from->inputs[inputs.items[i]].type;
        bool unknown = (a == CR_EMPTY || b == CR_EMPTY) && ours->encoding == theirs->encoding;
        if (a != b && !unknown && !(any_type && a != CR_DATE && b != CR_DATE))
            return cr_fail(
                m->err, CREDO_EDATA,
                "the models differ: column '%.200s' holds %s in one and %s in another" REMEDY,
                input->name, types[a], types[b]);
    }
    return CREDO_OK;
}

static credo_status match_features(const matching *m) {
    for (size_t f = 0; f < m->from->feature_keys.count; f++) {
        const cr_feature *theirs = &m->from->features[f];
        if (theirs->variable->role == CR_ROLE_COUNTS) continue;
        m->features[f] = counterpart(&m->from->feature_keys, f, &m->into->feature_keys);
        const cr_feature *ours =
            m->features[f] == CR_GAP ? NULL : &m->into->features[m->features[f]];
        if (!ours || ours->call.width != theirs->call.width)
            return only_one_has("the term", theirs->variable->name, m->err);
        CR_TRY(match_types(m, ours, theirs));
        for (size_t i = 0; ours->learned && theirs->learned && i < ours->call.n_state; i++)
            if (ours->call.state[i] != theirs->call.state[i])
                return cr_fail(m->err, CREDO_EDATA,
                               "the models differ: %.200s took its centre, scale or knots from "
                               "different rows in each" REMEDY,
                               ours->variable->name);
        for (size_t j = 0; j < ours->call.width; j++)
            m->columns[theirs->first_column + j] = (int32_t)(ours->first_column + j);
    }
    return CREDO_OK;
}

/* Gives `into` the levels of one feature, and any type or state that only `from` knows. */
static credo_status take_feature(const matching *m, size_t f) {
    const cr_feature *theirs = &m->from->features[f];
    if (theirs->variable->role == CR_ROLE_COUNTS) return CREDO_OK;
    cr_feature *ours = &m->into->features[m->features[f]];
    for (size_t i = 0; ours->encoding == theirs->encoding && i < ours->variable->inputs.count;
         i++) {
        cr_design_input *input = &m->into->inputs[ours->variable->inputs.items[i]];
        if (input->type == CR_EMPTY)
            input->type = m->from->inputs[theirs->variable->inputs.items[i]].type;
    }
    if (!ours->learned && theirs->learned) {
        memcpy(ours->call.state, theirs->call.state, ours->call.n_state * sizeof(double));
        ours->learned = true;
    }
    if (!theirs->factor.levels) return CREDO_OK;
    if (ours->factor.type == CR_EMPTY) ours->factor.type = theirs->factor.type;
    size_t count = cr_levels_count(theirs->factor.levels);
    int32_t *codes = m->levels[f] = CR_NEW(m->arena, int32_t, count);
    if (!codes) return cr_no_memory(m->err);
    for (int32_t code = 0; (size_t)code < count; code++)
        CR_TRY(cr_factor_add(&ours->factor, cr_factor_name(&theirs->factor, code), &codes[code],
                             m->err));
    return CREDO_OK;
}

static credo_status map_cells(const matching *m, const cr_crossing *theirs, cr_crossing *ours,
                              cr_segment_mapping *out) {
    cr_ids features = theirs->features;
    out->n_cells = cr_count_cells(m->from, theirs);
    if (!features.count) return CREDO_OK;
    int32_t *cells = CR_NEW(m->arena, int32_t, out->n_cells);
    if (!cells) return cr_no_memory(m->err);
    out->cells = cells;
    for (int32_t cell = 0; (size_t)cell < out->n_cells; cell++) {
        int32_t old[CR_MOST_ORDER], levels[CR_MOST_ORDER];
        cr_cell_levels(m->from, theirs, cell, old);
        for (size_t k = 0; k < features.count; k++)
            for (size_t place = 0; place < features.count; place++)
                if (ours->features.items[place] == m->features[features.items[k]])
                    levels[place] = m->levels[features.items[k]][old[k]];
        CR_TRY(cr_add_cell(m->into, ours, levels, &cells[cell], m->err));
    }
    return CREDO_OK;
}

/* The number in `keys` of `key`, once `items` are put through `map` and sorted into its end. */
static int32_t find_mapped(const cr_keys *keys, int32_t *key, size_t from, cr_ids items,
                           const int32_t *map) {
    for (size_t k = from; k < items.count; k++) key[k] = map[items.items[k]];
    cr_sort_ids(key + from, items.count - from);
    return cr_keys_find(keys, key, items.count * sizeof *key);
}

/* The terms and features agree by now, so every segment and value has its counterpart. */
static credo_status map_segments(const matching *m, cr_segment_mapping *segments) {
    const cr_design *from = m->from;
    cr_design *into = m->into;
    int32_t key[1 + CR_MOST_ORDER] = {0};
    uint32_t *values = CR_NEW(m->arena, uint32_t, from->n_values);
    if (!values) return cr_no_memory(m->err);
    for (size_t s = 0; s < from->segment_keys.count; s++) {
        const cr_crossing *crossing = &from->segments[s].crossing;
        int32_t found = find_mapped(&into->segment_keys, key, 0, crossing->features, m->features);
        segments[s].segment = (uint32_t)found;
        segments[s].values = values + from->segments[s].first_value;
        CR_TRY(map_cells(m, crossing, &into->segments[found].crossing, &segments[s]));
    }
    for (size_t v = 0; v < from->value_keys.count; v++) {
        cr_ids theirs = cr_keys_ids(&from->value_keys, v);
        key[0] = (int32_t)segments[theirs.items[0]].segment;
        values[from->segments[theirs.items[0]].first_value + from->value_places[v]] =
            into->value_places[find_mapped(&into->value_keys, key, 1, theirs, m->columns)];
    }
    size_t width = from->info.shape.widths[0];
    if (!from->classes) values[width - 1] = (uint32_t)width - 1;
    return CREDO_OK;
}

credo_status cr_design_absorb(cr_design *into, const cr_design *from, cr_arena *arena,
                              cr_mapping *mapping, credo_error *err) {
    size_t n_features = from->feature_keys.count;
    matching m = {into,
                  from,
                  arena,
                  err,
                  CR_NEW(arena, int32_t, n_features),
                  CR_NEW(arena, int32_t, from->n_columns),
                  CR_NEW(arena, int32_t *, n_features)};
    cr_segment_mapping *segments = CR_NEW(arena, cr_segment_mapping, from->segment_keys.count);
    if (arena->failed) return cr_no_memory(err);
    *mapping = (cr_mapping){segments, NULL, 0};
    CR_TRY(check_formulas(&m));
    if (cr_is_blank(from)) return CREDO_OK;
    CR_TRY(match_features(&m));
    for (size_t f = 0; f < n_features; f++) CR_TRY(take_feature(&m, f));
    CR_TRY(map_segments(&m, segments));
    cr_segment_mapping parts = {0};
    CR_TRY(map_cells(&m, &from->parts, &into->parts, &parts));
    *mapping = (cr_mapping){segments, parts.cells, parts.n_cells};
    into->no_rows = into->no_rows && from->no_rows;
    cr_design_refresh(into);
    return cr_design_check_limits(into, err);
}
