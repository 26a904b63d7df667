#include "summary/marginals.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/packing.h"
#include "base/sizes.h"
#include "kernels/marginals.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* The weight of each cell of a segment. One that has had rows is never discounted to zero. */
typedef struct {
    double *weights;
    size_t capacity;
} tally;

typedef struct {
    double rows;    /* Positive just if the part is listed in `used`. */
    tally *tallies; /* By segment. */
} part_sums;

struct cr_marginals {
    cr_arena arena;
    const cr_marginal_kernels *kernels;
    size_t width, n_strips, n_segments;
    part_sums *parts;
    cr_strip **strips; /* By part. */
    int32_t *used;
    double *mass; /* Scratch space for a block. */
    size_t n_parts, strips_capacity, n_used, used_capacity, mass_capacity;
};

credo_status cr_marginals_create(const cr_shape *shape, cr_marginals **out, credo_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return cr_no_memory(err);
    **out = (cr_marginals){.kernels = CR_PICK(cr_marginal, cr_isa_in_use()),
                           .width = shape->widths[0],
                           .n_strips = cr_divide_up(shape->widths[0], CR_STRIP),
                           .n_segments = shape->n_segments};
    return CREDO_OK;
}

void cr_marginals_free(cr_marginals *marginals) {
    if (!marginals) return;
    for (size_t part = 0; part < marginals->n_parts; part++)
        for (size_t s = 0; marginals->parts[part].tallies && s < marginals->n_segments; s++)
            free(marginals->parts[part].tallies[s].weights);
    free(marginals->parts);
    free(marginals->strips);
    free(marginals->used);
    free(marginals->mass);
    cr_arena_free(&marginals->arena);
    free(marginals);
}

static bool has_part(const cr_marginals *marginals, int32_t part) {
    return marginals->parts && (size_t)part < marginals->n_parts && marginals->parts[part].rows > 0;
}

static bool add_weight(tally *to, int32_t cell, double weight) {
    if (!CR_RESERVE(to->weights, to->capacity, (size_t)cell + 1)) return false;
    to->weights[cell] += weight;
    return true;
}

/* The caller then gives the part rows. */
static bool open_part(cr_marginals *m, int32_t part) {
    if (has_part(m, part)) return true;
    size_t needed = (size_t)part + 1;
    if (!CR_RESERVE(m->parts, m->n_parts, needed) ||
        !CR_RESERVE(m->strips, m->strips_capacity, needed) ||
        !CR_RESERVE(m->used, m->used_capacity, m->n_used + 1))
        return false;
    if (!m->strips[part]) {
        m->strips[part] = CR_NEW(&m->arena, cr_strip, m->n_strips);
        m->parts[part].tallies = CR_NEW(&m->arena, tally, m->n_segments);
    }
    if (m->arena.failed || !add_weight(&m->parts[part].tallies[0], 0, 0)) return false;
    m->used[m->n_used++] = part;
    return true;
}

static bool count_rows(cr_marginals *m, const cr_block *block, const double *mass) {
    for (size_t row = 0; row < block->rows; row++) {
        int32_t part = block->parts[row];
        if (!has_part(m, part) && !open_part(m, part)) return false;
        part_sums *sums = &m->parts[part];
        double weight = mass ? mass[row] : 1;
        sums->rows += block->counts ? block->counts[row] : 1;
        sums->tallies[0].weights[0] += weight;
        for (size_t s = 1; s < m->n_segments; s++) {
            int32_t cell = block->segments[s].cells[row];
            if (cell != CR_GAP && !add_weight(&sums->tallies[s], cell, weight)) return false;
        }
    }
    return true;
}

credo_status cr_marginals_add(cr_marginals *m, cr_block *block, credo_error *err) {
    const double *mass = block->weights ? block->weights : block->counts;
    if (block->weights && block->counts) {
        if (!CR_RESERVE(m->mass, m->mass_capacity, block->rows)) return cr_no_memory(err);
        for (size_t row = 0; row < block->rows; row++)
            m->mass[row] = fmax(block->weights[row] * block->counts[row], DBL_MIN);
        mass = m->mass;
    }
    if (!count_rows(m, block, mass)) return cr_no_memory(err);
    cr_marginal_rows rows = {block->rows, m->width,     block->segments[0].values,
                             mass,        block->parts, m->strips};
    /* What was added need not be undone: the second look at an infinity ends the scan. */
    if (!m->kernels->add(&rows)) block->recheck = true;
    return CREDO_OK;
}

