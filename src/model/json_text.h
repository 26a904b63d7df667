/* JSON text. Jansson's own writer prints 0.95 as 0.94999999999999996, and leaves out a key without
 * a word if an allocation fails. */
#ifndef CR_MODEL_JSON_TEXT_H
#define CR_MODEL_JSON_TEXT_H

#include "base/buffer.h"
#include "base/json.h"
#include "base/text.h"

/* Indented, with each object or array that holds no other on one line. */
void cr_put_json(cr_buffer *out, const json_t *value);

/* With no spaces. A NULL value is a failed allocation. */
void cr_put_compact_json(cr_buffer *out, const json_t *value);

void cr_put_json_text(cr_buffer *out, cr_text text);

#endif
