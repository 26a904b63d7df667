/* One count of every arm, in so few weighted values that a sum over the arms costs little. */
#ifndef CR_INFER_RATE_TALLY_H
#define CR_INFER_RATE_TALLY_H

#include "infer/rate/rate.h"

typedef struct {
    double *values, *weights;
    size_t count;
} cr_tally;

/* Of per_success * successes + per_failure * failures. It lives in `arena`. */
credo_status cr_tally_arms(const cr_rate_question *question, double per_success, double per_failure,
                           cr_arena *arena, cr_tally *out, credo_error *err);

/* The sum over the arms of cr_log_rising(shape, count). */
double cr_tally_log_rising(const cr_tally *tally, double shape);

#endif