cr_marginal cr_marginals_column(const cr_marginals *marginals, int32_t part, size_t value) {
    const cr_strip *strip = &marginals->strips[part][value / CR_STRIP];
    size_t lane = value % CR_STRIP;
    return (cr_marginal){strip->weight[lane], cr_two_sum(strip->origin[lane], strip->mean[lane]),
                         strip->scatter[lane]};
}

/* The union also gains the spread between the two means (Chan, Golub and LeVeque 1979). */
static void add_column(cr_marginals *into, int32_t part, size_t value, cr_marginal added) {
    if (added.weight == 0) return;
    cr_marginal had = cr_marginals_column(into, part, value);
    cr_dd gap = cr_dd_sub(added.mean, had.mean);
    double weight = had.weight + added.weight, share = added.weight / weight;
    cr_dd mean = had.weight > 0 ? cr_dd_add(had.mean, cr_dd_mul(gap, cr_dd_of(share))) : added.mean;
    cr_strip *strip = &into->strips[part][value / CR_STRIP];
    size_t lane = value % CR_STRIP;
    strip->weight[lane] = weight;
    strip->origin[lane] = mean.hi;
    strip->mean[lane] = mean.lo;
    strip->scatter[lane] += added.scatter + had.weight * share * gap.hi * gap.hi;
}

static bool merge_tally(tally *into, const tally *from, const int32_t *cells) {
    for (size_t cell = 0; cell < from->capacity; cell++)
        if (from->weights[cell] > 0 &&
            !add_weight(into, cells ? cells[cell] : (int32_t)cell, from->weights[cell]))
            return false;
    return true;
}

static bool merge_part(cr_marginals *into, const cr_marginals *from, int32_t source,
                       const cr_mapping *mapping) {
    int32_t part = mapping && mapping->parts ? mapping->parts[source] : source;
    const cr_segment_mapping *segments = mapping ? mapping->segments : NULL;
    if (!open_part(into, part)) return false;
    into->parts[part].rows += from->parts[source].rows;
    for (size_t j = 0; j < from->width; j++)
        add_column(into, part, segments && segments->values ? segments->values[j] : j,
                   cr_marginals_column(from, source, j));
    for (size_t s = 0; s < from->n_segments; s++)
        if (!merge_tally(&into->parts[part].tallies[segments ? segments[s].segment : s],
                         &from->parts[source].tallies[s], segments ? segments[s].cells : NULL))
            return false;
    return true;
}

credo_status cr_marginals_merge(cr_marginals *into, const cr_marginals *from,
                                const cr_mapping *mapping, credo_error *err) {
    for (size_t i = 0; i < from->n_used; i++)
        if (!merge_part(into, from, from->used[i], mapping)) return cr_no_memory(err);
    return CREDO_OK;
}

credo_status cr_marginals_drain(cr_marginals *total, cr_marginals *worker, credo_error *err) {
    CR_TRY(cr_marginals_merge(total, worker, NULL, err));
    while (worker->n_used) {
        int32_t part = worker->used[--worker->n_used];
        worker->parts[part].rows = 0;
        memset(worker->strips[part], 0, worker->n_strips * sizeof(cr_strip));
        for (size_t s = 0; s < worker->n_segments; s++) {
            const tally *counts = &worker->parts[part].tallies[s];
            if (counts->weights) memset(counts->weights, 0, counts->capacity * sizeof(double));
        }
    }
    return CREDO_OK;
}

static void discount_weights(double *weights, size_t count, double factor) {
    for (size_t i = 0; i < count; i++)
        if (weights[i] > 0) weights[i] = fmax(weights[i] * factor, DBL_MIN);
}

void cr_marginals_discount(cr_marginals *m, double factor) {
    for (size_t i = 0; i < m->n_used; i++) {
        part_sums *sums = &m->parts[m->used[i]];
        discount_weights(&sums->rows, 1, factor);
        for (size_t s = 0; s < m->n_segments; s++)
            discount_weights(sums->tallies[s].weights, sums->tallies[s].capacity, factor);
        for (size_t j = 0; j < m->width; j++) {
            cr_strip *strip = &m->strips[m->used[i]][j / CR_STRIP];
            strip->weight[j % CR_STRIP] *= factor;
            strip->scatter[j % CR_STRIP] *= factor;
        }
    }
}

