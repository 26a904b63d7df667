#include "base/error.h"
#include "design/placement.h"
#include "design/plan.h"

#include <stdlib.h>

enum { CODES_A_LEVEL = 64 }; /* With more codes than this to a level, ranks are not kept by code. */

typedef struct {
    cr_known_levels *known;
    cr_buffer met;  /* The codes of its occupied cells, with repeats. */
    int32_t *codes; /* In order. */
    size_t count;
} level_list;

typedef struct {
    const cr_design *design;
    const cr_formula *formula;
    cr_occupancy occupancy;
    int32_t part;
    cr_arena *arena, scratch;
    cr_buffer name, cells;
    level_list *levels; /* By feature. */
    cr_layout *layout;
    struct cr_placement *placement;
    cr_column *columns;
    const char **names;
    uint32_t *dense;
    size_t *sparse_terms;
} builder;

static void list_cells(builder *b, size_t segment) {
    const cr_occupancy *occupancy = &b->occupancy;
    b->cells.size = 0;
    if (occupancy->list && b->part != CR_ANY_PART) {
        occupancy->list(occupancy->context, b->part, segment, &b->cells);
        return;
    }
    size_t count = cr_count_cells(b->design, &b->design->segments[segment].crossing);
    for (int32_t cell = 0; (size_t)cell < count; cell++)
        if (occupancy->has(occupancy->context, b->part, segment, cell))
            cr_buffer_add(&b->cells, &cell, sizeof cell);
}

static void list_levels(builder *b, size_t segment) {
    const cr_crossing *crossing = &b->design->segments[segment].crossing;
    cr_ids features = crossing->features;
    for (size_t k = 0; k < features.count; k++) {
        level_list *list = &b->levels[features.items[k]];
        if (!list->known) list->known = &b->placement->factors[b->placement->n_factors++];
        list->known->feature = features.items[k];
    }
    list_cells(b, segment);
    const int32_t *cells = (const int32_t *)b->cells.data;
    for (size_t i = 0; i < b->cells.size / sizeof *cells; i++) {
        int32_t codes[CR_MOST_ORDER];
        cr_cell_levels(b->design, crossing, cells[i], codes);
        for (size_t k = 0; k < features.count; k++)
            cr_buffer_add(&b->levels[features.items[k]].met, &codes[k], sizeof *codes);
    }
}

