#include "table/csv/file.h"

#include "base/error.h"
#include "table/csv/complaints.h"

#include <inttypes.h>
#include <string.h>

enum {
    FIRST_HEAD = 1 << 17,
    AMPLE_HEAD = 1 << 22,
    HEAD_LINES = 32,
    SAMPLE_ROWS = 1000,
    ENOUGH_VOTES = 8,
};

static credo_status skip_lines(cr_input *input, uint64_t lines, credo_error *err) {
    for (bool whole = false; lines && !whole;) {
        cr_text head;
        CR_TRY(cr_input_head(input, FIRST_HEAD, &head, &whole, err));
        /* The last byte waits, since it may be the first half of a CRLF. */
        size_t at = 0, usable = whole ? head.size : head.size - 1;
        while (lines && at < usable) {
            size_t next = cr_next_line(head, at);
            bool ended = whole || next < head.size;
            at = ended ? next : usable - (head.data[usable - 1] == '\r');
            if (!ended) break;
            lines--;
        }
        cr_input_drop(input, at);
    }
    return CREDO_OK;
}

/* Reads enough whole lines to judge by. */
static credo_status read_head(cr_csv_file *file, uint64_t top_line, cr_text *head, bool *whole,
                              credo_error *err) {
    for (size_t size = FIRST_HEAD;; size *= 2) {
        CR_TRY(cr_input_head(file->input, size, head, whole, err));
        if (*whole) return CREDO_OK;
        head->size = size - (head->data[size - 1] == '\r');
        while (head->size && !cr_is_break(head->data[head->size - 1])) head->size--;
        size_t lines = 0;
        for (size_t at = 0; at < head->size && lines < HEAD_LINES; at = cr_next_line(*head, at))
            lines += head->data[at] != '#' && !cr_is_break(head->data[at]);
        if (lines >= HEAD_LINES || (size >= AMPLE_HEAD && lines >= 2)) return CREDO_OK;
        if (size < CR_LONGEST_RECORD) continue;
        if (head->size) return CREDO_OK;
        cr_complain_of_length(err);
        cr_error_prefix(err, "%s, line %" PRIu64 ": ", file->name, top_line);
        return CREDO_EDATA;
    }
}

/* Stops short of a bad row, which a scan will report. */
static credo_status take_sample(cr_csv_file *file, cr_text head, bool whole, credo_error *err) {
    const cr_dialect *dialect = &file->dialect;
    size_t columns = dialect->columns.count, at = dialect->start, rows = 0;
    size_t most = (head.size - at) / columns + 1;
    if (most > SAMPLE_ROWS) most = SAMPLE_ROWS;
    int32_t *bounds = CR_NEW(&file->arena, int32_t, most * (columns + 1));
    if (!bounds) return cr_no_memory(err);
    while (rows < most && at < head.size) {
        cr_csv_record record =
            cr_split_record(head, at, dialect->separator, bounds + rows * (columns + 1), columns);
        if (record.fault || (record.used && !cr_record_fits(dialect, record))) break;
        rows += record.used > 0;
        at = record.next;
    }
    file->sample = (cr_csv_column){head.data, bounds, columns + 1, rows};
    file->sample_is_all = whole && at == head.size;
    file->row_bytes = rows ? (at - dialect->start) / rows : head.size;
    return CREDO_OK;
}

cr_decimal cr_column_decimal(const cr_csv_column *column, char separator) {
    size_t votes[CR_DECIMAL_COMMA + 1] = {0};
    for (size_t row = 0; row < column->rows; row++) {
        cr_decimal shown = cr_cell_decimal(cr_cell_content(cr_column_field(column, row)));
        if (++votes[shown] == ENOUGH_VOTES && shown >= CR_DECIMAL_POINT) break;
    }
    if (separator != ',' && votes[CR_DECIMAL_COMMA] > votes[CR_DECIMAL_POINT])
        return CR_DECIMAL_COMMA;
    if (votes[CR_DECIMAL_POINT]) return CR_DECIMAL_POINT;
    return votes[CR_DECIMAL_LIKELY_POINT] ? CR_DECIMAL_LIKELY_POINT : CR_DECIMAL_UNKNOWN;
}

/* A column that does not show its mark takes that of the others, if they agree. */
static cr_decimal settle_decimal(cr_decimal own, bool points, bool commas, char separator) {
    bool has_points = own == CR_DECIMAL_LIKELY_POINT;
    if (own >= CR_DECIMAL_POINT) return own;
    if (commas)
        return points || (has_points && separator != ';') ? CR_DECIMAL_UNKNOWN : CR_DECIMAL_COMMA;
    if (points) return CR_DECIMAL_POINT;
    if (separator == ';') return CR_DECIMAL_UNKNOWN;
    return has_points ? CR_DECIMAL_POINT : CR_DECIMAL_LIKELY_POINT;
}

static credo_status find_decimals(cr_csv_file *file, cr_decimal given, credo_error *err) {
    size_t columns = file->dialect.columns.count;
    char separator = file->dialect.separator;
    cr_decimal *decimals = file->decimals = CR_NEW(&file->arena, cr_decimal, columns);
    if (!decimals) return cr_no_memory(err);
    bool points = false, commas = false;
    for (size_t i = 0; i < columns; i++) {
        cr_csv_column sample = cr_csv_file_sample(file, i);
        decimals[i] = given ? given : cr_column_decimal(&sample, separator);
        points = points || decimals[i] == CR_DECIMAL_POINT;
        commas = commas || decimals[i] == CR_DECIMAL_COMMA;
    }
    for (size_t i = 0; i < columns; i++)
        decimals[i] = settle_decimal(decimals[i], points, commas, separator);
    return CREDO_OK;
}

static credo_status examine(cr_csv_file *file, const cr_csv_settings *settings, credo_error *err) {
    cr_text head;
    bool whole;
    CR_TRY(cr_input_open(file->path, file->name, settings->encoding, &file->input, err));
    CR_TRY(cr_input_head(file->input, FIRST_HEAD, &head, &whole, err));
    CR_TRY(cr_check_is_text(head, file->name, err));
    if (head.size >= 3 && memcmp(head.data, "\uFEFF", 3) == 0) cr_input_drop(file->input, 3);
    CR_TRY(skip_lines(file->input, settings->skip, err));
    CR_TRY(read_head(file, settings->skip + 1, &head, &whole, err));
    CR_TRY(cr_dialect_find(head, settings->skip + 1, file->name, settings, &file->arena,
                           &file->dialect, err));
    CR_TRY(take_sample(file, head, whole, err));
    return find_decimals(file, settings->decimal, err);
}

credo_status cr_csv_file_open(cr_csv_file *file, const cr_csv_settings *settings,
                              credo_error *err) {
    if (file->input) return CREDO_OK;
    credo_status status = examine(file, settings, err);
    if (status != CREDO_OK) cr_csv_file_close(file);
    return status;
}

void cr_csv_file_close(cr_csv_file *file) {
    cr_input_close(file->input);
    file->input = NULL;
    cr_arena_free(&file->arena);
}
