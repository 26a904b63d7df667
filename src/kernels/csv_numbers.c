/* Converts the cells of a column, one in each lane. A lane loads the words that end where its cell
 * does, blanks what lies before the digits, closes the gap of the decimal mark, folds the digits
 * into an integer, and scales it. The only branches are on what a whole tile needs.
 *
 * Each step is a loop of its own: all in one, the chain of dependent instructions is too long for
 * the processor to overlap one vector with the next. */
#include "kernels/csv.h"
#include "kernels/csv_words.h"

enum { MOST_WORDS = 3, NEAR_POWERS = 32 };

/* A vector of cells, as each step leaves it. */
typedef struct {
    words text[MOST_WORDS]; /* The last eight bytes first; later, the values of the digits. */
    words length;
    words negative, gap; /* Masks. */
    words digits;        /* As an integer, */
    words exponent;      /* to be multiplied by this power of ten. */
    words fault;         /* Unless it is 0, the lane is declined or a gap. */
} cells;

typedef struct {
    const char *text;
    const int32_t *ends; /* Of the digits. */
    size_t stride;
    cells *first, *end;
    uint64_t declined;
    bool has_exponents;
} tile;

/* Selects the last `count` bytes of a word: all if there are more. */
CR_INLINE words last_bytes(words count) { return ~shift_down(~(words){0}, count << 3); }

/* Selects the bytes up to and including the first that is flagged; all of them if none is. */
CR_INLINE words through_flag(words flags) { return (flags << 1) - 1; }

/* One in each byte that is not selected. */
CR_INLINE words unselected(words selection) { return ~selection >> 7 & EVERY_BYTE(1); }

CR_INLINE words not_digits(words values) {
    return ((values + EVERY_BYTE(0x80 - 10)) | values) & EVERY_BYTE(0x80);
}

CR_INLINE words load_lengths(const int32_t *bounds, size_t stride) {
    words pairs;
#pragma GCC unroll 8
    for (int lane = 0; lane < CR_LANES; lane++) {
        uint64_t pair;
        memcpy(&pair, bounds + lane * stride, sizeof pair);
        pairs[lane] = pair;
    }
    /* The rows that pad a tile have equal bounds, and become empty. */
    words length = ((pairs >> 32) - pairs) & 0xFFFFFFFF;
    return length + above(length, 0);
}

/* From the first and last words. Leaves the last word, the bytes cut from the end, and flags on
 * whatever may be the letter of an exponent. */
CR_INLINE void remove_quotes(cells *cell) {
    words last = cell->text[0], first = cell->text[1];
    words spaced = equal(first & 0xFF, ' ') & above(cell->length, 0),
          length = cell->length + spaced;
    words quoted = equal(choose(spaced, first >> 8, first) & 0xFF, '"') & equal(last >> 56, '"') &
                   above(length, 1);
    cell->length = length + quoted + quoted;
    cell->text[0] = choose(quoted, last << 8, last) & last_bytes(cell->length);
    cell->text[1] = -quoted;
    cell->text[2] = flag_bytes(cell->text[0] | EVERY_BYTE(0x20), 'e');
}

/* Returns the lanes whose exponent is malformed. */
CR_INLINE words remove_exponent(cells *cell) {
    words last = cell->text[0], letter = cell->text[2];
    words present = ~equal(letter, 0), count = sum_bytes(unselected(through_flag(letter)));
    words around = shift_down(last, 48 - (count << 3)), sign = around >> 16 & 0xFF;
    words negative = equal(sign, '-'), n_digits = count + (negative | equal(sign, '+'));
    words digits = (last ^ EVERY_BYTE('0')) & last_bytes(n_digits);
    cell->exponent = (fold_digits(digits) ^ negative) - negative;
    cell->length -= count - present;
    cell->text[1] += count - present;
    /* A digit must come before the letter, or e5 and NAe5 would be gaps. */
    words bare = not_digits(around ^ '0') & 0x80;
    return not_digits(digits) | (present & (equal(n_digits, 0) | bare));
}

