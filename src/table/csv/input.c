#include "table/csv/input.h"

#include "base/buffer.h"
#include "base/error.h"
#include "table/csv/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20 };

struct cr_input {
    const char *name, *encoding;
    int descriptor;
    bool regular;      /* It can be read again from `origin`. */
    off_t origin;      /* Standard input may be a file of which some has been read. */
    cr_stream *stream; /* NULL if the input is direct. */
    uint64_t dropped;  /* What lies before the head. Other offsets count from the head's start. */
    int64_t size;
    cr_buffer head;
    uint64_t streamed; /* Where the stream has got to. */
    int spool;         /* What came after the head, or -1. */
    uint64_t spooled;
};

static credo_status open_descriptor(cr_input *input, const char *path, credo_error *err) {
    input->descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open(path, O_RDONLY | O_CLOEXEC);
    struct stat about;
    if (input->descriptor < 0 || fstat(input->descriptor, &about) != 0)
        return cr_fail_errno(err, "open", input->name);
    if (S_ISDIR(about.st_mode))
        return cr_fail(err, CREDO_EIO, "%s is a folder; name the files in it", input->name);
    input->origin = lseek(input->descriptor, 0, SEEK_CUR);
    /* The files of /proc say that they are empty. */
    input->regular = S_ISREG(about.st_mode) && input->origin >= 0 && about.st_size > input->origin;
#ifdef F_SETPIPE_SZ
    if (S_ISFIFO(about.st_mode)) fcntl(input->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
#endif
    CR_TRY(cr_stream_open(input->descriptor, input->name, input->encoding, &input->stream, err));
    if (input->regular && cr_stream_is_plain(input->stream)) {
        cr_stream_close(input->stream);
        input->stream = NULL;
        input->size = about.st_size - input->origin;
    }
    return CREDO_OK;
}

credo_status cr_input_open(const char *path, const char *name, const char *encoding, cr_input **out,
                           credo_error *err) {
    cr_input *input = malloc(sizeof *input);
    *out = NULL;
    if (!input) return cr_no_memory(err);
    *input = (cr_input){.name = name, .encoding = encoding, .size = -1, .spool = -1};
    credo_status status = open_descriptor(input, path, err);
    if (status == CREDO_OK)
        *out = input;
    else
        cr_input_close(input);
    return status;
}

void cr_input_close(cr_input *input) {
    if (!input) return;
    cr_stream_close(input->stream);
    if (input->descriptor >= 0) close(input->descriptor);
    if (input->spool >= 0) close(input->spool);
    cr_buffer_free(&input->head);
    free(input);
}

bool cr_input_is_direct(const cr_input *input) { return !input->stream; }
int64_t cr_input_size(const cr_input *input) { return input->size; }

uint64_t cr_input_stored(const cr_input *input, uint64_t offset) {
    return input->stream ? cr_stream_stored(input->stream) : input->dropped + offset;
}

static credo_status read_exactly(const cr_input *input, int descriptor, uint64_t offset, char *out,
                                 size_t size, credo_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, out + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno != EINTR) return cr_fail_errno(err, "read", input->name);
        if (got == 0)
            return cr_fail(err, CREDO_EIO, "%s became shorter while it was being read",
                           input->name);
        if (got > 0) done += (size_t)got;
    }
    return CREDO_OK;
}

static size_t available(uint64_t offset, size_t size, uint64_t end) {
    return offset >= end ? 0 : end - offset < size ? (size_t)(end - offset) : size;
}

static credo_status read_source(cr_input *input, uint64_t offset, char *out, size_t size,
                                size_t *got, credo_error *err) {
    if (!input->stream) {
        *got = available(offset, size, (uint64_t)input->size);
        uint64_t place = (uint64_t)input->origin + input->dropped + offset;
        return read_exactly(input, input->descriptor, place, out, *got, err);
    }
    CR_TRY(cr_stream_read(input->stream, out, size, got, err));
    input->streamed += *got;
    if (*got < size) input->size = (int64_t)input->streamed;
    return CREDO_OK;
}

