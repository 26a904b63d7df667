/* Keeps a cluster from fitting as a factor what one machine would read as dates or numbers. */
#include "base/error.h"
#include "design/plan.h"
#include "table/arrays/profile.h"

credo_status cr_check_is_factor(const char *column, const cr_levels *values, credo_error *err) {
    cr_column_type type = cr_type_of_strings(values);
    if (type == CR_TEXT) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA,
                   "column '%.200s' holds %s as text, which a cluster does not convert; cast it to "
                   "%s, leave it out, or use factor() if it holds categories",
                   column, type == CR_DATE ? "dates" : "numbers and a few words",
                   type == CR_DATE ? "a date or a timestamp" : "a number");
}

credo_status cr_design_check_strings(const cr_design *design, const cr_design *scanned,
                                     credo_error *err) {
    for (size_t f = 0; f < design->feature_keys.count; f++) {
        const cr_feature *feature = &design->features[f];
        if (feature->encoding != CR_LEVELS || cr_wants_levels(design, feature->variable)) continue;
        const cr_design_input *input = &design->inputs[feature->variable->argument->input];
        cr_text key = cr_keys_at(&design->feature_keys, f);
        int32_t found = cr_keys_find(&scanned->feature_keys, key.data, key.size);
        const cr_levels *levels = found == CR_GAP ? NULL : scanned->features[found].factor.levels;
        if (input->by_schema && levels) CR_TRY(cr_check_is_factor(input->name, levels, err));
    }
    return CREDO_OK;
}
