/* One worker's memory of the codes that it has looked up, so that it seldom takes a lock. */
#ifndef CR_TABLE_LEVEL_CACHE_H
#define CR_TABLE_LEVEL_CACHE_H

#include "base/hash.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"

#include <string.h>

enum { CR_SHORT_KEY = 16, CR_LARGE_CACHE = 1 << 14 /* Slots. */ };

typedef struct {
    uint64_t head; /* A short key's first bytes, or a hash of all but the tail of a long one. */
    uint64_t tail; /* Its last eight bytes. */
    uint32_t size; /* Plus one: 0 is a free slot. */
    int32_t code;
    const char *bytes; /* Of a long key. */
} cr_level_key;

/* Start from {0}. */
typedef struct {
    cr_level_key *slots; /* Open addressing. */
    size_t n_slots, count;
    cr_arena long_keys;
    size_t long_bytes;
} cr_level_cache;

/* The 16 bytes that end where `text` does must be readable. */
static inline cr_level_key cr_level_key_of(cr_text text) {
    static const unsigned char KEPT[2 * CR_SHORT_KEY] = {[CR_SHORT_KEY] = 255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255,
                                                         255};
    uint64_t words[2], kept[2];
    memcpy(words, text.data + text.size - CR_SHORT_KEY, sizeof words);
    memcpy(kept, KEPT + cr_smaller(text.size, CR_SHORT_KEY), sizeof kept);
    cr_level_key key = {words[0] & kept[0], words[1] & kept[1], (uint32_t)text.size + 1, 0,
                        text.data};
    for (size_t at = 0; at + CR_SHORT_KEY < text.size; at += 8) {
        memcpy(words, text.data + at, 8);
        key.head = ((key.head ^ key.head >> 32) + words[0]) * CR_GOLDEN;
    }
    return key;
}

static inline size_t cr_level_key_slot(const cr_level_key *key, size_t n_slots) {
    uint64_t mixed = key->head * 0xBF58476D1CE4E5B9U + key->tail;
    mixed = (mixed ^ mixed >> 32) * CR_GOLDEN;
    return (size_t)((mixed >> 32) * n_slots >> 32);
}

static inline void cr_level_cache_prefetch(const cr_level_cache *cache, const cr_level_key *key) {
    if (cache->n_slots >= CR_LARGE_CACHE)
        __builtin_prefetch(&cache->slots[cr_level_key_slot(key, cache->n_slots)]);
}

static inline const cr_level_key *cr_level_cache_find(const cr_level_cache *cache,
                                                      const cr_level_key *key) {
    if (!cache->slots) return NULL;
    for (size_t at = cr_level_key_slot(key, cache->n_slots);;
         at = (at + 1) & (cache->n_slots - 1)) {
        const cr_level_key *held = &cache->slots[at];
        if (held->tail == key->tail && held->head == key->head && held->size == key->size &&
            (key->size <= CR_SHORT_KEY + 1 || memcmp(held->bytes, key->bytes, key->size - 1) == 0))
            return held;
        if (!held->size) return NULL;
    }
}

/* Remembers a key that is absent, if there is room. */
void cr_level_cache_add(cr_level_cache *cache, cr_level_key key, int32_t code);
void cr_level_cache_free(cr_level_cache *cache);

#endif
