/* The CSV reader on random tables whose cells are known, against strtod and timegm. */
#include "check.h"

#include "base/buffer.h"
#include "math/random.h"
#include "table/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_WORKERS = 5, MOST_REQUESTS = 4 };

static size_t below(cr_random *random, size_t limit) { return cr_random_bits(random) % limit; }

#define PICK(random, ...)                                                                          \
    ((const char *[]){__VA_ARGS__}[below(random, CR_COUNT(((const char *[]){__VA_ARGS__})))])

/* A scan, recorded in order: numbers as their bytes, text and levels with a NUL after each. */
typedef struct {
    cr_request requests[MOST_REQUESTS];
    size_t n_requests;
    cr_buffer cells[MOST_WORKERS], cuts[MOST_WORKERS], all_cells, all_cuts;
    credo_error error;
} record;

static void add_number(cr_buffer *to, double value) {
    cr_buffer_add(to, isnan(value) ? &(double){NAN} : &value, sizeof value);
}

static void add_text(cr_buffer *to, cr_text text) {
    cr_buffer_add(to, text.data, text.size);
    cr_buffer_add(to, "", 1);
}

static credo_status visit(void *context, int worker, cr_batch *batch, credo_error *err) {
    (void)err;
    record *seen = context;
    cr_buffer *to = &seen->cells[worker];
    cr_buffer_printf(&seen->cuts[worker], "%zu ", batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < seen->n_requests; i++) {
            const cr_cells *cells = &batch->cells[i];
            if (cells->texts)
                add_text(to, cells->texts[row]);
            else if (!cells->codes)
                add_number(to, cr_at(cells->numbers, row));
            else if (cells->codes[row] != CR_GAP)
                add_text(to, cr_levels_name(seen->requests[i].levels, cells->codes[row]));
        }
    }
    return CREDO_OK;
}

static credo_status commit(void *context, int worker, credo_error *err) {
    record *seen = context;
    cr_buffer_puts(&seen->cuts[worker], "| ");
    CR_TRY(cr_buffer_flush(&seen->cuts[worker], cr_buffer_writer(&seen->all_cuts), err));
    return cr_buffer_flush(&seen->cells[worker], cr_buffer_writer(&seen->all_cells), err);
}

static void forget(record *seen) {
    for (int i = 0; i < MOST_WORKERS; i++) {
        cr_buffer_free(&seen->cells[i]);
        cr_buffer_free(&seen->cuts[i]);
    }
    cr_buffer_free(&seen->all_cells);
    cr_buffer_free(&seen->all_cuts);
}

/* Writes the text to a file, with gzip if asked, and scans it. */
static credo_status scan_text(const cr_buffer *text, bool gzip, const credo_csv_options *opts,
                              int workers, record *seen) {
    char path[] = "/tmp/credo-test-XXXXXX";
    gzFile file = gzdopen(mkstemp(path), gzip ? "w0" : "wT");
    assert_int_equal(gzwrite(file, text->data, (unsigned)text->size), text->size);
    assert_int_equal(gzclose(file), Z_OK);
    forget(seen);
    credo_table *table;
    credo_status status =
        credo_table_open((credo_strings){(const char *[]){path}, 1}, opts, &table, &seen->error);
    unlink(path);
    cr_scan scan = {seen->requests,   seen->n_requests, .visit = visit,
                    .commit = commit, .context = seen,  .workers = workers};
    if (status == CREDO_OK) status = table->source->scan(table, &scan, &seen->error);
    credo_table_free(table);
    return status;
}

static void check_scan(const cr_buffer *text, bool gzip, const credo_csv_options *opts, int workers,
                       record *seen, const cr_buffer *expected) {
    if (scan_text(text, gzip, opts, workers, seen) != CREDO_OK) fail_msg("%s", seen->error.message);
    assert_int_equal(seen->all_cells.size, expected->size);
    assert_true(memcmp(seen->all_cells.data, expected->data, expected->size) == 0);
}

static void add_digits(cr_buffer *to, cr_random *random, size_t count) {
    while (count--) cr_buffer_add(to, &"0123456789"[below(random, 10)], 1);
}

