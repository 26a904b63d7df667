#include "design/learn/histogram.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_VALUES = 1 << 18,
    MOST_BINS = 1 << 16,
    MOST_HELD = 2 * MOST_VALUES,
    DIGIT_BITS = 12,
    DIGITS = 1 << DIGIT_BITS
};

/* Ordered as the numbers are. */
static uint64_t key_of(const cr_bin *bin) {
    uint64_t bits;
    memcpy(&bits, &bin->least, sizeof bits);
    return bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

/* By radix: a comparison sort would take several times as long as reading the table. */
static bool sort_bins(const cr_histogram *histogram) {
    size_t count = histogram->count;
    cr_bin *spare = calloc(count, sizeof *spare), *from = histogram->bins, *to = spare;
    if (!spare) return false;
    cr_advise_huge(spare, count * sizeof *spare);
    for (unsigned shift = histogram->shift; shift < 64; shift += DIGIT_BITS) {
        uint32_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++) places[(key_of(&from[i]) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++) places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[places[(key_of(&from[i]) >> shift) % DIGITS]++] = from[i];
        cr_bin *sorted = to;
        to = from;
        from = sorted;
    }
    if (from == spare) memcpy(histogram->bins, spare, count * sizeof *spare);
    free(spare);
    return true;
}

/* Sorted neighbours fall into one bin once the highest bit in which they differ is shifted out. */
static void coarsen(cr_histogram *histogram) {
    size_t parted_at[64] = {0}, bins = 1;
    for (const cr_bin *bin = histogram->bins + 1; bin < histogram->bins + histogram->count; bin++) {
        uint64_t difference = key_of(bin) ^ key_of(bin - 1);
        if (!(difference >> histogram->shift)) continue;
        parted_at[63 - __builtin_clzll(difference)]++;
        bins++;
    }
    if (histogram->shift == 0 && bins <= MOST_VALUES) return;
    while (bins > MOST_BINS) bins -= parted_at[histogram->shift++];
}

bool cr_histogram_compact(cr_histogram *histogram) {
    if (!histogram->count) return true;
    if (!sort_bins(histogram)) return false;
    coarsen(histogram);
    cr_bin *last = histogram->bins;
    for (size_t i = 1; i < histogram->count; i++) {
        cr_bin bin = histogram->bins[i];
        if ((key_of(&bin) ^ key_of(last)) >> histogram->shift) {
            *++last = bin;
            continue;
        }
        last->least = bin.least < last->least ? bin.least : last->least;
        last->most = bin.most > last->most ? bin.most : last->most;
        last->count += bin.count;
    }
    histogram->count = (size_t)(last - histogram->bins) + 1;
    return true;
}

/* Returns the first of `count` new bins, which are not yet set. */
static cr_bin *extend(cr_histogram *histogram, size_t count) {
    if (histogram->count + count > MOST_HELD && !cr_histogram_compact(histogram)) return NULL;
    if (!CR_RESERVE(histogram->bins, histogram->capacity, histogram->count + count)) return NULL;
    histogram->count += count;
    return histogram->bins + histogram->count - count;
}

bool cr_histogram_add(cr_histogram *histogram, const cr_point *points, size_t count) {
    if (!count) return true;
    cr_bin *bins = extend(histogram, count);
    for (size_t i = 0; bins && i < count; i++) {
        double value = points[i].value + 0.0; /* Which turns -0 into 0. */
        bins[i] = (cr_bin){value, value, points[i].count};
    }
    return bins != NULL;
}

bool cr_histogram_drain(cr_histogram *total, cr_histogram *part) {
    if (!part->count) return true;
    if (part->shift > total->shift) total->shift = part->shift;
    cr_bin *bins = extend(total, part->count);
    if (!bins) return false;
    memcpy(bins, part->bins, part->count * sizeof *bins);
    part->count = 0;
    part->shift = 0;
    return true;
}
