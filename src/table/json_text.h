/* JSON text. Jansson's own writer prints 0.95 as 0.94999999999999996, and leaves out a key without
 * a word if an allocation fails. */
#ifndef CR_TABLE_JSON_TEXT_H
#define CR_TABLE_JSON_TEXT_H

#include "base/buffer.h"
#include "base/json.h"
#include "base/text.h"

/* CREDO_EDATA if the text is not JSON, or CREDO_ENOMEM. */
credo_status cr_parse_json(cr_text text, json_t **out);

/* Indented, with each object or array that holds no other on one line. */
void cr_put_json(cr_buffer *out, const json_t *value);

/* With no spaces. A NULL value is a failed allocation. */
void cr_put_compact_json(cr_buffer *out, const json_t *value);

void cr_put_json_text(cr_buffer *out, cr_text text);

#endif
