/* The range and the typical value of each input: from the sample, or failing that from what the
 * model remembers of its rows. */
#include "base/error.h"
#include "design/finder.h"
#include "design/plan.h"
#include "model/classify/families.h"
#include "report/figures/scene.h"

#include <math.h>

const cr_gaussian_fit *cr_linear_fit(const credo_model *model, const cr_group *group) {
    if (!group->fit || !model->family->curve) return NULL;
    return model->family->classes ? cr_logistic_log_odds(group) : group->fit;
}

/* The design's inputs, whether or not predictions need them. */
typedef struct {
    cr_scene_input input;
    const cr_levels *dictionary;
    bool needed, as_numbers;
    int authority; /* Of the source of its range. */
} candidate;

enum { FROM_NOTHING, FROM_A_PERIOD, FROM_MOMENTS, FROM_A_TRANSFORM, FROM_A_BASIS };

static void note_uses(const cr_design *design, candidate *all) {
    for (size_t f = 0; f < design->feature_keys.count; f++) {
        const cr_feature *feature = &design->features[f];
        cr_role role = feature->variable->role;
        if (role != CR_ROLE_TERM && role != CR_ROLE_OFFSET && role != CR_ROLE_GROUP) continue;
        for (size_t i = 0; i < feature->variable->inputs.count; i++) {
            candidate *own = &all[feature->variable->inputs.items[i]];
            own->needed = true;
            own->input.in_term |= role == CR_ROLE_TERM;
            own->input.is_group |= role == CR_ROLE_GROUP;
            own->as_numbers |= cr_reads_numbers(feature);
            if (!cr_reads_numbers(feature)) own->dictionary = feature->factor.levels;
        }
    }
}

static void name_levels(candidate *own, cr_column_type type, cr_arena *arena) {
    static const char *const TRUTH[] = {"FALSE", "TRUE"};
    if (own->as_numbers) own->dictionary = NULL;
    size_t count = own->dictionary ? cr_levels_count(own->dictionary) : 0;
    const char **names = CR_NEW(arena, const char *, count);
    for (size_t code = 0; names && code < count; code++)
        names[code] = cr_levels_name(own->dictionary, (int32_t)code).data;
    own->input.levels =
        type == CR_BOOLEAN ? (credo_strings){TRUTH, 2} : (credo_strings){names, count};
    own->input.level_rows = CR_NEW(arena, double, own->input.levels.count);
    if (own->input.levels.count) own->input.typical = 0;
}

static void offer_range(candidate *all, const cr_variable *variable, int authority, double low,
                        double high) {
    const cr_node *node = cr_unbracket(variable->argument);
    for (cr_scalar *inverse; (inverse = cr_inverse_of(node->scalar));) {
        low = inverse(low);
        high = inverse(high);
        node = node->first;
        if (authority == FROM_MOMENTS) authority = FROM_A_TRANSFORM;
    }
    if (node->kind != CR_NODE_NAME || !isfinite(high - low)) return;
    candidate *own = &all[node->input];
    if (own->input.levels.count || authority < own->authority) return;
    bool widen = authority == own->authority;
    own->input.low = widen ? fmin(low, own->input.low) : low;
    own->input.high = widen ? fmax(high, own->input.high) : high;
    own->input.typical = own->input.low / 2 + own->input.high / 2;
    own->authority = authority;
}

static void recall_bases(const cr_design *design, candidate *all) {
    for (size_t f = 0; f < design->feature_keys.count; f++) {
        const cr_feature *feature = &design->features[f];
        double low = NAN, high = NAN;
        if (!feature->call.basis) continue;
        feature->call.basis->span(&feature->call, &low, &high);
        offer_range(all, feature->variable, feature->call.n_state ? FROM_A_BASIS : FROM_A_PERIOD,
                    low, high);
    }
}

static void recall_fit(const cr_design *design, const cr_layout *layout, const cr_gaussian_fit *fit,
                       candidate *all) {
    for (size_t t = 0; t < layout->n_terms; t++) {
        cr_ids variables = design->formulas[0].terms[t].variables;
        size_t first = layout->terms[t].first, count = layout->terms[t].count;
        double variance = 0;
        for (size_t j = first; j < first + count; j++)
            variance +=
                pow(fit->posterior->curve.slopes[j] * cr_column_scale(&fit->moments, j, true), 2);
        for (size_t v = 0; v < variables.count; v++) {
            const cr_variable *variable = &design->variables[variables.items[v]];
            for (size_t i = 0; i < variable->inputs.count; i++)
                all[variable->inputs.items[i]].input.importance += variance;
        }
        const cr_feature *feature = cr_feature_of(design, variables.items[0]);
        bool raw_powers = feature->encoding == CR_EXPANDED && !feature->call.n_state &&
                          strcmp(feature->variable->function->name, "poly") == 0;
        if (variables.count > 1 || !count || (feature->encoding > CR_COMPUTED && !raw_powers))
            continue;
        double mean = fit->moments.mean[first].hi;
        double reach = CR_EVEN_REACH * cr_column_scale(&fit->moments, first, true);
        offer_range(all, feature->variable, FROM_MOMENTS, mean - reach, mean + reach);
    }
}

