/* What the text of one cell means. */
#ifndef CR_TABLE_CELL_H
#define CR_TABLE_CELL_H

#include "base/text.h"

/* A field without its quotes, if it has them. Quotes within are still doubled. */
cr_text cr_cell_unquoted(cr_text field);
/* The same, less the space around it. The functions below take this. */
cr_text cr_cell_content(cr_text field);
/* Whether `part`, one of those two, holds doubled quotes. */
bool cr_cell_is_escaped(cr_text field, cr_text part);
/* Copies it to `out` with each pair of quotes made one. */
cr_text cr_cell_unescape(cr_text part, char *out);

/* UTF-8 with no NUL, as the name of a column or a level must be. */
bool cr_is_name(cr_text text);

/* Among numbers any letter case will do; in text, Na and Nan are names. */
bool cr_cell_is_gap(cr_text cell, credo_strings more, bool any_case);

typedef enum {
    CR_DECIMAL_UNKNOWN,      /* Neither 1.234 nor 1,234 can be read. */
    CR_DECIMAL_LIKELY_POINT, /* 1.234 can. */
    CR_DECIMAL_POINT,
    CR_DECIMAL_COMMA,
} cr_decimal;

typedef enum {
    CR_IS_NUMBER, /* Perhaps infinite. */
    CR_NOT_NUMBER,
    CR_OTHER_MARK, /* A number only with the other decimal mark. */
    CR_AMBIGUOUS,
} cr_number_verdict;

cr_number_verdict cr_cell_number(cr_text cell, cr_decimal decimal, double *value);

/* Past 2^53, neighbouring identifiers are one double, so as levels they keep their digits. */
bool cr_cell_is_long_integer(cr_text cell, double value);

/* What a cell shows of the decimal mark: 1.5 and 1,234.5 a point, 1.234 a likely one. */
cr_decimal cr_cell_decimal(cr_text cell);

/* An ISO 8601 date, or date and time, as days since 1970. A time with no zone is taken as UTC. */
bool cr_cell_date(cr_text cell, double *days);

/* TRUE or FALSE in any case, and with `yes_no` those words too. */
bool cr_cell_truth(cr_text cell, bool yes_no, double *value);

/* The label that a spreadsheet gives a row of sums. */
bool cr_cell_is_total(cr_text cell);

/* What a cell that is none of those resembles. */
typedef enum {
    CR_LIKE_WORD,
    CR_LIKE_GAP,     /* -, None, #DIV/0! */
    CR_LIKE_AMOUNT,  /* 12%, $5, (3.5), <0.1 */
    CR_LIKE_MEASURE, /* 5 kg, but also 1st */
    CR_LIKE_BAND,    /* 25-29, $10-$20 */
    CR_LIKE_DATE,    /* 1/2/11, 2 Jan 2011, 12:30 */
} cr_likeness;

cr_likeness cr_cell_likeness(cr_text cell);

#endif
