/* How one file is written, as far as its first lines show. */
#ifndef CR_TABLE_CSV_DIALECT_H
#define CR_TABLE_CSV_DIALECT_H

#include "base/memory.h"
#include "table/cell.h"
#include "table/csv/records.h"

/* The caller's options, checked. */
typedef struct {
    char separator;     /* 0: find it. */
    cr_decimal decimal; /* CR_DECIMAL_UNKNOWN: find it. */
    const char *encoding;
    uint64_t skip;
    bool no_header;
    credo_strings gaps;
    const double *gap_numbers; /* Those of them that are numbers, such as -999. */
    size_t n_gap_numbers;
} cr_csv_settings;

typedef struct {
    char separator;
    bool crlf;
    credo_strings columns;
    size_t declared;      /* The header's fields: the columns, and any empty ones after them. */
    size_t width;         /* The fields of a usual row, which may end in separators. */
    bool trailing_varies; /* Any row may end in separators: they cannot be mistaken for gaps. */
    size_t start;         /* Where the rows begin, */
    uint64_t first_line;  /* and on which line. */
    bool second_header;   /* The first row has words where later ones have numbers. */
    const char *advice;   /* For a column that is not there; may be NULL. */
} cr_dialect;

/* `head` starts on line `top_line` and ends with a whole line. What is found lives in `arena`. */
credo_status cr_dialect_find(cr_text head, uint64_t top_line, const char *name,
                             const cr_csv_settings *settings, cr_arena *arena, cr_dialect *out,
                             credo_error *err);

#endif
