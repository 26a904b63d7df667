/* The grammar of delimited text. A record ends at LF, CRLF or CR. A quote opens a cell only at its
 * start, spaces aside, and must then close at its end; anywhere else it is an ordinary character.
 */
#ifndef CR_TABLE_CSV_RECORDS_H
#define CR_TABLE_CSV_RECORDS_H

#include "base/text.h"

enum { CR_LONGEST_RECORD = 32 << 20 };

static inline bool cr_is_break(char c) { return c == '\n' || c == '\r'; }

typedef enum { CR_WELL_FORMED, CR_QUOTE_UNCLOSED, CR_TEXT_AFTER_QUOTE } cr_record_fault;

typedef struct {
    size_t next; /* Where the next record starts or, after a fault, where the quote opens. */
    size_t fields;
    size_t used;  /* The fields up to the last that is not empty. */
    size_t lines; /* Line breaks, its own included. */
    cr_record_fault fault;
} cr_csv_record;

/* Splits the record at `from`. Field i lies between bounds[i] and bounds[i + 1], for i below
 * `most_fields`; `bounds` may be NULL if that is 0. */
cr_csv_record cr_split_record(cr_text text, size_t from, char separator, int32_t *bounds,
                              size_t most_fields);

static inline cr_text cr_field_at(const char *text, const int32_t *bounds) {
    return (cr_text){text + (bounds[0] + 1), (size_t)(bounds[1] - bounds[0] - 1)};
}

/* In text that starts with a record: where the last record starts that is not an empty line. If the
 * answer is wrong, cr_split_record() finds a fault before it. */
size_t cr_last_record(cr_text text, char separator);

/* Where the line after the one at `from` starts, or the end of the text. */
size_t cr_next_line(cr_text text, size_t from);
size_t cr_count_lines(const char *text, size_t size);

#endif
