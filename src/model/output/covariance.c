/* The posterior covariance of the coefficients, as a table. */
#include "base/error.h"
#include "math/matrix.h"
#include "model/model.h"

#include <math.h>
#include <string.h>

/* The intercept is level - centre . slopes, so its row of the root is -root' centre. `work` holds
 * that row's bands, and then the dense part of all the rows. */
static void multiply_out(const cr_curve *curve, bool intercept, double *work, double *product) {
    size_t p = curve->p, width = cr_curve_width(curve), n = p + intercept;
    double *bands = work, *root = work + p, *first = root + !intercept * width;
    cr_multiply(1, width, p, curve->centre, false, curve->root, false, root);
    for (size_t i = 0; i < p * width; i++) root[width + i] = -curve->root[i];
    cr_multiply(n, n, width, first, false, first, true, product);
    for (size_t j = 0; j < p; j++) cr_curve_add_band(curve, j, -curve->centre[j], bands);
    if (intercept) product[0] += curve->level_scale2 + cr_dot(p, bands, bands);
    for (size_t i = 0; curve->bands && i < p; i++) {
        double *row = product + (i + intercept) * n;
        for (size_t j = 0; j < p; j++) row[j + intercept] += cr_curve_band_product(curve, i, j);
        cr_band band = cr_curve_band(curve, i);
        if (intercept)
            product[i + 1] = row[0] +=
                cr_dot(band.count, curve->root + band.at, bands + band.first);
    }
}

/* A mixture's curve has finite scales even where its tails leave a coefficient no variance. */
static void mark_unbounded(size_t n, const cr_estimate *estimates, double *product) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; isinf(estimates[i].sd) && j < n; j++)
            if (isinf(estimates[j].sd) && product[i * n + j] != 0) product[i * n + j] *= INFINITY;
}

static credo_status put_covariance(const credo_model *model, cr_arena *arena, credo_sink *to,
                                   credo_error *err) {
    const cr_layout *layout = model->groups->layout;
    double spread;
    const cr_curve *curve = model->family->curve(model->groups, &spread);
    size_t p = layout->p, skip = !layout->intercept, n = p + 1 - skip;
    double *work = CR_NEW(arena, double, p + (p + 1) * cr_curve_width(curve));
    double *product = CR_NEW(arena, double, n *n);
    cr_field *fields = CR_NEW(arena, cr_field, n + 1);
    cr_cells *cells = CR_NEW(arena, cr_cells, n + 1);
    cr_text *names = CR_NEW(arena, cr_text, n);
    cr_estimate *estimates = CR_NEW(arena, cr_estimate, p + 1);
    if (arena->failed) return cr_no_memory(err);

    multiply_out(curve, layout->intercept, work, product);
    for (size_t i = 0; i < n * n; i++)
        if (product[i] != 0) product[i] *= spread * spread;
    model->family->estimates(model->groups, 0.5, estimates);
    mark_unbounded(n, estimates + skip, product);

    fields[0] = (cr_field){"name", true};
    cells[0].texts = names;
    for (size_t j = 0; j < n; j++) {
        const char *name = cr_coefficient_name(layout, j + skip);
        fields[j + 1].name = name;
        if (strcmp(name, "name") == 0) fields[0].name = "(name)";
        names[j] = cr_as_text(name);
        cells[j + 1].numbers = (cr_view){product + j * n, 1};
    }
    return cr_sink_put(to, fields, cells, n + 1, n, err);
}

credo_status credo_covariance(const credo_model *model, credo_sink *to, credo_error *err) {
    CR_TRY(cr_require_solved(model, err));
    if (!model->family->curve)
        return cr_fail(err, CREDO_EARG, "the family '%s' has no coefficients", model->family->name);
    if (model->groups->name)
        return cr_fail(err, CREDO_EARG, "a model with groups has no single covariance; use sample");
    cr_arena arena = {0};
    credo_status status = put_covariance(model, &arena, to, err);
    cr_arena_free(&arena);
    return status;
}
