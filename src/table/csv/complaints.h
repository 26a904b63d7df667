/* What is said of text that cannot be read: the cause and the remedy. Callers add the file and the
 * line. Each returns CREDO_EDATA. */
#ifndef CR_TABLE_CSV_COMPLAINTS_H
#define CR_TABLE_CSV_COMPLAINTS_H

#include "table/csv/dialect.h"
#include "table/table.h"

/* CREDO_OK unless the first bytes are those of a file that is not delimited text. Names the file.
 */
credo_status cr_check_is_text(cr_text head, const char *name, credo_error *err);

credo_status cr_complain_of_length(credo_error *err);
credo_status cr_complain_of_quote(cr_text text, cr_csv_record record, credo_error *err);
credo_status cr_complain_of_width(const cr_dialect *dialect, cr_text row, size_t fields,
                                  credo_error *err);
credo_status cr_complain_of_total(cr_text label, credo_error *err);
credo_status cr_complain_of_encoding(const char *place, cr_text cell, credo_error *err);

typedef struct {
    const char *column;
    cr_text cell;
    cr_reading as;
    cr_decimal decimal;
    uint64_t second_header; /* The line of the cell, if its row looks like one; else 0. */
} cr_bad_cell;

credo_status cr_complain_of_cell(const cr_bad_cell *bad, credo_error *err);

#endif
