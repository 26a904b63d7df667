/* Priors as users write them: `name` or `name(1, key=1/6, 0.5:2)`. */
#ifndef CR_INFER_SPEC_H
#define CR_INFER_SPEC_H

#include "base/memory.h"

typedef struct {
    const char *key; /* NULL if positional. */
    double value;
    double weight; /* After a colon; NaN if there is none. */
} cr_argument;

typedef struct {
    const char *name;
    const cr_argument *arguments;
    size_t n_arguments;
} cr_spec;

credo_status cr_spec_parse(const char *text, cr_arena *arena, cr_spec *out, credo_error *err);

/* Matches arguments to the NULL-terminated `parameters`, by key and then by position. Those left
 * out are NaN in `values`. */
credo_status cr_spec_bind(const cr_spec *spec, const char *const *parameters, double *values,
                          credo_error *err);

#endif
