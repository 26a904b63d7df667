/* The table of families. */
#include "model/classify/families.h"
#include "base/error.h"
#include "model/linear/gaussian.h"

#include <string.h>

extern const cr_family cr_average_family;

/* The first is the default. One whose id is not its name is reached by a call of its own. */
static const cr_family *const FAMILIES[] = {
    &cr_gaussian_family, &cr_logistic_family, &cr_naive_family,
    &cr_lda_family,      &cr_qda_family,      &cr_average_family,
};

const cr_family *cr_family_with_id(const char *id) {
    for (size_t i = 0; i < CR_COUNT(FAMILIES); i++)
        if (strcmp(id, FAMILIES[i]->id) == 0) return FAMILIES[i];
    return NULL;
}

credo_status cr_family_named(const char *name, const cr_family **out, credo_error *err) {
    const char *names[CR_COUNT(FAMILIES)];
    size_t count = 0, index;
    for (size_t i = 0; i < CR_COUNT(FAMILIES); i++)
        if (strcmp(FAMILIES[i]->id, FAMILIES[i]->name) == 0) names[count++] = FAMILIES[i]->name;
    CR_TRY(cr_choose("family", name, (credo_strings){names, count}, &index, err));
    *out = cr_family_with_id(names[index]);
    return CREDO_OK;
}
