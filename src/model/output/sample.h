/* Posterior draws. Draw k of a group has its own random stream, so it is the same curve whether it
 * is written as coefficients or evaluated at rows. */
#ifndef CR_MODEL_OUTPUT_SAMPLE_H
#define CR_MODEL_OUTPUT_SAMPLE_H

#include "model/model.h"

/* `scratch` holds 2p. */
void cr_draw_curve(const credo_model *model, size_t group, uint64_t seed, uint64_t k,
                   double *scratch, cr_draw *out);

/* The most columns in any fitted group's layout. */
size_t cr_widest_layout(const credo_model *model);

credo_status cr_sample_rows(const credo_model *model, credo_table *table,
                            const credo_sample_options *options, credo_sink *to, credo_error *err);

#endif
