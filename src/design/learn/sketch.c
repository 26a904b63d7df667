#include "design/learn/sketch.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "math/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE = 192, LARGEST = PIECE + CR_HIGHEST_DEGREE + 2 };

/* A symmetric tridiagonal matrix and a starting vector. Separate values are a diagonal matrix. */
typedef struct {
    size_t size, coupled; /* Couplings from `coupled` on are zero. */
    double diagonal[LARGEST], coupling[LARGEST], start[LARGEST];
} measure;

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
    double along = cr_dot(size, unit, vector);
    cr_add_multiple(size, -along, unit, vector);
    return along;
}

/* Lanczos's method, reorthogonalised in full. Sums of powers would lose a digit or two a degree. */
static void reduce(const measure *m, size_t degree, cr_recurrence *out) {
    double vectors[CR_HIGHEST_DEGREE + 2][LARGEST], reach = 0;
    memcpy(vectors[0], m->start, m->size * sizeof(double));
    double length = sqrt(cr_dot(m->size, m->start, m->start));
    for (size_t j = 0;; j++) {
        double *unit = vectors[j], *next = vectors[j + 1], shrink = 1 / length;
        for (size_t i = 0; i < m->size; i++) unit[i] *= shrink;
        multiply(m, unit, next);
        out->diagonal[j] = project_out(unit, next, m->size);
        out->size = j + 1;
        if (j == degree) return;
        if (j) project_out(vectors[j - 1], next, m->size);
        for (size_t k = 0; k <= j; k++) project_out(vectors[k], next, m->size);
        out->coupling[j] = length = sqrt(cr_dot(m->size, next, next));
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

bool cr_sketch_finish(cr_sketch *sketch) { return cr_histogram_compact(&sketch->histogram); }

static void widen(cr_sketch *sketch, cr_point least, cr_point most, double count) {
    if (!sketch->count || least.value < sketch->least)
        sketch->least = least.value, sketch->at_least = 0;
    if (!sketch->count || most.value > sketch->most) sketch->most = most.value, sketch->at_most = 0;
    if (least.value == sketch->least) sketch->at_least += least.count;
    if (most.value == sketch->most) sketch->at_most += most.count;
    sketch->count += count;
}

bool cr_sketch_add(cr_sketch *sketch, const cr_point *points, size_t count) {
    for (size_t first = 0; first < count; first += PIECE) {
        size_t size = cr_smaller(count - first, PIECE);
        const cr_point *piece = points + first;
        if (sketch->needs.quantiles && !cr_histogram_add(&sketch->histogram, piece, size))
            return false;
        for (size_t i = 0; i < size; i++) widen(sketch, piece[i], piece[i], piece[i].count);
        if (sketch->needs.degree)
            add_to_recurrence(&sketch->recurrence, sketch->needs.degree, piece, size);
    }
    return true;
}

bool cr_sketch_drain(cr_sketch *total, cr_sketch *part) {
    if (!part->count) return true;
    if (!cr_histogram_drain(&total->histogram, &part->histogram)) return false;
    widen(total, (cr_point){part->least, part->at_least}, (cr_point){part->most, part->at_most},
          part->count);
    if (total->needs.degree)
        merge_recurrences(&total->recurrence, &part->recurrence, total->needs.degree);
    *part = (cr_sketch){part->needs, .histogram = part->histogram};
    return true;
}

double cr_sketch_quantile(const cr_sketch *sketch, double probability) {
    const cr_histogram *histogram = &sketch->histogram;
    /* Counts that sum to little are shares, not repeats; each value then counts once on average. */
    double unit = fmin(1, sketch->count / (double)histogram->count);
    double rank = (sketch->count / unit - 1) * probability, passed = 0;
    /* A tie at a floor or a cap may share its bin, and a knot there must be seen to be on it. */
    if (rank <= sketch->at_least / unit - 1) return sketch->least;
    if (rank >= (sketch->count - sketch->at_most) / unit) return sketch->most;
    for (const cr_bin *bin = histogram->bins; bin < histogram->bins + histogram->count; bin++) {
        double steps = bin->count / unit - 1;
        passed += bin->count / unit;
        double beyond = rank - (passed - 1);
        if (beyond <= 0)
            return steps > 0 ? bin->most + beyond / steps * (bin->most - bin->least) : bin->most;
        if (beyond < 1 && bin + 1 < histogram->bins + histogram->count)
            return bin->most + beyond * (bin[1].least - bin->most);
    }
    return sketch->most;
}

void cr_sketch_pack(const cr_sketch *sketch, cr_buffer *out) {
    const cr_histogram *histogram = &sketch->histogram;
    double totals[] = {sketch->count, sketch->least, sketch->most, sketch->at_least,
                       sketch->at_most};
    cr_buffer_add(out, totals, sizeof totals);
    cr_buffer_add(out, &sketch->recurrence, sizeof sketch->recurrence);
    cr_buffer_add(out, &histogram->shift, sizeof histogram->shift);
    cr_put_part(out, histogram->bins, histogram->count * sizeof(cr_bin));
}

credo_status cr_sketch_unpack(cr_sketch *sketch, credo_bytes *packed, credo_error *err) {
    cr_histogram *histogram = &sketch->histogram;
    double *totals[] = {&sketch->count, &sketch->least, &sketch->most, &sketch->at_least,
                        &sketch->at_most};
    credo_bytes bins;
    for (size_t i = 0; i < CR_COUNT(totals); i++)
        CR_TRY(cr_take(packed, totals[i], sizeof(double), err));
    CR_TRY(cr_take(packed, &sketch->recurrence, sizeof sketch->recurrence, err));
    CR_TRY(cr_take(packed, &histogram->shift, sizeof histogram->shift, err));
    CR_TRY(cr_take_part(packed, &bins, err));
    if (sketch->recurrence.size > sketch->needs.degree + 1 || histogram->shift >= 64 ||
        (sketch->needs.degree && sketch->count && !sketch->recurrence.size))
        return cr_damaged_message(err);
    size_t count = bins.size / sizeof(cr_bin);
    if (!CR_RESERVE(histogram->bins, histogram->capacity, count)) return cr_no_memory(err);
    histogram->count = count;
    return cr_take(&bins, histogram->bins, count * sizeof(cr_bin), err);
}

void cr_sketch_free(cr_sketch *sketch) { free(sketch->histogram.bins); }
