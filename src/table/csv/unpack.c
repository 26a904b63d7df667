/* libarchive undoes zstd, xz and bzip2. It does not check the CRC of gzip, and so would take a
 * damaged file for another table: ISA-L undoes that, at twice the speed of zlib. */
#include "table/csv/unpack.h"

#include "base/error.h"

#include <archive.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAGIC_BYTES = 6, BUFFER_BYTES = 1 << 17 };

struct cr_unpacker {
    const char *name;
    int descriptor;
    int failure; /* The errno of a read that failed. */
    bool ended;  /* The descriptor has; a terminal would say so only once. */
    uint64_t stored;
    struct archive *archive;
    struct inflate_state *gzip;
    struct isal_gzip_header header;
    enum { BETWEEN_MEMBERS, IN_HEADER, IN_BODY } stage;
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

static credo_status fail_damaged(const cr_unpacker *unpacker, const char *reason,
                                 credo_error *err) {
    CR_TRY(check_reads(unpacker, err));
    if (unpacker->archive && archive_errno(unpacker->archive) == ENOMEM) return cr_no_memory(err);
    if (unpacker->archive) reason = archive_error_string(unpacker->archive);
    return cr_fail(err, CREDO_EDATA,
                   "%s: the compressed data is truncated or damaged (%s); copy or download the "
                   "file again",
                   unpacker->name, reason ? reason : "it ends early");
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **bytes) {
    (void)archive;
    cr_unpacker *unpacker = context;
    size_t size = fill(unpacker);
    *bytes = unpacker->buffer + unpacker->at;
    unpacker->at += size;
    return (la_ssize_t)size;
}

static credo_status open_archive(cr_unpacker *unpacker, int (*support)(struct archive *),
                                 credo_error *err) {
    struct archive *archive = unpacker->archive = archive_read_new();
    if (!archive || support(archive) == ARCHIVE_FATAL ||
        archive_read_support_format_raw(archive) == ARCHIVE_FATAL)
        return cr_no_memory(err);
    struct archive_entry *entry;
    if (archive_read_open(archive, unpacker, NULL, feed_archive, NULL) != ARCHIVE_OK ||
        archive_read_next_header(archive, &entry) != ARCHIVE_OK)
        return fail_damaged(unpacker, NULL, err);
    return CREDO_OK;
}

static bool starts_with(const cr_unpacker *unpacker, const char *magic) {
    return unpacker->size >= strlen(magic) && memcmp(unpacker->buffer, magic, strlen(magic)) == 0;
}

credo_status cr_unpack_open(int descriptor, const char *name, cr_unpacker **out, credo_error *err) {
    static const struct {
        const char *magic;
        int (*support)(struct archive *);
    } FILTERS[] = {{"\x28\xB5\x2F\xFD", archive_read_support_filter_zstd},
                   {"\x50\x2A\x4D\x18", archive_read_support_filter_zstd},
                   {"\3757zXZ", archive_read_support_filter_xz},
                   {"BZh", archive_read_support_filter_bzip2}};
    cr_unpacker *unpacker = *out = malloc(sizeof *unpacker);
    if (!unpacker) return cr_no_memory(err);
    memset(unpacker, 0, offsetof(cr_unpacker, buffer));
    unpacker->name = name;
    unpacker->descriptor = descriptor;
    while (unpacker->size < MAGIC_BYTES && !unpacker->ended)
        unpacker->size +=
            read_some(unpacker, unpacker->buffer + unpacker->size, MAGIC_BYTES - unpacker->size);
    for (size_t i = 0; i < CR_COUNT(FILTERS); i++)
        if (starts_with(unpacker, FILTERS[i].magic))
            return open_archive(unpacker, FILTERS[i].support, err);
    bool is_gzip = starts_with(unpacker, "\x1F\x8B");
    if (is_gzip && !(unpacker->gzip = malloc(sizeof *unpacker->gzip))) return cr_no_memory(err);
    return check_reads(unpacker, err);
}

void cr_unpack_close(cr_unpacker *unpacker) {
    if (!unpacker) return;
    free(unpacker->gzip);
    if (unpacker->archive) archive_read_free(unpacker->archive);
    free(unpacker);
}

bool cr_unpack_is_plain(const cr_unpacker *unpacker) {
    return !unpacker->gzip && !unpacker->archive;
}

uint64_t cr_unpack_stored(const cr_unpacker *unpacker) { return unpacker->stored; }

/* A file may be several members one after another, and may be padded with zeros. */
static void find_member(cr_unpacker *unpacker) {
    while (fill(unpacker) && !unpacker->buffer[unpacker->at]) unpacker->at++;
    if (!fill(unpacker)) return;
    isal_inflate_init(unpacker->gzip);
    unpacker->header = (struct isal_gzip_header){0};
    unpacker->gzip->crc_flag = ISAL_GZIP_NO_HDR_VER; /* It loses its place in a split header. */
    unpacker->stage = IN_HEADER;
}

static credo_status gunzip(cr_unpacker *unpacker, char *out, size_t size, size_t *got,
                           credo_error *err) {
    struct inflate_state *gzip = unpacker->gzip;
    for (*got = 0; !*got;) {
        if (unpacker->stage == BETWEEN_MEMBERS) find_member(unpacker);
        if (unpacker->stage == BETWEEN_MEMBERS) return CREDO_OK;
        size_t given = fill(unpacker);
        gzip->next_in = (uint8_t *)unpacker->buffer + unpacker->at;
        gzip->avail_in = (uint32_t)given;
        gzip->next_out = (uint8_t *)out;
        gzip->avail_out = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
        bool in_header = unpacker->stage == IN_HEADER;
        int result =
            in_header ? isal_read_gzip_header(gzip, &unpacker->header) : isal_inflate(gzip);
        unpacker->at = unpacker->size - gzip->avail_in;
        *got = (size_t)((char *)gzip->next_out - out);
        if (result < 0)
            return fail_damaged(
                unpacker, result == ISAL_INCORRECT_CHECKSUM ? "wrong checksum" : "invalid gzip",
                err);
        if (in_header && result == ISAL_DECOMP_OK)
            unpacker->stage = IN_BODY;
        else if (gzip->block_state == ISAL_BLOCK_FINISH)
            unpacker->stage = BETWEEN_MEMBERS;
        else if (!given && !*got)
            return fail_damaged(unpacker, NULL, err);
    }
    return CREDO_OK;
}

/* Gets nothing only at the end. */
static credo_status unpack_some(cr_unpacker *unpacker, char *out, size_t size, size_t *got,
                                credo_error *err) {
    if (unpacker->gzip) return gunzip(unpacker, out, size, got, err);
    if (unpacker->archive) {
        la_ssize_t count = archive_read_data(unpacker->archive, out, size);
        *got = (size_t)count;
        return count < 0 ? fail_damaged(unpacker, NULL, err) : CREDO_OK;
    }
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
