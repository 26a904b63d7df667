/* Any bytes are read or refused safely, and every instruction set does the same with them. The
 * last byte chooses the options, and whether the text is repeated to fill several chunks: a line
 * feed means neither. */
#include "base/buffer.h"
#include "base/error.h"
#include "table/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_COLUMNS = 6, SEVERAL_CHUNKS = 600 * 1000 };

typedef struct {
    cr_request requests[3 * MOST_COLUMNS];
    size_t count;
    uLong digest;
} reading;

static void absorb(reading *read, const void *bytes, size_t size) {
    read->digest = crc32_z(read->digest, bytes, size);
}

static credo_status visit(void *context, int worker, cr_batch *batch, credo_error *err) {
    (void)worker, (void)err;
    reading *read = context;
    for (size_t i = 0; i < read->count; i++) {
        const cr_cells *cells = &batch->cells[i];
        if (cells->numbers.data) absorb(read, cells->numbers.data, batch->rows * sizeof(double));
        if (cells->codes) absorb(read, cells->codes, batch->rows * sizeof *cells->codes);
        for (size_t row = 0; cells->texts && row < batch->rows; row++) {
            if (!cr_is_utf8(cells->texts[row].data, cells->texts[row].size)) abort();
            absorb(read, cells->texts[row].data, cells->texts[row].size);
        }
    }
    return CREDO_OK;
}

static credo_status read_table(credo_table *table, cr_levels *levels, reading *read,
                               credo_error *err) {
    for (size_t i = 0; i < table->columns.count && i < MOST_COLUMNS; i++) {
        cr_column_profile profile;
        CR_TRY(table->source->profile(table, i, &profile, err));
        cr_reading as = profile.type == CR_TEXT      ? CR_READ_LEVELS
                        : profile.type == CR_DATE    ? CR_READ_DATES
                        : profile.type == CR_BOOLEAN ? CR_READ_TRUTH
                                                     : CR_READ_NUMBERS;
        read->requests[read->count++] = (cr_request){i, as, levels};
        read->requests[read->count++] = (cr_request){i, CR_READ_TEXT, NULL};
        if (i % 2) read->requests[read->count++] = (cr_request){i, CR_READ_NUMERIC_LEVELS, levels};
    }
    cr_scan scan = {read->requests, read->count, .visit = visit, .context = read, .workers = 1};
    return table->source->scan(table, &scan, err);
}

static uLong digest(const char *path, uint8_t flags) {
    credo_csv_options opts = {.separator = flags & 1 ? ";" : NULL,
                              .decimal = flags & 2 ? "," : NULL,
                              .encoding = flags & 4 ? "windows-1252" : NULL,
                              .skip = flags & 8 ? 2 : 0,
                              .no_header = flags & 16,
                              .na = {(const char *[]){"-", "9"}, flags & 32 ? 2 : 0}};
    reading read = {0};
    credo_error err = {""};
    credo_table *table;
    cr_levels *levels = cr_levels_create();
    credo_status status = credo_table_open((credo_strings){&path, 1}, &opts, &table, &err);
    if (status == CREDO_OK) status = read_table(table, levels, &read, &err);
    if (status != CREDO_OK && !*err.message) abort();
    absorb(&read, err.message, strlen(err.message));
    credo_table_free(table);
    cr_levels_free(levels);
    return read.digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) return 0;
    uint8_t flags = data[--size] ^ '\n';
    cr_buffer text = {0};
    cr_buffer_add(&text, data, size);
    while (flags == 0xC0 && text.size < SEVERAL_CHUNKS)
        cr_buffer_add(&text, data + size / 2, size - size / 2);
    int file = memfd_create("table", 0);
    if (write(file, text.data, text.size) != (ssize_t)text.size) abort();
    char path[32];
    cr_format(path, sizeof path, "/dev/fd/%d", file);
    setenv("CREDO_ISA", size % 2 ? "base" : "avx2", 1);
    uLong expected = digest(path, flags);
    unsetenv("CREDO_ISA");
    if (digest(path, flags) != expected) abort();
    close(file);
    cr_buffer_free(&text);
    return 0;
}
