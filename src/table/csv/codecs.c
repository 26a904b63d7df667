#include "table/csv/codecs.h"

#include "base/error.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

/* ISA-L has twice the speed of zlib. */
typedef struct {
    struct inflate_state stream;
    struct isal_gzip_header header;
    bool in_body;
} gzip_state;

static bool begin_gzip(void *state) {
    gzip_state *gzip = state;
    isal_inflate_init(&gzip->stream);
    gzip->stream.crc_flag = ISAL_GZIP_NO_HDR_VER; /* It loses its place in a split header. */
    gzip->header = (struct isal_gzip_header){0};
    gzip->in_body = false;
    return true;
}

static cr_member_state step_gzip(void *state, cr_flow *flow) {
    gzip_state *gzip = state;
    struct inflate_state *stream = &gzip->stream;
    stream->next_in = (uint8_t *)flow->in, stream->avail_in = flow->in_size;
    stream->next_out = (uint8_t *)flow->out, stream->avail_out = flow->out_size;
    int result =
        gzip->in_body ? isal_inflate(stream) : isal_read_gzip_header(stream, &gzip->header);
    flow->in_size = stream->avail_in, flow->out_size = stream->avail_out;
    if (result < 0) return CR_MEMBER_DAMAGED;
    gzip->in_body |= result == ISAL_DECOMP_OK;
    return stream->block_state == ISAL_BLOCK_FINISH ? CR_MEMBER_ENDED : CR_MEMBER_GOES_ON;
}

static bool begin_zstd(void *state) {
    ZSTD_DStream **stream = state;
    if (!*stream) *stream = ZSTD_createDStream();
    return *stream != NULL;
}

static cr_member_state step_zstd(void *state, cr_flow *flow) {
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    size_t result = ZSTD_decompressStream(*(ZSTD_DStream **)state, &out, &in);
    flow->in_size -= (uint32_t)in.pos, flow->out_size -= (uint32_t)out.pos;
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return result ? CR_MEMBER_GOES_ON : CR_MEMBER_ENDED;
    case ZSTD_error_memory_allocation: return CR_MEMBER_LACKS_MEMORY;
    case ZSTD_error_frameParameter_windowTooLarge: return CR_MEMBER_NEEDS_LONG_WINDOW;
    default: return CR_MEMBER_DAMAGED;
    }
}

static void release_zstd(void *state) { ZSTD_freeDStream(*(ZSTD_DStream **)state); }

static bool begin_xz(void *state) { return lzma_stream_decoder(state, UINT64_MAX, 0) == LZMA_OK; }

static cr_member_state step_xz(void *state, cr_flow *flow) {
    lzma_stream *stream = state;
    stream->next_in = (uint8_t *)flow->in, stream->avail_in = flow->in_size;
    stream->next_out = (uint8_t *)flow->out, stream->avail_out = flow->out_size;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    flow->in_size = (uint32_t)stream->avail_in, flow->out_size = (uint32_t)stream->avail_out;
    switch (result) {
    case LZMA_OK: return CR_MEMBER_GOES_ON;
    case LZMA_STREAM_END: return CR_MEMBER_ENDED;
    case LZMA_MEM_ERROR: return CR_MEMBER_LACKS_MEMORY;
    default: return CR_MEMBER_DAMAGED;
    }
}

static void release_xz(void *state) { lzma_end(state); }

static void release_bzip2(void *state) { BZ2_bzDecompressEnd(state); }

static bool begin_bzip2(void *state) {
    release_bzip2(state);
    return BZ2_bzDecompressInit(state, 0, 0) == BZ_OK;
}

static cr_member_state step_bzip2(void *state, cr_flow *flow) {
    bz_stream *stream = state;
    stream->next_in = flow->in, stream->avail_in = flow->in_size;
    stream->next_out = flow->out, stream->avail_out = flow->out_size;
    int result = BZ2_bzDecompress(stream);
    flow->in_size = stream->avail_in, flow->out_size = stream->avail_out;
    switch (result) {
    case BZ_OK: return CR_MEMBER_GOES_ON;
    case BZ_STREAM_END: return CR_MEMBER_ENDED;
    case BZ_MEM_ERROR: return CR_MEMBER_LACKS_MEMORY;
    default: return CR_MEMBER_DAMAGED;
    }
}

static const cr_codec GZIP = {"gzip", sizeof(gzip_state), begin_gzip, step_gzip, NULL};
static const cr_codec ZSTD = {"zstd", sizeof(ZSTD_DStream *), begin_zstd, step_zstd, release_zstd};
static const cr_codec XZ = {"xz", sizeof(lzma_stream), begin_xz, step_xz, release_xz};
static const cr_codec BZIP2 = {"bzip2", sizeof(bz_stream), begin_bzip2, step_bzip2, release_bzip2};

/* '?' stands for any byte. */
static bool starts_with(cr_text text, const char *magic) {
    for (size_t i = 0; magic[i]; i++)
        if (i == text.size || (magic[i] != '?' && magic[i] != text.data[i])) return false;
    return true;
}

const cr_codec *cr_codec_for(cr_text start) {
    static const struct {
        const char *magic;
        const cr_codec *codec;
    } SIGNATURES[] = {{"\x1F\x8B", &GZIP},         {"\x28\xB5\x2F\xFD", &ZSTD},
                      {"?\x2A\x4D\x18", &ZSTD}, /* A frame to skip, as pzstd writes. */
                      {"\3757zXZ", &XZ},           {"BZh?1AY&SY", &BZIP2},
                      {"BZh?\x17rE8P\x90", &BZIP2}}; /* A member with no text. */
    for (size_t i = 0; i < CR_COUNT(SIGNATURES); i++)
        if (starts_with(start, SIGNATURES[i].magic)) return SIGNATURES[i].codec;
    return NULL;
}
