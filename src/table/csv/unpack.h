/* A descriptor's bytes in order, decompressed if they are gzip, zstd, xz or bzip2. */
#ifndef CR_TABLE_CSV_UNPACK_H
#define CR_TABLE_CSV_UNPACK_H

#include <credo/base.h>

typedef struct cr_unpacker cr_unpacker;

/* The descriptor stays the caller's, and `name` is borrowed. Close `*out` even after a failure. */
credo_status cr_unpack_open(int descriptor, const char *name, cr_unpacker **out, credo_error *err);
void cr_unpack_close(cr_unpacker *unpacker);

bool cr_unpack_is_plain(const cr_unpacker *unpacker);
/* How many bytes it has read from the descriptor. */
uint64_t cr_unpack_stored(const cr_unpacker *unpacker);

/* Gets fewer than `size` bytes only at the end. */
credo_status cr_unpack_read(cr_unpacker *unpacker, char *out, size_t size, size_t *got,
                            credo_error *err);

#endif
