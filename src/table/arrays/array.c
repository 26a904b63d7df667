#include "table/arrays/array.h"

#include "kernels/widen.h"
#include "math/special.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { SECONDS_PER_DAY = 86400, LONGEST_INLINE_TEXT = 12 };

/* Items need not be aligned. */
#define LOAD(type, item) (*(type *)memcpy(&(type){0}, item, sizeof(type)))

#define PLAIN_STORAGES(X)                                                                          \
    X(CREDO_FLOAT64, double)                                                                       \
    X(CREDO_FLOAT32, float)                                                                        \
    X(CREDO_INT8, int8_t)                                                                          \
    X(CREDO_INT16, int16_t)                                                                        \
    X(CREDO_INT32, int32_t)                                                                        \
    X(CREDO_INT64, int64_t)                                                                        \
    X(CREDO_UINT8, uint8_t)                                                                        \
    X(CREDO_UINT16, uint16_t)                                                                      \
    X(CREDO_UINT32, uint32_t)                                                                      \
    X(CREDO_UINT64, uint64_t)

size_t cr_storage_size(int storage) {
#define SIZE(name, type) [name] = sizeof(type),
    static const uint8_t sizes[CR_TEXT_VIEWS + 1] = {PLAIN_STORAGES(SIZE)[CREDO_BOOL] = 1,
                                                     [CR_FLOAT16] = 2,
                                                     [CR_TEXTS] = sizeof(cr_text),
                                                     [CR_OFFSETS32] = 4,
                                                     [CR_OFFSETS64] = 8,
                                                     [CR_TEXT_VIEWS] = 16};
    return sizes[storage];
}

static bool bit_at(const void *bits, int64_t index) {
    return ((const uint8_t *)bits)[index >> 3] >> (index & 7) & 1;
}

static double from_half(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? (fraction + 1024) * 0x1p-25 * (1 << exponent)
                                 : fraction * 0x1p-24;
    return half >> 15 ? -size : size;
}

/* Whether the words above the lowest only repeat its sign. */
static bool fits_64_bits(const char *item, ptrdiff_t size) {
    int64_t sign = LOAD(int64_t, item) < 0 ? -1 : 0;
    for (ptrdiff_t at = 8; at < size; at += 8)
        if (LOAD(int64_t, item + at) != sign) return false;
    return true;
}

static double from_wide_integer(const char *item, ptrdiff_t size) {
    if (fits_64_bits(item, size)) return (double)LOAD(int64_t, item);
    long double value = LOAD(int64_t, item + size - 8);
    for (ptrdiff_t at = size - 16; at >= 0; at -= 8)
        value = value * 0x1p64L + LOAD(uint64_t, item + at);
    return (double)value;
}

/* Returns how many of the items a kernel could take. */
static size_t widen(int storage, const char *items, ptrdiff_t stride, size_t count, double *out) {
    bool floats = storage == CREDO_FLOAT32 && stride == sizeof(float);
    bool integers = storage == CREDO_INT64 && stride == sizeof(int64_t);
    count -= count % CR_WIDEN_RUN;
    if (!count || !(floats || integers)) return 0;
    const cr_widen_kernels *kernels = CR_PICK(cr_widen, cr_isa_in_use());
    (floats ? kernels->floats : kernels->integers)(items, count, out);
    return count;
}

void cr_convert(int storage, const char *items, ptrdiff_t stride, size_t count, double *out) {
    size_t done = widen(storage, items, stride, count, out);
#define EACH(step, expression)                                                                     \
    for (size_t i = done; i < count; i++) {                                                        \
        const char *item = items + (ptrdiff_t)i * (step);                                          \
        out[i] = (expression);                                                                     \
    }
/* A stride that the compiler knows lets it use vectors. */
#define CONVERT(name, type)                                                                        \
    case name:                                                                                     \
        if (stride == sizeof(type))                                                                \
            EACH((ptrdiff_t)sizeof(type), (double)LOAD(type, item))                                \
        else                                                                                       \
            EACH(stride, (double)LOAD(type, item))                                                 \
        break;
    switch (storage) {
        PLAIN_STORAGES(CONVERT)
    case CREDO_BOOL: EACH(stride, (int8_t)*item == -1 ? NAN : *item != 0) break;
    case CR_FLOAT16: EACH(stride, from_half(LOAD(uint16_t, item))) break;
    default: EACH(stride, from_wide_integer(item, stride))
    }
}

