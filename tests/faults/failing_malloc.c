/* Preloaded into the command, makes its FAIL_ALLOCATION-th allocation fail. With 0, none does, and
 * their number is printed at exit. Those made before main() belong to other libraries. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static atomic_long made;
static long doomed = -1;

/* A preloaded library's constructor runs after those of the program's own libraries. */
__attribute__((constructor)) static void arm(void) {
    const char *setting = getenv("FAIL_ALLOCATION");
    doomed = setting ? strtol(setting, NULL, 10) : -1;
}

__attribute__((destructor)) static void report(void) {
    if (doomed == 0) fprintf(stderr, "%ld\n", atomic_load(&made));
}

static bool fails(void) {
    if (doomed < 0 || atomic_fetch_add(&made, 1) + 1 != doomed) return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) { return fails() ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return fails() ? NULL : __libc_calloc(count, size); }
void *realloc(void *memory, size_t size) { return fails() ? NULL : __libc_realloc(memory, size); }
