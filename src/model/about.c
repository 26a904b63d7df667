#include "model/model.h"

#include <credo/about.h>

credo_model_info credo_model_about(const credo_model *model) {
    const cr_design_info *design = cr_design_about(model->design);
    return (credo_model_info){.formula = design->formulas.items[0],
                              .family = model->family->name,
                              .inputs = design->inputs,
                              .rows = model->family->store->rows(model->state, CR_ANY_PART),
                              .rows_dropped = model->rows_dropped,
                              .solved = model->groups != NULL};
}
