/* Numbers byte strings in order of arrival. Start from {0}. It takes no lock: cr_levels is this
 * with one. */
#ifndef CR_TABLE_KEYS_H
#define CR_TABLE_KEYS_H

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

enum { CR_GAP = -1 };

typedef struct {
    cr_arena bytes;
    cr_text *items; /* Each is also NUL-terminated, and its bytes never move. */
    int32_t *slots; /* Open addressing; number + 1, or 0 if free. Never over half full. */
    size_t count, n_slots;
} cr_keys;

/* CR_GAP if it is absent. */
int32_t cr_keys_find(const cr_keys *keys, const void *key, size_t size);
/* The key's number, old or new; CR_GAP if memory runs out. */
int32_t cr_keys_add(cr_keys *keys, const void *key, size_t size);
void cr_keys_free(cr_keys *keys);

static inline cr_text cr_keys_at(const cr_keys *keys, size_t number) { return keys->items[number]; }

typedef struct {
    const int32_t *items;
    size_t count;
} cr_ids;

/* The same, where every key is a list of numbers. */
static inline cr_ids cr_keys_ids(const cr_keys *keys, size_t number) {
    cr_text key = cr_keys_at(keys, number);
    return (cr_ids){(const void *)key.data, key.size / sizeof(int32_t)};
}

/* Puts a short list in order, so that a set has one key. */
void cr_sort_ids(int32_t *items, size_t count);

#endif
