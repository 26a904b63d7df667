#include "table/csv/unpack.h"

#include "base/error.h"
#include "base/sizes.h"
#include "table/csv/codecs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 17 };

struct cr_unpacker {
    const char *name;
    int descriptor;
    int failure; /* The errno of a read that failed. */
    bool ended;  /* The descriptor has; a terminal would say so only once. */
    uint64_t stored;
    const cr_codec *codec; /* NULL if the bytes are plain. */
    void *state;
    bool in_member;
    size_t at, size; /* What is left in the buffer. */
    char buffer[BUFFER_BYTES];
};

/* Gets nothing at the end, or after a failure. */
static size_t read_some(cr_unpacker *unpacker, char *out, size_t size) {
    while (!unpacker->ended) {
        ssize_t got = read(unpacker->descriptor, out, size);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) unpacker->failure = errno;
        unpacker->ended = got <= 0;
        if (unpacker->ended) break;
        unpacker->stored += (uint64_t)got;
        return (size_t)got;
    }
    return 0;
}

static size_t fill(cr_unpacker *unpacker) {
    if (unpacker->at == unpacker->size) {
        unpacker->at = 0;
        unpacker->size = read_some(unpacker, unpacker->buffer, BUFFER_BYTES);
    }
    return unpacker->size - unpacker->at;
}

static credo_status check_reads(const cr_unpacker *unpacker, credo_error *err) {
    errno = unpacker->failure;
    return errno ? cr_fail_errno(err, "read", unpacker->name) : CREDO_OK;
}

credo_status cr_unpack_open(int descriptor, const char *name, cr_unpacker **out, credo_error *err) {
    cr_unpacker *unpacker = *out = malloc(sizeof *unpacker);
    if (!unpacker) return cr_no_memory(err);
    memset(unpacker, 0, offsetof(cr_unpacker, buffer));
    unpacker->name = name;
    unpacker->descriptor = descriptor;
    while (unpacker->size < CR_MAGIC_BYTES && !unpacker->ended)
        unpacker->size +=
            read_some(unpacker, unpacker->buffer + unpacker->size, CR_MAGIC_BYTES - unpacker->size);
    const cr_codec *codec = cr_codec_for((cr_text){unpacker->buffer, unpacker->size});
    if (codec && !(unpacker->state = calloc(1, codec->state_bytes))) return cr_no_memory(err);
    unpacker->codec = codec;
    return check_reads(unpacker, err);
}

void cr_unpack_close(cr_unpacker *unpacker) {
    if (!unpacker) return;
    if (unpacker->codec && unpacker->codec->release) unpacker->codec->release(unpacker->state);
    free(unpacker->state);
    free(unpacker);
}

bool cr_unpack_is_plain(const cr_unpacker *unpacker) { return !unpacker->codec; }

uint64_t cr_unpack_stored(const cr_unpacker *unpacker) { return unpacker->stored; }

static credo_status fail_in_member(const cr_unpacker *unpacker, cr_member_state state,
                                   credo_error *err) {
    CR_TRY(check_reads(unpacker, err));
    if (state == CR_MEMBER_LACKS_MEMORY) return cr_no_memory(err);
    if (state == CR_MEMBER_NEEDS_LONG_WINDOW)
        return cr_fail(err, CREDO_EDATA,
                       "%s was compressed with a window of over 128 MB; pipe in `zstd -dc "
                       "--long=31 FILE` and name -",
                       unpacker->name);
    return cr_fail(err, CREDO_EDATA,
                   "%s: the %s data is truncated or damaged (%s); copy or download the file again",
                   unpacker->name, unpacker->codec->name,
                   state == CR_MEMBER_GOES_ON ? "it ends early" : "it fails a check");
}

/* Members may be padded with zeros. */
static bool find_member(cr_unpacker *unpacker) {
    while (fill(unpacker) && !unpacker->buffer[unpacker->at]) unpacker->at++;
    return fill(unpacker) > 0;
}

static credo_status decompress(cr_unpacker *unpacker, char *out, size_t size, size_t *got,
                               credo_error *err) {
    uint32_t room = (uint32_t)cr_smaller(size, UINT32_MAX);
    for (*got = 0; !*got;) {
        if (!unpacker->in_member && !find_member(unpacker)) break;
        if (!unpacker->in_member && !unpacker->codec->begin(unpacker->state))
            return cr_no_memory(err);
        uint32_t given = (uint32_t)fill(unpacker);
        cr_flow flow = {unpacker->buffer + unpacker->at, out, given, room};
        cr_member_state state = unpacker->codec->step(unpacker->state, &flow);
        unpacker->at = unpacker->size - flow.in_size;
        *got = room - flow.out_size;
        unpacker->in_member = state == CR_MEMBER_GOES_ON;
        bool advanced = unpacker->in_member && (given || *got);
        if (!advanced && state != CR_MEMBER_ENDED) return fail_in_member(unpacker, state, err);
    }
    return CREDO_OK;
}

/* Gets nothing only at the end. */
static credo_status unpack_some(cr_unpacker *unpacker, char *out, size_t size, size_t *got,
                                credo_error *err) {
    if (unpacker->codec) return decompress(unpacker, out, size, got, err);
    for (*got = 0; *got < size && unpacker->at < unpacker->size;)
        out[(*got)++] = unpacker->buffer[unpacker->at++];
    if (!*got) *got = read_some(unpacker, out, size);
    return CREDO_OK;
}

credo_status cr_unpack_read(cr_unpacker *unpacker, char *out, size_t size, size_t *got,
                            credo_error *err) {
    *got = 0;
    for (size_t more = 1; more && *got < size; *got += more)
        CR_TRY(unpack_some(unpacker, out + *got, size - *got, &more, err));
    return check_reads(unpacker, err);
}
