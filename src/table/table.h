/* What every source of rows offers: named columns, read in batches on several threads. */
#ifndef CR_TABLE_TABLE_H
#define CR_TABLE_TABLE_H

#include "base/view.h"
#include "table/levels.h"

#include <credo/table.h>

typedef enum {
    CR_NUMBER,
    CR_TEXT,
    CR_BOOLEAN, /* TRUE and FALSE. */
    CR_DATE,    /* Read as a number, it is days since 1970. */
    CR_EMPTY,   /* Nothing but gaps. */
} cr_column_type;

typedef struct {
    cr_column_type type;
    bool mostly_distinct; /* Text that may be a row label, as far as the first rows show. */
    bool has_words;       /* Numbers or dates, among which the first rows have something else. */
} cr_column_profile;

typedef enum {
    CR_READ_NUMBERS,        /* Anything else is an error; a CR_BOOLEAN column gives 1 and 0. */
    CR_READ_DATES,          /* Days since 1970. */
    CR_READ_TRUTH,          /* TRUE/FALSE and yes/no in any case, or 1/0, as the numbers 1 and 0. */
    CR_READ_LEVELS,         /* Cells as written, less surrounding space. */
    CR_READ_NUMERIC_LEVELS, /* Numbers, named as cr_levels_add_number() does; words as written. */
    CR_READ_TEXT,           /* Cells to copy to the output; a gap is as written, or empty. */
} cr_reading;

typedef struct {
    size_t column; /* May be requested more than once, in different ways. */
    cr_reading as;
    cr_levels *levels; /* Gains the names that it lacks. */
} cr_request;

/* One request's cells: the field that suits its reading is set. */
typedef struct {
    cr_view numbers;      /* NaN is a gap. Infinity may pass: whoever uses the number refuses it. */
    const int32_t *codes; /* CR_GAP is a gap. */
    const cr_text *texts; /* UTF-8. */
} cr_cells;

typedef struct {
    size_t rows;
    int64_t first_row;     /* Its place in the table, or -1 if the table's length is unknown. */
    const cr_cells *cells; /* One for each request; valid during the visit. */
    size_t failed_row;     /* SIZE_MAX. A visit that fails on one row sets it, and the source puts
                              "file, line N: " or "row N: " before the message. */
} cr_batch;

/* A scan splits the table into chunks and each chunk into batches, at places that depend on the
 * table and the requests alone. One worker visits a chunk's batches in order, then commits it. */
typedef struct {
    const cr_request *requests;
    size_t n_requests;
    size_t
        batch_rows;  /* Batches should be at least about this long, and chunks several times so. */
    bool row_by_row; /* Each row gets its own answer, even one of totals or of nothing but gaps. */
    bool again;      /* Another scan follows, so a stream must keep what it reads. */
    credo_status (*visit)(void *context, int worker, cr_batch *batch, credo_error *err);
    /* One at a time, in the table's order; may be NULL. To stop early, return CREDO_ECANCELLED. */
    credo_status (*commit)(void *context, int worker, credo_error *err);
    void *context;
    int workers; /* From cr_workers(); `worker` is below it. */
    const credo_run *run;
} cr_scan;

typedef struct {
    /* Looks at as much of the column as it takes; fails if its type cannot be used. */
    credo_status (*profile)(credo_table *table, size_t column, cr_column_profile *out,
                            credo_error *err);
    credo_status (*scan)(credo_table *table, const cr_scan *scan, credo_error *err);
    void (*free)(credo_table *table);
    /* May be NULL. Says that a column will be read, before any is. */
    void (*expect)(credo_table *table, size_t column);
} cr_source;

/* The first member of each source's own struct. */
struct credo_table {
    const cr_source *source;
    const char *name;      /* For messages: "penguins.csv", "the table". */
    credo_strings columns; /* An unnamed column is "". */
    int64_t rows;          /* -1 if unknown. */
    const char *advice;    /* Ends the message about a missing column, such as "if the file has no
                              header, pass --no-header"; may be NULL. */
};

/* The column of that name or, failing that, the only one that differs from it in letter case.
 * CREDO_EARG if there is none, suggesting the nearest; CREDO_EDATA if there are several. */
credo_status cr_table_find(const credo_table *table, const char *name, size_t *column,
                           credo_error *err);

#endif
