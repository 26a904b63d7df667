/* The text of a file or a stream, decompressed and in UTF-8, read by offset. */
#ifndef CR_TABLE_CSV_INPUT_H
#define CR_TABLE_CSV_INPUT_H

#include "base/text.h"

typedef struct cr_input cr_input;

/* `name`, for messages, and `encoding`, which may be NULL, must outlive the input. */
credo_status cr_input_open(const char *path, const char *name, const char *encoding, cr_input **out,
                           credo_error *err);
void cr_input_close(cr_input *input);

/* The head is the start of the text, held in memory. It is valid until it is extended, and changes
 * only before the first cr_input_read(). `*whole` says that nothing follows it. */
credo_status cr_input_head(cr_input *input, size_t size, cr_text *head, bool *whole,
                           credo_error *err);
/* Makes the text start `size` bytes into the head. */
void cr_input_drop(cr_input *input, size_t size);

/* A plain file, which any number of threads may read at any offset. */
bool cr_input_is_direct(const cr_input *input);
/* The length of the text, or -1 if it is not yet known. */
int64_t cr_input_size(const cr_input *input);
/* How many bytes of the file, as it is stored, lie before an offset that has just been read. */
uint64_t cr_input_stored(const cr_input *input, uint64_t offset);

/* Gets fewer than `size` bytes only at the end. Unless the input is direct, reads go forward from
 * a place in the head, and a pipe can be read a second time only as far as `keep` was set. */
credo_status cr_input_read(cr_input *input, uint64_t offset, char *out, size_t size, bool keep,
                           size_t *got, credo_error *err);

#endif
