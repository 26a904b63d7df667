/* A design in a model file: what it was made from, and what it has learned. */
#include "base/error.h"
#include "design/plan.h"

static const char *const type_names[] = {[CR_NUMBER] = "number",
                                         [CR_TEXT] = "text",
                                         [CR_BOOLEAN] = "boolean",
                                         [CR_DATE] = "date",
                                         [CR_EMPTY] = "unknown"};

static json_t *write_levels(const cr_factor *factor) {
    json_t *names = json_array();
    for (size_t i = 0, count = cr_levels_count(factor->levels); i < count; i++) {
        cr_text name = cr_factor_name(factor, (int32_t)i);
        cr_json_append(&names, json_stringn(name.data, name.size));
    }
    return names;
}

/* Only factors and bases with state have anything to keep. */
static bool is_recorded(const cr_feature *feature) {
    return feature->factor.levels || feature->call.n_state;
}

static json_t *write_feature(const cr_feature *feature) {
    const char *name = feature->variable->name;
    const cr_call *call = &feature->call;
    if (feature->factor.levels)
        return json_pack("{ss so}", "name", name, "levels", write_levels(&feature->factor));
    return json_pack("{ss so}", "name", name, "state",
                     feature->learned ? cr_json_numbers(call->state, call->n_state) : json_null());
}

static json_t *write_cells(const cr_keys *cells) {
    json_t *codes = json_array();
    for (size_t i = 0; i < cells->count; i++) {
        cr_ids levels = cr_keys_ids(cells, i);
        for (size_t k = 0; k < levels.count; k++)
            cr_json_append(&codes, json_integer(levels.items[k]));
    }
    return codes;
}

json_t *cr_design_to_json(const cr_design *design) {
    const cr_design_info *info = &design->info;
    json_t *types = json_object(), *features = json_array(), *cells = json_array();
    for (size_t i = 0; i < design->input_keys.count; i++)
        cr_json_set(&types, design->inputs[i].name,
                    json_string(type_names[design->inputs[i].type]));
    for (size_t f = 0; f < design->feature_keys.count; f++)
        if (is_recorded(&design->features[f]))
            cr_json_append(&features, write_feature(&design->features[f]));
    for (size_t s = 0; s <= design->segment_keys.count; s++)
        if (cr_crossing_at(design, s)->features.count > 1)
            cr_json_append(&cells, write_cells(&cr_crossing_at(design, s)->cells));
    return json_pack("{so sb ss? ss? ss? sb sb so so so so so}", "formulas",
                     cr_json_strings(info->formulas), "classes", design->classes, "weights",
                     info->weights, "counts", info->counts, "by", info->by, "pi_is_column",
                     design->pi_is_column, "no_rows", design->no_rows, "dot",
                     cr_json_strings(design->dot), "labels", cr_json_strings(design->labels),
                     "types", types, "features", features, "cells", cells);
}

static credo_status damaged(const char *what, credo_error *err) {
    return cr_fail(err, CREDO_EDATA, "its %s are not valid", what);
}

static credo_status read_strings(const json_t *json, const char *key, cr_arena *arena,
                                 credo_strings *out, credo_error *err) {
    const json_t *array = json_object_get(json, key);
    if (!json_is_array(array)) return damaged("formulas", err);
    const char **items = CR_NEW(arena, const char *, json_array_size(array));
    if (!items) return cr_no_memory(err);
    *out = (credo_strings){items, json_array_size(array)};
    for (size_t i = 0; i < out->count; i++) {
        items[i] = cr_arena_string(arena, json_string_value(json_array_get(array, i)));
        if (!items[i]) return arena->failed ? cr_no_memory(err) : damaged("formulas", err);
    }
    return CREDO_OK;
}

static credo_status read_types(cr_design *design, const json_t *types, credo_error *err) {
    for (size_t i = 0; i < design->input_keys.count; i++) {
        size_t type;
        if (cr_choose("type", cr_json_get_text(types, design->inputs[i].name),
                      (credo_strings){type_names, CR_COUNT(type_names)}, &type, NULL) != CREDO_OK)
            return damaged("column types", err);
        design->inputs[i].type = (cr_column_type)type;
    }
    return CREDO_OK;
}

