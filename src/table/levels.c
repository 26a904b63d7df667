#include "table/levels.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "math/special.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 16, SMALLEST_PAGE = 256 };

struct cr_levels {
    pthread_mutex_t lock;
    cr_text *names;
    size_t count, capacity;
    int32_t *slots; /* Open addressing; code + 1, or 0 if free. Never over half full. */
    size_t n_slots;
    cr_arena pages; /* The names' bytes. */
    char *page;
    size_t page_left;
};

static uint64_t hash(cr_text name) {
    uint64_t mixed = name.size;
    for (size_t at = 0; at < name.size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, name.data + at, cr_smaller(name.size - at, 8));
        mixed = (mixed ^ word) * 0x9E3779B97F4A7C15U;
        mixed ^= mixed >> 32;
    }
    return (mixed * 0xBF58476D1CE4E5B9U) >> 32;
}

static int32_t *slot_of(const cr_levels *levels, cr_text name) {
    for (uint64_t at = hash(name);; at++) {
        int32_t *slot = &levels->slots[at & (levels->n_slots - 1)];
        if (!*slot) return slot;
        cr_text held = levels->names[*slot - 1];
        if (held.size == name.size && (!name.size || !memcmp(held.data, name.data, name.size)))
            return slot;
    }
}

static bool rehash(cr_levels *levels, size_t n_slots) {
    int32_t *slots = calloc(n_slots, sizeof *slots);
    if (!slots) return false;
    free(levels->slots);
    levels->slots = slots;
    levels->n_slots = n_slots;
    for (size_t i = 0; i < levels->count; i++) *slot_of(levels, levels->names[i]) = (int32_t)i + 1;
    return true;
}

static bool append(cr_levels *levels, cr_text name) {
    if (2 * levels->count >= levels->n_slots && !rehash(levels, 2 * levels->n_slots)) return false;
    if (!CR_RESERVE(levels->names, levels->capacity, levels->count + 1)) return false;
    if (name.size >= levels->page_left) {
        size_t size = name.size + SMALLEST_PAGE + 4 * levels->count;
        char *page = CR_NEW(&levels->pages, char, size);
        if (!page) return false;
        levels->page = page;
        levels->page_left = size;
    }
    if (name.size) memcpy(levels->page, name.data, name.size);
    levels->names[levels->count] = (cr_text){levels->page, name.size};
    levels->page += name.size + 1;
    levels->page_left -= name.size + 1;
    *slot_of(levels, name) = (int32_t)++levels->count;
    return true;
}

cr_levels *cr_levels_create(void) {
    cr_levels *levels = calloc(1, sizeof *levels);
    if (levels && rehash(levels, FIRST_SLOTS) && pthread_mutex_init(&levels->lock, NULL) == 0)
        return levels;
    if (levels) free(levels->slots);
    free(levels);
    return NULL;
}

cr_levels *cr_levels_copy(const cr_levels *levels) {
    cr_levels *copy = cr_levels_create();
    for (size_t i = 0, count = cr_levels_count(levels); copy && i < count; i++) {
        if (append(copy, cr_levels_name(levels, (int32_t)i))) continue;
        cr_levels_free(copy);
        return NULL;
    }
    return copy;
}

void cr_levels_free(cr_levels *levels) {
    if (!levels) return;
    pthread_mutex_destroy(&levels->lock);
    cr_arena_free(&levels->pages);
    free(levels->names);
    free(levels->slots);
    free(levels);
}

static void lock(const cr_levels *levels) { pthread_mutex_lock((pthread_mutex_t *)&levels->lock); }
static void unlock(const cr_levels *levels) {
    pthread_mutex_unlock((pthread_mutex_t *)&levels->lock);
}

credo_status cr_levels_add(cr_levels *levels, cr_text name, int32_t *code, credo_error *err) {
    lock(levels);
    *code = *slot_of(levels, name) - 1;
    bool full = levels->count >= CR_MOST_LEVELS;
    if (*code == CR_GAP && !full && append(levels, name)) *code = (int32_t)levels->count - 1;
    unlock(levels);
    if (*code != CR_GAP) return CREDO_OK;
    if (!full) return cr_no_memory(err);
    return cr_fail(err, CREDO_EDATA, "more than %d different values, which is the limit",
                   CR_MOST_LEVELS);
}

credo_status cr_levels_add_number(cr_levels *levels, double value, int32_t *code,
                                  credo_error *err) {
    char name[CR_DOUBLE_CHARS];
    /* The shortest form of 100000 is 1e+05, which no one writes for a code or a year. */
    bool whole = value == rint(value) && fabs(value) < 0x1p63;
    size_t size = whole ? (size_t)cr_format(name, sizeof name, "%lld", (long long)value)
                        : cr_print_double(name, value);
    return cr_levels_add(levels, (cr_text){name, size}, code, err);
}

int32_t cr_levels_find(const cr_levels *levels, cr_text name) {
    lock(levels);
    int32_t code = *slot_of(levels, name) - 1;
    unlock(levels);
    return code;
}

size_t cr_levels_count(const cr_levels *levels) {
    lock(levels);
    size_t count = levels->count;
    unlock(levels);
    return count;
}

cr_text cr_levels_name(const cr_levels *levels, int32_t code) {
    lock(levels);
    cr_text name = levels->names[code];
    unlock(levels);
    return name;
}
