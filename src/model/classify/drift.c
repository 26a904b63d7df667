#include "model/classify/drift.h"

#include "base/hash.h"
#include "base/sizes.h"

#include <math.h>

/* How far a sum may be from zero, relative to its terms, and to a mean that was rounded. */
static const double AGREEMENT = 1e-9, MEAN_ROUNDING = 1e-14;

size_t cr_drift_count(const credo_model *model) {
    size_t dense = 0;
    for (const cr_group *group = model->groups; group < model->groups + model->n_groups; group++)
        if (group->fit) dense = cr_larger(dense, group->layout->n_dense);
    return 1 + dense;
}

/* An arbitrary number from 1 to 2, so that a surplus at one level cannot hide a lack at another. */
static double tag_of(size_t column) {
    return 1 + (double)(cr_scramble(column + 1) >> 12) * 0x1p-52;
}

void cr_drift_add(const cr_classifier *fit, const cr_rows *rows, size_t first, size_t count,
                  const double *weights, cr_drift *drifts) {
    const cr_layout *layout = rows->layout;
    for (const cr_sparse_entry *entry = rows->sparse; entry < rows->sparse + layout->n_sparse;
         entry++)
        for (size_t i = 0; i < count; i++) {
            int32_t column = entry->columns[first + i];
            double term = weights[i] * cr_at(entry->values, first + i);
            if (column == CR_GAP || isnan(term)) continue;
            drifts->sum += tag_of((size_t)column) * term;
            drifts->size += fabs(term);
        }
    for (size_t j = 0; j < layout->n_dense; j++) {
        double mean = fit->means[layout->dense[j]], slack = MEAN_ROUNDING / AGREEMENT * fabs(mean);
        cr_drift own = drifts[1 + j];
        for (size_t i = 0; i < count; i++) {
            double distance = cr_at(rows->dense[j], first + i) - mean;
            if (isnan(distance)) continue;
            own.sum += weights[i] * distance;
            own.size += weights[i] * (fabs(distance) + slack);
        }
        drifts[1 + j] = own;
    }
}

/* A factor's columns are not centred row by row, which would cost a step for each level. */
static double fitted_factor_sum(const credo_model *model) {
    double sum = 0;
    for (const cr_group *group = model->groups; group < model->groups + model->n_groups; group++) {
        const cr_classifier *fit = group->fit;
        for (size_t j = 0; fit && j < group->layout->p; j++)
            if (group->layout->columns[j].segment != 0)
                sum += tag_of(j) * fit->means[j] * fit->classes.weight;
    }
    return sum;
}

bool cr_has_drifted(const credo_model *model, const cr_drift *drifts) {
    for (size_t j = 0, count = cr_drift_count(model); j < count; j++) {
        double expected = j ? 0 : fitted_factor_sum(model);
        if (fabs(drifts[j].sum - expected) > AGREEMENT * drifts[j].size) return true;
    }
    return false;
}
