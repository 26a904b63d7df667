#include "infer/classify/classes.h"

#include "base/error.h"
#include "kernels/precise.h"

static size_t scatter_size(size_t p) { return cr_packed(p, p) + 1; }

void cr_scale_moments(cr_moments *moments, double factor) {
    if (factor == 1) return;
    moments->rows *= factor;
    for (size_t i = 0; i < scatter_size(moments->p); i++)
        moments->scatter[i] = cr_dd_mul(moments->scatter[i], cr_dd_of(factor));
}

static credo_status empty_moments(size_t p, cr_arena *arena, cr_moments *out, credo_error *err) {
    *out = (cr_moments){.p = p,
                        .mean_weight = 1,
                        .mean = CR_NEW(arena, cr_dd, p + 1),
                        .scatter = CR_NEW(arena, cr_dd, scatter_size(p))};
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

credo_status cr_class_moments(const cr_summary *summary, int32_t first, size_t count,
                              const cr_layout *layout, cr_arena *arena, cr_moments **out,
                              credo_error *err) {
    cr_moments *classes = *out = CR_NEW(arena, cr_moments, count);
    if (!classes) return cr_no_memory(err);
    double rows = 0, weight = 0;
    for (size_t k = 0; k < count; k++) {
        int32_t part = first + (int32_t)k;
        /* A class may have been forgotten altogether. */
        CR_TRY(cr_summary_rows(summary, part) > 1e-200
                   ? cr_summary_moments(summary, part, layout, false, arena, &classes[k], err)
                   : empty_moments(layout->p, arena, &classes[k], err));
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
    cr_dd *gap = CR_NEW(arena, cr_dd, p + 1);
    CR_TRY(empty_moments(p, arena, out, err));
    out->mean_weight = classes->mean_weight;
    const cr_precise_kernels *kernels = CR_PICK(cr_precise, cr_isa_in_use());
    cr_dd rows = {0};
    for (size_t k = 0; k < count; k++) {
        const cr_moments *added = &classes[k];
        if (added->rows == 0) continue;
        cr_dd both = cr_dd_add(rows, cr_dd_of(added->rows));
        cr_dd share = cr_dd_div(cr_dd_of(added->rows), both), between = cr_dd_mul(share, rows);
        for (size_t i = 0; i <= p; i++) {
            gap[i] = cr_dd_sub(i < p ? added->mean[i] : cr_dd_of(outcomes[k]), out->mean[i]);
            out->mean[i] = cr_dd_add(out->mean[i], cr_dd_mul(share, gap[i]));
            size_t at = cr_packed(i, 0);
            kernels->add_multiple(i + 1, cr_dd_of(1), added->scatter + at, out->scatter + at);
            kernels->add_multiple(i + 1, cr_dd_mul(between, gap[i]), gap, out->scatter + at);
        }
        rows = both;
    }
    out->rows = rows.hi;
    return CREDO_OK;
}
