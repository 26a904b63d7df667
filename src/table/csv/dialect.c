/* The separator is the one that gives the most rows one width. The header is the first line of that
 * width, unless that line is plainly a row. A wrong guess cannot go unnoticed: it gives columns
 * that nobody asked for, or rows of the wrong width. */
#include "table/csv/dialect.h"

#include "base/error.h"
#include "base/sizes.h"
#include "table/csv/complaints.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_LINES = 200, MOST_LOOKED_AT = 64, MOST_COLUMNS = 1000 * 1000 };

typedef struct {
    size_t from, next, fields, used; /* No fields if it is malformed. */
} line;

/* The first records that are not blank, under one separator. */
typedef struct {
    cr_text text;
    char separator;
    line lines[MOST_LINES];
    size_t count;
    line comment;       /* The last line starting with # above them, if it has fields. */
    size_t width, used; /* What is usual among them. */
} survey;

/* The first cells of a line. */
typedef struct {
    cr_text fields[MOST_LOOKED_AT];
    size_t count;
} cells;

static cells cells_of(const survey *seen, line row) {
    int32_t bounds[MOST_LOOKED_AT + 1];
    cells found = {.count = row.fields < MOST_LOOKED_AT ? row.fields : MOST_LOOKED_AT};
    cr_split_record(seen->text, row.from, seen->separator, bounds, found.count);
    for (size_t i = 0; i < found.count; i++)
        found.fields[i] = cr_field_at(seen->text.data, bounds + i);
    return found;
}

static bool is_value(cr_text field) {
    double value;
    cr_text cell = cr_cell_content(field);
    return cr_cell_number(cell, CR_DECIMAL_POINT, &value) != CR_NOT_NUMBER ||
           cr_cell_date(cell, &value);
}

static bool is_word(cr_text field) {
    return !is_value(field) && !cr_cell_is_gap(cr_cell_content(field), (credo_strings){0}, true);
}

static size_t count_values(const survey *seen, line row) {
    cells found = cells_of(seen, row);
    size_t values = 0;
    for (size_t i = 0; i < found.count; i++) values += is_value(found.fields[i]);
    return values;
}

/* Whether a line has no value, and a word where the line below has one. */
static bool heads_values(const survey *seen, size_t index) {
    if (index + 1 >= seen->count || count_values(seen, seen->lines[index])) return false;
    cells upper = cells_of(seen, seen->lines[index]),
          lower = cells_of(seen, seen->lines[index + 1]);
    for (size_t i = 0; i < upper.count && i < lower.count; i++)
        if (is_word(upper.fields[i]) && is_value(lower.fields[i])) return true;
    return false;
}

/* Titles are outvoted by looking at the later half of the lines alone. */
static size_t most_usual(const survey *seen, bool used) {
    size_t best = 0, best_votes = 0;
    for (size_t i = seen->count / 2; i < seen->count && best_votes <= seen->count - i; i++) {
        size_t value = used ? seen->lines[i].used : seen->lines[i].fields, votes = 0;
        for (size_t j = i; value && j < seen->count; j++)
            votes += (used ? seen->lines[j].used : seen->lines[j].fields) == value;
        if (votes > best_votes || (votes == best_votes && value > best))
            best = value, best_votes = votes;
    }
    return best;
}

static void take_survey(survey *seen, cr_text text, size_t from, char separator, bool comments) {
    seen->text = text, seen->separator = separator, seen->count = 0, seen->comment = (line){0};
    for (size_t at = from; at < text.size && seen->count < MOST_LINES;) {
        bool comment = comments && !seen->count && text.data[at] == '#';
        cr_text within = {text.data, comment ? cr_next_line(text, at) : text.size};
        cr_csv_record record = cr_split_record(within, at, separator, NULL, 0);
        line found = record.fault ? (line){at, cr_next_line(text, at), 0, 0}
                                  : (line){at, record.next, record.fields, record.used};
        if (comment)
            seen->comment = found;
        else if (record.used || record.fault)
            seen->lines[seen->count++] = found;
        at = found.next;
    }
    if (!seen->count && seen->comment.fields) {
        take_survey(seen, text, from, separator, false);
        return;
    }
    seen->width = most_usual(seen, false);
    seen->used = most_usual(seen, true);
    /* A header with nothing well formed below it. */
    if (!seen->width && seen->count) seen->width = seen->used = seen->lines[0].fields;
}

