#include "infer/subsets/space.h"

#include "base/error.h"
#include "infer/linear/least_squares.h"
#include "infer/subsets/score.h"
#include "math/special.h"

#include <float.h>

enum { LEAST_DF = 3 }; /* With fewer, no slope has a variance. */

/* Relative to a column's length about its mean, and about zero. */
static const double SUMMARY_ERROR = 3e-13, INPUT_ERROR = 32 * DBL_EPSILON;

static double sum_of_squares(const cr_selection *selection, size_t column) {
    return cr_moment(selection->moments, column, column, selection->intercept).hi;
}

static size_t varying_columns(const cr_selection *selection, size_t term) {
    size_t count = 0;
    for (size_t j = 0; j < selection->terms[term].count; j++)
        count += sum_of_squares(selection, selection->terms[term].first + j) > 0;
    return count;
}

static void assign_roles(cr_space *space) {
    const cr_selection *selection = &space->selection;
    for (size_t t = 0; t < selection->n_terms; t++) {
        if (!selection->always[t]) continue;
        space->roles[t] = CR_TERM_ALWAYS;
        for (size_t m = 0; m < selection->terms[t].n_margins; m++)
            space->roles[selection->terms[t].margins[m]] = CR_TERM_ALWAYS;
    }
    for (size_t t = 0; t < selection->n_terms; t++) {
        size_t width = varying_columns(selection, t);
        if (!width) space->roles[t] = CR_TERM_CONSTANT;
        space->p += width;
        if (space->roles[t] == CR_TERM_ALWAYS) space->fixed += width;
    }
}

typedef struct {
    cr_space *space;
    cr_arena *arena;
    size_t next_place;
    bool *placed; /* By term. */
} arranger;

static void place_columns(arranger *a, size_t term) {
    const cr_selection *selection = &a->space->selection;
    for (size_t j = 0; j < selection->terms[term].count; j++) {
        size_t column = selection->terms[term].first + j;
        if (sum_of_squares(selection, column) > 0) a->space->columns[a->next_place--] = column;
    }
}

static void place_free_term(arranger *a, size_t term) {
    cr_space *space = a->space;
    if (space->roles[term] != CR_TERM_FREE || a->placed[term]) return;
    const cr_term_columns *given = &space->selection.terms[term];
    cr_free_term placed = {.margins = CR_NEW(a->arena, size_t, given->n_margins)};
    for (size_t m = 0; placed.margins && m < given->n_margins; m++) {
        size_t margin = given->margins[m];
        place_free_term(a, margin);
        if (a->placed[margin]) placed.margins[placed.n_margins++] = space->numbers[margin];
    }
    placed.top = a->next_place;
    place_columns(a, term);
    placed.width = placed.top - a->next_place;
    space->numbers[term] = space->n_terms;
    space->terms[space->n_terms++] = placed;
    a->placed[term] = true;
}

/* The widest terms go first: the tree has fewest nodes there. */
static void arrange(arranger *a) {
    const cr_selection *selection = &a->space->selection;
    a->space->columns[0] = selection->moments->p;
    for (size_t t = 0; t < selection->n_terms; t++)
        if (a->space->roles[t] == CR_TERM_ALWAYS) place_columns(a, t);
    for (size_t width = selection->moments->p; width > 0; width--)
        for (size_t t = 0; t < selection->n_terms; t++)
            if (selection->terms[t].count == width) place_free_term(a, t);
}

credo_status cr_space_moments(const cr_space *space, const size_t *places, size_t count,
                              cr_arena *arena, cr_moments *out, credo_error *err) {
    const cr_moments *all = space->selection.moments;
    *out = *all;
    out->p = count;
    out->pattern = NULL;
    out->mean = CR_NEW(arena, cr_dd, count + 1 + cr_packed(count + 1, 0));
    if (!out->mean) return cr_no_memory(err);
    out->scatter = out->mean + count + 1;
    for (size_t i = 0; i <= count; i++) {
        size_t column = i < count ? space->columns[places[i]] : all->p;
        out->mean[i] = all->mean[column];
        for (size_t j = 0; j < i; j++)
            out->scatter[cr_packed(i, j)] = cr_moment(all, column, space->columns[places[j]], true);
        out->scatter[cr_packed(i, i)] = cr_moment(all, column, column, true);
    }
    return CREDO_OK;
}

static double rounding_at(const cr_space *space, size_t place) {
    return space->rounding[place] * space->lengths[place];
}

/* The square of the rounding error in an alias's terms, whose columns are the places from the
 * highest down. */
static double rounding_of_alias(const cr_space *space, const cr_combination *alias, size_t place) {
    double error = 0;
    for (const cr_alias_term *term = alias->terms; term < alias->terms + alias->n_terms; term++)
        error += fabs(term->weight) * rounding_at(space, space->p - term->column);
    return pow(error / space->lengths[place], 2);
}

static double rounding_of_response(const cr_space *space, const double *slopes) {
    double error = rounding_at(space, 0);
    for (size_t j = 0; j < space->p; j++)
        error += fabs(slopes[j]) * rounding_at(space, space->p - j);
    return pow(error / space->lengths[0], 2);
}

