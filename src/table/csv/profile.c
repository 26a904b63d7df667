/* The type of a column, from its first values. In doubt it is a number: a scan then reports what is
 * not one, whereas nothing would report numbers taken for categories. */
#include "base/error.h"
#include "table/csv/csv.h"

#include <string.h>

enum {
    ENOUGH_VALUES = 32,
    MANY_WORDS = 20,    /* More different words than this are not strays. */
    MANY_MEASURES = 10, /* More are not doses or ranks. */
    AMPLE_VALUES = 1 << 15,
};

typedef struct {
    size_t column;
    size_t numbers, dates, booleans, words;
    size_t odd_values;                /* Among the numbers: 12%, 1/2/11. */
    size_t odd_gaps, measures, bands; /* Among the words. */
    bool fractions;                   /* Among the measures. */
    cr_levels *different_values, *different_words;
} tally;

static void clear(tally *count) {
    cr_levels_free(count->different_values);
    cr_levels_free(count->different_words);
    *count = (tally){.column = count->column};
}

static size_t different(const cr_levels *levels) { return levels ? cr_levels_count(levels) : 0; }

static credo_status remember(cr_levels **levels, cr_text cell, credo_error *err) {
    if (!*levels) *levels = cr_levels_create();
    return *levels ? cr_levels_add(*levels, cell, &(int32_t){0}, err) : cr_no_memory(err);
}

static credo_status count_cell(tally *count, cr_text cell, credo_error *err) {
    double value;
    if (cr_cell_truth(cell, false, &value)) {
        count->booleans++;
        return CREDO_OK;
    }
    bool date = cr_cell_date(cell, &value);
    bool plain = date || cr_cell_number(cell, CR_DECIMAL_POINT, &value) != CR_NOT_NUMBER;
    cr_likeness like = plain ? CR_LIKE_AMOUNT : cr_cell_likeness(cell);
    if (like == CR_LIKE_AMOUNT || like == CR_LIKE_DATE) {
        ++*(date ? &count->dates : &count->numbers);
        count->odd_values += !plain;
        bool enough = different(count->different_values) > MANY_WORDS;
        return enough ? CREDO_OK : remember(&count->different_values, cell, err);
    }
    count->words++;
    count->odd_gaps += like == CR_LIKE_GAP;
    count->bands += like == CR_LIKE_BAND;
    count->measures += like == CR_LIKE_MEASURE;
    if (like == CR_LIKE_MEASURE &&
        (memchr(cell.data, '.', cell.size) || memchr(cell.data, ',', cell.size)))
        count->fractions = true;
    return remember(&count->different_words, cell, err);
}

static credo_status count_cells(tally *count, cr_csv_column cells, credo_strings gaps,
                                credo_error *err) {
    for (size_t row = 0; row < cells.rows; row++) {
        cr_text cell = cr_cell_content(cr_column_field(&cells, row));
        if (!cr_cell_is_gap(cell, gaps, false)) CR_TRY(count_cell(count, cell, err));
    }
    return CREDO_OK;
}

static cr_column_profile judge(const tally *count) {
    size_t values = count->numbers + count->dates, words = different(count->different_words);
    cr_column_profile numeric = {.type = count->dates > count->numbers ? CR_DATE : CR_NUMBER};
    size_t agreeing = numeric.type == CR_DATE ? count->dates : count->numbers - count->odd_values;
    numeric.has_words = agreeing < values + count->words + count->booleans;
    if (!values && !words)
        return (cr_column_profile){.type = count->booleans ? CR_BOOLEAN : CR_EMPTY};
    if (count->measures == count->words && (count->fractions || words > MANY_MEASURES))
        return numeric;
    bool strays = words <= MANY_WORDS ? values >= count->words - count->odd_gaps ||
                                            different(count->different_values) > words
                                      : values >= 9 * (count->words - count->measures);
    bool banded = count->bands && count->odd_values == values; /* <25, 25-35, >35 */
    if (values && strays && !banded) return numeric;
    size_t filled = count->words + values + count->booleans;
    return (cr_column_profile){.type = CR_TEXT, .mostly_distinct = 2 * (words + values) > filled};
}

static size_t evidence(const tally *count) {
    return count->numbers + count->dates + count->booleans + count->words - count->odd_gaps;
}

/* One word over and over may be standing in for numbers that come later. */
static bool is_settled(const tally *count) {
    cr_column_profile so_far = judge(count);
    bool doubtful = so_far.type == CR_TEXT &&
                    (so_far.mostly_distinct || different(count->different_words) == 1);
    return evidence(count) >= (doubtful ? AMPLE_VALUES : ENOUGH_VALUES);
}

