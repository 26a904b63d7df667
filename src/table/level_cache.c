#include "table/level_cache.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 64, MOST_SLOTS = 1 << 18, MOST_LONG_BYTES = 16 << 20 };

static void place(cr_level_key *slots, size_t n_slots, cr_level_key key) {
    size_t at = cr_level_key_slot(&key, n_slots);
    while (slots[at].size) at = (at + 1) & (n_slots - 1);
    slots[at] = key;
}

/* A collision is a mispredicted branch, so a table that is still small is kept almost empty. */
static bool make_room(cr_level_cache *cache) {
    size_t spread = cache->n_slots < CR_LARGE_CACHE ? 16 : 2;
    if (cache->count * spread < cache->n_slots) return true;
    size_t n_slots = cache->n_slots ? 2 * cache->n_slots : FIRST_SLOTS;
    cr_level_key *slots = n_slots <= MOST_SLOTS ? calloc(n_slots, sizeof *slots) : NULL;
    if (!slots) return false;
    cr_advise_huge(slots, n_slots * sizeof *slots);
    for (size_t i = 0; i < cache->n_slots; i++)
        if (cache->slots[i].size) place(slots, n_slots, cache->slots[i]);
    free(cache->slots);
    cache->slots = slots;
    cache->n_slots = n_slots;
    return true;
}

void cr_level_cache_add(cr_level_cache *cache, cr_level_key key, int32_t code) {
    if (!make_room(cache)) return;
    if (key.size > CR_SHORT_KEY + 1) {
        if (cache->long_bytes > MOST_LONG_BYTES) return;
        cache->long_bytes += key.size + 80; /* With the most that the arena adds. */
        key.bytes = cr_arena_copy(&cache->long_keys, key.bytes, key.size - 1, 1);
        if (!key.bytes) return;
    }
    key.code = code;
    place(cache->slots, cache->n_slots, key);
    cache->count++;
}

void cr_level_cache_free(cr_level_cache *cache) {
    free(cache->slots);
    cr_arena_free(&cache->long_keys);
    *cache = (cr_level_cache){0};
}
