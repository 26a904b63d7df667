#include "table/arrays/arrow_types.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DAY 86400.0

/* A format that ends in a colon goes on with a time zone; its instants are in UTC all the same. */
static const struct {
    const char *format;
    cr_column_type type;
    int storage;
    double divisor;
} known_formats[] = {
    {"g", CR_NUMBER, CREDO_FLOAT64, 0},        {"f", CR_NUMBER, CREDO_FLOAT32, 0},
    {"e", CR_NUMBER, CR_FLOAT16, 0},           {"c", CR_NUMBER, CREDO_INT8, 0},
    {"s", CR_NUMBER, CREDO_INT16, 0},          {"i", CR_NUMBER, CREDO_INT32, 0},
    {"l", CR_NUMBER, CREDO_INT64, 0},          {"C", CR_NUMBER, CREDO_UINT8, 0},
    {"S", CR_NUMBER, CREDO_UINT16, 0},         {"I", CR_NUMBER, CREDO_UINT32, 0},
    {"L", CR_NUMBER, CREDO_UINT64, 0},         {"b", CR_BOOLEAN, CR_BITS, 0},
    {"n", CR_EMPTY, CR_NO_VALUES, 0},          {"u", CR_TEXT, CR_OFFSETS32, 0},
    {"U", CR_TEXT, CR_OFFSETS64, 0},           {"vu", CR_TEXT, CR_TEXT_VIEWS, 0},
    {"tdD", CR_DATE, CREDO_INT32, 1},          {"tdm", CR_DATE, CREDO_INT64, DAY * 1e3},
    {"tss:", CR_DATE, CREDO_INT64, DAY},       {"tsm:", CR_DATE, CREDO_INT64, DAY * 1e3},
    {"tsu:", CR_DATE, CREDO_INT64, DAY * 1e6}, {"tsn:", CR_DATE, CREDO_INT64, DAY * 1e9},
};

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

/* "d:precision,scale", and then ",bits" unless they are 128. */
static bool describe_decimal(const char *format, cr_array *out) {
    const char *comma = strchr(format, ',');
    if (!comma) return false;
    char *end;
    long scale = strtol(comma + 1, &end, 10), bits = *end == ',' ? strtol(end + 1, NULL, 10) : 128;
    *out = (cr_array){.type = CR_NUMBER,
                      .storage = bits == 32   ? CREDO_INT32
                                 : bits == 64 ? CREDO_INT64
                                              : CR_WIDE_INTEGER,
                      .stride = bits / 8,
                      .divisor = scale ? pow(10, (double)scale) : 0};
    return bits == 32 || bits == 64 || bits == 128 || bits == 256;
}

static bool describe_format(const char *format, cr_array *out) {
    if (strcmp(format, "_pli128") == 0) format = "d:38,0"; /* Polars's own 128-bit integers. */
    if (starts_with(format, "d:")) return describe_decimal(format, out);
    for (size_t i = 0; i < CR_COUNT(known_formats); i++) {
        if (!starts_with(format, known_formats[i].format)) continue;
        *out = (cr_array){.type = known_formats[i].type,
                          .storage = known_formats[i].storage,
                          .stride = (ptrdiff_t)cr_storage_size(known_formats[i].storage),
                          .divisor = known_formats[i].divisor};
        return true;
    }
    return false;
}

static const char *name_of_unusable(const char *format) {
    static const char *const names[][2] = {
        {"z", "binary data"},   {"Z", "binary data"}, {"vz", "binary data"},  {"w:", "binary data"},
        {"tt", "times of day"}, {"tD", "durations"},  {"ti", "intervals"},    {"+s", "structs"},
        {"+m", "maps"},         {"+u", "unions"},     {"+r", "encoded runs"}, {"+", "lists"}};
    for (size_t i = 0; i < CR_COUNT(names); i++)
        if (starts_with(format, names[i][0])) return names[i][1];
    return "values of an unknown type";
}

credo_status cr_arrow_describe(const ArrowSchema *field, cr_arrow_column *out, credo_error *err) {
    const ArrowSchema *values = field->dictionary ? field->dictionary : field;
    bool usable = describe_format(field->format, &out->cells);
    if (usable && field->dictionary) {
        usable = out->cells.storage >= CREDO_INT8 && out->cells.storage <= CREDO_UINT64 &&
                 !values->dictionary && describe_format(values->format, &out->dictionary);
        out->cells.type = CR_TEXT; /* Categories, even if they are numbers. */
        out->cells.dictionary = &out->dictionary;
    }
    if (usable) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA,
                   "column '%s' holds %s (Arrow format '%s'), which cannot be used; convert it to "
                   "numbers or text, or leave it out",
                   field->name ? field->name : "", name_of_unusable(values->format),
                   values->format);
}

static bool bind(cr_array *array, const ArrowArray *data, int64_t first, int64_t rows) {
    if (!data || data->offset < 0 || data->length < first + rows) return false;
    if (array->storage == CR_NO_VALUES || !rows) return true;
    if (data->n_buffers < (cr_array_has_text(array) ? 3 : 2) || !data->buffers[1]) return false;
    array->offset = data->offset + first;
    array->valid = data->null_count ? data->buffers[0] : NULL;
    array->data = data->buffers[1];
    array->heaps = data->buffers + 2;
    return true;
}

bool cr_arrow_bind(cr_arrow_column *column, const ArrowArray *batch, size_t index) {
    if ((int64_t)index >= batch->n_children || batch->offset < 0) return false;
    const ArrowArray *data = batch->children[index];
    if (!bind(&column->cells, data, batch->offset, batch->length)) return false;
    if (!column->cells.dictionary) return true;
    if (!data->dictionary || data->dictionary->length < 0) return false;
    column->cells.dictionary = &column->dictionary;
    column->cells.dictionary_rows = (size_t)data->dictionary->length;
    return bind(&column->dictionary, data->dictionary, 0, data->dictionary->length);
}

static bool same_format(const ArrowSchema *a, const ArrowSchema *b) {
    return a && b ? !strcmp(a->format, b->format) : a == b;
}

bool cr_arrow_same_types(const ArrowSchema *part, const ArrowSchema *whole, const size_t *columns,
                         size_t count) {
    bool same = (size_t)part->n_children == count;
    for (size_t i = 0; same && i < count; i++) {
        const ArrowSchema *a = part->children[i], *b = whole->children[columns[i]];
        same = same_format(a, b) && same_format(a->dictionary, b->dictionary);
    }
    return same;
}