static int compare_codes(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static bool rank_levels(builder *b, level_list *list) {
    cr_known_levels *known = list->known;
    int32_t *codes = list->codes = (int32_t *)list->met.data;
    size_t met = list->met.size / sizeof *codes, count = 0;
    if (met) qsort(codes, met, sizeof *codes, compare_codes);
    for (size_t i = 0; i < met; i++)
        if (!count || codes[i] != codes[count - 1]) codes[count++] = codes[i];
    list->count = count;
    known->count = count ? (size_t)codes[count - 1] + 1 : 0;
    if (known->count > CODES_A_LEVEL * count)
        known->codes = cr_arena_copy(b->arena, codes, known->count = count, sizeof *codes);
    known->ranks = CR_NEW(b->arena, int32_t, known->count + 1);
    if (b->arena->failed || list->met.failed ||
        !cr_factor_sort(&b->design->features[known->feature].factor, codes, count))
        return false;
    for (size_t i = 0; i <= known->count; i++) known->ranks[i] = CR_GAP;
    for (size_t rank = 0; rank < count; rank++)
        known->ranks[cr_rank_place(known, codes[rank])] = (int32_t)rank;
    return true;
}

static bool find_levels(builder *b) {
    const cr_design *design = b->design;
    size_t most = 0;
    for (size_t f = 0; f < design->feature_keys.count; f++)
        most += design->features[f].factor.levels != NULL;
    b->placement->factors = CR_NEW(b->arena, cr_known_levels, most);
    b->levels = CR_NEW(&b->scratch, level_list, design->feature_keys.count);
    if (!b->placement->factors || !b->levels) return false;
    for (size_t t = 0, last = 0; t < b->formula->n_terms; t++) {
        size_t segment = b->formula->terms[t].segment;
        if (segment && segment != last) list_levels(b, last = segment);
    }
    for (size_t i = 0; i < b->placement->n_factors; i++)
        if (!rank_levels(b, &b->levels[b->placement->factors[i].feature])) return false;
    return !b->cells.failed;
}

/* One variable of a term, as a digit of its columns' numbers. */
typedef struct {
    const cr_variable *variable;
    const level_list *levels; /* NULL unless it is a factor. */
    size_t extent, skipped;
    uint32_t place; /* Among the segment's factors. */
    size_t at;      /* For the column in hand. */
} digit;

static digit digit_of(const builder *b, const cr_term *term, size_t i) {
    const cr_variable *variable = &b->design->variables[term->variables.items[i]];
    const level_list *levels = &b->levels[variable->feature];
    if (!levels->known) return (digit){variable, .extent = variable->call.width};
    size_t skipped = levels->count ? term->contrasts >> i & 1 : 0;
    const int32_t *factors = b->design->segments[term->segment].crossing.features.items;
    uint32_t place = 0;
    while (factors[place] != variable->feature) place++;
    return (digit){variable, levels, levels->count - skipped, skipped, place, 0};
}

/* Anything above the limit stands for too many. */
static size_t count_columns(const builder *b, const cr_term *term) {
    size_t count = 1;
    for (size_t i = 0; i < term->variables.count; i++) {
        count *= digit_of(b, term, i).extent;
        if (count > CR_MOST_COLUMNS) count = CR_MOST_COLUMNS + 1;
    }
    return count;
}

static void add_level_name(builder *b, digit d, size_t rank) {
    const cr_factor *factor = &b->design->features[d.variable->feature].factor;
    cr_buffer_puts(&b->name, "[");
    cr_buffer_puts(&b->name, cr_factor_name(factor, d.levels->codes[rank]).data);
    cr_buffer_puts(&b->name, "]");
}

static const char *name_column(builder *b, const cr_term *term, const digit *digits) {
    if (!term->segment && term->n_values == 1) return term->name;
    cr_buffer *name = &b->name;
    name->size = 0;
    for (const digit *d = digits; d < digits + term->variables.count; d++) {
        cr_buffer_repeat(name, ":", d > digits);
        cr_buffer_puts(name, d->variable->name);
        if (d->levels)
            add_level_name(b, *d, d->skipped + d->at);
        else if (d->extent > 1)
            cr_buffer_printf(name, "[%zu]", d->at + 1);
    }
    return cr_arena_string(b->arena, cr_buffer_text(name));
}

static const char *name_baseline(builder *b, const cr_term *term) {
    digit d = digit_of(b, term, 0);
    if (term->variables.count > 1 || !d.skipped) return NULL;
    b->name.size = 0;
    cr_buffer_puts(&b->name, term->name);
    add_level_name(b, d, 0);
    return cr_arena_string(b->arena, cr_buffer_text(&b->name));
}

/* `*moved` says whether any of its factors is past its first column. */
static cr_column locate_column(const builder *b, const cr_term *term, const digit *digits,
                               bool *moved) {
    int32_t codes[CR_MOST_ORDER];
    size_t value = 0, value_stride = 1;
    *moved = false;
    for (const digit *d = digits; d < digits + term->variables.count; d++) {
        if (d->levels) {
            *moved |= d->at > 0;
            codes[d->place] = d->levels->codes[d->skipped + d->at];
        } else {
            value += d->at * value_stride;
            value_stride *= d->extent;
        }
    }
    const cr_crossing *crossing = &b->design->segments[term->segment].crossing;
    return (cr_column){term->segment, term->values[value],
                       cr_find_cell(b->design, crossing, codes)};
}

static void add_columns(builder *b, size_t t) {
    const cr_term *term = &b->formula->terms[t];
    cr_layout *layout = b->layout;
    struct cr_placement *placement = b->placement;
    cr_axis *axes = placement->axes + placement->n_axes;
    digit digits[CR_MOST_ORDER];
    size_t order = term->variables.count, n_axes = 0;
    for (size_t i = 0, stride = 1; i < order; stride *= digits[i++].extent) {
        digit d = digits[i] = digit_of(b, term, i);
        if (d.levels)
            axes[n_axes++] = (cr_axis){d.levels->known, term->segment, d.place, (int32_t)d.skipped,
                                       (int32_t)stride};
    }
    placement->n_axes += n_axes;
    for (size_t j = layout->terms[t].first, end = j + layout->terms[t].count; j < end; j++) {
        bool moved;
        b->columns[j] = locate_column(b, term, digits, &moved);
        b->names[j] = name_column(b, term, digits);
        if (!term->segment) {
            b->dense[layout->n_dense++] = (uint32_t)j;
        } else if (!moved) {
            b->sparse_terms[layout->n_sparse] = t;
            placement->routes[layout->n_sparse++] =
                (cr_route){b->columns[j], (int32_t)j, axes, n_axes};
        }
        for (size_t i = 0; i < order && ++digits[i].at == digits[i].extent; i++) digits[i].at = 0;
    }
}

static credo_status build(builder *b, credo_error *err) {
    const cr_formula *formula = b->formula;
    b->layout = CR_NEW(b->arena, cr_layout, 1);
    b->placement = CR_NEW(b->arena, struct cr_placement, 1);
    cr_term_columns *spans = CR_NEW(b->arena, cr_term_columns, formula->n_terms);
    if (b->arena->failed || !find_levels(b)) return cr_no_memory(err);
    size_t p = 0, n_routes = 0, n_axes = 0;
    for (size_t t = 0; t < formula->n_terms; t++) {
        const cr_term *term = &formula->terms[t];
        spans[t] = (cr_term_columns){term->name,
                                     p,
                                     count_columns(b, term),
                                     term->margins,
                                     term->n_margins,
                                     name_baseline(b, term)};
        p += spans[t].count;
        n_routes += term->segment ? term->n_values : 0;
        n_axes += b->design->segments[term->segment].crossing.features.count;
        if (p <= CR_MOST_COLUMNS) continue;
        cr_too_many_columns(term->name, err);
        return CREDO_EDATA;
    }
    b->columns = CR_NEW(b->arena, cr_column, p);
    b->names = CR_NEW(b->arena, const char *, p);
    b->dense = CR_NEW(b->arena, uint32_t, p);
    b->sparse_terms = CR_NEW(b->arena, size_t, n_routes);
    b->placement->routes = CR_NEW(b->arena, cr_route, n_routes);
    b->placement->axes = CR_NEW(b->arena, cr_axis, n_axes);
    if (b->arena->failed) return cr_no_memory(err);
    *b->layout = (cr_layout){formula->intercept,
                             p,
                             b->columns,
                             b->names,
                             spans,
                             formula->n_terms,
                             b->dense,
                             .sparse_terms = b->sparse_terms,
                             .placement = b->placement};
    for (size_t t = 0; t < formula->n_terms; t++) add_columns(b, t);
    return b->arena->failed || b->name.failed ? cr_no_memory(err) : CREDO_OK;
}

credo_status cr_layout_create(const cr_design *design, size_t formula, cr_occupancy occupancy,
                              int32_t part, cr_arena *arena, const cr_layout **out,
                              credo_error *err) {
    *out = design->formulas[formula].layout;
    if (*out) return CREDO_OK;
    builder b = {design, &design->formulas[formula], occupancy, part, .arena = arena};
    credo_status status = build(&b, err);
    if (status == CREDO_OK) *out = b.layout;
    for (size_t f = 0; b.levels && f < design->feature_keys.count; f++)
        cr_buffer_free(&b.levels[f].met);
    cr_arena_free(&b.scratch);
    cr_buffer_free(&b.cells);
    cr_buffer_free(&b.name);
    return status;
}
