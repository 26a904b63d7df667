/* Penalised least squares at every penalty, from one read of the table.
 *
 * With b the coefficients of the columns once centred and scaled to unit length, the lasso
 * minimises RSS / 2 + penalty * sum |b|, and ridge RSS + penalty * sum b^2. Results give the
 * coefficients in the columns' own units. */
#ifndef CREDO_PATH_H
#define CREDO_PATH_H

#include <credo/model.h>

typedef struct {
    size_t struct_size;
    const credo_fit_options *fit; /* Weights, counts and run. */
    bool ridge;                   /* The ridge path, not the lasso's. */
    const double *penalty;        /* One point of the path. */
} credo_path_options;

/** The coefficients as the penalty falls to zero: at each knot of the lasso, between which they
 *  are linear, or on a grid for ridge. */
CREDO_API credo_status credo_path(const char *formula, credo_table *table,
                                  const credo_path_options *opts, credo_result **out,
                                  credo_error *err);

/** That result as a table: penalty, then a column for each coefficient. */
CREDO_API credo_status credo_path_rows(const credo_result *path, credo_sink *to, credo_error *err);

#endif
