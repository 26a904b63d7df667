/* The posterior covariance of the coefficients, as a table. */
#include "base/error.h"
#include "math/matrix.h"
#include "model/model.h"

#include <string.h>

static credo_status put_covariance(const credo_model *model, cr_arena *arena, credo_sink *to,
                                   credo_error *err) {
    const cr_layout *layout = model->groups->layout;
    double spread;
    const cr_curve *curve = model->family->curve(model->groups, &spread);
    size_t p = layout->p, skip = !layout->intercept, n = p + 1 - skip;
    double *root = CR_NEW(arena, double, (p + 1) * p), *product = CR_NEW(arena, double, n *n);
    cr_field *fields = CR_NEW(arena, cr_field, n + 1);
    cr_cells *cells = CR_NEW(arena, cr_cells, n + 1);
    cr_text *names = CR_NEW(arena, cr_text, n);
    if (arena->failed) return cr_no_memory(err);

    /* The intercept is level - centre . slopes. */
    cr_multiply(1, p, p, curve->centre, false, curve->root, false, root);
    for (size_t i = 0; i < p * p; i++) root[p + i] = -curve->root[i];
    cr_multiply(n, n, p, root + skip * p, false, root + skip * p, true, product);
    if (layout->intercept) product[0] += curve->level_scale2;
    for (size_t i = 0; i < n * n; i++)
        if (product[i] != 0) product[i] *= spread * spread;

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
