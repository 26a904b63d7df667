#include "table/csv/complaints.h"

#include "base/error.h"
#include "base/sizes.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_SHOWN = 60, BYTES_CHECKED = 64 };

typedef struct {
    char text[LONGEST_SHOWN + sizeof "..."];
} excerpt;

static excerpt show(cr_text text) {
    excerpt shown = {""};
    size_t size = cr_smaller(text.size, LONGEST_SHOWN);
    while (size < text.size && size > LONGEST_SHOWN - 3 && (text.data[size] & 0xC0) == 0x80) size--;
    memcpy(shown.text, text.data, size);
    cr_make_printable(shown.text, size, false);
    if (size < text.size) memcpy(shown.text + size, "...", sizeof "...");
    return shown;
}

static excerpt show_line(cr_text text, size_t from) {
    size_t end = from;
    while (end < text.size && !cr_is_break(text.data[end])) end++;
    return show((cr_text){text.data + from, end - from});
}

#define SIGNATURE(at, bytes) at, sizeof(bytes) - 1, bytes
#define WORKBOOK "save the sheet as CSV, or in Python pass pandas.read_excel(path) as the data"

static const struct {
    size_t at, size;
    const char *bytes, *verdict;
} FORMATS[] = {
    {SIGNATURE(0, "PK\3\4"), "an Excel workbook or another zip archive; " WORKBOOK
                             "; for a zipped CSV file, pipe in `unzip -p FILE` and name -"},
    {SIGNATURE(0, "\xD0\xCF\x11\xE0"), "an Excel workbook; " WORKBOOK},
    {SIGNATURE(0, "PAR1\x15"), "a Parquet file; in Python pass polars.read_parquet(path) as the "
                               "data, or pipe in `duckdb -csv -c \"from 'FILE'\"` and name -"},
    {SIGNATURE(0, "ARROW1\0"), "an Arrow file; in Python pass polars.read_ipc(path) as the data"},
    {SIGNATURE(0, "SQLite format 3\0"), "an SQLite database; pipe in `sqlite3 -csv -header FILE "
                                        "QUERY` and name -"},
    {SIGNATURE(4, "\0\0\0\0{"), "a model file, where a table should be; check the order of the "
                                "arguments"},
    {SIGNATURE(257, "ustar\0"), "a tar archive; pipe in `tar -xOf FILE` and name -"},
    {SIGNATURE(257, "ustar  \0"), "a tar archive; pipe in `tar -xOf FILE` and name -"},
    {SIGNATURE(0, "\xFF\xFE\0\0"), "UTF-32 text; pass --encoding utf-32"},
    {SIGNATURE(0, "\xFF\xFE"), "UTF-16 text; pass --encoding utf-16"},
    {SIGNATURE(0, "\xFE\xFF"), "UTF-16 text; pass --encoding utf-16"},
    {SIGNATURE(0, "{\""), "JSON; in Python pass pandas.read_json(path) as the data"},
    {SIGNATURE(0, "[{"), "JSON; in Python pass pandas.read_json(path) as the data"},
};

credo_status cr_check_is_text(cr_text head, const char *name, credo_error *err) {
    for (size_t i = 0; i < CR_COUNT(FORMATS); i++)
        if (head.size >= FORMATS[i].at + FORMATS[i].size &&
            memcmp(head.data + FORMATS[i].at, FORMATS[i].bytes, FORMATS[i].size) == 0)
            return cr_fail(err, CREDO_EDATA, "%s is %s", name, FORMATS[i].verdict);
    size_t first_line = cr_next_line(
        (cr_text){head.data, head.size < BYTES_CHECKED ? head.size : BYTES_CHECKED}, 0);
    if (!memchr(head.data, '\0', first_line)) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA,
                   "%s is not UTF-8 text: it holds NUL bytes; if it is UTF-16, pass --encoding "
                   "utf-16le or --encoding utf-16be",
                   name);
}

credo_status cr_complain_of_length(credo_error *err) {
    return cr_fail(err, CREDO_EDATA,
                   "the row is longer than %d MB, which is the limit; look for an unclosed quote",
                   CR_LONGEST_RECORD >> 20);
}

credo_status cr_complain_of_quote(cr_text text, cr_csv_record record, credo_error *err) {
    return cr_fail(err, CREDO_EDATA,
                   "unclosed quote in field %zu, %s: %s; end the cell with a quote, and double any "
                   "quote within it",
                   record.fields + 1, show_line(text, record.next).text,
                   record.fault == CR_QUOTE_UNCLOSED ? "the file ends inside it"
                                                     : "the next quote does not end a cell");
}

