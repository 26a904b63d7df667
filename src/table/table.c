#include "table/table.h"

#include "base/error.h"

#include <string.h>

void credo_table_free(credo_table *table) {
    if (table) table->source->free(table);
}

static size_t count_matches(credo_strings names, const char *name, bool any_case, size_t *column) {
    size_t matches = 0;
    cr_text wanted = cr_as_text(name);
    for (size_t i = names.count; i-- > 0;) {
        const char *held = names.items[i];
        if (any_case ? !cr_equal_ignoring_case(wanted, held) : strcmp(name, held) != 0) continue;
        *column = i;
        matches++;
    }
    return matches;
}

credo_status cr_table_find(const credo_table *table, const char *name, size_t *column,
                           credo_error *err) {
    size_t matches = count_matches(table->columns, name, false, column);
    if (!matches) matches = count_matches(table->columns, name, true, column);
    if (matches == 1) return CREDO_OK;
    if (matches)
        return cr_fail(err, CREDO_EDATA, "%s: %zu columns are named '%s'; rename all but one",
                       table->name, matches, name);
    cr_fail_unknown(err, "column", name, table->columns);
    cr_error_prefix(err, "%s: ", table->name);
    if (err && table->advice) credo_fail(err, CREDO_EARG, "%s (%s)", err->message, table->advice);
    return CREDO_EARG;
}
