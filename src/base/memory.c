#include "base/memory.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, SMALL = 896, LARGEST_PAGE = 56 << 10, PAGE = 4096, HUGE_FROM = 4 << 20 };

#ifdef CREDO_SANITIZED
static const bool USE_PAGES = false; /* An overrun within a page would go unseen. */
#else
static const bool USE_PAGES = true;
#endif

void cr_advise_huge(void *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t skip = -(uintptr_t)memory % PAGE;
    if (size >= HUGE_FROM) madvise((char *)memory + skip, size - skip, MADV_HUGEPAGE);
#else
    (void)memory, (void)size;
#endif
}

static char *allocate_apart(cr_arena *arena, size_t bytes, bool zeroed) {
    void **link = zeroed ? calloc(1, bytes + ALIGNMENT) : malloc(bytes + ALIGNMENT);
    if (!link) return NULL;
    *link = arena->newest;
    arena->newest = link;
    cr_advise_huge(link, bytes);
    return (char *)link + (ALIGNMENT - (uintptr_t)link % ALIGNMENT);
}

static char *cut_from_page(cr_arena *arena, size_t bytes) {
    size_t skip = -(uintptr_t)arena->spare & (bytes < ALIGNMENT ? 15 : ALIGNMENT - 1);
    if (skip + bytes >= arena->spare_size) {
        size_t size = arena->page_size ? 2 * arena->page_size : SMALL;
        if (size > LARGEST_PAGE) size = LARGEST_PAGE;
        char *page = allocate_apart(arena, size, false);
        if (!page) return NULL;
        arena->spare = page;
        arena->spare_size = arena->page_size = size;
        skip = 0;
    }
    char *piece = arena->spare + skip;
    arena->spare = piece + bytes;
    arena->spare_size -= skip + bytes;
    return memset(piece, 0, bytes);
}

void *cr_arena_alloc(cr_arena *arena, size_t count, size_t size) {
    size_t bytes;
    void *items = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX - ALIGNMENT)
        items = USE_PAGES && bytes < SMALL ? cut_from_page(arena, bytes)
                                           : allocate_apart(arena, bytes, true);
    if (!items) arena->failed = true;
    return items;
}

void *cr_arena_copy(cr_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = cr_arena_alloc(arena, count, size);
    if (copy && count) memcpy(copy, items, count * size);
    return copy;
}

char *cr_arena_string(cr_arena *arena, const char *text) {
    return text ? cr_arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
}

char *cr_arena_printf(cr_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)cr_vformat(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = cr_arena_alloc(arena, size, 1);
    va_start(args, format);
    if (text) cr_vformat(text, size, format, args);
    va_end(args);
    return text;
}

credo_strings cr_arena_strings(cr_arena *arena, credo_strings strings) {
    const char **items = CR_NEW(arena, const char *, strings.count);
    if (!items) return (credo_strings){0};
    for (size_t i = 0; i < strings.count; i++) items[i] = cr_arena_string(arena, strings.items[i]);
    return (credo_strings){items, strings.count};
}

void cr_arena_adopt(cr_arena *into, cr_arena *from) {
    void **oldest = &from->newest;
    while (*oldest) oldest = *oldest;
    *oldest = into->newest;
    into->newest = from->newest;
    *from = (cr_arena){0};
}

void cr_arena_free(cr_arena *arena) {
    void **link = arena->newest;
    *arena = (cr_arena){0};
    while (link) {
        void **older = *link;
        free(link);
        link = older;
    }
}

bool cr_reserve(void *array_pointer, size_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity) return true;
    size_t grown = *capacity + *capacity / 2 + 8, bytes;
    if (grown < needed) grown = needed;
    if (__builtin_mul_overflow(grown, size, &bytes) || bytes > PTRDIFF_MAX) return false;
    char *array;
    memcpy(&array, array_pointer, sizeof array);
    array = realloc(array, bytes);
    if (!array) return false;
    memset(array + *capacity * size, 0, bytes - *capacity * size);
    memcpy(array_pointer, &array, sizeof array);
    *capacity = grown;
    return true;
}
