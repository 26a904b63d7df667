/* Preloaded into the command, makes its FAIL_ALLOCATION-th allocation fail. With 0, none does, and
 * their number is printed at exit. Those made before main() belong to other libraries. */
#include <dlfcn.h>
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
static _Thread_local bool parsing;

/* A preloaded library's constructor runs after those of the program's own libraries. */
__attribute__((constructor)) static void arm(void) {
    const char *setting = getenv("FAIL_ALLOCATION");
    doomed = setting ? strtol(setting, NULL, 10) : -1;
}

__attribute__((destructor)) static void report(void) {
    if (doomed == 0) fprintf(stderr, "%ld\n", atomic_load(&made));
}

static bool fails(void) {
    if (doomed < 0 || parsing || atomic_fetch_add(&made, 1) + 1 != doomed) return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) { return fails() ? NULL : __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return fails() ? NULL : __libc_calloc(count, size); }
void *realloc(void *memory, size_t size) { return fails() ? NULL : __libc_realloc(memory, size); }

/* Jansson's parser (2.14) does not check the growth of its own buffer, so it fails as a whole. */
void *json_loadb(const char *text, size_t size, size_t flags, void *error) {
    if (fails()) return NULL;
    parsing = true;
    __typeof__(json_loadb) *parse = (__typeof__(json_loadb) *)dlsym(RTLD_NEXT, "json_loadb");
    void *parsed = parse(text, size, flags, error);
    parsing = false;
    return parsed;
}
