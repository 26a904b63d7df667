/* The fast path of the CSV reader: finding cells, and turning the usual ones into numbers. The
 * kernels only ever decline what they do not understand; table/csv/ then reads it a byte at a time.
 */
#ifndef CR_KERNELS_CSV_H
#define CR_KERNELS_CSV_H

#include "kernels/dispatch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CR_CSV_MARGIN = 64, /* Bytes that must be readable on each side of the text. */
    CR_CSV_SLACK = 128, /* Offsets that may be written past a capacity. */
    CR_CSV_LANES = 8,   /* The bounds of a column must be valid up to a multiple of this. */
    CR_CSV_TILE = 64,   /* The most rows converted in a call. */
    CR_CSV_POWERS = 250,
};

typedef struct {
    size_t ends;         /* Separators, CRs and LFs outside quotes. */
    size_t breaks;       /* The CRs and LFs among them. */
    size_t quoted_lines; /* Line breaks inside quotes. */
    bool regular;        /* Every quote opens a cell, closes one or is doubled within one. */
} cr_csv_found;

typedef struct {
    /* Lists the offsets of the ends in text[from, size), which starts a record, stopping at the
     * last of `breaks` or soon after `capacity`. */
    cr_csv_found (*find_ends)(const char *text, size_t from, size_t size, char separator,
                              size_t breaks, int32_t *ends, size_t capacity);
} cr_csv_index_kernels;

/* Cell r lies between the offsets bounds[r * stride] and bounds[r * stride + 1], both excluded. */
typedef struct {
    const char *text;
    const int32_t *bounds;
    size_t stride, rows;
} cr_csv_column;

/* 10^k is high[k + CR_CSV_POWERS] + low[k + CR_CSV_POWERS], to a relative 2^-94. */
typedef struct {
    double high[2 * CR_CSV_POWERS + 1], low[2 * CR_CSV_POWERS + 1];
} cr_csv_powers;

typedef struct {
    /* Takes a sign and up to 19 significant digits with a decimal mark, in 24 bytes; if `dressed`,
     * at some cost, also a space before, quotes around and an exponent after. Correctly rounded. An
     * empty cell and NA are NaN. Returns a bit for each row that it declines, and writes `out` up
     * to a multiple of CR_CSV_LANES. */
    uint64_t (*convert)(const cr_csv_column *column, char mark, bool dressed,
                        const cr_csv_powers *powers, double *out);
} cr_csv_number_kernels;

CR_DECLARE_KERNELS(cr_csv_index_kernels, cr_csv_index);
CR_DECLARE_KERNELS(cr_csv_number_kernels, cr_csv_numbers);

#endif
