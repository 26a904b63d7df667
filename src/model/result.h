/* A result is a JSON record and its kind, which picks the text or page that shows it. */
#ifndef CR_MODEL_RESULT_H
#define CR_MODEL_RESULT_H

#include "base/json.h"
#include "infer/estimate.h"

#include <credo/result.h>

/* Of a model's fitted groups, and of its failed ones, how many a person is shown. */
enum { CR_GROUPS_SHOWN = 20 };

struct credo_result {
    const char *kind; /* A literal: "linear", "compare", "rate"... */
    json_t *record;   /* Its "notes", if any, are strings. */
};

/* Takes ownership of `record`; NULL stands for a failed allocation while it was built. */
credo_status cr_result_create(const char *kind, json_t *record, credo_result **out,
                              credo_error *err);

/* {name, mean, sd, map, lower, upper, p_positive} */
json_t *cr_estimate_record(const char *name, const cr_estimate *estimate);

/* Appends to the record's "notes", as cr_json_append() does. */
void cr_add_note(json_t **record, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
