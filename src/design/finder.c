#include "design/finder.h"

#include "base/error.h"

#include <stdlib.h>

enum { FEW_COLUMNS = 32 };

static credo_status index_names(cr_finder *finder, credo_error *err) {
    credo_strings names = finder->table->columns;
    finder->columns = calloc(names.count, sizeof *finder->columns);
    if (!finder->columns) return cr_no_memory(err);
    for (size_t i = 0; i < names.count; i++) {
        size_t known = finder->names.count;
        int32_t id = cr_keys_add(&finder->names, names.items[i], strlen(names.items[i]));
        if (id == CR_GAP) return cr_no_memory(err);
        finder->columns[id] = (size_t)id < known ? SIZE_MAX : i;
    }
    return CREDO_OK;
}

credo_status cr_find(cr_finder *finder, const char *name, size_t *column, credo_error *err) {
    if (finder->table->columns.count > FEW_COLUMNS) {
        if (!finder->columns) CR_TRY(index_names(finder, err));
        int32_t id = cr_keys_find(&finder->names, name, strlen(name));
        if (id != CR_GAP && (*column = finder->columns[id]) != SIZE_MAX) return CREDO_OK;
    }
    return cr_table_find(finder->table, name, column, err);
}

void cr_finder_free(cr_finder *finder) {
    cr_keys_free(&finder->names);
    free(finder->columns);
}
