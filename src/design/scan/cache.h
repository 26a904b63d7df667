/* Remembers what the design's shared dictionaries told one worker, so that rows take no lock. */
#ifndef CR_DESIGN_SCAN_CACHE_H
#define CR_DESIGN_SCAN_CACHE_H

#include "base/hash.h"

#include <credo/base.h>

typedef struct {
    uint64_t key;
    int32_t code;
    bool used;
} cr_cache_entry;

/* Start from {0}, and free() `entries`. */
typedef struct {
    cr_cache_entry *entries; /* Open addressing, at most a quarter full: a collision mispredicts. */
    size_t count, mask;
} cr_cache;

static inline cr_cache_entry *cr_cache_entry_of(const cr_cache *cache, uint64_t key) {
    uint64_t at = key * CR_GOLDEN >> (64 - __builtin_ctzll(cache->mask + 1));
    while (cache->entries[at & cache->mask].key != key && cache->entries[at & cache->mask].used)
        at++;
    return &cache->entries[at & cache->mask];
}

/* Leaves `*code` be if the key is new. */
static inline bool cr_recall(const cr_cache *cache, uint64_t key, int32_t *code) {
    const cr_cache_entry *entry = cache->count ? cr_cache_entry_of(cache, key) : NULL;
    if (entry && entry->used) *code = entry->code;
    return entry && entry->used;
}

credo_status cr_remember(cr_cache *cache, uint64_t key, int32_t code, credo_error *err);

#endif