/* The lines that agree, and then how much of a row is numbers: 1,5;2,5 splits well at either. */
static double score(const survey *seen) {
    if (seen->width < 2) return 0;
    size_t agreeing = 0;
    line last = {0};
    for (size_t i = 0; i < seen->count; i++) {
        const line *row = &seen->lines[i];
        agreeing += row->fields == seen->width || (row->fields > 1 && i == 0);
        if (row->fields == seen->width) last = *row;
    }
    size_t looked_at = cr_smaller(seen->width, MOST_LOOKED_AT);
    return (double)agreeing + 1.5 * (double)count_values(seen, last) / (double)looked_at;
}

/* As R's write.table() does by default. Text has spaces too, so every line must agree. */
static bool is_split_by_spaces(const survey *seen) {
    if (seen->width < 2 || seen->count < 2) return false;
    for (size_t i = 0; i < seen->count; i++)
        if (seen->lines[i].fields != seen->width && (i || seen->lines[0].fields + 1 != seen->width))
            return false;
    if (seen->text.data[seen->lines[0].from] == '"') return true;
    return seen->lines[0].fields > 1 && count_values(seen, seen->lines[1]);
}

static char find_separator(survey *seen, cr_text text, size_t from, bool comments) {
    char best = 0;
    double best_score = 0;
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        if (!memchr(text.data + from, *candidate, text.size - from)) continue;
        take_survey(seen, text, from, *candidate, comments);
        double earned = score(seen);
        if (earned > best_score) best = *candidate, best_score = earned;
    }
    if (best) return best;
    take_survey(seen, text, from, ' ', comments);
    return is_split_by_spaces(seen) ? ' ' : ',';
}

/* Excel's first line, sep=; */
static char take_declared_separator(cr_text text, size_t *from) {
    size_t quoted = text.size && text.data[0] == '"', next = cr_next_line(text, 0);
    if (next < quoted + 5 || !cr_equal_ignoring_case((cr_text){text.data + quoted, 4}, "sep="))
        return 0;
    char separator = text.data[quoted + 4];
    if (cr_is_break(separator) || separator == '"' || separator & 0x80) return 0;
    for (size_t at = 2 * quoted + 5; at < next; at++)
        if (text.data[at] != separator && !cr_is_break(text.data[at])) return 0;
    *from = next;
    return separator;
}

/* R's write.table() gives the row names no heading. The other cause of one field too many in every
 * row is a decimal comma among commas, so there the file must show that it has none. */
static bool has_row_names(const survey *seen, line header, size_t first_row) {
    if (header.fields + 1 != seen->width || first_row >= seen->count ||
        seen->lines[first_row].fields != seen->width)
        return false;
    bool quoted = seen->text.data[header.from] == '"', points = false, last_used = false;
    double previous = 0;
    for (size_t i = first_row; i < seen->count; i++) {
        if (seen->lines[i].fields != seen->width) continue;
        cells row = cells_of(seen, seen->lines[i]);
        cr_text name = cr_cell_content(row.fields[0]);
        bool name_quoted = name.data > row.fields[0].data && name.data[-1] == '"';
        double number;
        if (!name.size) return false;
        if (!name_quoted && cr_cell_number(name, CR_DECIMAL_POINT, &number) == CR_IS_NUMBER) {
            if (number <= previous || memchr(name.data, '.', name.size)) return false;
            previous = number;
        }
        quoted = quoted && name_quoted;
        last_used = last_used || seen->lines[i].used == seen->width;
        for (size_t j = 1; j < row.count && !points; j++)
            points = cr_cell_decimal(cr_cell_content(row.fields[j])) == CR_DECIMAL_POINT;
    }
    bool several = seen->count - first_row > 1;
    return last_used && (quoted || (several && (points || seen->separator != ',')));
}

