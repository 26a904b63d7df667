/* A formula bound to columns: their types, the state that terms have learned, and the levels seen.
 */
#ifndef CR_DESIGN_DESIGN_H
#define CR_DESIGN_DESIGN_H

#include "base/json.h"
#include "base/memory.h"
#include "design/block.h"
#include "table/shards.h"

enum { CR_MOST_COLUMNS = 12000 };

typedef struct cr_design cr_design;

typedef struct {
    credo_strings formulas; /* With one response. Blocks hold the terms of all of them. */
    bool classes;           /* The response is a class, not a number. */
    const char *weights, *counts, *by;
    const cr_design *like; /* Gives types, the meaning of `.` and learned state, but no levels. */
} cr_design_spec;

/* Scans the table (with `again`) only if a term must learn from it or a label must be told. */
credo_status cr_design_create(const cr_design_spec *spec, credo_table *table, const credo_run *run,
                              cr_design **out, credo_error *err);
credo_status cr_design_copy(const cr_design *design, cr_design **out, credo_error *err);
void cr_design_free(cr_design *design);

/* A cluster's strings are taken for a factor unseen. This fails if the levels in `scanned`, a copy
 * of the design that has had the rows, show dates or numbers instead. */
credo_status cr_design_check_strings(const cr_design *design, const cr_design *scanned,
                                     credo_error *err);

/* The shards' side of cr_design_create(). */
extern const cr_respondent cr_sketch_respondent, cr_label_respondent;

/* The model file's record of it. Reading trusts nothing. */
json_t *cr_design_to_json(const cr_design *design);
credo_status cr_design_from_json(const json_t *json, cr_design **out, credo_error *err);

typedef struct {
    cr_shape shape;
    credo_strings formulas; /* As written. */
    const char *response;   /* Such as "log(price)". */
    bool response_is_column;
    double (*undo_response)(double); /* Gives back the column; NULL if it is one, or none can. */
    const char *weights, *counts, *by;
    bool has_offset;
    bool provisional;     /* A type or a term's state had no rows to come from, so it is a guess. */
    credo_strings inputs; /* The table's columns that predictions need. */
    credo_strings columns; /* Those that fitting needs. */
    credo_strings notes;   /* Labels that `.` left out, dates taken as days... */
    const cr_levels *groups, *classes;
} cr_design_info;

const cr_design_info *cr_design_about(const cr_design *design);

/* Parts are numbered from 0; a design without groups or classes has the one part 0. A group or
 * class that the design lacks is 0. */
size_t cr_design_parts(const cr_design *design);
void cr_design_part(const cr_design *design, int32_t part, int32_t *group, int32_t *class_code);
size_t cr_design_cells(const cr_design *design, size_t segment);

/* About how many columns the levels seen so far make, without the intercept. */
size_t cr_design_width(const cr_design *design);
/* Of columns and classes. Call it before rows are summarised, which is what takes the memory. */
credo_status cr_design_check_limits(const cr_design *design, credo_error *err);

/* Adds the levels of `from` to `into`, with a mapping that lives in `arena`. CREDO_EDATA, naming
 * the difference and the remedy, if their columns do not mean the same. A provisional `from` that
 * has had no rows needs only the same formulas, and its mapping is not for use. */
credo_status cr_design_absorb(cr_design *into, const cr_design *from, cr_arena *arena,
                              cr_mapping *mapping, credo_error *err);

/* Forgets the levels, cells and parts that hold no rows, and numbers the rest in sorted order
 * (parts by group, then class), so that nothing is left of the order in which they arrived. */
credo_status cr_design_tidy(cr_design *design, cr_occupancy occupancy, cr_arena *arena,
                            cr_mapping *mapping, credo_error *err);

typedef struct {
    bool response;   /* Read the response and counts. If not, its value is absent (a NULL view),
                        and weights are read only if the table has them. */
    bool keep_gaps;  /* Keep rows with gaps in predictors, as NaN or CR_GAP. */
    bool optimistic; /* The visit can take unchecked blocks. */
    bool again;
    credo_strings keep; /* Columns to read as text. */
    size_t batch_rows;
    /* Called for every batch, even one with no usable row. */
    credo_status (*visit)(void *context, int worker, cr_block *block, credo_error *err);
    credo_status (*commit)(void *context, int worker, credo_error *err);
    void *context;
    int workers;
    const credo_run *run;
} cr_block_scan;

typedef struct {
    uint64_t rows_read;
    uint64_t rows_dropped; /* For gaps. A weight or count of zero also removes a row, uncounted. */
    uint64_t rows_skipped; /* In a model's scan: it has no fit for their group or level. */
    char culprits[256];    /* The columns with most gaps: "age (310), bmi (12)". */
} cr_scan_totals;

/* Encodes the table, finding its columns by name. The design gains the levels that it meets. */
credo_status cr_design_scan(cr_design *design, credo_table *table, const cr_block_scan *scan,
                            cr_scan_totals *totals, credo_error *err);

#endif
