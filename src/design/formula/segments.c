/* Gives each term its segment, its stored values and its contrasts. */
#include "base/error.h"
#include "design/plan.h"

static bool is_factor(const cr_design *design, int32_t variable) {
    return cr_feature_of(design, variable)->factor.levels != NULL;
}

static credo_status find_segment(cr_design *design, cr_term *term, credo_error *err) {
    int32_t factors[CR_MOST_ORDER] = {0};
    size_t count = 0;
    for (size_t i = 0; i < term->variables.count; i++) {
        const cr_variable *variable = &design->variables[term->variables.items[i]];
        if (is_factor(design, term->variables.items[i])) factors[count++] = variable->feature;
    }
    cr_sort_ids(factors, count);
    int32_t segment = cr_keys_add(&design->segment_keys, factors, count * sizeof *factors);
    term->segment = (uint32_t)segment;
    return segment == CR_GAP ? cr_no_memory(err) : CREDO_OK;
}

/* Sets the term's values to their numbers in value_keys, plus 1; the constant is 0. */
static credo_status find_values(cr_design *design, cr_term *term, credo_error *err) {
    for (size_t v = 0; v < term->n_values; v++) {
        int32_t key[1 + CR_MOST_ORDER] = {(int32_t)term->segment};
        size_t count = 0, rest = v;
        for (size_t i = 0; i < term->variables.count; i++) {
            int32_t id = term->variables.items[i];
            size_t width = design->variables[id].call.width;
            if (is_factor(design, id)) continue;
            key[++count] = (int32_t)(cr_feature_of(design, id)->first_column + rest % width);
            rest /= width;
        }
        if (!count) return CREDO_OK;
        cr_sort_ids(key + 1, count);
        int32_t value = cr_keys_add(&design->value_keys, key, (count + 1) * sizeof *key);
        if (value == CR_GAP) return cr_no_memory(err);
        if (value >= CR_MOST_COLUMNS) return cr_too_many_columns("the formulas together", err);
        term->values[v] = (uint32_t)value + 1;
    }
    return CREDO_OK;
}

/* Whether `whole` has every variable of `part` other than `except`. Both are sorted. */
static bool contains(cr_ids whole, cr_ids part, int32_t except) {
    for (size_t i = 0, at = 0; i < part.count; i++) {
        if (part.items[i] == except) continue;
        while (at < whole.count && whole.items[at] < part.items[i]) at++;
        if (at == whole.count || whole.items[at] != part.items[i]) return false;
    }
    return true;
}

static cr_ids sorted_variables(const cr_design *design, const cr_term *term) {
    return cr_keys_ids(&design->term_keys, (size_t)term->key);
}

/* R's rule: a factor leaves out its baseline if an earlier term covers the rest of its term. With
 * no intercept, the first factor keeps all its levels. */
static void choose_contrasts(const cr_design *design, cr_formula *formula) {
    bool has_constant = formula->intercept;
    for (cr_term *term = formula->terms; term < formula->terms + formula->n_terms; term++)
        for (size_t i = 0; term->segment && i < term->variables.count; i++) {
            int32_t id = term->variables.items[i];
            if (!is_factor(design, id)) continue;
            bool covered = term->variables.count == 1;
            for (const cr_term *earlier = formula->terms; !covered && earlier < term; earlier++)
                covered =
                    contains(sorted_variables(design, earlier), sorted_variables(design, term), id);
            if (covered && has_constant) term->contrasts |= 1U << i;
            has_constant = true;
        }
}

static credo_status find_margins(cr_design *design, const cr_formula *formula, cr_term *term,
                                 credo_error *err) {
    cr_buffer margins = {0};
    cr_ids whole = sorted_variables(design, term);
    for (size_t t = 0; formula->terms[t].variables.count < whole.count; t++)
        if (contains(whole, sorted_variables(design, &formula->terms[t]), CR_GAP))
            cr_buffer_add(&margins, &t, sizeof t);
    term->n_margins = margins.size / sizeof(size_t);
    if (margins.size) term->margins = cr_arena_copy(&design->arena, margins.data, margins.size, 1);
    bool failed = margins.failed || design->arena.failed;
    cr_buffer_free(&margins);
    return failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status place_terms(cr_design *design, cr_formula *formula, credo_error *err) {
    size_t total = 0;
    for (size_t t = 0; t < formula->n_terms; t++) {
        CR_TRY(find_segment(design, &formula->terms[t], err));
        total += formula->terms[t].n_values;
        if (total > CR_MOST_COLUMNS) return cr_too_many_columns("the formula", err);
    }
    uint32_t *values = CR_NEW(&design->arena, uint32_t, total);
    if (!values) return cr_no_memory(err);
    for (size_t t = 0; t < formula->n_terms; t++) {
        cr_term *term = &formula->terms[t];
        term->values = values;
        values += term->n_values;
        CR_TRY(find_values(design, term, err));
        CR_TRY(find_margins(design, formula, term, err));
    }
    choose_contrasts(design, formula);
    return CREDO_OK;
}

/* Turns a term's values into places in its segment. */
static void renumber_values(cr_design *design, cr_term *term) {
    cr_segment_plan *segment = &design->segments[term->segment];
    for (size_t v = 0; v < term->n_values; v++)
        if (term->values[v]) term->values[v] = design->value_places[term->values[v] - 1] + 1;
    if (!term->values[0]) segment->has_indicators = true;
}

credo_status cr_build_segments(cr_design *design, credo_error *err) {
    if (cr_keys_add(&design->segment_keys, "", 0) == CR_GAP) return cr_no_memory(err);
    size_t n_formulas = design->info.formulas.count;
    for (size_t f = 0; f < n_formulas; f++) CR_TRY(place_terms(design, &design->formulas[f], err));

    size_t n_segments = design->segment_keys.count, n_values = design->value_keys.count;
    size_t *widths = CR_NEW(&design->arena, size_t, n_segments);
    design->value_places = CR_NEW(&design->arena, uint32_t, n_values);
    design->segments = CR_NEW(&design->arena, cr_segment_plan, n_segments);
    if (design->arena.failed) return cr_no_memory(err);
    for (size_t v = 0; v < n_values; v++)
        design->value_places[v] = (uint32_t)widths[cr_keys_ids(&design->value_keys, v).items[0]]++;
    widths[0] += !design->classes;
    for (size_t s = 0; s < n_segments; s++) {
        design->segments[s].crossing.features = cr_keys_ids(&design->segment_keys, s);
        design->segments[s].first_value = design->n_values;
        design->n_values += widths[s];
    }
    for (size_t f = 0; f < n_formulas; f++)
        for (size_t t = 0; t < design->formulas[f].n_terms; t++)
            renumber_values(design, &design->formulas[f].terms[t]);

    size_t n_keys = 0;
    if (design->by != CR_GAP)
        design->part_features[n_keys++] = design->variables[design->by].feature;
    if (design->classes)
        design->part_features[n_keys++] = design->variables[design->response].feature;
    design->parts.features = (cr_ids){design->part_features, n_keys};
    design->info.shape = (cr_shape){n_segments, widths, n_keys > 0};
    return CREDO_OK;
}
