#include "table/csv/column.h"

#include "base/double_double.h"
#include "base/error.h"
#include "table/csv/complaints.h"

enum { DECLINED_BEFORE_DRESSED = 8 };

/* A reader at work on a tile. */
typedef struct {
    cr_column_reader *reader;
    const cr_conversion *conversion;
    const cr_chunk *chunk;
    cr_csv_column cells;
    cr_decimal decimal;
    size_t row; /* The one that failed. */
} task;

void cr_conversion_init(cr_conversion *conversion, const cr_csv_settings *settings) {
    conversion->settings = settings;
    conversion->kernels = CR_PICK(cr_csv_numbers, cr_isa_in_use());
    double *high = conversion->powers.high + CR_CSV_POWERS,
           *low = conversion->powers.low + CR_CSV_POWERS;
    cr_dd power = cr_dd_of(1);
    for (int k = 0; k <= CR_CSV_POWERS; k++, power = cr_dd_mul(power, cr_dd_of(10))) {
        cr_dd inverse = cr_dd_div(cr_dd_of(1), power);
        high[k] = power.hi, low[k] = power.lo;
        high[-k] = inverse.hi, low[-k] = inverse.lo;
    }
}

void cr_column_reader_free(cr_column_reader *reader) {
    cr_buffer_free(&reader->unescaped);
    cr_level_cache_free(&reader->cache);
}

static cr_text content(const task *job, size_t row) {
    return cr_cell_content(cr_column_field(&job->cells, row));
}

static credo_status refuse(task *job, size_t row, credo_error *err) {
    const cr_dialect *dialect = &job->conversion->file->dialect;
    size_t column = job->reader->request.column;
    bool first_row = job->chunk->first && (job->cells.bounds - column)[row * job->cells.stride] < 0;
    job->row = row;
    return cr_complain_of_cell(&(cr_bad_cell){.column = dialect->columns.items[column],
                                              .cell = content(job, row),
                                              .as = job->reader->request.as,
                                              .decimal = job->decimal,
                                              .second_header = first_row && dialect->second_header
                                                                   ? dialect->first_line
                                                                   : 0},
                               err);
}

static bool read_gap(const task *job, cr_text cell, double *value) {
    *value = NAN;
    return cr_cell_is_gap(cell, job->conversion->settings->gaps, true);
}

/* Returns the first row that is no finite number, gap or truth value; or the number of rows. */
static size_t convert_numbers(task *job, double *out) {
    cr_column_reader *reader = job->reader;
    const cr_conversion *conversion = job->conversion;
    /* While the mark is unknown, the kernel is given one that no cell holds outside quotes. */
    static const char MARKS[] = {'\n', '.', '.', ','};
    uint64_t declined =
        conversion->kernels->convert(&job->cells, MARKS[job->decimal],
                                     reader->dressed && job->decimal, &conversion->powers, out);
    bool yes_no = reader->request.as == CR_READ_TRUTH;
    for (; declined; declined &= declined - 1) {
        size_t row = (size_t)__builtin_ctzll(declined);
        cr_text cell = content(job, row);
        if ((reader->booleans || yes_no) && cr_cell_truth(cell, yes_no, &out[row])) continue;
        if (read_gap(job, cell, &out[row])) continue;
        if (cr_cell_number(cell, job->decimal, &out[row]) != CR_IS_NUMBER || isinf(out[row]))
            return row;
        reader->declined++;
    }
    reader->dressed = reader->dressed || reader->declined > DECLINED_BEFORE_DRESSED;
    reader->declined -= reader->declined > 0;
    return job->cells.rows;
}

static void drop_gap_numbers(const cr_csv_settings *settings, double *values, size_t count) {
    for (size_t i = 0; i < settings->n_gap_numbers; i++)
        for (size_t j = 0; j < count; j++)
            if (values[j] == settings->gap_numbers[i]) values[j] = NAN;
}

static credo_status read_numbers(task *job, double *out, credo_error *err) {
    size_t rows = job->cells.rows, good = convert_numbers(job, out);
    if (good < rows && job->decimal < CR_DECIMAL_POINT) {
        /* The first rows were whole numbers, or gaps. These may show the mark. */
        cr_decimal shown = cr_column_decimal(&job->cells, job->conversion->file->dialect.separator);
        if (shown >= CR_DECIMAL_POINT) {
            job->decimal = shown;
            good = convert_numbers(job, out);
        }
    }
    drop_gap_numbers(job->conversion->settings, out, good);
    if (job->reader->request.as == CR_READ_TRUTH)
        for (size_t row = 0; row < good; row++)
            if (out[row] * (out[row] - 1) != 0 && !isnan(out[row])) return refuse(job, row, err);
    return good < rows ? refuse(job, good, err) : CREDO_OK;
}

static credo_status read_dates(task *job, double *out, credo_error *err) {
    for (size_t row = 0; row < job->cells.rows; row++) {
        cr_text cell = content(job, row);
        if (!read_gap(job, cell, &out[row]) && !cr_cell_date(cell, &out[row]))
            return refuse(job, row, err);
    }
    return CREDO_OK;
}