credo_status cr_complain_of_width(const cr_dialect *dialect, cr_text row, size_t fields,
                                  credo_error *err) {
    size_t columns = dialect->columns.count;
    const char *remedy = "add the missing cells or remove the line";
    if (fields > columns && dialect->separator == ',')
        remedy = columns == 1 ? "if the commas are decimal marks, pass --decimal ,"
                              : "put quotes around a cell that holds a comma";
    else if (fields > columns)
        remedy = "put quotes around a cell that holds the separator";
    else if (row.data[0] == '#')
        remedy = "comments may stand only above the header";
    size_t expected = fields >= columns && fields < dialect->width ? dialect->width : columns;
    return cr_fail(err, CREDO_EDATA,
                   "too %s fields: %zu instead of %zu, in '%s'; %s (or, if the separator or "
                   "the header was misjudged, pass --sep or --skip)",
                   fields > expected ? "many" : "few", fields, expected, show_line(row, 0).text,
                   remedy);
}

credo_status cr_complain_of_total(cr_text label, credo_error *err) {
    return cr_fail(err, CREDO_EDATA,
                   "the last row, '%s', looks like the totals of the others; remove it or, if it "
                   "is an observation, move it up",
                   show(label).text);
}

credo_status cr_complain_of_encoding(const char *place, cr_text cell, credo_error *err) {
    if (cr_is_utf8(cell.data, cell.size))
        return cr_fail(
            err, CREDO_EDATA,
            "%s holds '%s', which has a NUL byte in it; remove those, as `tr -d '\\0'` does", place,
            show(cell).text);
    return cr_fail(err, CREDO_EDATA,
                   "%s holds '%s', which is not UTF-8 text; pass the file's encoding, such as "
                   "--encoding windows-1252",
                   place, show(cell).text);
}

/* Why a number was refused, or NULL if the cell is none. */
static const char *fault_of_number(cr_text cell, cr_decimal decimal) {
    double value;
    switch (cr_cell_number(cell, decimal, &value)) {
    case CR_IS_NUMBER: return "is infinite; correct it, or make it a gap with --na";
    case CR_AMBIGUOUS:
        return "is ambiguous: the mark may set off thousands or decimals; pass --decimal . or "
               "--decimal , to say which is the decimal mark";
    case CR_OTHER_MARK:
        return decimal == CR_DECIMAL_COMMA
                   ? "is not a number with a decimal comma; correct it, or pass --decimal ."
                   : "is not a number with a decimal point; correct it, or pass --decimal ,";
    default: return NULL;
    }
}

credo_status cr_complain_of_cell(const cr_bad_cell *bad, credo_error *err) {
    excerpt cell = show(bad->cell), column = show(cr_as_text(bad->column));
    char place[sizeof column + 16];
    cr_format(place, sizeof place, "column '%s'", column.text);
    if (!cr_is_name(bad->cell)) return cr_complain_of_encoding(place, bad->cell, err);
    bool numeric = bad->as == CR_READ_NUMBERS;
    const char *fault = numeric ? fault_of_number(bad->cell, bad->decimal) : NULL;
    const char *wanted = numeric ? "a number"
                         : bad->as == CR_READ_DATES
                             ? "a date such as 2011-02-01 or 2011-02-01T14:30:00"
                             : "TRUE, FALSE, yes, no, 1 or 0";
    cr_likeness like = cr_cell_likeness(bad->cell);
    double days;
    if (fault) {
        credo_fail(err, CREDO_EDATA, "%s", fault);
    } else if (cr_equal_ignoring_case(bad->cell, bad->column)) {
        credo_fail(err, CREDO_EDATA,
                   "repeats the header; remove the line, or if files were joined, "
                   "name each of them instead");
    } else if (bad->second_header) {
        credo_fail(err, CREDO_EDATA,
                   "is not %s; if the line is a row of units or a second header row, remove it, or "
                   "pass --skip %" PRIu64 " to take it as the header, or --skip %" PRIu64
                   " --no-header; if the cell marks a gap, pass --na '%s'",
                   wanted, bad->second_header - 1, bad->second_header, cell.text);
    } else if (like == CR_LIKE_DATE && !cr_cell_date(bad->cell, &days)) {
        credo_fail(err, CREDO_EDATA,
                   "is not a number or a valid ISO date; write dates as 2011-02-01 or "
                   "2011-02-01T14:30:00, or use factor(%s) to take them as categories",
                   column.text);
    } else if (numeric && (like == CR_LIKE_AMOUNT || like == CR_LIKE_MEASURE)) {
        credo_fail(
            err, CREDO_EDATA,
            "is not a plain number; write it without the symbol or unit, pass --na '%s' if it "
            "marks a gap, or use factor(%s) to take the values as categories",
            cell.text, column.text);
    } else {
        credo_fail(err, CREDO_EDATA,
                   "is not %s; correct it, pass --na '%s' if it marks a gap, or use factor(%s) if "
                   "the column holds categories",
                   wanted, cell.text, column.text);
    }
    cr_error_prefix(err, "%s holds '%s', which ", place, cell.text);
    return CREDO_EDATA;
}
