/* The lasso and ridge paths as a result, and that result as rows. */
#include "infer/sparse/path.h"

#include "base/error.h"
#include "model/linear/gaussian.h"

#include <credo/path.h>
#include <string.h>

typedef struct {
    cr_arena arena;
    credo_model *model;
    const cr_layout *layout;
    cr_standard standard;
    cr_path_point *first;
    double *slopes; /* Room for one point's. */
} tracing;

static json_t *point_record(const tracing *t, const cr_path_point *point) {
    const cr_standard *standard = &t->standard;
    double intercept = cr_unstandardise(standard, point->coefficients, t->slopes), norm = 0;
    for (size_t j = 0; j < standard->p; j++) norm += fabs(point->coefficients[j]);
    double explained = point->df > 0 ? standard->total - point->squares : 0;
    return json_pack("{sf so so so so so}", "penalty", point->penalty, "df",
                     cr_json_count(point->df), "r_squared",
                     cr_json_number(explained / standard->total), "l1_norm", cr_json_number(norm),
                     "intercept", cr_json_number(standard->intercept ? intercept : NAN),
                     "coefficients", cr_json_numbers(t->slopes, standard->p));
}

/* A step for each column that is zero at `knot` but not at its neighbour. */
static void add_steps(const tracing *t, const char *action, const cr_path_point *knot,
                      const cr_path_point *neighbour, json_t **steps) {
    for (size_t j = 0; j < t->standard.p; j++)
        if (knot->coefficients[j] == 0 && neighbour->coefficients[j] != 0)
            cr_json_append(steps, json_pack("{ss ss sf}", "action", action, "term",
                                            t->layout->names[j], "penalty", knot->penalty));
}

static void note_constants(const tracing *t, json_t **record) {
    size_t count = 0, first = 0;
    for (size_t j = t->standard.p; j-- > 0;)
        if (t->standard.norms[j] == 0) count++, first = j;
    if (count == 1)
        cr_add_note(record, "%s is constant, so its coefficient stays at zero",
                    t->layout->names[first]);
    else if (count)
        cr_add_note(record, "%s and %zu more are constant, so their coefficients stay at zero",
                    t->layout->names[first], count - 1);
    if (t->standard.rank + count < t->standard.p)
        cr_add_note(record, "some columns are exact combinations of others, so the rows alone do "
                            "not decide how they share an effect");
}

static json_t *record_of(const tracing *t, bool ridge) {
    size_t p = t->standard.p;
    json_t *points = json_array(), *steps = json_array(), *record = cr_model_record(t->model);
    for (const cr_path_point *point = t->first; point; point = point->next) {
        cr_json_append(&points, point_record(t, point));
        if (ridge || !point->next) continue;
        add_steps(t, "enter", point, point->next, &steps);
        if (point->next->next) add_steps(t, "leave", point->next, point, &steps);
    }
    cr_json_extend(&record,
                   json_pack("{ss so so so so}", "method", ridge ? "ridge" : "lasso", "names",
                             cr_json_strings((credo_strings){t->layout->names, p}), "norms",
                             cr_json_numbers(t->standard.norms, p), "steps", steps, "points",
                             points));
    note_constants(t, &record);
    return record;
}

static credo_status check_options(const credo_path_options *options, const credo_fit_options *fit,
                                  credo_error *err) {
    const cr_family *family;
    CR_TRY(cr_family_named(fit->family, &family, err));
    if (family != &cr_gaussian_family)
        return cr_fail(err, CREDO_EARG, "paths are for linear regression, not the family '%s'",
                       family->name);
    if (fit->by) return cr_fail(err, CREDO_EARG, "a path is found on all rows, not by group");
    if (options->penalty && !(isfinite(*options->penalty) && *options->penalty >= 0))
        return cr_fail(err, CREDO_EARG, "the penalty must be a finite number, zero or more, not %g",
                       *options->penalty);
    return CREDO_OK;
}

