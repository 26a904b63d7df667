/* Numbers byte strings in order of arrival. Unlike cr_levels it takes no lock and allocates
 * nothing until it is used. Start from {0}. */
#ifndef CR_DESIGN_KEYS_H
#define CR_DESIGN_KEYS_H

#include "table/levels.h"

#include <string.h>

typedef struct {
    char *bytes;
    size_t *bounds; /* Key i lies between bounds i and i + 1. */
    int32_t *slots; /* Open addressing; number + 1, or 0 if free. Never over half full. */
    size_t count, n_slots, room;
} cr_keys;

/* CR_GAP if it is absent. */
int32_t cr_keys_find(const cr_keys *keys, const void *key, size_t size);

/* The key's number, old or new; CR_GAP if memory runs out. */
int32_t cr_keys_add(cr_keys *keys, const void *key, size_t size);

/* Valid until the next addition. */
static inline cr_text cr_keys_at(const cr_keys *keys, size_t number) {
    const size_t *bounds = keys->bounds + number;
    return (cr_text){keys->bytes + bounds[0], bounds[1] - bounds[0]};
}

typedef struct {
    const int32_t *items;
    size_t count;
} cr_ids;

/* The same, where every key is a list of numbers. */
static inline cr_ids cr_keys_ids(const cr_keys *keys, size_t number) {
    cr_text key = cr_keys_at(keys, number);
    return (cr_ids){(const void *)key.data, key.size / sizeof(int32_t)};
}

void cr_keys_free(cr_keys *keys);

/* For short lists. */
void cr_sort_ids(int32_t *items, size_t count);

#endif
