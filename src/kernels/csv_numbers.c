/* Converts the cells of a column, one in each lane and with no branch. A lane loads the words that
 * end where its cell does, blanks what lies before the digits, closes the gap of the decimal mark,
 * folds the digits into an integer, and scales it. */
#include "kernels/csv.h"
#include "kernels/csv_words.h"

enum { MOST_WORDS = 3 };

/* In a struct or a result named `fault`, a lane that is not zero is declined. */
typedef struct {
    words text[MOST_WORDS]; /* The last eight bytes first. */
    words length;
    words exponent;
    words fault;
} cells;

typedef struct {
    words negative; /* A mask. */
    words digits;   /* As an integer. */
    words decimals; /* How many of them follow the mark. */
    words fault;
} decimal;

/* Selects the last `count` bytes of a word: all if there are more. */
CR_INLINE words last_bytes(words count) { return ~shift_down(~(words){0}, count << 3); }

/* Selects the bytes up to and including the first that is flagged; all of them if none is. */
CR_INLINE words through_flag(words flags) { return (flags << 1) - 1; }

/* One in each byte that is not selected. */
CR_INLINE words unselected(words selection) { return ~selection >> 7 & EVERY_BYTE(1); }

CR_INLINE words not_digits(words values) {
    return ((values + EVERY_BYTE(0x80 - 10)) | values) & EVERY_BYTE(0x80);
}

CR_INLINE void load_text(cells *cell, const char *text, const int32_t *ends, size_t stride,
                         int n_words) {
    if (n_words == 1) cell->text[0] = gather(text - 8, ends, stride);
    if (n_words >= 2) gather_two(text - 16, ends, stride, &cell->text[1], &cell->text[0]);
    if (n_words == 3) cell->text[2] = gather(text - 24, ends, stride);
}

CR_INLINE words load_lengths(const int32_t *bounds, size_t stride) {
    words pairs;
#pragma GCC unroll 8
    for (int lane = 0; lane < CR_LANES; lane++) {
        uint64_t pair;
        memcpy(&pair, bounds + lane * stride, sizeof pair);
        pairs[lane] = pair;
    }
    return ((pairs >> 32) + ~pairs) & 0xFFFFFFFF;
}

/* Reads an exponent at the end of `last`, and returns its length with the letter. */
CR_INLINE words read_exponent(cells *cell, words last) {
    words letter = flag_bytes((last & last_bytes(cell->length)) | EVERY_BYTE(0x20), 'e');
    words present = ~equal(letter, 0), count = sum_bytes(unselected(through_flag(letter)));
    words sign = shift_down(last, 64 - (count << 3)) & 0xFF, negative = equal(sign, '-');
    words n_digits = count + (negative | equal(sign, '+'));
    words digits = (last ^ EVERY_BYTE('0')) & last_bytes(n_digits);
    cell->exponent = (fold_digits(digits) ^ negative) - negative;
    /* Without this, the gaps "" and NA would be found in e5 and NAe5. */
    words bare =
        ~above(cell->length - count, 1) | equal(shift_down(last, 48 - (count << 3)) & 0xFF, 'A');
    cell->fault = not_digits(digits) | (present & (equal(n_digits, 0) | bare | above(count, 6)));
    return count - present;
}

/* Loads what is left of each cell without a leading space, quotes and an exponent. */
CR_INLINE void load_undressed(cells *cell, const char *text, const int32_t *bounds, size_t stride) {
    words first = gather(text + 1, bounds, stride), last = gather(text - 8, bounds + 1, stride);
    words spaced = equal(first & 0xFF, ' ') & above(cell->length, 0);
    cell->length += spaced;
    words quoted = equal(choose(spaced, first >> 8, first) & 0xFF, '"') & equal(last >> 56, '"') &
                   above(cell->length, 1);
    cell->length += quoted + quoted;
    words exponent_length = read_exponent(cell, choose(quoted, last << 8, last));
    cell->length -= exponent_length;
    words cut = exponent_length - quoted;
    int32_t ends[CR_LANES];
    for (int lane = 0; lane < CR_LANES; lane++)
        ends[lane] = bounds[lane * stride + 1] - (int32_t)cut[lane];
    load_text(cell, text, ends, 1, MOST_WORDS);
}

