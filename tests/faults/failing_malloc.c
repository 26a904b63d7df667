/* Preloaded into the command, makes its FAIL_ALLOCATION-th allocation fail, and with a "+" after
 * the number every later one too. With 0, none does, and their number is printed at exit. Those
 * made before main() belong to other libraries. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static atomic_long made;
static long doomed = -1;
static bool lasting;

/* For a program that goes on: counts afresh, and returns the count so far. -1 stops it all. */
long fail_allocation(long number) {
    doomed = number;
    return atomic_exchange(&made, 0);
}

/* A preloaded library's constructor runs after those of the program's own libraries. */
__attribute__((constructor)) static void arm(void) {
    char *setting = getenv("FAIL_ALLOCATION");
    if (!setting) return;
    fail_allocation(strtol(setting, &setting, 10));
    lasting = *setting == '+';
}

__attribute__((destructor)) static void report(void) {
    if (doomed == 0) fprintf(stderr, "%ld\n", atomic_load(&made));
}

static bool fails(void) {
    if (doomed < 0) return false;
    long number = atomic_fetch_add(&made, 1) + 1;
    if (number != doomed && !(lasting && number > doomed)) return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) { return fails() ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return fails() ? NULL : __libc_calloc(count, size); }
void *realloc(void *memory, size_t size) { return fails() ? NULL : __libc_realloc(memory, size); }
void *aligned_alloc(size_t alignment, size_t size) {
    return fails() ? NULL : __libc_memalign(alignment, size);
}