static credo_status trace(tracing *t, const char *formula, credo_table *table,
                          const credo_path_options *options, credo_error *err) {
    credo_fit_options fit = CR_OPTIONS(credo_fit_options, options->fit);
    CR_TRY(check_options(options, &fit, err));
    CR_TRY(cr_model_learn(&cr_gaussian_family, (credo_strings){&formula, 1}, table, &fit, NULL,
                          &t->model, err));
    cr_group *group;
    size_t n_groups;
    cr_gaussian_fit *prepared;
    CR_TRY(cr_find_groups(t->model, &t->arena, &group, &n_groups, err));
    CR_TRY(cr_group_layout(t->model, group, 0, &t->arena, &t->layout, err));
    CR_TRY(cr_gaussian_prepare(t->model, t->layout, 0, fit.run, &t->arena, &prepared, err));
    CR_TRY(cr_standardise(&prepared->moments, t->layout->intercept, &t->arena, &t->standard, err));
    t->slopes = CR_NEW(&t->arena, double, t->standard.p);
    if (!t->slopes) return cr_no_memory(err);
    cr_path_solver *solve = options->ridge ? cr_ridge_path : cr_lasso_path;
    return solve(&t->standard, options->penalty, fit.run, &t->arena, &t->first, err);
}

credo_status credo_path(const char *formula, credo_table *table, const credo_path_options *opts,
                        credo_result **out, credo_error *err) {
    credo_path_options options = CR_OPTIONS(credo_path_options, opts);
    tracing t = {0};
    *out = NULL;
    credo_status status = trace(&t, formula, table, &options, err);
    if (status == CREDO_OK)
        status = cr_result_create("path", record_of(&t, options.ridge), out, err);
    status = cr_explain_memory(t.model, status, err);
    credo_model_free(t.model);
    cr_arena_free(&t.arena);
    return status;
}

static credo_status put_rows(const json_t *record, cr_arena *arena, credo_sink *to,
                             credo_error *err) {
    const json_t *names = json_object_get(record, "names"), *item;
    const json_t *points = json_object_get(record, "points");
    bool intercept = !isnan(cr_json_get(json_array_get(points, 0), "intercept"));
    size_t lead = 1 + intercept, width = lead + json_array_size(names), i;
    double *numbers = CR_NEW(arena, double, json_array_size(points) * width);
    cr_field *fields = CR_NEW(arena, cr_field, width);
    cr_cells *cells = CR_NEW(arena, cr_cells, width);
    if (arena->failed) return cr_no_memory(err);

    fields[0].name = "penalty";
    if (intercept) fields[1].name = "(Intercept)";
    json_array_foreach (names, i, item) {
        fields[lead + i].name = json_string_value(item);
        if (strcmp(fields[lead + i].name, "penalty") == 0) fields[0].name = "(penalty)";
    }
    json_array_foreach (points, i, item) {
        const json_t *slopes = json_object_get(item, "coefficients");
        double *row = numbers + i * width;
        row[0] = cr_json_get(item, "penalty");
        if (intercept) row[1] = cr_json_get(item, "intercept");
        for (size_t j = lead; j < width; j++) {
            const json_t *slope = json_array_get(slopes, j - lead);
            row[j] = json_is_number(slope) ? json_number_value(slope) : NAN;
        }
    }
    for (size_t j = 0; j < width; j++) cells[j].numbers = (cr_view){numbers + j, (ptrdiff_t)width};
    return cr_sink_put(to, fields, cells, width, json_array_size(points), err);
}

credo_status credo_path_rows(const credo_result *path, credo_sink *to, credo_error *err) {
    if (strcmp(path->kind, "path") != 0)
        return cr_fail(err, CREDO_EARG, "this result is not one of credo_path()");
    cr_arena arena = {0};
    credo_status status = put_rows(path->record, &arena, to, err);
    cr_arena_free(&arena);
    return status;
}
