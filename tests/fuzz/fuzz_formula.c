/* Any text as a formula. One that is accepted must fit, survive its own record and predict. */
#include "../c/expand_rows.h"
#include "base/error.h"
#include "design/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 8 };

typedef struct {
    const cr_layout *layout;
    cr_placer *placer;
} placing;

static credo_status visit(void *context, int worker, cr_block *block, credo_error *err) {
    (void)worker;
    const placing *p = context;
    if (!p) return CREDO_OK;
    cr_rows rows;
    CR_TRY(cr_place(p->placer, p->layout, block, NULL, 0, &rows, err));
    double *matrix = calloc(rows.rows * p->layout->p + 1, sizeof *matrix);
    if (!matrix) return cr_no_memory(err);
    expand_rows(&rows, 0, rows.rows, matrix, p->layout->p);
    for (size_t i = 0; i < rows.rows * p->layout->p; i++)
        if (!isfinite(matrix[i])) abort();
    free(matrix);
    return CREDO_OK;
}

static bool always(const void *context, int32_t part, size_t segment, int32_t cell) {
    (void)context, (void)part, (void)segment, (void)cell;
    return true;
}

static void require(credo_status status) {
    if (status != CREDO_OK) abort();
}

static void use(cr_design *design, credo_table *table) {
    cr_occupancy occupancy = {always, NULL};
    cr_arena arena = {0};
    cr_mapping mapping;
    cr_design *read;
    require(cr_design_tidy(design, occupancy, &arena, &mapping, NULL));
    json_t *json = cr_design_to_json(design);
    require(cr_design_from_json(json, &read, NULL));
    require(cr_design_absorb(read, design, &arena, &mapping, NULL));
    placing p = {NULL, cr_placer_create(read, true)};
    cr_block_scan scan = {.visit = visit, .context = &p, .workers = 1};
    if (cr_layout_create(design, 0, occupancy, CR_ANY_PART, &arena, &p.layout, NULL) == CREDO_OK)
        require(cr_design_scan(read, table, &scan, NULL, NULL));
    cr_placer_free(p.placer);
    cr_design_free(read);
    json_decref(json);
    cr_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const double x[ROWS] = {1, 2, 3, 4, 5, 6, 7, 8}, y[ROWS] = {3, 1, 4, 1, 5, 9, 2, 6};
    static const double z[ROWS] = {0, 0, 0, 0, -1, NAN, 1e300, 1e-300};
    static const int8_t g[ROWS] = {0, 1, 2, 0, 1, 2, -1, 0}, b[ROWS] = {0, 0, 1, 1, 0, 1, 0, 1};
    static const char *const levels[] = {"yes", "No", "YES"};
    const credo_column columns[] = {
        {.name = "x", .data = x, .stride = sizeof *x},
        {.name = "y", .data = y, .stride = sizeof *y},
        {.name = "z", .data = z, .stride = sizeof *z},
        {.name = "g", .dtype = CREDO_INT8, .data = g, .stride = 1, .levels = {levels, 3}},
        {.name = "b", .dtype = CREDO_BOOL, .data = b, .stride = 1}};
    credo_table *table;
    require(credo_table_from_columns(columns, CR_COUNT(columns), ROWS, &table, NULL));
    char *formula = strndup((const char *)data, size);
    for (int classes = 0; classes < 2; classes++) {
        cr_design_spec spec = {.formulas = {&(const char *){formula}, 1},
                               .classes = classes,
                               .by = classes ? "b" : NULL};
        cr_block_scan scan = {.response = true, .visit = visit, .workers = 1};
        cr_design *design;
        credo_error err;
        if (cr_design_create(&spec, table, &(credo_run){.threads = 1}, &design, &err) == CREDO_OK &&
            cr_design_scan(design, table, &scan, NULL, &err) == CREDO_OK)
            use(design, table);
        cr_design_free(design);
    }
    free(formula);
    credo_table_free(table);
    return 0;
}
