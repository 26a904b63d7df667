/* Choosing among models. Each call reads the table once, and all its models share the same rows. */
#ifndef CREDO_CHOICE_H
#define CREDO_CHOICE_H

#include <credo/model.h>

typedef struct {
    size_t struct_size;
    const credo_fit_options *fit; /* Family, prior (default "jzs"), weights, counts and run. */
    const char *degrees;          /* "1..8" or "1,2,5": what a `?` in a formula stands for. */
} credo_compare_options;

/** The evidence for each formula, and its probability if one of them is right. */
CREDO_API credo_status credo_compare(credo_strings formulas, credo_table *table,
                                     const credo_compare_options *opts, credo_result **out,
                                     credo_error *err);

typedef struct {
    size_t struct_size;
    const credo_fit_options *fit; /* Prior ("jzs" or "g") and its seed, weights, counts and run. */
    const char *model_prior;      /* "beta-binomial" (default) or "uniform". */
    credo_strings always;         /* Terms in every model, with their main effects. */
    uint64_t top;                 /* How many of the best models to list; by default 10. */
} credo_select_options;

/** The average over all subsets of the formula's terms, as a model: credo_describe() gives the
 *  inclusion probabilities and credo_predict() averages. */
CREDO_API credo_status credo_select(const char *formula, credo_table *table,
                                    const credo_select_options *opts, credo_model **out,
                                    credo_error *err);

#endif
