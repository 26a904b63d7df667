/* A linear fit's mean and scale at new rows, which is wider for a row that breaks an alias. */
#include "base/error.h"
#include "base/sizes.h"
#include "model/linear/gaussian.h"

struct cr_forecaster {
    const cr_gaussian_fit *fit;
    const cr_predictor *predictor;
    double *alias_levels; /* Each alias's combination with the factors' columns at zero. */
};

credo_status cr_forecaster_create(const cr_group *group, bool scales, cr_arena *arena,
                                  const cr_forecaster **out, size_t *scratch, credo_error *err) {
    const cr_gaussian_fit *fit = group->fit;
    const cr_aliases *aliases = &fit->posterior->aliases;
    const cr_layout *layout = group->layout;
    cr_forecaster *self = CR_NEW(arena, cr_forecaster, 1);
    double *levels = CR_NEW(arena, double, aliases->count);
    if (arena->failed) return cr_no_memory(err);
    for (size_t k = 0; k < aliases->count; k++)
        for (size_t j = 0; j < layout->p; j++)
            if (layout->columns[j].segment != 0)
                levels[k] -=
                    aliases->combinations[k * layout->p + j] * fit->posterior->curve.centre[j];
    *self = (cr_forecaster){.fit = fit, .alias_levels = levels};
    CR_TRY(
        cr_predictor_create(&fit->posterior->curve, layout, scales, arena, &self->predictor, err));
    *scratch = cr_predictor_scratch(self->predictor);
    *out = self;
    return CREDO_OK;
}

enum { STRIP = 128 };

/* The terms of one alias's combination, summed and summed in size, at up to STRIP rows. */
static void combine(const cr_forecaster *self, size_t alias, const cr_rows *rows, size_t first,
                    size_t count, double *restrict sums, double *restrict sizes) {
    const cr_posterior *posterior = self->fit->posterior;
    const cr_layout *layout = rows->layout;
    const double *combination = posterior->aliases.combinations + alias * layout->p;
    for (size_t r = 0; r < count; r++) sizes[r] = fabs(sums[r] = self->alias_levels[alias]);
    for (size_t i = 0; i < layout->n_dense; i++) {
        double slope = combination[layout->dense[i]],
               centre = posterior->curve.centre[layout->dense[i]];
        for (size_t r = 0; slope != 0 && r < count; r++) {
            double term = slope * (cr_at(rows->dense[i], first + r) - centre);
            sums[r] += term;
            sizes[r] += fabs(term);
        }
    }
    for (size_t i = 0; i < layout->n_sparse; i++) {
        const cr_sparse_entry *entry = &rows->sparse[i];
        for (size_t r = 0; r < count; r++) {
            int32_t column = entry->columns[first + r];
            double term =
                column == CR_GAP ? 0 : combination[column] * cr_at(entry->values, first + r);
            sums[r] += term;
            sizes[r] += fabs(term);
        }
    }
}

static void find_breaks(const cr_forecaster *self, const cr_rows *rows, size_t first, size_t count,
                        bool *broken) {
    const cr_aliases *aliases = &self->fit->posterior->aliases;
    for (size_t k = 0; k < aliases->count; k++) {
        double sums[STRIP], sizes[STRIP];
        combine(self, k, rows, first, count, sums, sizes);
        /* A row far from the data rounds more than the fitted ones did. */
        for (size_t r = 0; r < count; r++)
            broken[r] |= fabs(sums[r]) > aliases->tolerances[k] + 1e-12 * sizes[r];
    }
}

bool cr_breaks_an_alias(const cr_forecaster *self, const cr_rows *rows, size_t row) {
    bool broken = false;
    find_breaks(self, rows, row, 1, &broken);
    return broken;
}

void cr_forecast(const cr_forecaster *forecaster, const cr_rows *rows, double *scratch,
                 double *mean, double *scale2) {
    const cr_posterior *posterior = forecaster->fit->posterior;
    cr_predictor_run(forecaster->predictor, rows, scratch, mean, scale2);
    for (size_t row = 0; rows->offset && row < rows->rows; row++) mean[row] += rows->offset[row];
    for (size_t first = 0; scale2 && posterior->aliases.count && first < rows->rows;
         first += STRIP) {
        size_t count = cr_smaller(STRIP, rows->rows - first);
        bool broken[STRIP] = {0};
        find_breaks(forecaster, rows, first, count, broken);
        for (size_t r = 0; r < count; r++)
            if (broken[r]) scale2[first + r] += posterior->response_scale2;
    }
}
