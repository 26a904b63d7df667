#include "design/scan/cache.h"

#include "base/error.h"

#include <stdlib.h>

enum { FIRST_ENTRIES = 64 };

credo_status cr_remember(cr_cache *cache, uint64_t key, int32_t code, credo_error *err) {
    if (4 * cache->count >= cache->mask) {
        size_t size = cache->count ? 2 * (cache->mask + 1) : FIRST_ENTRIES;
        cr_cache grown = {calloc(size, sizeof *grown.entries), cache->count, size - 1};
        if (!grown.entries) return cr_no_memory(err);
        for (size_t i = 0; cache->count && i <= cache->mask; i++)
            if (cache->entries[i].used)
                *cr_cache_entry_of(&grown, cache->entries[i].key) = cache->entries[i];
        free(cache->entries);
        *cache = grown;
    }
    *cr_cache_entry_of(cache, key) = (cr_cache_entry){key, code, true};
    cache->count++;
    return CREDO_OK;
}
