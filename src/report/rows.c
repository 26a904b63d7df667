/* Rows as CSV or JSON. Workers format their own rows; commits only write. */
#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"
#include "math/special.h"
#include "table/json_text.h"
#include "table/sink.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The last number of a column, whose text is reused: some columns hardly vary. */
typedef struct {
    uint64_t bits;
    size_t size;
    char text[CR_DOUBLE_CHARS];
} printed;

typedef struct {
    CR_PER_WORKER cr_buffer text;
    printed *last; /* By column. */
} worker_rows;

typedef struct {
    bool text;
    cr_text prefix; /* What comes before the cell: a comma, a JSON key. */
} column_format;

typedef struct {
    credo_sink sink;
    cr_arena arena;
    credo_writer to;
    bool json;
    column_format *columns;
    size_t n_columns;
    cr_buffer opening; /* Held until there are rows, so that an early failure writes nothing. */
    bool any_rows;
    worker_rows *workers;
    int n_workers;
} text_sink;

/* A spreadsheet runs a cell that starts with one of these, unless it is just a number. */
static bool looks_like_formula(cr_text text) {
    if (!text.size || !text.data[0] || !strchr("=+-@\t\r", text.data[0])) return false;
    if (text.data[0] != '+' && text.data[0] != '-') return true;
    for (size_t i = 1; i < text.size; i++)
        if (!text.data[i] || !strchr("0123456789.,eE+-", text.data[i])) return true;
    double value;
    const char *end = text.data + text.size, *stop = cr_parse_double(text.data + 1, end, &value);
    return stop != end && *stop != ',';
}

static void put_csv_text(cr_buffer *out, cr_text text) {
    bool quoted = false;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        quoted |= c == ',' || c == '"' || c == '\n' || c == '\r' || c == ';' || c == '\t';
    }
    char *at = cr_buffer_room(out, 2 * text.size + 3);
    if (!at) return;
    if (quoted) *at++ = '"';
    if (looks_like_formula(text)) *at++ = '\'';
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"') *at++ = '"';
        *at++ = text.data[i];
    }
    if (quoted) *at++ = '"';
    out->size = (size_t)(at - out->data);
}

static credo_status begin(credo_sink *sink, const cr_field *fields, size_t n_fields, int64_t rows,
                          int workers, credo_error *err) {
    (void)rows;
    text_sink *self = (text_sink *)sink;
    if (self->columns) return cr_fail(err, CREDO_EARG, "a sink takes the rows of one call");
    self->columns = CR_NEW(&self->arena, column_format, n_fields);
    self->workers = CR_NEW(&self->arena, worker_rows, (size_t)workers);
    if (self->arena.failed) return cr_no_memory(err);
    self->n_columns = n_fields;
    self->n_workers = workers;
    for (int i = 0; i < workers; i++)
        self->workers[i].last = CR_NEW(&self->arena, printed, n_fields);

    cr_buffer prefix = {0};
    for (size_t i = 0; i < n_fields; i++) {
        cr_text name = cr_as_text(fields[i].name);
        prefix.size = 0;
        if (self->json) {
            cr_buffer_puts(&prefix, i ? ", " : ",\n  {");
            cr_put_json_text(&prefix, name);
            cr_buffer_puts(&prefix, ": ");
        } else {
            cr_buffer_puts(&prefix, i ? "," : "");
            cr_buffer_puts(&self->opening, i ? "," : "");
            put_csv_text(&self->opening, name);
        }
        const char *kept = cr_arena_string(&self->arena, cr_buffer_text(&prefix));
        self->columns[i] = (column_format){fields[i].text, {kept, prefix.size}};
    }
    cr_buffer_puts(&self->opening, self->json ? "[" : "\n");
    bool failed = prefix.failed || self->arena.failed;
    cr_buffer_free(&prefix);
    return failed ? cr_no_memory(err) : CREDO_OK;
}

