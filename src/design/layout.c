#include "base/error.h"
#include "design/placement.h"
#include "design/plan.h"

typedef struct {
    cr_known_levels *known;
    int32_t *codes; /* In order. */
    size_t count;
} level_list;

typedef struct {
    const cr_design *design;
    const cr_formula *formula;
    cr_occupancy occupancy;
    int32_t part;
    cr_arena *arena, scratch;
    cr_buffer name;
    level_list *levels; /* By feature. */
    cr_layout *layout;
    struct cr_placement *placement;
    cr_column *columns;
    const char **names;
    uint32_t *dense;
    size_t *sparse_terms;
} builder;

static bool is_occupied(const builder *b, size_t segment, int32_t cell) {
    return b->occupancy.has(b->occupancy.context, b->part, segment, cell);
}

static bool start_factor(builder *b, int32_t feature) {
    level_list *list = &b->levels[feature];
    if (list->known) return true;
    size_t count = cr_levels_count(b->design->features[feature].factor.levels);
    list->known = &b->placement->factors[b->placement->n_factors++];
    *list->known = (cr_known_levels){feature, CR_NEW(b->arena, int32_t, count), count};
    list->codes = CR_NEW(&b->scratch, int32_t, count);
    if (!list->known->ranks || !list->codes) return false;
    for (size_t code = 0; code < count; code++) list->known->ranks[code] = CR_GAP;
    return true;
}

static bool list_levels(builder *b, size_t segment) {
    const cr_crossing *crossing = &b->design->segments[segment].crossing;
    cr_ids features = crossing->features;
    for (size_t k = 0; k < features.count; k++)
        if (!start_factor(b, features.items[k])) return false;
    for (size_t cell = 0, count = cr_count_cells(b->design, crossing); cell < count; cell++) {
        if (!is_occupied(b, segment, (int32_t)cell)) continue;
        int32_t codes[CR_MOST_ORDER];
        cr_cell_levels(b->design, crossing, (int32_t)cell, codes);
        for (size_t k = 0; k < features.count; k++) {
            level_list *list = &b->levels[features.items[k]];
            if (list->known->ranks[codes[k]] == CR_GAP) list->codes[list->count++] = codes[k];
            list->known->ranks[codes[k]] = 0;
        }
    }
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
        if (segment && segment != last && !list_levels(b, last = segment)) return false;
    }
    for (size_t i = 0; i < b->placement->n_factors; i++) {
        cr_known_levels *known = &b->placement->factors[i];
        const level_list *list = &b->levels[known->feature];
        if (!cr_factor_sort(&design->features[known->feature].factor, list->codes, list->count))
            return false;
        for (size_t rank = 0; rank < list->count; rank++)
            known->ranks[list->codes[rank]] = (int32_t)rank;
    }
    return true;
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
    cr_arena_free(&b.scratch);
    cr_buffer_free(&b.name);
    return status;
}