static credo_status read_levels(cr_factor *factor, const json_t *names, credo_error *err) {
    if (!json_is_array(names)) return damaged("levels", err);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const json_t *name = json_array_get(names, i);
        int32_t code;
        if (!json_is_string(name)) return damaged("levels", err);
        CR_TRY(cr_factor_add(factor, (cr_text){json_string_value(name), json_string_length(name)},
                             &code, err));
        if ((size_t)code != i) return damaged("levels", err);
    }
    return CREDO_OK;
}

static credo_status read_feature(cr_feature *feature, const json_t *json, credo_error *err) {
    if (strcmp(cr_json_get_text(json, "name"), feature->variable->name) != 0)
        return damaged("terms", err);
    if (feature->factor.levels)
        return read_levels(&feature->factor, json_object_get(json, "levels"), err);
    const json_t *state = json_object_get(json, "state");
    if (json_is_null(state)) return CREDO_OK;
    if (json_array_size(state) != feature->call.n_state) return damaged("terms", err);
    for (size_t i = 0; i < feature->call.n_state; i++) {
        if (!json_is_number(json_array_get(state, i))) return damaged("terms", err);
        feature->call.state[i] = json_number_value(json_array_get(state, i));
    }
    feature->learned = true;
    return CREDO_OK;
}

static credo_status read_cells(cr_design *design, cr_crossing *crossing, const json_t *codes,
                               credo_error *err) {
    cr_ids features = crossing->features;
    if (!json_is_array(codes) || json_array_size(codes) % features.count)
        return damaged("cells", err);
    for (size_t i = 0; i < json_array_size(codes) / features.count; i++) {
        int32_t levels[CR_MOST_ORDER], cell;
        for (size_t k = 0; k < features.count; k++) {
            const json_t *code = json_array_get(codes, i * features.count + k);
            size_t count = cr_levels_count(design->features[features.items[k]].factor.levels);
            if (!json_is_integer(code) || (uint64_t)json_integer_value(code) >= count)
                return damaged("cells", err);
            levels[k] = (int32_t)json_integer_value(code);
        }
        CR_TRY(cr_add_cell(design, crossing, levels, &cell, err));
        if ((size_t)cell != i) return damaged("cells", err);
    }
    return CREDO_OK;
}

static credo_status read_design(const json_t *json, cr_arena *scratch, cr_design **out,
                                credo_error *err) {
    cr_design_spec spec = {.classes = json_is_true(json_object_get(json, "classes")),
                           .weights = json_string_value(json_object_get(json, "weights")),
                           .counts = json_string_value(json_object_get(json, "counts")),
                           .by = json_string_value(json_object_get(json, "by"))};
    CR_TRY(read_strings(json, "formulas", scratch, &spec.formulas, err));
    CR_TRY(cr_design_parse(&spec, out, err));
    cr_design *design = *out;
    design->pi_is_column = json_is_true(json_object_get(json, "pi_is_column"));
    design->no_rows = json_is_true(json_object_get(json, "no_rows"));
    CR_TRY(read_strings(json, "dot", &design->arena, &design->dot, err));
    CR_TRY(read_strings(json, "labels", &design->arena, &design->labels, err));
    CR_TRY(cr_design_expand(design, err));
    CR_TRY(read_types(design, json_object_get(json, "types"), err));
    CR_TRY(cr_design_build(design, err));
    const json_t *features = json_object_get(json, "features"),
                 *cells = json_object_get(json, "cells");
    for (size_t f = 0, at = 0; f < design->feature_keys.count; f++)
        if (is_recorded(&design->features[f]))
            CR_TRY(read_feature(&design->features[f], json_array_get(features, at++), err));
    for (size_t s = 0, at = 0; s <= design->segment_keys.count; s++)
        if (cr_crossing_at(design, s)->features.count > 1)
            CR_TRY(read_cells(design, cr_crossing_at(design, s), json_array_get(cells, at++), err));
    return CREDO_OK;
}

credo_status cr_design_from_json(const json_t *json, cr_design **out, credo_error *err) {
    cr_arena scratch = {0};
    *out = NULL;
    credo_status status = cr_design_conclude(read_design(json, &scratch, out, err), out);
    cr_arena_free(&scratch);
    if (status == CREDO_OK || status == CREDO_ENOMEM) return status;
    cr_error_prefix(err, "the model's design is damaged: ");
    return CREDO_EDATA;
}