/* Returns the header, and the index of the first line below it. */
static line find_header(const survey *seen, size_t *first_row) {
    const line *lines = seen->lines;
    size_t full = 0;
    while (full + 1 < seen->count &&
           (lines[full].fields == seen->width ? lines[full].used < seen->used
                                              : lines[full].used != seen->used))
        full++;
    *first_row = full + 1;
    if (heads_values(seen, full)) return lines[full];
    bool has_values = count_values(seen, lines[full]);
    if (full == 0) {
        /* "# x,y", as NumPy writes, or "#id,name". */
        line comment = seen->comment;
        if (comment.fields != seen->width ||
            (!has_values && seen->text.data[comment.from + 1] == ' '))
            return lines[0];
        *first_row = 0;
        return comment;
    }
    if (!has_values && !has_row_names(seen, lines[full - 1], full)) return lines[full];
    /* It is a row, and so are any with values above it, though of another width. */
    while (full > 1 && lines[full - 1].fields > 1 && lines[full - 2].fields > 1 &&
           count_values(seen, lines[full - 1]))
        full--;
    *first_row = full;
    return lines[full - 1];
}

static credo_status read_names(const survey *seen, line header, const char **names, size_t count,
                               cr_arena *arena, credo_error *err) {
    int32_t *bounds = CR_NEW(arena, int32_t, count + 1);
    char *room = CR_NEW(arena, char, header.next - header.from + 1);
    if (arena->failed) return cr_no_memory(err);
    cr_split_record(seen->text, header.from, seen->separator, bounds, count);
    for (size_t i = 0; i < count; i++) {
        cr_text field = cr_field_at(seen->text.data, bounds + i), name = cr_cell_content(field);
        if (i == 0 && header.from == seen->comment.from && seen->comment.fields && name.size > 2 &&
            name.data[1] == ' ')
            name.data += 2, name.size -= 2;
        if (!cr_is_name(name)) return cr_complain_of_encoding("the header", name, err);
        if (cr_cell_is_escaped(field, name))
            name = cr_cell_unescape(name, room);
        else
            memcpy(room, name.data, name.size);
        names[i] = room;
        room += name.size + 1;
    }
    return CREDO_OK;
}

/* Sets the widths, and returns the number of columns. */
static size_t measure(const survey *seen, size_t named, size_t first_row, cr_dialect *dialect) {
    size_t columns = named;
    for (size_t i = first_row; i < seen->count; i++)
        if (seen->lines[i].used > columns && seen->lines[i].used <= dialect->declared)
            columns = seen->lines[i].used;
    bool rows_trail = first_row < seen->count && seen->width > columns && seen->used <= columns;
    dialect->width = rows_trail ? seen->width : columns;
    dialect->trailing_varies = true;
    for (size_t i = first_row; i < seen->count; i++)
        if (seen->lines[i].used < columns) dialect->trailing_varies = false;
    return columns;
}

static const char *advise(const survey *seen, line header, uint64_t header_line,
                          const cr_dialect *dialect, cr_arena *arena) {
    if (count_values(seen, header))
        return cr_arena_printf(arena,
                               "line %" PRIu64
                               " was taken as the header; if the file has none, pass "
                               "--no-header and name the columns V1, V2, ...",
                               header_line);
    if (dialect->second_header)
        return cr_arena_printf(arena,
                               "line %" PRIu64 " looks like a second header row; if it holds the "
                               "names, pass --skip %" PRIu64,
                               dialect->first_line, dialect->first_line - 1);
    if (dialect->columns.count == 1)
        return "the file has one column; if it should have more, pass --sep";
    for (size_t i = 1; i < seen->count && i < MOST_LINES / 8; i++)
        if (seen->lines[i].from > header.from && heads_values(seen, i))
            return "if the header is further down, pass --skip with the number of lines above it";
    if (header_line == 1) return NULL;
    return cr_arena_printf(arena, "line %" PRIu64 " was taken as the header; --skip names another",
                           header_line);
}