/* Narrows each cell to what lies within a leading space, quotes and an exponent. */
CR_INLINE void undress(tile *work, int32_t *ends) {
    const int32_t *bounds = work->ends - 1;
    size_t stride = work->stride, row = 0;
    words letters = {0};
    for (cells *cell = work->first; cell < work->end; cell++) {
        cell->text[0] = gather(work->text - 8, bounds + row * stride + 1, stride);
        cell->text[1] = gather(work->text + 1, bounds + row * stride, stride);
        row += CR_LANES;
    }
    for (cells *cell = work->first; cell < work->end; cell++) {
        remove_quotes(cell);
        letters |= cell->text[2];
    }
    work->has_exponents = nonzero_lanes(letters);
    row = 0;
    for (cells *cell = work->first; cell < work->end; cell++) {
        if (work->has_exponents) work->declined |= nonzero_lanes(remove_exponent(cell)) << row;
        typedef int32_t offsets __attribute__((vector_size(CR_LANES * sizeof(int32_t))));
        offsets cuts = __builtin_convertvector(cell->text[1], offsets);
        memcpy(ends + row, &cuts, sizeof cuts);
        row += CR_LANES;
    }
    while (row--) ends[row] = bounds[row * stride + 1] - ends[row];
    work->ends = ends;
    work->stride = 1;
}

CR_INLINE void load_text(cells *cell, const char *text, const int32_t *ends, size_t stride,
                         int n_words) {
    if (n_words == 1) cell->text[0] = gather(text - 8, ends, stride);
    if (n_words >= 2) gather_two(text - 16, ends, stride, &cell->text[1], &cell->text[0]);
    if (n_words == 3) cell->text[2] = gather(text - 24, ends, stride);
}

/* Takes off the sign, and blanks everything before the digits. */
CR_INLINE void isolate(cells *cell, int n_words) {
    words first = {0}, whole = cell->length;
    for (uint64_t i = 0; i < (uint64_t)n_words; i++)
        first |= shift_down(cell->text[i], 64 * (i + 1) - (whole << 3));
    cell->gap =
        equal(whole, 0) | equal(cell->text[0] >> 48 | whole << 16, 'N' | 'A' << 8 | 2 << 16);
    cell->fault = n_words == MOST_WORDS ? above(whole, 8 * MOST_WORDS) : (words){0};
    cell->negative = equal(first & 0xFF, '-');
    words length = cell->length = whole + (cell->negative | equal(first & 0xFF, '+'));
    for (int i = 0; i < n_words; i++) {
        words count = i ? (length - 8 * i) & above(length, 8 * i) : length;
        cell->text[i] = (cell->text[i] ^ EVERY_BYTE('0')) & last_bytes(count);
    }
}

/* The bytes before a mark move up over it. Any other mark stays, and is no digit. Returns how many
 * digits follow it. */
CR_INLINE words remove_mark(cells *cell, char mark, int n_words) {
    words marked = {0}, after = {0};
    for (int i = 0; i < n_words; i++) {
        words values = cell->text[i], below = i + 1 < n_words ? cell->text[i + 1] : (words){0};
        words flags = flag_bytes(values, (uint8_t)(mark ^ '0')), here = ~equal(flags, 0);
        words moved = marked | (here & through_flag(flags));
        cell->text[i] = choose(moved, values << 8 | below >> 56, values);
        marked |= here;
        after += unselected(moved);
    }
    cell->fault |= equal(cell->length + marked, 0);
    return sum_bytes(after) & marked;
}

CR_INLINE void fold(cells *cell, int n_words) {
    for (int i = 0; i < n_words; i++) cell->fault |= not_digits(cell->text[i]);
    cell->digits = fold_digits(cell->text[0]);
    if (n_words >= 2) cell->digits += multiply_small(fold_digits(cell->text[1]), 100000000);
    if (n_words == 3) {
        const uint64_t scale = 10000000000000000;
        words top = fold_digits(cell->text[2]);
        cell->digits +=
            multiply_small(top, (uint32_t)scale) + (multiply_small(top, scale >> 32) << 32);
        cell->fault |= above(top, UINT64_MAX / scale - 1);
    }
}

/* An integer as the nearest double and an exact remainder. Its halves become doubles by being set
 * in the mantissas of powers of two, since only AVX-512 converts 64 bits. */
CR_INLINE cr_vec to_double(words integer, cr_vec *remainder) {
    cr_vec high = (cr_vec)(integer >> 32 | (words)cr_splat(0x1p84)) - 0x1p84;
    cr_vec low = (cr_vec)((integer & 0xFFFFFFFF) | (words)cr_splat(0x1p52)) - 0x1p52;
    cr_vec sum = high + low;
    *remainder = low - (sum - high);
    return sum;
}

/* Up to 16 bytes hold an integer, which is rounded once, or at most 15 digits and a mark: a
 * quotient of exact doubles (Clinger 1990). */
