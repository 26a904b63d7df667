/* A descriptor's bytes in order, decompressed and, for another encoding than UTF-8, recoded. */
#ifndef CR_TABLE_CSV_STREAM_H
#define CR_TABLE_CSV_STREAM_H

#include <credo/base.h>

typedef struct cr_stream cr_stream;

/* The descriptor stays the caller's. `name` and `encoding`, which may be NULL, are borrowed. */
credo_status cr_stream_open(int descriptor, const char *name, const char *encoding, cr_stream **out,
                            credo_error *err);
void cr_stream_close(cr_stream *stream);

/* Whether it only passes the bytes on. */
bool cr_stream_is_plain(const cr_stream *stream);
/* How many bytes it has used of the descriptor's. */
uint64_t cr_stream_stored(const cr_stream *stream);

/* Gets fewer than `size` bytes only at the end. */
credo_status cr_stream_read(cr_stream *stream, char *out, size_t size, size_t *got,
                            credo_error *err);

#endif
