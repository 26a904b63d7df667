/* Who owns what at the Arrow boundary. tests/python covers the types, with real producers. */
#include "check.h"
#include "table/arrays/arrow_types.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { PIECE = 9973, PIECES = 150, ROWS = PIECE * PIECES };

/* One column that counts from 0, in pieces that are allocated as they are asked for. */
typedef struct {
    int next, last, fail_at, live, most_live, streams, opened;
    ArrowArrayStream stream;
} producer;

typedef struct {
    producer *owner;
    ArrowArray column, *children;
    const void *buffers[2];
    int32_t values[PIECE];
} piece;

static void release_schema(ArrowSchema *schema) { schema->release = NULL; }

static int get_schema(ArrowArrayStream *stream, ArrowSchema *out) {
    (void)stream;
    static ArrowSchema field = {.format = "i", .name = "n"}, *fields = &field;
    *out = (ArrowSchema){"+s", .n_children = 1, .children = &fields, .release = release_schema};
    return 0;
}

static void release_piece(ArrowArray *batch) {
    ((piece *)batch->private_data)->owner->live--;
    free(batch->private_data);
    batch->release = NULL;
}

static int get_next(ArrowArrayStream *stream, ArrowArray *out) {
    producer *self = stream->private_data;
    out->release = NULL;
    if (self->next == self->last) return 0;
    piece *made = self->next + 1 == self->fail_at ? NULL : calloc(1, sizeof *made);
    if (!made) return EIO;
    for (int i = 0; i < PIECE; i++) made->values[i] = self->next * PIECE + i;
    made->owner = self;
    made->buffers[1] = made->values;
    made->column = (ArrowArray){PIECE, .n_buffers = 2, .buffers = made->buffers};
    made->children = &made->column;
    *out = (ArrowArray){PIECE, .n_children = 1, .children = &made->children,
                        .release = release_piece, .private_data = made};
    self->next++;
    if (++self->live > self->most_live) self->most_live = self->live;
    return 0;
}

static const char *get_last_error(ArrowArrayStream *stream) { return stream ? "no more" : NULL; }

static void release_stream(ArrowArrayStream *stream) {
    ((producer *)stream->private_data)->streams--;
    stream->release = NULL;
}

static credo_status open_stream(void *context, ArrowArrayStream **out, credo_error *err) {
    (void)err;
    producer *self = context;
    self->stream = (ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
    self->next = 0;
    self->streams++;
    self->opened++;
    *out = &self->stream;
    return CREDO_OK;
}

static credo_table *open_table(producer *source, bool repeatable) {
    credo_arrow_options opts = {sizeof opts, .reopen = repeatable ? open_stream : NULL,
                                .context = source};
    ArrowArrayStream *stream;
    credo_table *table;
    source->last = PIECES;
    open_stream(source, &stream, NULL);
    CHECK_OK(credo_table_from_arrow(stream, &opts, &table, err));
    assert_null(stream->release);
    return table;
}

static credo_status add_up(void *context, int worker, cr_batch *batch, credo_error *err) {
    (void)worker, (void)err;
    int64_t sum = 0;
    for (size_t row = 0; row < batch->rows; row++)
        sum += (int64_t)cr_at(batch->cells->numbers, row);
    atomic_fetch_add((_Atomic int64_t *)context, sum);
    return CREDO_OK;
}

static credo_status scan_sum(credo_table *table, bool again, credo_error *err) {
    _Atomic int64_t sum = 0;
    cr_scan scan = {&(cr_request){0},        1,           .again = again, .visit = add_up,
                    .context = (void *)&sum, .workers = 2};
    CR_TRY(table->source->scan(table, &scan, err));
    assert_int_equal(atomic_load(&sum), (int64_t)ROWS * (ROWS - 1) / 2);
    return CREDO_OK;
}

static void close_table(credo_table *table, const producer *source) {
    credo_table_free(table);
    assert_int_equal(source->live, 0);
    assert_int_equal(source->streams, 0);
}

TEST(a_one_shot_stream_is_kept_only_for_a_scan_that_was_promised) {
    producer source = {0};
    credo_table *table = open_table(&source, false);
    CHECK_OK(scan_sum(table, true, err));
    assert_int_equal(source.live, PIECES);
    CHECK_OK(scan_sum(table, false, err));
    assert_int_equal(scan_sum(table, false, NULL), CREDO_EARG);
    close_table(table, &source);
}

TEST(a_repeatable_stream_is_opened_again_and_must_not_change) {
    producer source = {0};
    credo_table *table = open_table(&source, true);
    CHECK_OK(scan_sum(table, true, err));
    CHECK_OK(scan_sum(table, true, err));
    assert_int_equal(source.opened, 2);
    assert_true(source.most_live < PIECES);
    source.last--;
    assert_int_equal(scan_sum(table, false, NULL), CREDO_EDATA);
    close_table(table, &source);
}

TEST(a_failure_gives_the_producers_reason_and_leaks_nothing) {
    producer source = {.fail_at = 7};
    credo_table *table = open_table(&source, false);
    credo_error failure;
    assert_int_equal(scan_sum(table, false, &failure), CREDO_EIO);
    assert_string_equal(failure.message, "cannot read the table: no more");
    close_table(table, &source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_one_shot_stream_is_kept_only_for_a_scan_that_was_promised),
        cmocka_unit_test(a_repeatable_stream_is_opened_again_and_must_not_change),
        cmocka_unit_test(a_failure_gives_the_producers_reason_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