enum { NUMBER_STYLES = 9 };

static void write_number(cr_buffer *to, cr_random *random, size_t style) {
    cr_buffer_puts(to, PICK(random, "", "", "-", "-", "+"));
    double usual = fabs(cr_random_normal(random)),
           any = ldexp(usual, (int)below(random, 2090) - 1080);
    uint64_t odd = cr_random_bits(random) >> 10 | 1ULL << 53 | 1;
    size_t most = (size_t[]){6, 14, 22}[style % 3], digits = 1 + below(random, most);
    size_t point = below(random, digits + 1);
    switch (style) {
    case 3: cr_buffer_printf(to, "%.17g", usual); break;
    case 4: cr_buffer_printf(to, "%.*e", (int)below(random, 19), any); break;
    case 5: cr_buffer_printf(to, "%.*E", (int)below(random, 7), usual); break;
    case 6: /* Halfway between two doubles, or next to it. */
        cr_buffer_printf(to, "%llu",
                         (unsigned long long)((odd << below(random, 11)) + below(random, 3) - 1));
        break;
    case 7:
        cr_buffer_printf(to, "%llu.%s", (unsigned long long)(odd >> 1),
                         PICK(random, "5", "50", "499", "501"));
        break;
    default:
        add_digits(to, random, point);
        if (below(random, 4)) cr_buffer_puts(to, ".");
        add_digits(to, random, digits - point);
        if (style == 8)
            cr_buffer_printf(to, "e%s%zu", PICK(random, "", "+", "-", "-0"), below(random, 40));
    }
}

static void add_numeric_cell(cr_buffer *text, cr_buffer *expected, cr_random *random, size_t style,
                             char mark, bool dressed) {
    cr_buffer cell = {0};
    bool gap = below(random, 50) == 0, quoted = dressed && below(random, 2);
    if (gap)
        cr_buffer_puts(&cell, PICK(random, "", "NA", "NaN", "null", "?", "#N/A"));
    else
        write_number(&cell, random, style);
    add_number(expected, gap ? NAN : strtod(cr_buffer_text(&cell), NULL));
    char *point = strchr(cr_buffer_text(&cell), '.');
    if (point) *point = mark;
    cr_buffer_printf(text,
                     quoted                 ? "\"%s\""
                     : dressed && style % 2 ? " %s"
                                            : "%s",
                     cr_buffer_text(&cell));
    cr_buffer_free(&cell);
}

TEST(numbers_are_those_of_strtod_to_the_bit) {
    for (size_t round = 0; round < 4 * NUMBER_STYLES; round++) {
        cr_random random = cr_random_stream(1, round);
        const char *mark = round % 2 ? "," : ".";
        cr_buffer text = {0}, expected = {0};
        cr_buffer_puts(&text, "a;b;c\n");
        for (size_t row = 0; row < 3000 + round; row++) {
            for (int column = 0; column < 2; column++) {
                size_t style = column ? below(&random, NUMBER_STYLES) : round / 4;
                add_numeric_cell(&text, &expected, &random, style, *mark, round & 2);
                cr_buffer_puts(&text, column ? ";z\n" : ";");
            }
        }
        record seen = {.requests = {{.column = 0}, {.column = 1}}, .n_requests = 2};
        FOR_EACH_ISA
            check_scan(&text, false, &(credo_csv_options){.decimal = mark}, 1, &seen, &expected);
        forget(&seen);
        cr_buffer_free(&text);
        cr_buffer_free(&expected);
    }
}