/* From the full model's triangle, which has a row for each place that is not aliased. */
static void scale_factor(cr_space *space, const cr_least_squares *fit, const double *triangle) {
    size_t p = space->p, alias = 0;
    for (size_t j = 0; j < p; j++) {
        size_t place = p - j;
        if (alias < fit->aliases.count && fit->aliases.columns[alias] == j) {
            space->tolerances[place] =
                rounding_of_alias(space, &fit->aliases.combinations[alias++], place);
            continue;
        }
        const double *from = triangle + (j - alias) * (p + 1);
        double *row = space->factor + cr_factor_row(place), pivot = from[j] / space->lengths[place];
        for (size_t i = 0; i < place; i++) row[i] = from[p - i] / space->lengths[i] / pivot;
        row[place] = pivot * pivot;
    }
    space->factor[0] = fit->residual / (fit->residual + fit->explained);
    if (fit->residual == 0) space->tolerances[0] = rounding_of_response(space, fit->curve.slopes);
}

static credo_status factorise(cr_space *space, cr_arena *scratch, credo_error *err) {
    const cr_selection *selection = &space->selection;
    size_t p = space->p, *places = CR_NEW(scratch, size_t, p + 1);
    double *triangle = CR_NEW(scratch, double, (p + 1) * p);
    if (scratch->failed) return cr_no_memory(err);
    for (size_t i = 0; i <= p; i++) {
        size_t column = space->columns[i];
        double size = sqrt(cr_moment(selection->moments, column, column, false).hi);
        space->lengths[i] = sqrt(sum_of_squares(selection, column));
        space->rounding[i] = SUMMARY_ERROR + INPUT_ERROR * size / space->lengths[i];
        places[i] = p - i;
    }
    cr_moments moments;
    cr_least_squares fit;
    CR_TRY(cr_space_moments(space, places, p, scratch, &moments, err));
    CR_TRY(cr_least_squares_factor(&moments, selection->intercept, scratch, &fit, triangle, err));
    scale_factor(space, &fit, triangle);
    return CREDO_OK;
}

static credo_status check_rows(const cr_space *space, credo_error *err) {
    const cr_selection *selection = &space->selection;
    if (space->df < LEAST_DF)
        return cr_fail(err, CREDO_ESINGULAR,
                       "choosing among terms needs at least %d rows, but there are %g",
                       LEAST_DF + selection->intercept, selection->moments->rows);
    if (!(sum_of_squares(selection, selection->moments->p) > 0))
        return cr_fail(err, CREDO_ESINGULAR,
                       "the response is constant, so there is nothing for a term to explain");
    if ((double)space->fixed > space->df - 1)
        return cr_fail(err, CREDO_ESINGULAR,
                       "the terms that are always in have %zu columns, too many for %g rows; name "
                       "fewer of them",
                       space->fixed, selection->moments->rows);
    return CREDO_OK;
}

credo_status cr_space_create(const cr_selection *selection, cr_arena *arena, cr_space *out,
                             credo_error *err) {
    const cr_moments *moments = selection->moments;
    size_t n_terms = selection->n_terms;
    *out = (cr_space){.selection = *selection,
                      .df = moments->rows - selection->intercept,
                      .roles = CR_NEW(arena, cr_term_role, n_terms),
                      .numbers = CR_NEW(arena, size_t, n_terms),
                      .terms = CR_NEW(arena, cr_free_term, n_terms),
                      .log_prior = CR_NEW(arena, double, n_terms + 1),
                      .columns = CR_NEW(arena, size_t, moments->p + 1),
                      .lengths = CR_NEW(arena, double, moments->p + 1),
                      .rounding = CR_NEW(arena, double, moments->p + 1),
                      .tolerances = CR_NEW(arena, double, moments->p + 1),
                      .factor = CR_NEW(arena, double, cr_factor_row(moments->p + 1)),
                      .kernels = CR_PICK(cr_subsets_tree, cr_isa_in_use())};
    bool *placed = CR_NEW(arena, bool, n_terms);
    if (arena->failed) return cr_no_memory(err);
    if (isnan(selection->prior.value))
        out->selection.prior.value = selection->prior.fixed ? moments->rows : 1;

    assign_roles(out);
    CR_TRY(check_rows(out, err));
    arrange(&(arranger){out, arena, out->p, placed});
    if (arena->failed) return cr_no_memory(err);
    out->room = (size_t)fmin((double)out->p, out->df - 1) - out->fixed;
    out->words = out->n_terms / 64 + 1;
    for (size_t k = 0; !selection->uniform && k <= out->n_terms; k++)
        out->log_prior[k] = cr_log_gamma((double)k + 1) +
                            cr_log_gamma((double)(out->n_terms - k) + 1) -
                            cr_log_gamma((double)out->n_terms + 2);
    cr_arena scratch = {0};
    credo_status status = factorise(out, &scratch, err);
    cr_arena_free(&scratch);
    CR_TRY(status);
    return cr_scorer_create(out, arena, &out->scorer, err);
}

size_t cr_model_size(const cr_space *space, const uint64_t *model) {
    size_t size = 0;
    for (size_t i = 0; i < space->words; i++) size += (size_t)__builtin_popcountll(model[i]);
    return size;
}

size_t cr_model_places(const cr_space *space, const uint64_t *model, size_t *places) {
    size_t count = 0;
    for (; count < space->fixed; count++) places[count] = space->p - count;
    for (size_t t = 0; t < space->n_terms; t++)
        for (size_t j = 0; cr_has(model, t) && j < space->terms[t].width; j++)
            places[count++] = space->terms[t].top - j;
    return count;
}
