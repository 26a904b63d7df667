#include "infer/classify/classes.h"

#include "base/error.h"
#include "kernels/precise.h"

#include <string.h>

void cr_scale_moments(cr_moments *moments, double factor) {
    if (factor == 1) return;
    cr_dd rows = cr_dd_mul(cr_precise_rows(moments), cr_dd_of(factor));
    moments->rows = rows.hi;
    moments->rows_rest = rows.lo;
    for (size_t i = 0, size = cr_scatter_size(moments); i < size; i++)
        moments->scatter[i] = cr_dd_mul(moments->scatter[i], cr_dd_of(factor));
}

static credo_status empty_moments(size_t p, const cr_pattern *pattern, cr_arena *arena,
                                  cr_moments *out, credo_error *err) {
    *out = (cr_moments){.p = p, .mean_weight = 1, .pattern = pattern};
    return cr_moments_allocate(out, arena, err);
}

credo_status cr_class_moments(const cr_summary *summary, int32_t first, size_t count,
                              const cr_layout *layout, const cr_pattern *pattern, cr_arena *arena,
                              cr_moments **out, credo_error *err) {
    cr_moments *classes = *out = CR_NEW(arena, cr_moments, count);
    if (!classes) return cr_no_memory(err);
    double rows = 0, weight = 0;
    for (size_t k = 0; k < count; k++) {
        int32_t part = first + (int32_t)k;
        /* A class may have been forgotten altogether. */
        CR_TRY(
            cr_summary_rows(summary, part) > 1e-200
                ? cr_summary_moments(summary, part, layout, false, pattern, arena, &classes[k], err)
                : empty_moments(layout->p, pattern, arena, &classes[k], err));
        rows += classes[k].rows;
        weight += classes[k].rows * classes[k].mean_weight;
    }
    if (!(weight > 0))
        return cr_fail(err, CREDO_ESINGULAR, "every row has been forgotten; use a larger --forget");
    for (size_t k = 0; k < count; k++) {
        cr_scale_moments(&classes[k], classes[k].mean_weight / (weight / rows));
        classes[k].mean_weight = weight / rows;
    }
    return CREDO_OK;
}

credo_status cr_pool_classes(const cr_moments *classes, const double *outcomes, size_t count,
                             cr_arena *arena, cr_moments *out, credo_error *err) {
    size_t p = classes->p;
    cr_dd *mean = CR_NEW(arena, cr_dd, p + 1);
    if (!mean) return cr_no_memory(err);
    CR_TRY(empty_moments(p, classes->pattern, arena, out, err));
    out->mean_weight = classes->mean_weight;
    const cr_precise_kernels *kernels = CR_PICK(cr_precise, cr_isa_in_use());
    for (size_t k = 0; k < count; k++) {
        const cr_moments *added = &classes[k];
        if (added->rows == 0) continue;
        memcpy(mean, added->mean, p * sizeof *mean);
        mean[p] = cr_dd_of(outcomes[k]);
        kernels->add_multiple(cr_scatter_size(out), cr_dd_of(1), added->scatter, out->scatter);
        cr_moments_join(out, cr_precise_rows(added), mean);
    }
    return CREDO_OK;
}
