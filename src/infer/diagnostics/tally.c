#include "infer/diagnostics/tally.h"

#include <float.h>

/* How far sums over the same rows may differ, relative to their size. */
static const double AGREEMENT = 1e-9;

static size_t level_count(const cr_layout *layout) {
    return layout->n_sparse ? layout->p + layout->n_sparse : 0;
}

cr_residual_tally cr_residual_tally_create(const cr_subject *subject, cr_arena *arena) {
    size_t levels = level_count(subject->layout);
    return (cr_residual_tally){.powers = CR_NEW(arena, cr_power_sums, subject->n_probes),
                               .levels = levels ? CR_NEW(arena, cr_level_sums, levels) : NULL};
}

static void add_levels(const cr_rows *rows, size_t first, const cr_check_slice *slice,
                       cr_level_sums *levels) {
    for (size_t k = 0; k < rows->layout->n_sparse; k++) {
        const int32_t *columns = rows->sparse[k].columns + first;
        size_t baseline = rows->layout->p + k;
        for (size_t i = 0; i < slice->rows; i++) {
            cr_level_sums *level = &levels[columns[i] == CR_GAP ? baseline : (size_t)columns[i]];
            level->scored += slice->scored[i];
            level->size += slice->size[i];
        }
    }
}

/* Notes that the run goes on with rows whose standardised errors begin and end so. */
static void extend(cr_residual_tally *tally, double first, double last) {
    if (tally->sums.rows == 0) tally->first = first;
    tally->sums.neighbours += tally->last * first;
    tally->last = last;
}

void cr_residual_tally_add(const cr_subject *subject, const cr_rows *rows, size_t first,
                           const cr_check_slice *slice, cr_residual_tally *tally) {
    const cr_residual_kernels *kernels = subject->kernels;
    size_t fitted = cr_fitted_probe(subject);
    extend(tally, slice->standardised[0], slice->standardised[slice->rows - 1]);
    kernels->add(&subject->downdate, slice, &tally->sums);
    tally->most_t2 = fmax(tally->most_t2, kernels->largest(slice, slice->t2));
    tally->most_standardised =
        fmax(tally->most_standardised, kernels->largest(slice, slice->standardised));
    for (size_t k = 0; k < subject->n_probes; k++) {
        cr_view view = {k == fitted ? slice->mean : slice->response, 1};
        if (k < fitted) {
            view = rows->dense[k];
            view.data += (ptrdiff_t)first * view.stride;
        }
        kernels->add_powers(slice, view, subject->probes[k].centre, subject->probes[k].factor,
                            &tally->powers[k]);
    }
    add_levels(rows, first, slice, tally->levels);
}

static void drain_doubles(void *total, void *next, size_t size) {
    double *restrict to = total, *restrict from = next;
    for (size_t i = 0; i < size / sizeof(double); i++) {
        to[i] += from[i];
        from[i] = 0;
    }
}

void cr_residual_tally_drain(const cr_subject *subject, cr_residual_tally *total,
                             cr_residual_tally *next) {
    extend(total, next->first, next->last);
    total->most_t2 = fmax(total->most_t2, next->most_t2);
    total->most_standardised = fmax(total->most_standardised, next->most_standardised);
    drain_doubles(&total->sums, &next->sums, sizeof total->sums);
    drain_doubles(total->powers, next->powers, subject->n_probes * sizeof *total->powers);
    drain_doubles(total->levels, next->levels,
                  level_count(subject->layout) * sizeof *total->levels);
    *next = (cr_residual_tally){.powers = next->powers, .levels = next->levels};
}

/* A standardised column has mean 0 and variance 1, but for the rounding of its centre. */
static bool is_standardised(cr_residual_probe probe, const cr_power_sums *sums, double rows) {
    double mean = sums->weight[1] / rows, variance = sums->weight[2] / rows - mean * mean;
    double allowed = AGREEMENT + DBL_EPSILON * fabs(probe.centre) * probe.factor;
    return probe.factor == 0 || (fabs(mean) <= allowed && fabs(variance - 1) <= allowed);
}

/* The sum of residual times response follows from the moments, and tests how rows are paired. */
static bool has_fitted_residuals(const cr_subject *subject, const cr_residual_tally *tally) {
    const cr_moments *m = subject->moments;
    const double *slopes = subject->posterior.curve.slopes;
    cr_residual_probe probe = subject->probes[subject->n_probes - 1];
    double scatter = cr_moment(m, m->p, m->p, true).hi, expected = scatter, size = sqrt(scatter);
    for (size_t j = 0; j < m->p; j++) {
        expected -= slopes[j] * cr_moment(m, m->p, j, true).hi;
        size += fabs(slopes[j]) * sqrt(cr_moment(m, j, j, true).hi);
    }
    const double *sums = tally->powers[subject->n_probes - 1].residual;
    double found =
        (sums[1] - sums[0] * m->mean[m->p].lo * probe.factor) * subject->downdate.noise_scale;
    double allowed =
        AGREEMENT * size * sqrt(m->rows) + 16 * DBL_EPSILON * fabs(probe.centre) * m->rows;
    if (probe.factor == 0)
        return fabs(sums[0]) * subject->downdate.noise_scale <= allowed || !subject->exact_fit;
    return fabs(found - expected * probe.factor) <= allowed;
}

bool cr_are_fitted_rows(const cr_subject *subject, const cr_residual_tally *tally,
                        const char **column) {
    const cr_layout *layout = subject->layout;
    double rows = subject->moments->rows;
    size_t response = subject->n_probes - 1;
    *column = NULL;
    if (!(fabs(tally->sums.rows - rows) <= AGREEMENT * rows) ||
        !(fabs(tally->powers[response].weight[0] - rows) <= AGREEMENT * rows) ||
        !is_standardised(subject->probes[response], &tally->powers[response], rows))
        return false;
    for (size_t k = 0; k < layout->n_dense && !*column; k++)
        if (!is_standardised(subject->probes[k], &tally->powers[k], rows))
            *column = layout->names[layout->dense[k]];
    return !*column && has_fitted_residuals(subject, tally);
}

void cr_scores_add(cr_scores *scores, const cr_subject *subject, const cr_residual_tally *tally) {
    const cr_residual_sums *sums = &tally->sums;
    scores->rows += sums->rows;
    if (cr_has_broken_down(subject, tally)) return;
    scores->predicted += sums->scored;
    scores->error2 += sums->error2;
    if (!subject->has_density || sums->scored == 0) return;
    double mean = sums->log_score / sums->scored, before = scores->scored;
    scores->elpd_scatter += fmax(sums->log_score2 - mean * sums->log_score, 0);
    mean -= log(subject->downdate.noise_scale);
    double gap = before > 0 ? mean - scores->elpd / before : 0;
    scores->scored += sums->scored;
    scores->elpd_scatter += gap * gap * before * sums->scored / scores->scored;
    scores->elpd += mean * sums->scored;
    for (size_t k = 0; k < CR_CHECK_LEVELS; k++) scores->covered[k] += sums->covered[k];
}
