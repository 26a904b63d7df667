#include "design/keys.h"

#include "base/memory.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 32, SPARE_BYTES = 128 };

static int32_t *slot_of(const cr_keys *keys, const void *key, size_t size) {
    const char *bytes = key;
    uint64_t hash = size;
    size_t at = 0;
    for (uint32_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15U;
    }
    for (; at < size; at++) hash = (hash ^ (unsigned char)bytes[at]) * 0x9E3779B97F4A7C15U;
    for (hash = (hash ^ hash >> 32) * 0xBF58476D1CE4E5B9U >> 32;; hash++) {
        int32_t *slot = &keys->slots[hash & (keys->n_slots - 1)];
        if (!*slot) return slot;
        const size_t *bounds = keys->bounds + *slot - 1;
        if (bounds[1] - bounds[0] == size && !memcmp(keys->bytes + bounds[0], key, size))
            return slot;
    }
}

int32_t cr_keys_find(const cr_keys *keys, const void *key, size_t size) {
    return keys->count ? *slot_of(keys, key, size) - 1 : CR_GAP;
}

static bool grow(cr_keys *keys) {
    size_t n_slots = keys->n_slots ? 2 * keys->n_slots : FIRST_SLOTS;
    size_t *bounds = realloc(keys->bounds, (n_slots / 2 + 1) * sizeof *bounds);
    if (!bounds) return false;
    keys->bounds = bounds;
    bounds[0] = 0;
    int32_t *slots = calloc(n_slots, sizeof *slots);
    if (!slots) return false;
    free(keys->slots);
    keys->slots = slots;
    keys->n_slots = n_slots;
    for (size_t i = 0; i < keys->count; i++) {
        cr_text key = cr_keys_at(keys, i);
        *slot_of(keys, key.data, key.size) = (int32_t)i + 1;
    }
    return true;
}

int32_t cr_keys_add(cr_keys *keys, const void *key, size_t size) {
    if (2 * keys->count >= keys->n_slots && (keys->count > INT32_MAX / 2 || !grow(keys)))
        return CR_GAP;
    int32_t *slot = slot_of(keys, key, size);
    if (*slot) return *slot - 1;
    size_t used = keys->bounds[keys->count];
    if (used + size >= keys->room &&
        !CR_RESERVE(keys->bytes, keys->room, used + size + SPARE_BYTES))
        return CR_GAP;
    memcpy(keys->bytes + used, key, size);
    keys->bounds[++keys->count] = used + size;
    *slot = (int32_t)keys->count;
    return *slot - 1;
}

void cr_keys_free(cr_keys *keys) {
    free(keys->bytes);
    free(keys->bounds);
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
