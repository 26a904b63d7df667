/* libarchive reads the descriptor and undoes zstd, xz and bzip2. It does not check the CRC of gzip,
 * and so would take a damaged file for another table: zlib undoes that. */
#include "table/csv/stream.h"

#include "base/error.h"

#include <archive.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum { READ_BYTES = 1 << 17, RECODED_BYTES = 1 << 14 };

typedef struct {
    iconv_t converter;
    uint64_t used; /* Bytes converted so far. */
    char raw[RECODED_BYTES], text[RECODED_BYTES];
    size_t raw_size, text_at, text_size;
} recoder;

struct cr_stream {
    const char *name, *encoding;
    struct archive *archive;
    const void *block; /* What is left of the last that libarchive gave. */
    size_t block_size;
    bool ended; /* It has no more. */
    bool is_gzip, in_member;
    z_stream gzip;
    recoder *recoder; /* NULL for UTF-8. */
};

static credo_status fail_damaged(const cr_stream *stream, const char *reason, credo_error *err) {
    return cr_fail(err, CREDO_EDATA,
                   "%s: the compressed data is truncated or damaged (%s); copy or download the "
                   "file again",
                   stream->name, reason ? reason : "it ends early");
}

static credo_status fail_archive(const cr_stream *stream, credo_error *err) {
    int number = archive_errno(stream->archive);
    if (number == ENOMEM) return cr_no_memory(err);
    if (number > 0 && number != EILSEQ && number != EINVAL) {
        errno = number;
        return cr_fail_errno(err, "read", stream->name);
    }
    return fail_damaged(stream, archive_error_string(stream->archive), err);
}

/* The block stays empty only at the end. */
static credo_status fill_block(cr_stream *stream, credo_error *err) {
    while (!stream->block_size && !stream->ended) {
        int result = archive_read_data_block(stream->archive, &stream->block, &stream->block_size,
                                             &(la_int64_t){0});
        stream->ended = result == ARCHIVE_EOF;
        if (result != ARCHIVE_OK) stream->block_size = 0;
        if (result < ARCHIVE_OK) return fail_archive(stream, err);
    }
    return CREDO_OK;
}

static credo_status open_recoder(cr_stream *stream, credo_error *err) {
    iconv_t converter = iconv_open("UTF-8", stream->encoding);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? cr_no_memory(err)
                               : cr_fail(err, CREDO_EARG,
                                         "unknown --encoding '%s'; usual ones are windows-1252, "
                                         "latin1 and utf-16, and `iconv -l` lists them all",
                                         stream->encoding);
    stream->recoder = calloc(1, sizeof *stream->recoder);
    if (!stream->recoder) {
        iconv_close(converter);
        return cr_no_memory(err);
    }
    stream->recoder->converter = converter;
    return CREDO_OK;
}

static credo_status open_archive(cr_stream *stream, int descriptor, credo_error *err) {
    int (*const supports[])(struct archive *) = {
        archive_read_support_filter_zstd, archive_read_support_filter_xz,
        archive_read_support_filter_bzip2, archive_read_support_format_raw,
        archive_read_support_format_empty};
    stream->archive = archive_read_new();
    if (!stream->archive) return cr_no_memory(err);
    for (size_t i = 0; i < CR_COUNT(supports); i++)
        if (supports[i](stream->archive) == ARCHIVE_FATAL) return cr_no_memory(err);
    if (archive_read_open_fd(stream->archive, descriptor, READ_BYTES) != ARCHIVE_OK)
        return fail_archive(stream, err);
    struct archive_entry *entry;
    int result = archive_read_next_header(stream->archive, &entry);
    stream->ended = result == ARCHIVE_EOF;
    bool failed = result < ARCHIVE_WARN || (stream->ended && archive_error_string(stream->archive));
    if (failed) return fail_archive(stream, err);
    CR_TRY(fill_block(stream, err));
    stream->is_gzip = stream->block_size >= 2 && memcmp(stream->block, "\x1F\x8B", 2) == 0;
    const int gzip_header = 16;
    if (stream->is_gzip && inflateInit2(&stream->gzip, MAX_WBITS + gzip_header) != Z_OK)
        return cr_no_memory(err);
    return CREDO_OK;
}

