#include "infer/classify/naive.h"

#include "base/error.h"

static credo_status solve_column(const cr_naive_classes *classes, size_t value, const char *name,
                                 cr_class_sample *samples, cr_arena *arena, cr_naive_column *out,
                                 credo_error *err) {
    for (size_t k = 0; k < classes->count; k++) {
        cr_marginal own =
            cr_marginals_column(classes->marginals, classes->first + (int32_t)k, value);
        samples[k] = (cr_class_sample){own.weight / classes->mean_weight, own.mean,
                                       own.scatter / classes->mean_weight};
    }
    out->prior = cr_column_prior_of(samples, classes->count);
    if (!isfinite(out->prior.variance))
        return cr_fail(err, CREDO_EDATA, "the squares of '%.200s' overflow; give it larger units",
                       name);
    if (out->prior.variance == 0) return CREDO_OK;
    out->classes = CR_NEW(arena, cr_naive_normal, classes->count);
    if (!out->classes) return cr_no_memory(err);
    for (size_t k = 0; k < classes->count; k++) {
        cr_naive_normal *own = &out->classes[k];
        cr_shrunk shrunk = cr_shrink(&samples[k], &out->prior);
        own->mean = shrunk.mean;
        own->scatter = out->prior.variance + samples[k].scatter + shrunk.pull * shrunk.pull;
        own->posterior = (cr_wishart){1, samples[k].rows, samples[k].rows, log(own->scatter)};
        own->density = cr_wishart_density(&own->posterior);
    }
    return CREDO_OK;
}

/* Cells are in the order of their levels, so the baseline is the first that has rows. */
static int32_t baseline_cell(const cr_naive_classes *classes, size_t segment) {
    for (int32_t cell = 0; (size_t)cell < cr_design_cells(classes->design, segment); cell++)
        for (size_t k = 0; k < classes->count; k++)
            if (cr_marginals_weight(classes->marginals, classes->first + (int32_t)k, segment,
                                    cell) > 0)
                return cell;
    return CR_GAP;
}

static credo_status solve_factor(const cr_naive_classes *classes, const cr_layout *layout,
                                 const cr_term_columns *term, cr_arena *arena, cr_naive_factor *out,
                                 credo_error *err) {
    const cr_column *columns = layout->columns + term->first;
    if (columns->value != 0 || term->n_margins)
        return cr_fail(err, CREDO_EARG,
                       "naive Bayes takes its terms as independent, so it cannot use the "
                       "interaction '%.200s'; remove it, or use --family logistic",
                       term->name);
    size_t skipped = term->baseline != NULL, n_levels = skipped + term->count;
    *out = (cr_naive_factor){term, n_levels, CR_NEW(arena, double, n_levels * classes->count),
                             CR_NEW(arena, double, classes->count),
                             CR_NEW(arena, double, n_levels * classes->count)};
    if (arena->failed) return cr_no_memory(err);
    int32_t baseline = skipped ? baseline_cell(classes, columns->segment) : CR_GAP;
    for (size_t k = 0; k < classes->count; k++) {
        double *counts = out->counts + k * n_levels;
        for (size_t level = 0; level < n_levels; level++) {
            int32_t cell = level < skipped ? baseline : columns[level - skipped].cell;
            double weight = cr_marginals_weight(classes->marginals, classes->first + (int32_t)k,
                                                columns->segment, cell);
            out->totals[k] += counts[level] = weight / classes->mean_weight + CR_PRIOR_COUNT;
        }
        for (size_t level = 0; level < n_levels; level++)
            out->log_probabilities[k * n_levels + level] = log(counts[level] / out->totals[k]);
    }
    return CREDO_OK;
}

credo_status cr_naive_solve(const cr_naive_classes *classes, const cr_layout *layout,
                            cr_arena *arena, cr_naive *out, credo_error *err) {
    *out = (cr_naive){layout, classes->count, CR_NEW(arena, cr_naive_column, layout->n_dense),
                      CR_NEW(arena, cr_naive_factor, layout->n_sparse)};
    cr_class_sample *samples = CR_NEW(arena, cr_class_sample, classes->count);
    if (arena->failed) return cr_no_memory(err);
    for (size_t i = 0; i < layout->n_dense; i++) {
        size_t j = layout->dense[i];
        CR_TRY(solve_column(classes, layout->columns[j].value - 1, layout->names[j], samples, arena,
                            &out->columns[i], err));
    }
    for (size_t i = 0; i < layout->n_sparse; i++)
        CR_TRY(solve_factor(classes, layout, &layout->terms[layout->sparse_terms[i]], arena,
                            &out->factors[i], err));
    return CREDO_OK;
}

/* The place of a row's level in a factor's tables for class k; false for a gap. */
static bool find_level(const cr_naive_factor *factor, const cr_sparse_entry *entry, size_t row,
                       size_t k, size_t *place) {
    int32_t column = entry->columns[row];
    size_t skipped = factor->n_levels - factor->term->count;
    *place = k * factor->n_levels +
             (column == CR_GAP ? 0 : (size_t)column - factor->term->first + skipped);
    return !isnan(cr_at(entry->values, row));
}

void cr_naive_score(const cr_naive *fit, const cr_logistic_kernels *kernels, const cr_rows *rows,
                    size_t k, double *scratch, double *scores) {
    size_t count = rows->rows, place;
    for (size_t row = 0; row < count; row++) scores[row] = 0;
    for (size_t i = 0; i < fit->layout->n_dense; i++) {
        if (!fit->columns[i].classes) continue;
        const cr_naive_normal *own = &fit->columns[i].classes[k];
        const cr_view values = rows->dense[i];
        double mean = own->mean, unit = 1 / sqrt(own->scatter);
        for (size_t row = 0; row < count; row++) {
            double distance = (cr_at(values, row) - mean) * unit;
            scratch[row] = distance * distance;
        }
        kernels->add_log_t(count, scratch, &own->density, scores);
    }
    for (size_t i = 0; i < fit->layout->n_sparse; i++)
        for (size_t row = 0; row < count; row++)
            if (find_level(&fit->factors[i], &rows->sparse[i], row, k, &place))
                scores[row] += fit->factors[i].log_probabilities[place];
}

double cr_naive_leave_out(const cr_naive *fit, const cr_rows *rows, size_t row, size_t k,
                          double weight) {
    double score = 0;
    for (size_t i = 0; i < fit->layout->n_dense; i++) {
        double value = cr_at(rows->dense[i], row);
        if (!fit->columns[i].classes || isnan(value)) continue;
        const cr_naive_normal *own = &fit->columns[i].classes[k];
        double gap = value - own->mean;
        cr_left_out left = cr_wishart_without(&own->posterior, weight, gap * gap / own->scatter);
        cr_t_density density = cr_wishart_density(&left.posterior);
        score += cr_log_t(&density, left.distance2);
    }
    for (size_t i = 0, place; i < fit->layout->n_sparse; i++) {
        const cr_naive_factor *factor = &fit->factors[i];
        if (!find_level(factor, &rows->sparse[i], row, k, &place)) continue;
        double removed = fmin(weight, factor->counts[place] - CR_PRIOR_COUNT);
        score += log((factor->counts[place] - removed) / (factor->totals[k] - removed));
    }
    return score;
}
