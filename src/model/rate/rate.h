/* What the ways of giving arms share. */
#ifndef CR_MODEL_RATE_RATE_H
#define CR_MODEL_RATE_RATE_H

#include "base/json.h"
#include "infer/rate/rate.h"

/* CREDO_EDATA, with no place named, unless these are whole counts with successes <= trials. */
credo_status cr_check_counts(double successes, double trials, credo_error *err);

/* The record of one prior, but for what compares it with others. `names` is an array. */
json_t *cr_rate_prior_record(const char *prior, const cr_rate_question *question,
                             const json_t *names, const cr_rate_answer *answer);

#endif