CR_INLINE decimal read_decimal(const cells *cell, char mark, int n_words) {
    words first = {0}, values[MOST_WORDS + 1] = {{0}};
    for (uint64_t i = 0; i < (uint64_t)n_words; i++)
        first |= shift_down(cell->text[i], 64 * (i + 1) - (cell->length << 3));
    decimal number = {.negative = equal(first & 0xFF, '-')};
    words length = cell->length + (number.negative | equal(first & 0xFF, '+'));
    for (int i = 0; i < n_words; i++) {
        words count = i ? (length - 8 * i) & above(length, 8 * i) : length;
        values[i] = (cell->text[i] ^ EVERY_BYTE('0')) & last_bytes(count);
    }
    /* The bytes before the last mark move up over it. Any other mark stays, and is no digit. */
    words marked = {0}, after = {0}, folded[MOST_WORDS];
    for (int i = 0; i < n_words; i++) {
        words flags = flag_bytes(values[i], (uint8_t)(mark ^ '0')), here = ~equal(flags, 0);
        words moved = marked | (here & through_flag(flags));
        words digits = choose(moved, values[i] << 8 | values[i + 1] >> 56, values[i]);
        marked |= here;
        after += unselected(moved);
        number.fault |= not_digits(digits);
        folded[i] = fold_digits(digits);
    }
    number.decimals = sum_bytes(after) & marked;
    number.fault |= above(cell->length, 8 * n_words) | equal(length + marked, 0);
    number.digits = folded[0];
    if (n_words >= 2) number.digits += multiply_small(folded[1], 100000000);
    if (n_words == 3) {
        const uint64_t scale = 10000000000000000;
        number.digits += multiply_small(folded[2], (uint32_t)scale) +
                         (multiply_small(folded[2], scale >> 32) << 32);
        number.fault |= above(folded[2], UINT64_MAX / scale - 1);
    }
    return number;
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
CR_INLINE cr_vec scale_short(const decimal *number, const cr_csv_powers *powers) {
    cr_vec unused;
    return to_double(number->digits, &unused) /
           look_up(powers->high + CR_CSV_POWERS, number->decimals, 16);
}

/* The product in double-double is within 2^-92 of the truth. If both ends of a wider interval
 * round to one double, that is the answer; if not, the cell is at or next to a tie. */
CR_INLINE cr_vec scale_long(decimal *number, words exponent, const cr_csv_powers *powers,
                            int reach) {
    words index = exponent - number->decimals + reach;
    words outside = above(index, 2 * reach) | ~above(index, -1);
    index &= ~outside;
    int span = reach < CR_CSV_POWERS ? reach + 1 : 2 * reach + 1;
    cr_vec power = look_up(powers->high + CR_CSV_POWERS - reach, index, span);
    cr_vec power_low = look_up(powers->low + CR_CSV_POWERS - reach, index, span);
    cr_vec low, high = to_double(number->digits, &low), product = high * power;
    cr_vec rest =
        cr_madd(high, power_low, cr_madd(low, power, product_error(high, power, product)));
    cr_vec doubt = product * 0x1p-88, value = product + (rest + doubt);
    number->fault |= outside | ((words)value ^ (words)(product + (rest - doubt)));
    return value;
}

CR_INLINE uint64_t convert(const cr_csv_column *column, char mark, const cr_csv_powers *powers,
                           double *out, int n_words, bool dressed) {
    const char *text = column->text;
    size_t stride = column->stride, rows = column->rows;
    uint64_t declined = 0;
    for (size_t row = 0; row < rows; row += CR_LANES) {
        const int32_t *bounds = column->bounds + row * stride;
        cells cell = {.length = load_lengths(bounds, stride)};
        if (dressed)
            load_undressed(&cell, text, bounds, stride);
        else
            load_text(&cell, text, bounds + 1, stride, n_words);
        decimal number = read_decimal(&cell, mark, n_words);
        cr_vec value = n_words < MOST_WORDS ? scale_short(&number, powers)
                                            : scale_long(&number, cell.exponent, powers,
                                                         dressed ? CR_CSV_POWERS : 31);
        words gap = equal(cell.length, 0) |
                    equal(cell.text[0] >> 48 | cell.length << 16, 'N' | 'A' << 8 | 2 << 16);
        words bits = (words)value | number.negative << 63;
        cr_store(out + row, (cr_vec)choose(gap, (words)cr_splat(NAN), bits));
        declined |= nonzero_lanes((number.fault & ~gap) | cell.fault) << row;
    }
    return rows < 64 ? declined & ((1ULL << rows) - 1) : declined;
}

#define FORM(name, n_words, dressed)                                                               \
    static uint64_t name(const cr_csv_column *column, char mark, const cr_csv_powers *powers,      \
                         double *out) {                                                            \
        return convert(column, mark, powers, out, n_words, dressed);                               \
    }
FORM(convert_8, 1, false)
FORM(convert_16, 2, false)
FORM(convert_24, 3, false)
FORM(convert_dressed, 3, true)

const cr_csv_number_kernels CR_KERNELS(cr_csv_numbers) = {
    {convert_8, convert_16, convert_24, convert_dressed}};