static void observe_levels(const cr_scene *scene, candidate *own, const credo_column *column) {
    cr_scene_input *input = &own->input;
    double *codes = cr_arena_copy(scene->arena, column->data, scene->rows, sizeof *codes);
    input->sampled = codes;
    for (size_t row = 0; codes && row < scene->rows; row++) {
        if (column->levels.count && !isnan(codes[row])) {
            const char *name = column->levels.items[(size_t)codes[row]];
            codes[row] = cr_levels_find(own->dictionary, cr_as_text(name));
        }
        if (!(codes[row] >= 0 && codes[row] < (double)input->levels.count)) codes[row] = NAN;
        if (!isnan(codes[row] + scene->response[row])) input->level_rows[(size_t)codes[row]]++;
    }
    for (size_t code = 0; code < input->levels.count; code++)
        if (input->level_rows[code] > input->level_rows[(size_t)input->typical])
            input->typical = (double)code;
}

static void observe_numbers(const cr_scene *scene, cr_scene_input *input, const double *values,
                            cr_ranked *order) {
    size_t count = 0;
    input->sampled = values;
    for (size_t row = 0; row < scene->rows; row++)
        if (isfinite(values[row] + scene->response[row]))
            order[count++] = (cr_ranked){row, values[row]};
    if (!count) return;
    cr_rank(order, count);
    input->high = order[0].score;
    input->typical = order[count / 2].score;
    input->low = order[count - 1].score;
}

static credo_status observe(const cr_scene *scene, const cr_sample *sample, candidate *all,
                            credo_error *err) {
    const char **names = CR_NEW(scene->arena, const char *, sample->n_columns);
    cr_ranked *order = CR_NEW(scene->arena, cr_ranked, scene->rows);
    if (scene->arena->failed) return cr_no_memory(err);
    for (size_t i = 0; i < sample->n_columns; i++) names[i] = sample->columns[i].name;
    credo_table header = {.name = "the table", .columns = {names, sample->n_columns}};
    cr_finder finder = {.table = &header};
    credo_status status = CREDO_OK;
    for (size_t i = 0, at; i < scene->model->design->input_keys.count; i++) {
        if (!all[i].needed) continue;
        if ((status = cr_find(&finder, all[i].input.name, &at, err)) != CREDO_OK) break;
        if (all[i].input.levels.count)
            observe_levels(scene, &all[i], &sample->columns[at]);
        else
            observe_numbers(scene, &all[i].input, sample->columns[at].data, order);
    }
    cr_finder_free(&finder);
    return status;
}

credo_status cr_scene_find_inputs(cr_scene *scene, const cr_sample *sample, credo_error *err) {
    const credo_model *model = scene->model;
    const cr_design *design = model->design;
    size_t count = design->input_keys.count;
    candidate *all = CR_NEW(scene->arena, candidate, count);
    scene->inputs = CR_NEW(scene->arena, cr_scene_input, count);
    if (scene->arena->failed) return cr_no_memory(err);
    for (size_t i = 0; i < count; i++)
        all[i].input = (cr_scene_input){.name = design->inputs[i].name,
                                        .id = (int32_t)i,
                                        .is_date = design->inputs[i].type == CR_DATE,
                                        .low = NAN,
                                        .typical = NAN,
                                        .high = NAN};
    note_uses(design, all);
    for (size_t i = 0; i < count; i++) name_levels(&all[i], design->inputs[i].type, scene->arena);
    recall_bases(design, all);
    for (size_t g = 0, recalled = 0; g < model->n_groups && recalled < CR_MOST_SERIES; g++) {
        const cr_gaussian_fit *fit = cr_linear_fit(model, &model->groups[g]);
        if (fit) recall_fit(design, model->groups[g].layout, fit, all);
        recalled += fit != NULL;
    }
    if (scene->rows) CR_TRY(observe(scene, sample, all, err));
    for (size_t i = 0; i < count; i++)
        if (all[i].needed) scene->inputs[scene->n_inputs++] = all[i].input;
    return scene->arena->failed ? cr_no_memory(err) : CREDO_OK;
}

static bool term_uses(const cr_design *design, const cr_term *term, const cr_scene_input *input) {
    for (size_t v = 0; v < term->variables.count; v++) {
        cr_ids inputs = design->variables[term->variables.items[v]].inputs;
        for (size_t i = 0; i < inputs.count; i++)
            if (inputs.items[i] == input->id) return true;
    }
    return false;
}

const cr_scene_input *cr_scene_partner(const cr_scene *scene, const cr_scene_input *input) {
    const cr_design *design = scene->model->design;
    const cr_scene_input *numeric = NULL;
    for (size_t t = 0; t < design->formulas[0].n_terms; t++) {
        const cr_term *term = &design->formulas[0].terms[t];
        if (!term_uses(design, term, input)) continue;
        for (const cr_scene_input *other = scene->inputs; other < scene->inputs + scene->n_inputs;
             other++) {
            if (other == input || !term_uses(design, term, other)) continue;
            if (other->levels.count) return other;
            if (!numeric) numeric = other;
        }
    }
    return numeric;
}