static void put_number(cr_buffer *out, cr_text prefix, double value, bool json, printed *last) {
    size_t most = prefix.size + CR_DOUBLE_CHARS;
    bool fits = out->size + most < out->capacity;
    char *at = fits ? out->data + out->size : cr_buffer_room(out, most);
    if (!at) return;
    if (prefix.size == 1)
        *at = *prefix.data;
    else if (prefix.size)
        memcpy(at, prefix.data, prefix.size);
    at += prefix.size;
    out->size += prefix.size;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (last->size && last->bits == bits) {
        if (!last->text[0]) cr_print_double(last->text, value);
        memcpy(at, last->text, sizeof last->text);
        out->size += last->size;
    } else if (isfinite(value) || (!json && isinf(value))) {
        last->bits = bits;
        last->size = cr_print_double(at, value);
        last->text[0] = '\0'; /* Filled in only if the number comes again. */
        out->size += last->size;
    } else if (json) {
        cr_buffer_puts(out, "null");
    }
}

static void put_row(const text_sink *self, worker_rows *own, const cr_cells *cells, size_t row) {
    cr_buffer *out = &own->text;
    size_t start = out->size;
    for (size_t i = 0; i < self->n_columns; i++) {
        const column_format *column = &self->columns[i];
        if (!column->text) {
            put_number(out, column->prefix, cr_at(cells[i].numbers, row), self->json,
                       &own->last[i]);
            continue;
        }
        cr_text text = cells[i].texts[row];
        cr_buffer_add(out, column->prefix.data, column->prefix.size);
        if (!self->json)
            put_csv_text(out, text);
        else if (text.size)
            cr_put_json_text(out, text);
        else
            cr_buffer_puts(out, "null");
    }
    /* Readers skip a blank line, which would shift every later row. */
    cr_buffer_puts(out, self->json ? "}" : out->size == start ? "\"\"\n" : "\n");
}

static credo_status add(credo_sink *sink, int worker, const cr_batch *batch, credo_error *err) {
    text_sink *self = (text_sink *)sink;
    worker_rows *own = &self->workers[worker];
    for (size_t row = 0; row < batch->rows; row++) put_row(self, own, batch->cells, row);
    return own->text.failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status commit(credo_sink *sink, int worker, credo_error *err) {
    text_sink *self = (text_sink *)sink;
    cr_buffer *rows = &self->workers[worker].text;
    if (!rows->size) return CREDO_OK;
    size_t first_comma = self->json && !self->any_rows, size = rows->size;
    self->any_rows = true;
    rows->size = 0;
    CR_TRY(cr_buffer_flush(&self->opening, self->to, err));
    return self->to.write(self->to.context, rows->data + first_comma, size - first_comma, err);
}

static credo_status finish(credo_sink *sink, credo_error *err) {
    text_sink *self = (text_sink *)sink;
    if (self->json) cr_buffer_puts(&self->opening, "\n]\n");
    return cr_buffer_flush(&self->opening, self->to, err);
}

static void release(credo_sink *sink) {
    text_sink *self = (text_sink *)sink;
    for (int i = 0; i < self->n_workers; i++) cr_buffer_free(&self->workers[i].text);
    cr_buffer_free(&self->opening);
    cr_arena_free(&self->arena);
    free(self);
}

static credo_status create(credo_writer to, bool json, credo_sink **out, credo_error *err) {
    static const cr_sink_methods methods = {begin, add, commit, finish, release};
    text_sink *self = malloc(sizeof *self);
    *out = (credo_sink *)self;
    if (!self) return cr_no_memory(err);
    *self = (text_sink){.sink = {&methods}, .to = to, .json = json};
    return CREDO_OK;
}

credo_status credo_sink_to_csv(credo_writer to, credo_sink **out, credo_error *err) {
    return create(to, false, out, err);
}

credo_status credo_sink_to_json(credo_writer to, credo_sink **out, credo_error *err) {
    return create(to, true, out, err);
}