void cr_array_numbers(const cr_array *array, size_t first, size_t rows, double *out) {
    int64_t start = (int64_t)first + array->offset;
    if (array->storage == CR_NO_VALUES)
        for (size_t i = 0; i < rows; i++) out[i] = NAN;
    else if (array->storage == CR_BITS)
        for (size_t i = 0; i < rows; i++) out[i] = bit_at(array->data, start + (int64_t)i);
    else
        cr_convert(array->storage, cr_array_item(array, first), array->stride, rows, out);
    if (array->type == CR_DATE)
        for (size_t i = 0; i < rows; i++) out[i] = out[i] == (double)INT64_MIN ? NAN : out[i];
    if (array->divisor)
        for (size_t i = 0; i < rows; i++) out[i] /= array->divisor;
    if (!array->valid) return;
    for (size_t i = 0; i < rows; i++) {
        int64_t at = start + (int64_t)i;
        if (at % 8 == 0 && array->valid[at / 8] == UINT8_MAX)
            i += 7;
        else if (!bit_at(array->valid, at))
            out[i] = NAN;
    }
}

static inline cr_text stored_text(const cr_array *array, size_t row) {
    const char *item = cr_array_item(array, row);
    if (array->storage == CR_TEXTS) return LOAD(cr_text, item);
    if (array->storage == CR_TEXT_VIEWS) {
        size_t size = LOAD(uint32_t, item);
        if (size <= LONGEST_INLINE_TEXT) return (cr_text){item + 4, size};
        const char *heap = array->heaps[LOAD(int32_t, item + 8)];
        return (cr_text){heap + LOAD(int32_t, item + 12), size};
    }
    bool large = array->storage == CR_OFFSETS64;
    int64_t start = large ? LOAD(int64_t, item) : LOAD(int32_t, item);
    int64_t end = large ? LOAD(int64_t, item + 8) : LOAD(int32_t, item + 4);
    if (end <= start) return (cr_text){"", 0};
    return (cr_text){(const char *)array->heaps[0] + start, (size_t)(end - start)};
}

/* ISO 8601 in UTC, with no more of the time than there is. Returns 0 for a year out of range. */
static size_t write_date(const cr_array *array, size_t row, double days, char *room) {
    if (!(fabs(days) < 1e9)) return 0;
    double ticks_per_second = array->divisor / SECONDS_PER_DAY;
    time_t seconds = (time_t)llround(days * SECONDS_PER_DAY);
    int64_t nanoseconds = 0;
    if (array->storage == CREDO_INT64 && ticks_per_second > 1 && ticks_per_second <= 1e9) {
        int64_t ticks = LOAD(int64_t, cr_array_item(array, row)), unit = llround(ticks_per_second);
        seconds = ticks / unit - (ticks % unit < 0);
        nanoseconds = (ticks % unit + unit) % unit * (1000000000 / unit);
    }
    struct tm parts;
    if (!gmtime_r(&seconds, &parts)) return 0;
    bool midnight = seconds % SECONDS_PER_DAY == 0 && !nanoseconds;
    size_t size = strftime(room, CR_CELL_CHARS, midnight ? "%F" : "%F %T", &parts);
    if (!nanoseconds) return size;
    size += (size_t)cr_format(room + size, CR_CELL_CHARS - size, ".%09lld", (long long)nanoseconds);
    while (room[size - 1] == '0') size--;
    return size;
}

/* Long integers are identifiers, which must not pass through a double. */
static size_t write_number(const cr_array *array, size_t row, double value, char *room) {
    const char *item = cr_array_item(array, row);
    bool wide = array->storage == CR_WIDE_INTEGER && fits_64_bits(item, array->stride);
    if (array->storage == CREDO_UINT64)
        return (size_t)cr_format(room, CR_CELL_CHARS, "%llu",
                                 (unsigned long long)LOAD(uint64_t, item));
    if (!array->divisor && (array->storage == CREDO_INT64 || wide))
        return (size_t)cr_format(room, CR_CELL_CHARS, "%lld", (long long)LOAD(int64_t, item));
    if (value == rint(value) && fabs(value) < 0x1p63)
        return (size_t)cr_format(room, CR_CELL_CHARS, "%lld", (long long)value);
    return cr_print_double(room, value);
}

__attribute__((noinline)) static cr_text spelled(const cr_array *array, size_t row, char *room) {
    double value;
    cr_array_numbers(array, row, 1, &value);
    if (isnan(value)) return (cr_text){"", 0};
    if (array->type == CR_BOOLEAN) return value ? (cr_text){"TRUE", 4} : (cr_text){"FALSE", 5};
    size_t size = array->type == CR_DATE ? write_date(array, row, value, room) : 0;
    return (cr_text){room, size ? size : write_number(array, row, value, room)};
}

cr_text cr_array_text(const cr_array *array, size_t row, char room[CR_CELL_CHARS]) {
    if (array->valid && !bit_at(array->valid, (int64_t)row + array->offset))
        return (cr_text){"", 0};
    return cr_array_has_text(array) ? stored_text(array, row) : spelled(array, row, room);
}
