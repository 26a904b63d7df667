/* A linear fit's mean and scale at new rows, which is wider for a row that breaks an alias. */
#include "base/error.h"
#include "base/sizes.h"
#include "infer/predictor.h"
#include "model/linear/gaussian.h"

/* An alias that any row may break. */
typedef struct {
    double *weights; /* p. */
    double level;    /* The combination with the factors' columns at zero. */
    double tolerance;
} general_alias;

/* One that only rows with a certain column can, such as the slope of a level that had one row. */
typedef struct local_alias {
    const cr_combination *combination;
    double level;
    const struct local_alias *next; /* For that column. */
} local_alias;

struct cr_forecaster {
    const cr_gaussian_fit *fit;
    const cr_predictor *predictor;
    size_t n_general;
    general_alias *general;
    const local_alias **local; /* By column; NULL if there are none. */
};

static void file_alias(cr_forecaster *self, const cr_layout *layout, const cr_combination *own,
                       cr_arena *arena) {
    const cr_alias_term *end = own->terms + own->n_terms;
    bool local = own->n_terms <= CR_WIDEST_BLOCK;
    double level = 0;
    for (const cr_alias_term *term = own->terms; term < end; term++) {
        if (layout->columns[term->column].segment == 0)
            local = false;
        else
            level -= term->weight * self->fit->posterior->curve.centre[term->column];
    }
    if (local && fabs(level) <= own->tolerance) {
        if (!self->local) self->local = CR_NEW(arena, const local_alias *, layout->p);
        local_alias *link = CR_NEW(arena, local_alias, own->n_terms);
        for (const cr_alias_term *term = own->terms; !arena->failed && term < end; term++) {
            *link = (local_alias){own, level, self->local[term->column]};
            self->local[term->column] = link++;
        }
        return;
    }
    double *weights = CR_NEW(arena, double, layout->p);
    for (const cr_alias_term *term = own->terms; weights && term < end; term++)
        weights[term->column] = term->weight;
    self->general[self->n_general++] = (general_alias){weights, level, own->tolerance};
}

credo_status cr_forecaster_create(const cr_group *group, bool scales, cr_arena *arena,
                                  const cr_forecaster **out, size_t *scratch, credo_error *err) {
    const cr_gaussian_fit *fit = group->fit;
    const cr_aliases *aliases = &fit->posterior->aliases;
    const cr_layout *layout = group->layout;
    cr_forecaster *self = CR_NEW(arena, cr_forecaster, 1);
    general_alias *general = CR_NEW(arena, general_alias, aliases->count);
    if (arena->failed) return cr_no_memory(err);
    *self = (cr_forecaster){.fit = fit, .general = general};
    for (size_t k = 0; k < aliases->count; k++)
        file_alias(self, layout, &aliases->combinations[k], arena);
    if (arena->failed) return cr_no_memory(err);
    CR_TRY(
        cr_predictor_create(&fit->posterior->curve, layout, scales, arena, &self->predictor, err));
    *scratch = cr_predictor_scratch(self->predictor);
    *out = self;
    return CREDO_OK;
}

enum { STRIP = 128 };

/* The terms of one alias's combination, summed and summed in size, at up to STRIP rows. */
static void combine(const cr_forecaster *self, const general_alias *alias, const cr_rows *rows,
                    size_t first, size_t count, double *restrict sums, double *restrict sizes) {
    const cr_posterior *posterior = self->fit->posterior;
    const cr_layout *layout = rows->layout;
    const double *combination = alias->weights;
    for (size_t r = 0; r < count; r++) sizes[r] = fabs(sums[r] = alias->level);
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

/* A row far from the data rounds more than the fitted ones did. */
static bool strays(double sum, double size, double tolerance) {
    return fabs(sum) > tolerance + 1e-12 * size;
}

static bool breaks_local(const local_alias *alias, const cr_rows *rows, size_t row) {
    const cr_combination *own = alias->combination;
    double sum = alias->level, size = fabs(sum);
    for (const cr_alias_term *term = own->terms; term < own->terms + own->n_terms; term++)
        for (size_t i = 0; i < rows->layout->n_sparse; i++) {
            if ((size_t)rows->sparse[i].columns[row] != term->column) continue;
            double part = term->weight * cr_at(rows->sparse[i].values, row);
            sum += part;
            size += fabs(part);
        }
    return strays(sum, size, own->tolerance);
}

static void find_breaks(const cr_forecaster *self, const cr_rows *rows, size_t first, size_t count,
                        bool *broken) {
    for (const general_alias *alias = self->general; alias < self->general + self->n_general;
         alias++) {
        double sums[STRIP], sizes[STRIP];
        combine(self, alias, rows, first, count, sums, sizes);
        for (size_t r = 0; r < count; r++) broken[r] |= strays(sums[r], sizes[r], alias->tolerance);
    }
    for (size_t i = 0; self->local && i < rows->layout->n_sparse; i++)
        for (size_t r = 0; r < count; r++) {
            int32_t column = rows->sparse[i].columns[first + r];
            const local_alias *alias = column == CR_GAP ? NULL : self->local[column];
            for (; alias; alias = alias->next) broken[r] |= breaks_local(alias, rows, first + r);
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
