#include "table/csv/stream.h"

#include "base/error.h"
#include "table/csv/unpack.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RECODED_BYTES = 1 << 14 };

typedef struct {
    iconv_t converter;
    uint64_t used; /* Bytes converted so far. */
    char raw[RECODED_BYTES], text[RECODED_BYTES];
    bool ended;
    size_t raw_size, text_at, text_size;
} recoder;

struct cr_stream {
    const char *name, *encoding;
    cr_unpacker *unpacker;
    recoder *recoder; /* NULL for UTF-8. */
};

static credo_status open_recoder(cr_stream *stream, credo_error *err) {
    iconv_t converter = iconv_open("UTF-8", stream->encoding);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? cr_no_memory(err)
                               : cr_fail(err, CREDO_EARG,
                                         "unknown --encoding '%s'; usual ones are windows-1252, "
                                         "latin1 and utf-16, and `iconv -l` lists them all. If it "
                                         "lists this one, there was no memory to load it",
                                         stream->encoding);
    stream->recoder = calloc(1, sizeof *stream->recoder);
    if (!stream->recoder) {
        iconv_close(converter);
        return cr_no_memory(err);
    }
    stream->recoder->converter = converter;
    return CREDO_OK;
}

credo_status cr_stream_open(int descriptor, const char *name, const char *encoding, cr_stream **out,
                            credo_error *err) {
    cr_stream *stream = malloc(sizeof *stream);
    *out = NULL;
    if (!stream) return cr_no_memory(err);
    *stream = (cr_stream){.name = name, .encoding = encoding};
    credo_status status = encoding ? open_recoder(stream, err) : CREDO_OK;
    if (status == CREDO_OK) status = cr_unpack_open(descriptor, name, &stream->unpacker, err);
    if (status == CREDO_OK)
        *out = stream;
    else
        cr_stream_close(stream);
    return status;
}

void cr_stream_close(cr_stream *stream) {
    if (!stream) return;
    if (stream->recoder) iconv_close(stream->recoder->converter);
    cr_unpack_close(stream->unpacker);
    free(stream->recoder);
    free(stream);
}

bool cr_stream_is_plain(const cr_stream *stream) {
    return !stream->recoder && cr_unpack_is_plain(stream->unpacker);
}

uint64_t cr_stream_stored(const cr_stream *stream) { return cr_unpack_stored(stream->unpacker); }

/* Refills the text. What is left of a character that the read cut in two waits for the next call.
 */
static credo_status recode(cr_stream *stream, credo_error *err) {
    recoder *state = stream->recoder;
    size_t got, room = sizeof state->text;
    CR_TRY(cr_unpack_read(stream->unpacker, state->raw + state->raw_size,
                          sizeof state->raw - state->raw_size, &got, err));
    state->raw_size += got;
    state->ended = !state->raw_size;
    char *from = state->raw, *to = state->text;
    iconv(state->converter, state->raw_size ? &from : NULL, &state->raw_size, &to, &room);
    state->used += (uint64_t)(from - state->raw);
    if (state->raw_size && from == state->raw)
        return cr_fail(err, CREDO_EDATA,
                       "%s: byte %" PRIu64 " is not %s text; pass the file's own --encoding",
                       stream->name, state->used + 1, stream->encoding);
    memmove(state->raw, from, state->raw_size);
    state->text_at = 0;
    state->text_size = (size_t)(to - state->text);
    return CREDO_OK;
}

credo_status cr_stream_read(cr_stream *stream, char *out, size_t size, size_t *got,
                            credo_error *err) {
    recoder *state = stream->recoder;
    if (!state) return cr_unpack_read(stream->unpacker, out, size, got, err);
    for (*got = 0; *got < size;) {
        if (state->text_at == state->text_size) CR_TRY(recode(stream, err));
        size_t count = state->text_size - state->text_at;
        if (!count && state->ended) break;
        if (count > size - *got) count = size - *got;
        memcpy(out + *got, state->text + state->text_at, count);
        state->text_at += count;
        *got += count;
    }
    return CREDO_OK;
}