static credo_status add_level(task *job, size_t row, cr_text name, int32_t *code,
                              credo_error *err) {
    job->row = row;
    credo_status status = cr_levels_add(job->reader->request.levels, name, code, err);
    if (status == CREDO_EDATA)
        cr_error_prefix(err, "column '%s' has ",
                        job->conversion->file->dialect.columns.items[job->reader->request.column]);
    return status;
}

static credo_status look_up_level(task *job, size_t row, int32_t *code, credo_error *err) {
    cr_text field = cr_column_field(&job->cells, row), name = cr_cell_content(field);
    if (cr_cell_is_escaped(field, name)) {
        char *room = cr_buffer_room(&job->reader->unescaped, name.size);
        if (!room) return cr_no_memory(err);
        name = cr_cell_unescape(name, room);
    }
    *code = CR_GAP;
    if (cr_cell_is_gap(name, job->conversion->settings->gaps, false)) return CREDO_OK;
    if (!cr_is_name(name)) return refuse(job, row, err);
    return add_level(job, row, name, code, err);
}

static credo_status look_up_number(task *job, size_t row, int32_t *code, credo_error *err) {
    const cr_csv_settings *settings = job->conversion->settings;
    cr_text cell = content(job, row);
    double value;
    *code = CR_GAP;
    if (read_gap(job, cell, &value)) return CREDO_OK;
    if (cr_cell_number(cell, job->decimal, &value) != CR_IS_NUMBER || isinf(value) ||
        cr_cell_is_long_integer(cell, value))
        return look_up_level(job, row, code, err);
    drop_gap_numbers(settings, &value, 1);
    job->row = row;
    return isnan(value) ? CREDO_OK
                        : cr_levels_add_number(job->reader->request.levels, value, code, err);
}

/* The cache is keyed by the field as written, so a hit needs no unquoting and no checks. */
static credo_status read_levels(task *job, int32_t *out, credo_error *err) {
    cr_column_reader *reader = job->reader;
    cr_level_cache *cache = &reader->cache;
    bool numeric = reader->request.as == CR_READ_NUMERIC_LEVELS;
    if (numeric && reader->cached_decimal != job->decimal) cr_level_cache_free(cache);
    reader->cached_decimal = job->decimal;
    const cr_csv_column cells = job->cells;
    cr_level_key keys[CR_CSV_TILE];
    for (size_t row = 0; row < cells.rows; row++) {
        keys[row] = cr_level_key_of(cr_column_field(&cells, row));
        cr_level_cache_prefetch(cache, &keys[row]);
    }
    for (size_t row = 0; row < cells.rows; row++) {
        const cr_level_key *held = cr_level_cache_find(cache, &keys[row]);
        if (held) {
            out[row] = held->code;
            continue;
        }
        CR_TRY((numeric ? look_up_number : look_up_level)(job, row, &out[row], err));
        cr_level_cache_add(cache, keys[row], out[row]);
    }
    return CREDO_OK;
}

static bool is_ascii(cr_text text) {
    uint64_t bits = 0, word;
    /* The bytes before the text can only give a false alarm. */
    for (ptrdiff_t end = (ptrdiff_t)text.size; end > 0; end -= 8, bits |= word)
        memcpy(&word, text.data + end - 8, sizeof word);
    return !(bits & 0x8080808080808080U);
}

static credo_status read_texts(task *job, cr_text *out, credo_error *err) {
    cr_buffer *unescaped = &job->reader->unescaped;
    for (size_t row = 0; row < job->cells.rows; row++) {
        cr_text field = cr_column_field(&job->cells, row), text = cr_cell_unquoted(field);
        if (!is_ascii(text) && !cr_is_utf8(text.data, text.size)) return refuse(job, row, err);
        if (text.size != field.size && cr_cell_is_escaped(field, text)) {
            /* Room for the whole chunk at once, so that earlier cells never move. */
            char *room = cr_buffer_room(unescaped, job->chunk->text.size - unescaped->size);
            if (!room) return cr_no_memory(err);
            text = cr_cell_unescape(text, room);
            unescaped->size += text.size;
        }
        out[row] = text;
    }
    return CREDO_OK;
}

static credo_status read_request(task *job, size_t first, credo_error *err) {
    cr_column_reader *reader = job->reader;
    switch (reader->request.as) {
    case CR_READ_DATES: return read_dates(job, reader->numbers + first, err);
    case CR_READ_LEVELS:
    case CR_READ_NUMERIC_LEVELS: return read_levels(job, reader->codes + first, err);
    case CR_READ_TEXT: return read_texts(job, reader->texts + first, err);
    default: return read_numbers(job, reader->numbers + first, err);
    }
}

credo_status cr_column_read(cr_column_reader *reader, const cr_conversion *conversion,
                            const cr_chunk *chunk, const cr_tile *tile, size_t first,
                            size_t *failed_row, credo_error *err) {
    size_t column = reader->request.column;
    task job = {
        reader, conversion, chunk, cr_tile_column(tile, column), conversion->file->decimals[column],
        0};
    if (!first) reader->unescaped.size = 0;
    credo_status status = read_request(&job, first, err);
    *failed_row = job.row;
    return status;
}
