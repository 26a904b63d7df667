/* Small tables, and a design's columns as a plain matrix. */
#ifndef TESTS_DESIGN_ROWS_H
#define TESTS_DESIGN_ROWS_H

#include "check.h"
#include "design/layout.h"
#include "expand_rows.h"

#include <stdlib.h>
#include <string.h>

#define STRINGS(...)                                                                               \
    ((credo_strings){(const char *[]){__VA_ARGS__}, CR_COUNT(((const char *[]){__VA_ARGS__}))})
#define NUMBERS(title, values)                                                                     \
    { .name = (title), .dtype = CREDO_FLOAT64, .data = (values), .stride = sizeof(double) }
#define LEVELS(title, codes, ...)                                                                  \
    {                                                                                              \
        .name = (title), .dtype = CREDO_INT32, .data = (codes), .stride = sizeof(int32_t),         \
        .levels = STRINGS(__VA_ARGS__)                                                             \
    }
#define TABLE(rows, ...)                                                                           \
    table_of((credo_column[]){__VA_ARGS__}, CR_COUNT(((credo_column[]){__VA_ARGS__})), rows)

/* `call` must fail with `status`, and name `words`. */
#define CHECK_FAILS(call, status, words)                                                           \
    do {                                                                                           \
        credo_error err_ = {""}, *err = &err_;                                                     \
        assert_int_equal(call, status);                                                            \
        if (!strstr(err->message, words)) fail_msg("'%s' lacks '%s'", err->message, words);        \
    } while (0)

static inline credo_table *table_of(const credo_column *columns, size_t count, size_t rows) {
    credo_table *table;
    CHECK_OK(credo_table_from_columns(columns, count, rows, &table, err));
    return table;
}

static inline cr_design *design_of(cr_design_spec spec, credo_table *table) {
    cr_design *design;
    CHECK_OK(cr_design_create(&spec, table, NULL, &design, err));
    return design;
}

static inline credo_status ignore_block(void *context, int worker, cr_block *block,
                                        credo_error *err) {
    (void)context, (void)worker, (void)block, (void)err;
    return CREDO_OK;
}

/* Lets the design meet the table's levels. */
static inline credo_status meet(cr_design *design, credo_table *table, cr_scan_totals *totals,
                                credo_error *err) {
    cr_block_scan scan = {.response = true, .visit = ignore_block, .workers = 2};
    return cr_design_scan(design, table, &scan, totals, err);
}

static inline bool always(const void *context, int32_t part, size_t segment, int32_t cell) {
    (void)context, (void)part, (void)segment, (void)cell;
    return true;
}

static inline const cr_layout *layout_of(const cr_design *design, size_t formula, cr_arena *arena) {
    const cr_layout *layout;
    CHECK_OK(cr_layout_create(design, formula, (cr_occupancy){.has = always}, CR_ANY_PART, arena,
                              &layout, err));
    return layout;
}

/* The layout's names, separated by spaces. */
static inline const char *names_of(const cr_layout *layout, cr_arena *arena) {
    const char *names = layout->intercept ? "1" : "0";
    for (size_t j = 0; j < layout->p; j++)
        names = cr_arena_printf(arena, "%s %s", names, layout->names[j]);
    return names;
}

typedef struct {
    const cr_layout *layout;
    cr_placer *placer;
    double *matrix;
} expansion;

static inline credo_status expand_block(void *context, int worker, cr_block *block,
                                        credo_error *err) {
    (void)worker;
    const expansion *e = context;
    cr_rows rows;
    CR_TRY(cr_place(e->placer, e->layout, block, NULL, 0, &rows, err));
    for (size_t i = 0, p = e->layout->p; i < rows.rows; i++) {
        size_t row = (size_t)block->batch->first_row + (rows.source_rows ? rows.source_rows[i] : i);
        expand_rows(&rows, i, 1, e->matrix + row * p, p);
    }
    return CREDO_OK;
}

/* As a prediction sees the table: row-major, with NaN in the rows that were dropped. */
static inline credo_status expand_table(const cr_design *design, const cr_layout *layout,
                                        credo_table *table, bool drop_unseen, double *matrix,
                                        credo_error *err) {
    for (size_t i = 0; i < (size_t)table->rows * layout->p; i++) matrix[i] = NAN;
    cr_design *copy;
    CR_TRY(cr_design_copy(design, &copy, err));
    expansion e = {layout, cr_placer_create(copy, drop_unseen), matrix};
    cr_block_scan scan = {.visit = expand_block, .context = &e, .workers = 1};
    credo_status status = cr_design_scan(copy, table, &scan, NULL, err);
    cr_placer_free(e.placer);
    cr_design_free(copy);
    return status;
}

#endif