TEST(nothing_that_strtod_refuses_is_a_number) {
    cr_random random = cr_random_stream(2, 0);
    record seen = {.n_requests = 1};
    for (int round = 0; round < 600; round++) {
        cr_buffer cell = {0}, text = {0};
        for (size_t parts = 1 + below(&random, 5); parts--;)
            cr_buffer_puts(&cell, PICK(&random, "1", "23", "45678901", ".", ".", "e", "E", "-", "+",
                                       "NA", ":", "/"));
        char *end;
        double value = strtod(cr_buffer_text(&cell), &end);
        bool valid = (!*end && isfinite(value)) || strcmp(cell.data, "NA") == 0;
        cr_buffer_puts(&text, "x,y\n");
        cr_buffer_repeat(&text, round % 2 ? "1e1,0\n" : "1.5,0\n", 70);
        cr_buffer_printf(&text, "%s,0\n", cell.data);
        FOR_EACH_ISA {
            if ((scan_text(&text, false, NULL, 1, &seen) == CREDO_OK) != valid)
                fail_msg("'%s'", cell.data);
            assert_true(valid || strstr(seen.error.message, "line 72: column 'x'"));
        }
        cr_buffer_free(&cell);
        cr_buffer_free(&text);
    }
    forget(&seen);
}

/* Quoted cells hold what would pass for rows; `strays` adds bare cells such as 5'10". */
static void add_text_cell(cr_buffer *text, cr_buffer *expected, cr_random *random, bool strays,
                          size_t long_parts) {
    bool quoted = long_parts || below(random, 3);
    cr_buffer_puts(text, quoted ? "\"" : "w");
    cr_buffer_puts(expected, quoted ? "" : "w");
    for (size_t parts = long_parts + below(random, 6); parts--;) {
        const char *part = quoted ? PICK(random, "\"", "\"", ",", "\n", "\r\n", "\r", "7,w,w\n",
                                         "\u00E9", " ", "word")
                                  : PICK(random, "5'10", "\u00E9", " ", strays ? "\"" : "x");
        cr_buffer_puts(text, quoted && *part == '"' ? "\"\"" : part);
        cr_buffer_puts(expected, part);
    }
    cr_buffer_puts(text, quoted ? "\"" : "");
    cr_buffer_add(expected, "", 1);
}

static void write_text_table(cr_buffer *text, cr_buffer *expected, size_t round) {
    cr_random random = cr_random_stream(3, round);
    const char *usual = (const char *[]){"\n", "\r\n", "\r"}[round % 3];
    bool untidy = round >= 3;
    cr_buffer_printf(text, "n,a,b%s", usual);
    for (size_t row = 0; row < 40000; row++) {
        cr_buffer_printf(text, "%zu", row);
        add_number(expected, (double)row);
        for (int column = 0; column < 2; column++) {
            cr_buffer_puts(text, ",");
            add_text_cell(text, expected, &random, untidy && below(&random, 200) == 0,
                          round == 4 && row % 15000 == 9 ? 150000 : 0);
        }
        bool odd = untidy && below(&random, 300) == 0;
        cr_buffer_puts(text, odd ? PICK(&random, "\n", "\r\n", "\r", "\n\n", "\n,,\n", "\n \r\n")
                                 : usual);
    }
}

TEST(cells_and_batches_depend_on_the_text_alone) {
    for (size_t round = 0; round < 6; round++) {
        cr_buffer text = {0}, expected = {0};
        write_text_table(&text, &expected, round);
        record seen = {.requests = {{0, CR_READ_NUMBERS, NULL},
                                    {1, CR_READ_TEXT, NULL},
                                    {2, CR_READ_TEXT, NULL}},
                       .n_requests = 3};
        check_scan(&text, true, NULL, 2, &seen, &expected);
        char *cuts = strdup(cr_buffer_text(&seen.all_cuts));
        assert_true(strchr(cuts, '|') != strrchr(cuts, '|'));
        FOR_EACH_ISA {
            for (int workers = 1; workers <= MOST_WORKERS; workers += 2) {
                check_scan(&text, false, NULL, workers, &seen, &expected);
                assert_string_equal(cr_buffer_text(&seen.all_cuts), cuts);
            }
        }
        free(cuts);
        forget(&seen);
        cr_buffer_free(&text);
        cr_buffer_free(&expected);
    }
}

