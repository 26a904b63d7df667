#include "table/levels.h"

#include "base/error.h"
#include "math/special.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

struct cr_levels {
    pthread_mutex_t lock;
    cr_keys names;
};

cr_levels *cr_levels_create(void) {
    cr_levels *levels = calloc(1, sizeof *levels);
    if (levels && pthread_mutex_init(&levels->lock, NULL) == 0) return levels;
    free(levels);
    return NULL;
}

cr_levels *cr_levels_copy(const cr_levels *levels) {
    cr_levels *copy = cr_levels_create();
    for (size_t i = 0, count = cr_levels_count(levels); copy && i < count; i++) {
        cr_text name = cr_levels_name(levels, (int32_t)i);
        if (cr_keys_add(&copy->names, name.data, name.size) != CR_GAP) continue;
        cr_levels_free(copy);
        return NULL;
    }
    return copy;
}

void cr_levels_free(cr_levels *levels) {
    if (!levels) return;
    pthread_mutex_destroy(&levels->lock);
    cr_keys_free(&levels->names);
    free(levels);
}

static void lock(const cr_levels *levels) { pthread_mutex_lock((pthread_mutex_t *)&levels->lock); }
static void unlock(const cr_levels *levels) {
    pthread_mutex_unlock((pthread_mutex_t *)&levels->lock);
}

credo_status cr_levels_add(cr_levels *levels, cr_text name, int32_t *code, credo_error *err) {
    lock(levels);
    bool full = levels->names.count >= CR_MOST_LEVELS;
    *code = full ? cr_keys_find(&levels->names, name.data, name.size)
                 : cr_keys_add(&levels->names, name.data, name.size);
    unlock(levels);
    if (*code != CR_GAP) return CREDO_OK;
    if (!full) return cr_no_memory(err);
    return cr_fail(err, CREDO_EDATA, "more than %d different values, which is the limit",
                   CR_MOST_LEVELS);
}

static cr_text spell(double value, char name[CR_DOUBLE_CHARS]) {
    /* The shortest form of 100000 is 1e+05, which no one writes for a code or a year. */
    bool whole = value == rint(value) && fabs(value) < 0x1p63;
    size_t size = whole ? (size_t)cr_format(name, CR_DOUBLE_CHARS, "%lld", (long long)value)
                        : cr_print_double(name, value);
    return (cr_text){name, size};
}

credo_status cr_levels_add_number(cr_levels *levels, double value, int32_t *code,
                                  credo_error *err) {
    char name[CR_DOUBLE_CHARS];
    return cr_levels_add(levels, spell(value, name), code, err);
}

bool cr_levels_are_numbers(const cr_levels *levels) {
    size_t count = cr_levels_count(levels);
    for (int32_t code = 0; (size_t)code < count; code++) {
        char room[CR_DOUBLE_CHARS];
        cr_text name = cr_levels_name(levels, code);
        double value = cr_level_number(name);
        if (!isfinite(value)) return false;
        cr_text usual = spell(value, room);
        if (usual.size != name.size || memcmp(usual.data, name.data, name.size) != 0) return false;
    }
    return count > 0;
}

double cr_level_number(cr_text name) {
    const char *end = name.data + name.size;
    double value = NAN;
    return cr_parse_double(name.data, end, &value) == end ? value : NAN;
}

int32_t cr_levels_find(const cr_levels *levels, cr_text name) {
    lock(levels);
    int32_t code = cr_keys_find(&levels->names, name.data, name.size);
    unlock(levels);
    return code;
}

size_t cr_levels_count(const cr_levels *levels) {
    lock(levels);
    size_t count = levels->names.count;
    unlock(levels);
    return count;
}

cr_text cr_levels_name(const cr_levels *levels, int32_t code) {
    lock(levels);
    cr_text name = cr_keys_at(&levels->names, (size_t)code);
    unlock(levels);
    return name;
}