CR_INLINE cr_vec scale_short(const cells *cell, const cr_csv_powers *powers) {
    cr_vec unused;
    return to_double(cell->digits, &unused) /
           look_up(powers->high + CR_CSV_POWERS, -cell->exponent, 16);
}

/* The product in double-double is within 2^-92 of the truth. If both ends of a wider interval
 * round to one double, that is the answer; if not, the cell is at or next to a tie. The exponent is
 * one of the `span` from `least`. */
CR_INLINE cr_vec scale_long(cells *cell, const cr_csv_powers *powers, int least, int span) {
    cr_vec power = look_up(powers->high + CR_CSV_POWERS + least, cell->exponent - least, span);
    cr_vec power_low = look_up(powers->low + CR_CSV_POWERS + least, cell->exponent - least, span);
    cr_vec low, high = to_double(cell->digits, &low), product = high * power;
    cr_vec rest =
        cr_madd(high, power_low, cr_madd(low, power, cr_product_error(high, power, product)));
    cr_vec doubt = product * 0x1p-88, value = product + (rest + doubt);
    cell->fault |= (words)value ^ (words)(product + (rest - doubt));
    return value;
}

CR_INLINE cr_vec scale_any(cells *cell, const cr_csv_powers *powers) {
    words outside = above(cell->exponent, CR_CSV_POWERS) | above(-cell->exponent, CR_CSV_POWERS);
    cell->fault |= outside;
    cell->exponent &= ~outside;
    return scale_long(cell, powers, -CR_CSV_POWERS, 2 * CR_CSV_POWERS + 1);
}

CR_INLINE void finish(tile *work, char mark, const cr_csv_powers *powers, double *out,
                      int n_words) {
    const int32_t *ends = work->ends;
    words exponents = {0};
    for (cells *cell = work->first; cell < work->end; cell++) {
        load_text(cell, work->text, ends, work->stride, n_words);
        ends += CR_LANES * work->stride;
    }
    for (cells *cell = work->first; cell < work->end; cell++) isolate(cell, n_words);
    for (cells *cell = work->first; cell < work->end; cell++)
        exponents |= -(cell->exponent -= remove_mark(cell, mark, n_words));
    for (cells *cell = work->first; cell < work->end; cell++) fold(cell, n_words);
    bool is_short = n_words < MOST_WORDS && !work->has_exponents;
    bool is_near = !nonzero_lanes(exponents / NEAR_POWERS);
    size_t row = 0;
    for (cells *cell = work->first; cell < work->end; cell++) {
        cr_vec value = is_short  ? scale_short(cell, powers)
                       : is_near ? scale_long(cell, powers, 1 - NEAR_POWERS, NEAR_POWERS)
                                 : scale_any(cell, powers);
        words bits = (words)value | cell->negative << 63;
        cr_store(out + row, (cr_vec)choose(cell->gap, (words)cr_splat(NAN), bits));
        work->declined |= nonzero_lanes(cell->fault & ~cell->gap) << row;
        row += CR_LANES;
    }
}

static uint64_t convert(const cr_csv_column *column, char mark, bool dressed,
                        const cr_csv_powers *powers, double *out) {
    cells all[CR_CSV_TILE / CR_LANES];
    int32_t ends[CR_CSV_TILE];
    size_t rows = column->rows;
    tile work = {column->text,
                 column->bounds + 1,
                 column->stride,
                 all,
                 all + (rows + CR_LANES - 1) / CR_LANES,
                 0,
                 false};
    const int32_t *bounds = column->bounds;
    for (cells *cell = all; cell < work.end; cell++) {
        cell->length = load_lengths(bounds, work.stride);
        cell->exponent = (words){0};
        bounds += CR_LANES * work.stride;
    }
    if (dressed) undress(&work, ends);
    words last_byte = {0};
    for (cells *cell = all; cell < work.end; cell++)
        last_byte |= cell->length + above(cell->length, 0);
    if (nonzero_lanes(last_byte / 16))
        finish(&work, mark, powers, out, 3);
    else if (nonzero_lanes(last_byte / 8))
        finish(&work, mark, powers, out, 2);
    else
        finish(&work, mark, powers, out, 1);
    return rows < 64 ? work.declined & ((1ULL << rows) - 1) : work.declined;
}

const cr_csv_number_kernels CR_KERNELS(cr_csv_numbers) = {convert};
