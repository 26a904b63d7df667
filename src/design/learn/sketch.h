/* What bases learn from: a column's distribution, in bounded memory. Values added and merged in
 * the same order give the same bits. */
#ifndef CR_DESIGN_LEARN_SKETCH_H
#define CR_DESIGN_LEARN_SKETCH_H

#include "design/learn/histogram.h"
#include "table/shards.h"

enum { CR_HIGHEST_DEGREE = 30 };

typedef struct {
    size_t degree; /* Of the orthogonal polynomials; 0 for none. */
    bool quantiles;
} cr_needs;

/* The polynomials that are orthonormal under the values, with t = x - centre and p[0] = 1:
 *     coupling[j] p[j+1] = (t - diagonal[j]) p[j] - coupling[j-1] p[j-1].
 * These are the entries of the values' Jacobi matrix, which stands for them in every sum of
 * polynomials of degree below 2 * size (Golub and Welsch 1969). */
typedef struct {
    double centre, weight;
    size_t size; /* The degree + 1, or the number of different values if that is less. */
    double diagonal[CR_HIGHEST_DEGREE + 1], coupling[CR_HIGHEST_DEGREE + 1];
} cr_recurrence;

/* Start from {needs}. */
typedef struct {
    cr_needs needs;
    double count, least, most;
    double at_least, at_most; /* The counts of those two values. */
    cr_recurrence recurrence;
    cr_histogram histogram;
} cr_sketch;

/* Values are finite and counts positive. These return false if memory runs out. */
bool cr_sketch_add(cr_sketch *sketch, const cr_point *points, size_t count);
bool cr_sketch_drain(cr_sketch *total, cr_sketch *part); /* Leaves `part` empty. */
bool cr_sketch_finish(cr_sketch *sketch);

/* R's default, type 7, of a finished sketch. Exact up to 262,144 different values. */
double cr_sketch_quantile(const cr_sketch *sketch, double probability);

/* For an answer from a shard. Unpacking fills an empty sketch, and moves `packed` past it. */
void cr_sketch_pack(const cr_sketch *sketch, cr_buffer *out);
credo_status cr_sketch_unpack(cr_sketch *sketch, credo_bytes *packed, credo_error *err);

void cr_sketch_free(cr_sketch *sketch);

#endif