credo_status cr_stream_open(int descriptor, const char *name, const char *encoding, cr_stream **out,
                            credo_error *err) {
    cr_stream *stream = malloc(sizeof *stream);
    *out = NULL;
    if (!stream) return cr_no_memory(err);
    *stream = (cr_stream){.name = name, .encoding = encoding};
    credo_status status = encoding ? open_recoder(stream, err) : CREDO_OK;
    if (status == CREDO_OK) status = open_archive(stream, descriptor, err);
    if (status == CREDO_OK)
        *out = stream;
    else
        cr_stream_close(stream);
    return status;
}

void cr_stream_close(cr_stream *stream) {
    if (!stream) return;
    if (stream->recoder) iconv_close(stream->recoder->converter);
    if (stream->is_gzip) inflateEnd(&stream->gzip);
    archive_read_free(stream->archive);
    free(stream->recoder);
    free(stream);
}

bool cr_stream_is_plain(const cr_stream *stream) {
    return !stream->recoder && !stream->is_gzip &&
           archive_filter_code(stream->archive, 0) == ARCHIVE_FILTER_NONE;
}

uint64_t cr_stream_stored(const cr_stream *stream) {
    return (uint64_t)archive_filter_bytes(stream->archive, -1);
}

/* Takes from the block, which is not empty, and says how much of each side it used. A file may be
 * several members one after another, and may be padded with zeros. */
static credo_status gunzip(cr_stream *stream, char *out, size_t *made, size_t *used,
                           credo_error *err) {
    z_stream *gzip = &stream->gzip;
    if (!stream->in_member && !*(const char *)stream->block) {
        *made = 0, *used = 1;
        return CREDO_OK;
    }
    gzip->next_in = stream->block, gzip->avail_in = (uInt)*used;
    gzip->next_out = (Bytef *)out, gzip->avail_out = (uInt)*made;
    int result = inflate(gzip, Z_NO_FLUSH);
    *made -= gzip->avail_out, *used -= gzip->avail_in;
    stream->in_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END) result = inflateReset(gzip);
    if (result == Z_MEM_ERROR) return cr_no_memory(err);
    return result == Z_OK ? CREDO_OK : fail_damaged(stream, gzip->msg, err);
}

static credo_status read_raw(cr_stream *stream, char *out, size_t size, size_t *got,
                             credo_error *err) {
    for (*got = 0; *got < size;) {
        CR_TRY(fill_block(stream, err));
        size_t made = size - *got, used = stream->block_size;
        if (!used) return stream->in_member ? fail_damaged(stream, NULL, err) : CREDO_OK;
        if (stream->is_gzip) {
            CR_TRY(gunzip(stream, out + *got, &made, &used, err));
        } else {
            made = used = made < used ? made : used;
            memcpy(out + *got, stream->block, made);
        }
        stream->block = (const char *)stream->block + used;
        stream->block_size -= used;
        *got += made;
    }
    return CREDO_OK;
}

/* Refills the text. What is left of a character that the read cut in two waits for the next call.
 */
static credo_status recode(cr_stream *stream, credo_error *err) {
    recoder *state = stream->recoder;
    size_t got, room = sizeof state->text;
    CR_TRY(read_raw(stream, state->raw + state->raw_size, sizeof state->raw - state->raw_size, &got,
                    err));
    state->raw_size += got;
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
    if (!state) return read_raw(stream, out, size, got, err);
    for (*got = 0; *got < size;) {
        if (state->text_at == state->text_size) CR_TRY(recode(stream, err));
        size_t count = state->text_size - state->text_at;
        if (!count && stream->ended && !state->raw_size) break;
        if (count > size - *got) count = size - *got;
        memcpy(out + *got, state->text + state->text_at, count);
        state->text_at += count;
        *got += count;
    }
    return CREDO_OK;
}
