#include "design/sketch.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIECE = 192,
    LARGEST = PIECE + CR_HIGHEST_DEGREE + 2,
    MOST_POINTS = 1 << 19,
    THINNED_POINTS = 1 << 15
};

/* A symmetric tridiagonal matrix and a starting vector. Separate values are a diagonal matrix. */
typedef struct {
    size_t size, coupled; /* Couplings from `coupled` on are zero. */
    double diagonal[LARGEST], coupling[LARGEST], start[LARGEST];
} measure;

static double dot(const double *a, const double *b, size_t size) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= size; i += 4)
        for (size_t lane = 0; lane < 4; lane++) sums[lane] += a[i + lane] * b[i + lane];
    for (; i < size; i++) sums[0] += a[i] * b[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void append_recurrence(measure *m, const cr_recurrence *part, double centre) {
    for (size_t j = 0; j < part->size; j++, m->size++) {
        m->diagonal[m->size] = part->diagonal[j] + (part->centre - centre);
        m->coupling[m->size] = j + 1 < part->size ? part->coupling[j] : 0;
        m->start[m->size] = j ? 0 : sqrt(part->weight);
    }
    m->coupled = m->size ? m->size - 1 : 0;
}

static void multiply(const measure *m, const double *restrict vector, double *restrict out) {
    for (size_t i = 0; i < m->size; i++) out[i] = m->diagonal[i] * vector[i];
    for (size_t i = 0; i < m->coupled; i++) {
        out[i] += m->coupling[i] * vector[i + 1];
        out[i + 1] += m->coupling[i] * vector[i];
    }
}

static double project_out(const double *restrict unit, double *restrict vector, size_t size) {
    double along = dot(unit, vector, size);
    for (size_t i = 0; i < size; i++) vector[i] -= along * unit[i];
    return along;
}

/* Lanczos's method, reorthogonalised in full. Sums of powers would lose a digit or two a degree. */
static void reduce(const measure *m, size_t degree, cr_recurrence *out) {
    double vectors[CR_HIGHEST_DEGREE + 2][LARGEST], reach = 0;
    memcpy(vectors[0], m->start, m->size * sizeof(double));
    double length = sqrt(dot(m->start, m->start, m->size));
    for (size_t j = 0;; j++) {
        double *unit = vectors[j], *next = vectors[j + 1], shrink = 1 / length;
        for (size_t i = 0; i < m->size; i++) unit[i] *= shrink;
        multiply(m, unit, next);
        out->diagonal[j] = project_out(unit, next, m->size);
        out->size = j + 1;
        if (j == degree) return;
        if (j) project_out(vectors[j - 1], next, m->size);
        for (size_t k = 0; k <= j; k++) project_out(vectors[k], next, m->size);
        out->coupling[j] = length = sqrt(dot(next, next, m->size));
        reach = fmax(reach, fabs(out->diagonal[j]) + length);
        if (!(length > 1e-11 * reach)) return; /* No different values are left. */
    }
}

static void add_to_recurrence(cr_recurrence *recurrence, size_t degree, const cr_point *points,
                              size_t count) {
    if (!recurrence->size) recurrence->centre = points[0].value;
    measure m;
    m.size = 0;
    append_recurrence(&m, recurrence, recurrence->centre);
    for (size_t i = 0; i < count; i++, m.size++) {
        m.diagonal[m.size] = points[i].value - recurrence->centre;
        m.start[m.size] = points[i].count == 1 ? 1 : sqrt(points[i].count);
        recurrence->weight += points[i].count;
    }
    reduce(&m, degree, recurrence);
}

static void merge_recurrences(cr_recurrence *total, const cr_recurrence *part, size_t degree) {
    if (!total->size) {
        *total = *part;
        return;
    }
    measure m;
    m.size = 0;
    append_recurrence(&m, total, total->centre);
    append_recurrence(&m, part, total->centre);
    total->weight += part->weight;
    reduce(&m, degree, total);
}

/* Ordered as the numbers are. */
static uint64_t sort_key(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

/* By radix: a comparison sort would take several times as long as reading the table. */
static bool sort_points(cr_point *points, size_t count) {
    cr_point *spare = calloc(count, sizeof *spare), *from = points, *to = spare;
    if (!spare) return false;
    for (int shift = 0; shift < 64; shift += 11) {
        uint32_t places[2048 + 1] = {0};
        for (size_t i = 0; i < count; i++) places[(sort_key(from[i].value) >> shift & 2047) + 1]++;
        for (size_t digit = 1; digit < 2048; digit++) places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[places[sort_key(from[i].value) >> shift & 2047]++] = from[i];
        cr_point *sorted = to;
        to = from;
        from = sorted;
    }
    free(spare); /* After an even number of passes. */
    return true;
}

/* Joins sorted neighbours that are equal, or whose counts together stay within `light`. */
static void join_points(cr_sketch *sketch, double light) {
    cr_point *last = sketch->points;
    for (size_t i = 1; i < sketch->n_points; i++) {
        cr_point point = sketch->points[i];
        if (point.value == last->value || last->count + point.count <= light) {
            last->count += point.count;
            last->value += (point.value - last->value) * (point.count / last->count);
        } else {
            *++last = point;
        }
    }
    sketch->n_points = (size_t)(last - sketch->points) + 1;
}

bool cr_sketch_finish(cr_sketch *sketch) {
    if (!sketch->n_points) return true;
    if (!sort_points(sketch->points, sketch->n_points)) return false;
    join_points(sketch, 0);
    return true;
}

static bool keep_points(cr_sketch *sketch, const cr_point *points, size_t count) {
    if (!sketch->needs.quantiles) return true;
    if (sketch->n_points + count > MOST_POINTS) {
        if (!cr_sketch_finish(sketch)) return false;
        if (sketch->n_points > MOST_POINTS / 2) join_points(sketch, sketch->count / THINNED_POINTS);
    }
    if (!CR_RESERVE(sketch->points, sketch->capacity, sketch->n_points + count)) return false;
    memcpy(sketch->points + sketch->n_points, points, count * sizeof *points);
    sketch->n_points += count;
    return true;
}

static void widen(cr_sketch *sketch, double least, double most, double count) {
    if (!sketch->count || least < sketch->least) sketch->least = least;
    if (!sketch->count || most > sketch->most) sketch->most = most;
    sketch->count += count;
}

bool cr_sketch_add(cr_sketch *sketch, const cr_point *points, size_t count) {
    for (size_t first = 0; first < count; first += PIECE) {
        size_t size = count - first < PIECE ? count - first : PIECE;
        const cr_point *piece = points + first;
        if (!keep_points(sketch, piece, size)) return false;
        for (size_t i = 0; i < size; i++)
            widen(sketch, piece[i].value, piece[i].value, piece[i].count);
        if (sketch->needs.degree)
            add_to_recurrence(&sketch->recurrence, sketch->needs.degree, piece, size);
    }
    return true;
}

bool cr_sketch_drain(cr_sketch *total, cr_sketch *part) {
    if (!part->count) return true;
    if (!keep_points(total, part->points, part->n_points)) return false;
    widen(total, part->least, part->most, part->count);
    if (total->needs.degree)
        merge_recurrences(&total->recurrence, &part->recurrence, total->needs.degree);
    *part = (cr_sketch){part->needs, .points = part->points, .capacity = part->capacity};
    return true;
}

double cr_sketch_quantile(const cr_sketch *sketch, double probability) {
    /* Counts that sum to little are shares, not repeats; each value then counts once on average. */
    double unit = fmin(1, sketch->count / (double)sketch->n_points);
    double rank = (sketch->count / unit - 1) * probability, passed = 0;
    for (size_t i = 0; i + 1 < sketch->n_points; i++) {
        const cr_point *point = &sketch->points[i];
        passed += point->count / unit;
        double beyond = rank - (passed - 1);
        if (beyond <= 0) return point->value;
        if (beyond < 1) return point->value + beyond * (point[1].value - point->value);
    }
    return sketch->most;
}

void cr_sketch_free(cr_sketch *sketch) { free(sketch->points); }
