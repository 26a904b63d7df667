#include "table/keys.h"

#include "base/hash.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 16 };

static uint64_t hash(const char *bytes, size_t size) {
    uint64_t mixed = size, word;
    size_t at = 0;
    for (; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        mixed = (mixed ^ mixed >> 32 ^ word) * CR_GOLDEN;
    }
    for (word = 0; at < size; at++) word = word << 8 | (unsigned char)bytes[at];
    return cr_scramble(mixed + word);
}

/* The slot that holds the key, or the free one that would. */
static int32_t *slot_of(const cr_keys *keys, const void *key, size_t size) {
    for (uint64_t at = hash(key, size);; at++) {
        int32_t *slot = &keys->slots[at & (keys->n_slots - 1)];
        if (!*slot) return slot;
        cr_text held = keys->items[*slot - 1];
        if (held.size == size && (!size || memcmp(held.data, key, size) == 0)) return slot;
    }
}

int32_t cr_keys_find(const cr_keys *keys, const void *key, size_t size) {
    return keys->count ? *slot_of(keys, key, size) - 1 : CR_GAP;
}

static bool grow(cr_keys *keys) {
    size_t n_slots = keys->n_slots ? 2 * keys->n_slots : FIRST_SLOTS;
    cr_text *items = realloc(keys->items, n_slots / 2 * sizeof *items);
    if (!items) return false;
    keys->items = items;
    int32_t *slots = calloc(n_slots, sizeof *slots);
    if (!slots) return false;
    free(keys->slots);
    keys->slots = slots;
    keys->n_slots = n_slots;
    for (size_t i = 0; i < keys->count; i++)
        *slot_of(keys, items[i].data, items[i].size) = (int32_t)i + 1;
    return true;
}

int32_t cr_keys_add(cr_keys *keys, const void *key, size_t size) {
    if (2 * keys->count >= keys->n_slots && (keys->count > INT32_MAX / 2 || !grow(keys)))
        return CR_GAP;
    int32_t *slot = slot_of(keys, key, size);
    if (*slot) return *slot - 1;
    char *copy = CR_NEW(&keys->bytes, char, size + 1);
    if (!copy) return CR_GAP;
    if (size) memcpy(copy, key, size);
    keys->items[keys->count++] = (cr_text){copy, size};
    *slot = (int32_t)keys->count;
    return *slot - 1;
}

void cr_keys_free(cr_keys *keys) {
    cr_arena_free(&keys->bytes);
    free(keys->items);
    free(keys->slots);
    *keys = (cr_keys){0};
}

void cr_sort_ids(int32_t *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        int32_t item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1] > item; at--) items[at] = items[at - 1];
        items[at] = item;
    }
}
