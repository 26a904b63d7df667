/* Rates and A/B tests. */
#ifndef CREDO_RATE_H
#define CREDO_RATE_H

#include <credo/result.h>
#include <credo/table.h>

typedef struct {
    const char *name; /* May be NULL. */
    double successes;
    double trials;
} credo_arm;

typedef struct {
    size_t struct_size;
    credo_strings priors; /* "beta(2,2)", "grid(1/6,1/2,5/6)" or "pooled"; default "beta(1,1)". */
    double level;
    uint64_t next;      /* Forecast this many more trials. */
    const char *trials; /* With a table: each row is a total, out of this column. */
    const char *counts; /* With a table: how many times each row is repeated. */
    bool figures;       /* Add the curves that the HTML page draws. */
    const credo_run *run;
} credo_rate_options;

CREDO_API credo_status credo_rate(const credo_arm *arms, size_t count,
                                  const credo_rate_options *opts, credo_result **out,
                                  credo_error *err);

/** Arms written as "6/10", "HTHHT" or "A=10/100". */
CREDO_API credo_status credo_rate_text(credo_strings arms, const credo_rate_options *opts,
                                       credo_result **out, credo_error *err);

/** Arms counted from a table by "won ~ arm", or by "won ~ 1" for one. */
CREDO_API credo_status credo_rate_table(const char *formula, credo_table *table,
                                        const credo_rate_options *opts, credo_result **out,
                                        credo_error *err);

#endif