static bool sample_has(const cr_csv *csv, size_t column, bool booleans_count) {
    cr_csv_column cells = cr_csv_file_sample(csv->files, column);
    for (size_t row = 0; row < cells.rows; row++) {
        cr_text cell = cr_cell_content(cr_column_field(&cells, row));
        if (!cr_cell_is_gap(cell, csv->settings.gaps, true) &&
            (booleans_count || !cr_cell_truth(cell, false, &(double){0})))
            return true;
    }
    return false;
}

bool cr_csv_may_be_boolean(const cr_csv *csv, size_t column) {
    const cr_csv_verdict *verdict = &csv->verdicts[column];
    return verdict->known ? verdict->profile.type == CR_BOOLEAN : !sample_has(csv, column, false);
}

/* Reading on for the first tally. The others are of columns as empty, which would each need a pass.
 */
typedef struct {
    cr_csv *csv;
    tally *tallies;
    size_t *places; /* In the file being read, or SIZE_MAX. */
    size_t count;
    cr_tile tile;
} search;

static credo_status search_chunk(void *context, int worker, cr_chunk *chunk, credo_error *err) {
    (void)worker;
    search *job = context;
    while (chunk->at < chunk->text.size) {
        CR_TRY(cr_tile_next(&job->tile, chunk, err));
        for (size_t i = 0; i < job->count; i++)
            if (job->places[i] != SIZE_MAX && !is_settled(&job->tallies[i]))
                CR_TRY(count_cells(&job->tallies[i], cr_tile_column(&job->tile, job->places[i]),
                                   job->csv->settings.gaps, err));
        if (is_settled(job->tallies)) return CREDO_ECANCELLED;
    }
    return CREDO_OK;
}

static credo_status search_file(search *job, cr_csv_file *file, credo_error *err) {
    CR_TRY(cr_csv_acquire(job->csv, file, err));
    for (size_t i = 0; i < job->count; i++)
        if (cr_csv_locate(job->csv, file, job->tallies[i].column, &job->places[i], NULL) !=
            CREDO_OK)
            job->places[i] = SIZE_MAX;
    cr_arena arena = {0};
    job->tile = cr_tile_create(&file->dialect, &arena);
    cr_chunking chunking = {.file = file,
                            .block_bytes = CR_SMALLEST_BLOCK,
                            .again = true,
                            .work = search_chunk,
                            .context = job,
                            .workers = 1};
    credo_status status = arena.failed ? cr_no_memory(err) : cr_read_chunks(&chunking, err);
    cr_arena_free(&arena);
    cr_csv_release(job->csv, file);
    return status;
}

static credo_status read_on(cr_csv *csv, size_t column, credo_error *err) {
    size_t columns = csv->table.columns.count;
    cr_arena arena = {0};
    search job = {csv, CR_NEW(&arena, tally, columns), CR_NEW(&arena, size_t, columns), 0, {0}};
    credo_status status = arena.failed ? cr_no_memory(err) : CREDO_OK;
    if (status == CREDO_OK) job.tallies[job.count++].column = column;
    for (size_t i = 0; status == CREDO_OK && i < columns; i++)
        if (i != column && !csv->verdicts[i].known && !sample_has(csv, i, true))
            job.tallies[job.count++].column = i;
    for (size_t i = 0; status == CREDO_OK && i < csv->n_files; i++)
        status = search_file(&job, &csv->files[i], err);
    for (size_t i = 0; i < job.count; i++) {
        tally *count = &job.tallies[i];
        if (status == CREDO_OK || (status == CREDO_ECANCELLED && is_settled(count)))
            csv->verdicts[count->column] = (cr_csv_verdict){true, judge(count)};
        clear(count);
    }
    cr_arena_free(&arena);
    return status == CREDO_ECANCELLED ? CREDO_OK : status;
}

static credo_status judge_by_sample(cr_csv *csv, size_t column, credo_error *err) {
    tally count = {.column = column};
    credo_status status =
        count_cells(&count, cr_csv_file_sample(csv->files, column), csv->settings.gaps, err);
    bool is_all = csv->n_files == 1 && csv->files->sample_is_all;
    if (status == CREDO_OK && (is_all || is_settled(&count)))
        csv->verdicts[column] = (cr_csv_verdict){true, judge(&count)};
    clear(&count);
    return status;
}

credo_status cr_csv_profile(credo_table *table, size_t column, cr_column_profile *out,
                            credo_error *err) {
    cr_csv *csv = (cr_csv *)table;
    if (!csv->verdicts[column].known) CR_TRY(judge_by_sample(csv, column, err));
    if (!csv->verdicts[column].known) CR_TRY(read_on(csv, column, err));
    *out = csv->verdicts[column].profile;
    return CREDO_OK;
}