TEST(the_first_fault_is_reported_on_its_line) {
    static const char *const FAULTS[] = {"oops,a,b", "1,a", "1,a,b,c", "1,\"a\"b,c", "1,a,\"b"};
    for (size_t round = 0; round < CR_COUNT(FAULTS); round++) {
        cr_buffer text = {0}, expected = {0};
        write_text_table(&text, &expected, round);
        size_t line = 1;
        for (const char *at = cr_buffer_text(&text); *at; at++)
            line += *at == '\n' || (*at == '\r' && at[1] != '\n');
        cr_buffer_printf(&text, "%s\n", FAULTS[round]);
        cr_buffer_repeat(&text, "later,a,b\n", 60000);
        char place[32];
        cr_format(place, sizeof place, ", line %zu: ", line);
        record seen = {.n_requests = 1};
        FOR_EACH_ISA {
            assert_int_equal(scan_text(&text, false, NULL, 3, &seen), CREDO_EDATA);
            if (!strstr(seen.error.message, place)) fail_msg("not%s%s", place, seen.error.message);
        }
        forget(&seen);
        cr_buffer_free(&text);
        cr_buffer_free(&expected);
    }
}

TEST(levels_keep_their_names) {
    cr_random random = cr_random_stream(4, 0);
    cr_buffer text = {0}, expected = {0};
    cr_buffer_puts(&text, "name,code\n");
    for (int row = 0; row < 50000; row++) {
        /* Names of every length that differ only in their first bytes, or only in their last. */
        char name[64];
        size_t number = below(&random, 300), code = below(&random, 20000);
        cr_format(name, sizeof name, row % 2 ? "%zu%.*sx" : "x%zu%.*s", number,
                  (int)below(&random, 40), "----------------------------------------");
        cr_buffer_printf(&text, row % 3 ? "%s,%zu\n" : "\" %s \", %zu.0\n", name, code);
        cr_buffer_printf(&expected, "%s%c%zu%c", name, 0, code, 0);
    }
    record seen = {.requests = {{0, CR_READ_LEVELS, cr_levels_create()},
                                {1, CR_READ_NUMERIC_LEVELS, cr_levels_create()}},
                   .n_requests = 2};
    check_scan(&text, false, NULL, 3, &seen, &expected);
    cr_levels_free(seen.requests[0].levels);
    cr_levels_free(seen.requests[1].levels);
    forget(&seen);
    cr_buffer_free(&text);
    cr_buffer_free(&expected);
}

TEST(dates_are_those_of_gmtime) {
    cr_random random = cr_random_stream(5, 0);
    cr_buffer text = {0}, expected = {0};
    cr_buffer_puts(&text, "when\n");
    for (int row = 0; row < 20000; row++) {
        static const struct {
            const char *format;
            time_t unit, east;
        } FORMS[] = {{"%F", 86400, 0},          {"%FT%TZ", 1, 0},
                     {"%F %R", 60, 0},          {"%F %T.000+05:30", 1, 19800},
                     {"%FT%T-0800", 1, -28800}, {"%Y/%m/%d", 86400, 0}};
        size_t form = below(&random, CR_COUNT(FORMS));
        time_t instant = ((time_t)below(&random, 30000000000) - 15000000000) / FORMS[form].unit *
                         FORMS[form].unit;
        time_t local = instant + FORMS[form].east;
        char cell[64];
        assert_true(strftime(cell, sizeof cell, FORMS[form].format, gmtime(&local)));
        cr_buffer_printf(&text, "%s\n", cell);
        add_number(&expected, (double)instant / 86400);
    }
    record seen = {.requests = {{.as = CR_READ_DATES}}, .n_requests = 1};
    check_scan(&text, false, NULL, 2, &seen, &expected);
    forget(&seen);
    cr_buffer_free(&text);
    cr_buffer_free(&expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_those_of_strtod_to_the_bit),
        cmocka_unit_test(nothing_that_strtod_refuses_is_a_number),
        cmocka_unit_test(cells_and_batches_depend_on_the_text_alone),
        cmocka_unit_test(the_first_fault_is_reported_on_its_line),
        cmocka_unit_test(levels_keep_their_names),
        cmocka_unit_test(dates_are_those_of_gmtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
