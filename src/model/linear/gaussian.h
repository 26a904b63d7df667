/* Linear regression as a family, and the parts of it that related families reuse. */
#ifndef CR_MODEL_LINEAR_GAUSSIAN_H
#define CR_MODEL_LINEAR_GAUSSIAN_H

#include "infer/linear/posterior.h"
#include "model/model.h"

/* A group's `fit`. */
typedef struct {
    cr_moments moments;
    cr_regression regression;
    const cr_posterior *posterior;
} cr_gaussian_fit;

extern const cr_family cr_gaussian_family;

/* Fills in the moments and regression for a layout of the model's summary, but not the posterior.
 */
credo_status cr_gaussian_prepare(const credo_model *model, const cr_layout *layout, int32_t part,
                                 const credo_run *run, cr_arena *arena, cr_gaussian_fit **out,
                                 credo_error *err);

/* Members of cr_family, for any group whose fit begins with a cr_gaussian_fit. */
credo_status cr_gaussian_describe(const credo_model *model, const cr_group *group, double level,
                                  json_t **record, credo_error *err);
void cr_gaussian_estimates(const cr_group *group, double level, cr_estimate *out);
const cr_curve *cr_gaussian_curve(const cr_group *group, double *spread);
void cr_gaussian_draw(const cr_group *group, cr_random *random, double *scratch, cr_draw *out);
extern const cr_prediction cr_gaussian_prediction;
credo_status cr_gaussian_check(const credo_model *model, credo_table *table,
                               const credo_check_options *opts, credo_result **out,
                               credo_error *err);

/* Parts of its record. `estimates` are as the family gives them. */
json_t *cr_coefficient_records(const cr_layout *layout, const cr_aliases *aliases,
                               const cr_estimate *estimates);
json_t *cr_alias_names(const cr_layout *layout, const cr_aliases *aliases);

/* A fit arranged for predicting rows. It lives in `arena`. */
typedef struct cr_forecaster cr_forecaster;
credo_status cr_forecaster_create(const cr_group *group, bool scales, cr_arena *arena,
                                  const cr_forecaster **out, size_t *scratch, credo_error *err);

/* Whether a row lacks a relation among the columns that all the fitted rows had. */
bool cr_breaks_an_alias(const cr_forecaster *self, const cr_rows *rows, size_t row);

/* As cr_predictor_run(), but with the offset, and wider for a row that breaks an alias. */
void cr_forecast(const cr_forecaster *forecaster, const cr_rows *rows, double *scratch,
                 double *mean, double *scale2);

#endif
