/* Checked allocation. */
#ifndef CR_BASE_MEMORY_H
#define CR_BASE_MEMORY_H

#include <credo/base.h>

/* Owns allocations that share a lifetime. Start from {0}. A failure is remembered, so a run of
 * allocations needs one check of `failed` before any of them is used. */
typedef struct {
    void *newest;
    char *spare; /* Small allocations are cut from pages that double in size. */
    size_t spare_size, page_size;
    bool failed;
} cr_arena;

/* `count` zeroed items, aligned for any vector; not NULL for a count of 0. */
#define CR_NEW(arena, type, count) ((type *)cr_arena_alloc(arena, count, sizeof(type)))
void *cr_arena_alloc(cr_arena *arena, size_t count, size_t size);
void *cr_arena_copy(cr_arena *arena, const void *items, size_t count, size_t size);
char *cr_arena_string(cr_arena *arena, const char *text); /* NULL stays NULL. */
char *cr_arena_printf(cr_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
credo_strings cr_arena_strings(cr_arena *arena, credo_strings strings);

/* Makes `into` the owner of all that `from` holds. */
void cr_arena_adopt(cr_arena *into, cr_arena *from);

/* The arena may itself live in memory that it owns. */
void cr_arena_free(cr_arena *arena);

/* On the first member of a struct that each worker has one of, in an array from an arena: it keeps
 * the workers off each other's cache lines. */
#define CR_PER_WORKER _Alignas(64)

/* Grows a free()-able array to hold `needed` items, zeroing the new ones. False leaves it be. */
#define CR_RESERVE(array, capacity, needed)                                                        \
    ((needed) <= (capacity) ||                                                                     \
     cr_reserve(&(array), &(capacity), needed, sizeof(__typeof__(*(array)))))
bool cr_reserve(void *array_pointer, size_t *capacity, size_t needed, size_t size);

/* Asks for huge pages under a large allocation: first touches then cost a tenth as much. */
void cr_advise_huge(void *memory, size_t size);

#endif