double cr_marginals_weight(const cr_marginals *m, int32_t part, size_t segment, int32_t cell) {
    if (!has_part(m, part)) return 0;
    const tally *counts = &m->parts[part].tallies[segment];
    return (size_t)cell < counts->capacity ? counts->weights[cell] : 0;
}

static bool occupied(const void *context, int32_t part, size_t segment, int32_t cell) {
    const cr_marginals *m = context;
    if (part != CR_ANY_PART) return cr_marginals_weight(m, part, segment, cell) > 0;
    for (size_t i = 0; i < m->n_used; i++)
        if (cr_marginals_weight(m, m->used[i], segment, cell) > 0) return true;
    return false;
}

cr_occupancy cr_marginals_occupancy(const cr_marginals *marginals) {
    return (cr_occupancy){.has = occupied, .context = marginals};
}

double cr_marginals_rows(const cr_marginals *m, int32_t part) {
    if (part != CR_ANY_PART) return has_part(m, part) ? m->parts[part].rows : 0;
    double rows = 0;
    for (size_t i = 0; i < m->n_parts; i++) rows += m->parts[i].rows;
    return rows;
}

/* For each part: its number and rows; four numbers for each column; and for each segment, how many
 * weights follow, and those. */
void cr_marginals_pack(const cr_marginals *m, cr_buffer *out) {
    for (int32_t part = 0; (size_t)part < m->n_parts; part++) {
        if (!has_part(m, part)) continue;
        cr_pack(out, part);
        cr_pack(out, m->parts[part].rows);
        for (size_t j = 0; j < m->width; j++) {
            cr_marginal column = cr_marginals_column(m, part, j);
            double fields[] = {column.weight, column.scatter, column.mean.hi, column.mean.lo};
            cr_buffer_add(out, fields, sizeof fields);
        }
        for (size_t s = 0; s < m->n_segments; s++) {
            const tally *counts = &m->parts[part].tallies[s];
            size_t cells = counts->capacity;
            while (cells && counts->weights[cells - 1] == 0) cells--;
            cr_pack(out, (double)cells);
            cr_pack_array(out, counts->weights, cells);
        }
    }
}

/* False if memory runs out. */
static bool unpack_part(cr_marginals *m, const cr_design *design, cr_unpacking *in) {
    int32_t part = cr_unpack_index(in, cr_design_parts(design));
    double rows = cr_unpack(in, DBL_TRUE_MIN, DBL_MAX);
    in->damaged |= has_part(m, part);
    if (in->damaged) return true;
    if (!open_part(m, part)) return false;
    m->parts[part].rows = rows;
    for (size_t j = 0; j < m->width; j++) {
        cr_marginal column;
        column.weight = cr_unpack(in, 0, DBL_MAX);
        column.scatter = cr_unpack(in, 0, INFINITY);
        column.mean.hi = cr_unpack(in, -DBL_MAX, DBL_MAX);
        column.mean.lo = cr_unpack(in, -DBL_MAX, DBL_MAX);
        add_column(m, part, j, column);
    }
    for (size_t s = 0; s < m->n_segments; s++) {
        int32_t cells =
            (int32_t)cr_unpack(in, s == 0, s == 0 ? 1 : (double)cr_design_cells(design, s));
        for (int32_t cell = 0; cell < cells; cell++)
            if (!add_weight(&m->parts[part].tallies[s], cell,
                            cr_unpack(in, s == 0 ? DBL_TRUE_MIN : 0, DBL_MAX)))
                return false;
    }
    return true;
}

credo_status cr_marginals_unpack(const cr_design *design, const double *packed, size_t count,
                                 cr_marginals **out, credo_error *err) {
    CR_TRY(cr_marginals_create(&cr_design_about(design)->shape, out, err));
    cr_unpacking in = {packed, count, false};
    bool allocated = true;
    while (allocated && !in.damaged && in.left) allocated = unpack_part(*out, design, &in);
    in.damaged |= (*out)->n_used != cr_design_parts(design);
    if (allocated && !in.damaged) return CREDO_OK;
    cr_marginals_free(*out);
    *out = NULL;
    return allocated ? cr_fail(err, CREDO_EDATA, "its counts of the classes are damaged")
                     : cr_no_memory(err);
}