static credo_status name_by_number(const char **names, size_t count, cr_arena *arena,
                                   credo_error *err) {
    enum { LONGEST = sizeof "V1000000" };
    char *room = CR_NEW(arena, char, count *LONGEST);
    if (!room) return cr_no_memory(err);
    for (size_t i = 0; i < count; i++, room += LONGEST) {
        cr_format(room, LONGEST, "V%zu", i + 1);
        names[i] = room;
    }
    return CREDO_OK;
}

/* A failure concerns the line `*header`. */
static credo_status lay_out(const survey *seen, uint64_t top_line, const cr_csv_settings *settings,
                            cr_arena *arena, line *header, cr_dialect *out, credo_error *err) {
    const char *text = seen->text.data;
    size_t first_row = !settings->no_header;
    *header =
        settings->skip || settings->no_header ? seen->lines[0] : find_header(seen, &first_row);
    if (!header->fields)
        return cr_complain_of_quote(
            seen->text, cr_split_record(seen->text, header->from, seen->separator, NULL, 0), err);
    size_t unnamed = !settings->no_header && has_row_names(seen, *header, first_row);
    size_t end = (first_row < seen->count ? seen->lines[first_row] : *header).next;
    *out = (cr_dialect){.separator = seen->separator,
                        .crlf = end >= 2 && !memcmp(text + end - 2, "\r\n", 2),
                        .declared = unnamed + header->fields,
                        .start = settings->no_header ? header->from : header->next};
    out->first_line = top_line + cr_count_lines(text, out->start);
    size_t named = settings->no_header ? header->fields : unnamed + header->used;
    size_t count = measure(seen, named, first_row, out);
    if (out->declared > MOST_COLUMNS || out->width > MOST_COLUMNS)
        return cr_fail(err, CREDO_EDATA, "more than %d columns, which is the limit", MOST_COLUMNS);
    const char **names = CR_NEW(arena, const char *, count);
    if (!names) return cr_no_memory(err);
    out->columns = (credo_strings){names, count};
    out->second_header = heads_values(seen, first_row) && !settings->no_header;
    if (settings->no_header) return name_by_number(names, count, arena, err);
    names[0] = "";
    CR_TRY(read_names(seen, *header, names + unnamed, count - unnamed, arena, err));
    out->advice = advise(seen, *header, top_line + cr_count_lines(text, header->from), out, arena);
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

credo_status cr_dialect_find(cr_text head, uint64_t top_line, const char *name,
                             const cr_csv_settings *settings, cr_arena *arena, cr_dialect *out,
                             credo_error *err) {
    survey seen;
    size_t from = 0;
    char separator = take_declared_separator(head, &from);
    /* With no header, #ff0000 may start a row. */
    bool comments = !settings->skip &&
                    (!settings->no_header || (head.size > from + 1 && head.data[from + 1] == ' '));
    if (settings->separator) separator = settings->separator;
    bool guessed = !separator;
    if (guessed) separator = find_separator(&seen, head, from, comments);
    take_survey(&seen, head, from, separator, comments);
    if (!seen.count)
        return cr_fail(err, CREDO_EDATA, "%s is empty%s", name,
                       settings->skip ? " below the lines that --skip leaves out" : "");
    if (guessed && separator == ',' && settings->decimal == CR_DECIMAL_COMMA &&
        seen.lines[0].fields == 1 && !heads_values(&seen, 1))
        take_survey(&seen, head, from, ';', comments);
    line header;
    credo_status status = lay_out(&seen, top_line, settings, arena, &header, out, err);
    if (status == CREDO_EDATA)
        cr_error_prefix(err, "%s, line %" PRIu64 ": ", name,
                        top_line + cr_count_lines(head.data, header.from));
    return status;
}
