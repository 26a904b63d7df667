/* Keeps rows as columns in memory. */
#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"
#include "table/sink.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cr_buffer values; /* Doubles, or the bytes of text. */
    cr_buffer ends;   /* Text: an int64_t for each row. */
} store;

typedef struct {
    credo_sink sink;
    cr_arena arena;
    cr_field *fields;
    size_t n_fields, n_stores;
    bool sized;    /* The length is known, so workers write numbers straight to their place. */
    store *stores; /* For each field: the whole, then each worker's rows since its last commit. */
} memory_sink;

static store *pending(memory_sink *self, int worker, size_t field) {
    return &self->stores[((size_t)worker + 1) * self->n_fields + field];
}

static credo_status begin(credo_sink *sink, const cr_field *fields, size_t n_fields, int64_t rows,
                          int workers, credo_error *err) {
    memory_sink *self = (memory_sink *)sink;
    if (self->stores) return cr_fail(err, CREDO_EARG, "a sink takes the rows of one call");
    self->fields = cr_arena_copy(&self->arena, fields, n_fields, sizeof *fields);
    self->stores = CR_NEW(&self->arena, store, ((size_t)workers + 1) * n_fields);
    if (self->arena.failed) return cr_no_memory(err);
    self->n_fields = n_fields;
    self->n_stores = ((size_t)workers + 1) * n_fields;
    self->sized = rows >= 0;
    for (size_t i = 0; i < n_fields; i++) {
        store *whole = &self->stores[i];
        size_t size = self->sized && !fields[i].text ? (size_t)rows * sizeof(double) : 0;
        self->fields[i].name = cr_arena_string(&self->arena, fields[i].name);
        whole->values = (cr_buffer){.data = malloc(size + 1), .size = size, .capacity = size + 1};
        if (fields[i].text) cr_buffer_add(&whole->ends, &(int64_t){0}, sizeof(int64_t));
        if (!whole->values.data || whole->ends.failed) return cr_no_memory(err);
        cr_advise_huge(whole->values.data, size);
    }
    return self->arena.failed ? cr_no_memory(err) : CREDO_OK;
}

static void copy_numbers(double *restrict to, cr_view from, size_t rows) {
    if (from.stride == 1 && rows)
        memcpy(to, from.data, rows * sizeof *to);
    else
        for (size_t row = 0; row < rows; row++) to[row] = cr_at(from, row);
}

static credo_status add(credo_sink *sink, int worker, const cr_batch *batch, credo_error *err) {
    memory_sink *self = (memory_sink *)sink;
    for (size_t i = 0; i < self->n_fields; i++) {
        const cr_cells *cells = &batch->cells[i];
        store *own = pending(self, worker, i);
        if (self->fields[i].text) {
            for (size_t row = 0; row < batch->rows; row++) {
                cr_buffer_add(&own->values, cells->texts[row].data, cells->texts[row].size);
                cr_buffer_add(&own->ends, &(int64_t){(int64_t)own->values.size}, sizeof(int64_t));
            }
        } else if (self->sized) {
            double *whole = (double *)self->stores[i].values.data;
            copy_numbers(whole + batch->first_row, cells->numbers, batch->rows);
        } else if (cr_buffer_room(&own->values, batch->rows * sizeof(double))) {
            copy_numbers((double *)(own->values.data + own->values.size), cells->numbers,
                         batch->rows);
            own->values.size += batch->rows * sizeof(double);
        }
        if (own->values.failed || own->ends.failed) return cr_no_memory(err);
    }
    return CREDO_OK;
}

static credo_status commit(credo_sink *sink, int worker, credo_error *err) {
    memory_sink *self = (memory_sink *)sink;
    for (size_t i = 0; i < self->n_fields; i++) {
        store *own = pending(self, worker, i), *whole = &self->stores[i];
        int64_t *ends = (int64_t *)own->ends.data;
        for (size_t row = 0; row < own->ends.size / sizeof *ends; row++)
            ends[row] += (int64_t)whole->values.size;
        CR_TRY(cr_buffer_flush(&own->ends, cr_buffer_writer(&whole->ends), err));
        CR_TRY(cr_buffer_flush(&own->values, cr_buffer_writer(&whole->values), err));
    }
    return CREDO_OK;
}

static void free_stores(memory_sink *self, size_t from) {
    for (size_t i = from; i < self->n_stores; i++) {
        cr_buffer_free(&self->stores[i].values);
        cr_buffer_free(&self->stores[i].ends);
    }
}

static credo_status finish(credo_sink *sink, credo_error *err) {
    (void)err;
    memory_sink *self = (memory_sink *)sink;
    free_stores(self, self->n_fields);
    return CREDO_OK;
}

static void release(credo_sink *sink) {
    memory_sink *self = (memory_sink *)sink;
    free_stores(self, 0);
    cr_arena_free(&self->arena);
    free(self);
}

static const cr_sink_methods METHODS = {begin, add, commit, finish, release};

credo_status credo_sink_to_memory(credo_sink **out, credo_error *err) {
    memory_sink *self = calloc(1, sizeof *self);
    *out = (credo_sink *)self;
    if (!self) return cr_no_memory(err);
    self->sink.methods = &METHODS;
    return CREDO_OK;
}

bool credo_sink_column(const credo_sink *sink, size_t index, credo_output_column *out) {
    const memory_sink *self = (const memory_sink *)sink;
    if (sink->methods != &METHODS || index >= self->n_fields) return false;
    const store *whole = &self->stores[index];
    *out = (credo_output_column){.name = self->fields[index].name};
    if (self->fields[index].text) {
        out->rows = whole->ends.size / sizeof(int64_t) - 1;
        out->text = whole->values.data;
        out->offsets = (const int64_t *)whole->ends.data;
    } else {
        out->rows = whole->values.size / sizeof(double);
        out->numbers = (double *)whole->values.data;
    }
    return true;
}