credo_status cr_input_head(cr_input *input, size_t size, cr_text *head, bool *whole,
                           credo_error *err) {
    cr_buffer *held = &input->head;
    size_t missing = available(held->size, size, size), got = 0;
    size_t wanted =
        input->size < 0 ? missing : available(held->size, missing, (uint64_t)input->size);
    char *room = cr_buffer_room(held, wanted);
    if (!room) return cr_no_memory(err);
    CR_TRY(read_source(input, held->size, room, wanted, &got, err));
    held->size += got;
    *head = (cr_text){held->data, held->size};
    *whole = held->size < size;
    return CREDO_OK;
}

void cr_input_drop(cr_input *input, size_t size) {
    input->head.size -= size;
    memmove(input->head.data, input->head.data + size, input->head.size);
    input->dropped += size;
    if (input->stream) input->streamed -= size;
    if (input->size >= 0) input->size -= (int64_t)size;
}

static credo_status spool(cr_input *input, const char *bytes, size_t size, credo_error *err) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    if (input->spool < 0) {
        char path[4096];
        cr_format(path, sizeof path, "%s/credo-XXXXXX", folder);
        input->spool = mkostemp(path, O_CLOEXEC);
        if (input->spool >= 0) unlink(path);
    }
    while (input->spool >= 0 && size) {
        ssize_t put = write(input->spool, bytes, size);
        if (put < 0 && errno == EINTR) continue;
        if (put < 0) break;
        bytes += put, size -= (size_t)put, input->spooled += (uint64_t)put;
    }
    if (!size) return CREDO_OK;
    return cr_fail(err, CREDO_EIO,
                   "cannot keep a copy of %s in %s, to read it twice: %s; name a file instead, or "
                   "set TMPDIR to another folder",
                   input->name, folder, strerror(errno));
}

/* Decompressing a file again costs less disk than keeping its text. */
static credo_status restart(cr_input *input, uint64_t offset, char *scratch, size_t size,
                            credo_error *err) {
    if (!input->regular)
        return cr_fail(err, CREDO_EIO, "%s can be read only once; name a file instead",
                       input->name);
    if (lseek(input->descriptor, input->origin, SEEK_SET) < 0)
        return cr_fail_errno(err, "read", input->name);
    cr_stream *fresh;
    CR_TRY(cr_stream_open(input->descriptor, input->name, input->encoding, &fresh, err));
    cr_stream_close(input->stream);
    input->stream = fresh;
    input->streamed = UINT64_MAX;
    for (uint64_t left = input->dropped + offset; left;) {
        size_t got;
        CR_TRY(cr_stream_read(fresh, scratch, available(0, size, left), &got, err));
        if (!got)
            return cr_fail(err, CREDO_EIO, "%s became shorter while it was being read",
                           input->name);
        left -= got;
    }
    input->streamed = offset;
    return CREDO_OK;
}

credo_status cr_input_read(cr_input *input, uint64_t offset, char *out, size_t size, bool keep,
                           size_t *got, credo_error *err) {
    size_t held = available(offset, size, input->head.size);
    if (held) memcpy(out, input->head.data + offset, held);
    size_t kept = available(offset + held, size - held, input->head.size + input->spooled);
    CR_TRY(
        read_exactly(input, input->spool, offset + held - input->head.size, out + held, kept, err));
    *got = held + kept;
    out += *got, offset += *got, size -= *got;
    if (!size || (input->size >= 0 && offset >= (uint64_t)input->size)) return CREDO_OK;
    if (input->stream && offset != input->streamed) CR_TRY(restart(input, offset, out, size, err));
    size_t fresh;
    CR_TRY(read_source(input, offset, out, size, &fresh, err));
    *got += fresh;
    return keep && !input->regular ? spool(input, out, fresh, err) : CREDO_OK;
}
