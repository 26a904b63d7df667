/* Counts of values in bounded memory, which depend on the values alone and not on their order or on
 * how they were split. Up to 262,144 different values each has a bin. Beyond that a bin holds those
 * that share their leading bits, with as many bits as leave at most 65,536 bins. */
#ifndef CR_DESIGN_LEARN_HISTOGRAM_H
#define CR_DESIGN_LEARN_HISTOGRAM_H

#include <credo/base.h>

typedef struct {
    double value, count;
} cr_point;

typedef struct {
    double least, most, count;
} cr_bin;

/* Start from {0}, and free() the bins. */
typedef struct {
    cr_bin *bins;
    size_t count, capacity;
    unsigned shift; /* The trailing bits in which a bin's values may differ. */
} cr_histogram;

/* These return false if memory runs out. */
bool cr_histogram_add(cr_histogram *histogram, const cr_point *points, size_t count);
bool cr_histogram_drain(cr_histogram *total, cr_histogram *part); /* Leaves `part` empty. */

/* Sorts and joins the bins, which only then are as described above. */
bool cr_histogram_compact(cr_histogram *histogram);

#endif
