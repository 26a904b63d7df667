#include "table/csv/tile.h"

#include "base/sizes.h"
#include "table/csv/complaints.h"

enum { MOST_CELLS = 1 << 16 };

cr_tile cr_tile_create(const cr_dialect *dialect, cr_arena *arena) {
    size_t rows = CR_CSV_TILE, stride = dialect->width + 1;
    while (rows > CR_CSV_LANES && rows * stride > MOST_CELLS) rows /= 2;
    return (cr_tile){.dialect = dialect,
                     .kernels = CR_PICK(cr_csv_index, cr_isa_in_use()),
                     .most_rows = rows,
                     .bounds = CR_NEW(arena, int32_t, 1 + rows * stride + CR_CSV_SLACK)};
}

bool cr_record_fits(const cr_dialect *dialect, cr_csv_record record) {
    size_t columns = dialect->columns.count;
    if (record.fields < columns || record.used > dialect->declared) return false;
    if (record.fields == dialect->width) return true;
    /* A row that has lost or gained a cell in the middle must not pass for one that only differs in
     * its trailing separators. */
    if (record.fields < dialect->width) return record.used >= columns;
    return dialect->trailing_varies || record.fields <= dialect->declared;
}

static bool may_be_blank(const char *row, const char *end, char separator) {
    while (row < end && (*row == separator || *row == '"' || *row == ' ' || *row == '\t')) row++;
    return row == end;
}

/* The kernel takes CR and LF each as the end of a field, so a CRLF row has one more, empty. With
 * the right number of line breaks in all, and one at the end of each row, every row is right. */
static bool split_regular(cr_tile *tile, cr_chunk *chunk) {
    const cr_dialect *dialect = tile->dialect;
    const char *text = chunk->text.data;
    size_t width = dialect->width, crlf = dialect->crlf, stride = width + crlf;
    size_t filled = cr_smaller(dialect->declared, width);
    tile->bounds[0] = (int32_t)chunk->at - 1;
    cr_csv_found found = tile->kernels->find_ends(text, chunk->at, chunk->text.size,
                                                  dialect->separator, tile->most_rows << crlf,
                                                  tile->bounds + 1, tile->most_rows * stride);
    size_t rows = found.breaks >> crlf;
    if (!found.regular || !rows || found.ends != rows * stride || found.breaks != rows << crlf)
        return false;
    const int32_t *row = tile->bounds;
    for (size_t i = 0; i < rows; i++, row += stride) {
        const char *end = text + row[width];
        bool ended = crlf ? end[0] == '\r' && end[1] == '\n'
                          : end[0] == '\n' || (end[0] == '\r' && end[1] != '\n');
        if (!ended || (size_t)(row[width] - row[filled]) != width - filled ||
            may_be_blank(text + (row[0] + 1), end, dialect->separator))
            return false;
    }
    size_t next = (size_t)*row + 1;
    if (rows < tile->most_rows && next < chunk->text.size) return false;
    tile->stride = stride;
    tile->rows = rows;
    chunk->at = next;
    chunk->lines += rows + found.quoted_lines;
    return true;
}

static credo_status split_any(cr_tile *tile, cr_chunk *chunk, credo_error *err) {
    const cr_dialect *dialect = tile->dialect;
    size_t columns = dialect->columns.count;
    tile->stride = columns + 1;
    tile->rows = 0;
    while (tile->rows < tile->most_rows && chunk->at < chunk->text.size) {
        cr_csv_record record = cr_split_record(chunk->text, chunk->at, dialect->separator,
                                               tile->bounds + tile->rows * tile->stride, columns);
        if (record.fault) {
            chunk->at = record.next;
            return cr_complain_of_quote(chunk->text, record, err);
        }
        /* With one column, a blank line is how a gap is written. */
        bool gaps = record.fields == dialect->width &&
                    (dialect->width == 1 || chunk->at < tile->gaps_until);
        if (record.used || gaps) {
            cr_text row = {chunk->text.data + chunk->at, record.next - chunk->at};
            if (!cr_record_fits(dialect, record))
                return cr_complain_of_width(dialect, row, record.fields, err);
            tile->rows++;
        }
        chunk->at = record.next;
        chunk->lines += record.lines;
    }
    return CREDO_OK;
}

credo_status cr_tile_next(cr_tile *tile, cr_chunk *chunk, credo_error *err) {
    tile->text = chunk->text.data;
    bool regular = split_regular(tile, chunk);
    credo_status status = regular ? CREDO_OK : split_any(tile, chunk, err);
    /* The rows that fill up the kernel's last vector have equal bounds. */
    int32_t *spare = tile->bounds + tile->rows * tile->stride;
    size_t count = -tile->rows % CR_CSV_LANES * tile->stride;
    if (!regular) *spare = 0;
    for (size_t i = 1; i <= count; i++) spare[i] = *spare;
    return status;
}
