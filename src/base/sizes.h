/* Arithmetic on counts of things. */
#ifndef CR_BASE_SIZES_H
#define CR_BASE_SIZES_H

#include <stddef.h>

static inline size_t cr_smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t cr_larger(size_t a, size_t b) { return a > b ? a : b; }

/* How many pieces hold `count`, and how much they have room for. */
static inline size_t cr_divide_up(size_t count, size_t piece) {
    return (count + piece - 1) / piece;
}
static inline size_t cr_round_up(size_t count, size_t piece) {
    return cr_divide_up(count, piece) * piece;
}

#endif
