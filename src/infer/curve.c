/* The kernel takes the dense columns. A factor's columns are never expanded: their part of the
 * squared scale is looked up in the covariance, so a row costs the same for any number of levels.
 */
#include "infer/curve.h"

#include "base/error.h"
#include "base/sizes.h"
#include "kernels/quadratic.h"
#include "math/matrix.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A sum through the covariance that is below this share of its terms has cancelled too far. */
static const double CANCELLED = 1e-4;
static const double ONE = 1;

/* The slopes' scale matrix, where two columns can be in one row. With factors the kernel has one
 * more column, a constant that stands for their share of the centre. */
typedef struct {
    double *kernel_root;   /* The rows of the root for the kernel's columns. */
    double *kernel_own;    /* Their diagonal. */
    double *with_kernel;   /* p x the kernel's columns. */
    double *own;           /* p: the diagonal. */
    const double **across; /* across[i][j - run_end[i]], for j beyond the run of i. */
    size_t *run_end;       /* A run is one value in neighbouring cells, of which a row has one. */
    bool trusted;
} covariances;

struct cr_predictor {
    const cr_curve *curve;
    const cr_layout *layout;
    const cr_quadratic_kernels *kernels;
    cr_quadratic_form form;
    covariances sparse;
};

double cr_curve_coefficient_scale2(const cr_curve *curve, size_t coefficient, double *scratch) {
    size_t p = curve->p;
    const double *row = curve->root + (coefficient ? coefficient - 1 : 0) * p;
    if (coefficient) return cr_dot(p, row, row);
    memset(scratch, 0, p * sizeof *scratch);
    for (size_t j = 0; j < p; j++, row += p)
        for (size_t k = 0; k < p; k++) scratch[k] += curve->centre[j] * row[k];
    return curve->level_scale2 + cr_dot(p, scratch, scratch);
}

static const double *make_tiles(const double *root, size_t p, bool triangular, size_t width,
                                cr_arena *arena) {
    size_t padded = cr_round_up(p, width);
    double *tiles = CR_NEW(arena, double, triangular ? padded *(padded + width) / 2 : padded *p);
    double *to = tiles;
    for (size_t first = 0; tiles && first < p; first += width) {
        size_t columns = cr_smaller(p - first, width);
        for (size_t j = 0; j < (triangular ? first + columns : p); j++, to += width)
            memcpy(to, root + j * p + first, columns * sizeof *to);
    }
    return tiles;
}

static bool is_sparse(const cr_layout *layout, size_t column) {
    return layout->columns[column].segment != 0;
}

/* Factors the kernel columns' covariance as U U', which is Cholesky's R'R in reverse order. */
static void factor_kernel_part(cr_predictor *self, cr_arena *arena) {
    covariances *sparse = &self->sparse;
    size_t d = self->form.p, p = self->curve->p;
    double *product = CR_NEW(arena, double, d *d), *reversed = CR_NEW(arena, double, d *d);
    if (arena->failed) return;
    cr_multiply(d, d, p, sparse->kernel_root, false, sparse->kernel_root, true, product);
    for (size_t i = 0; i < d; i++) {
        double *diagonal = &product[i * d + i];
        sparse->kernel_own[i] = *diagonal;
        *diagonal = *diagonal * (1 + (double)d * DBL_EPSILON) + DBL_MIN; /* It may be singular. */
    }
    for (size_t i = 0; i < d * d; i++) reversed[i] = product[d * d - 1 - i];
    sparse->trusted = cr_cholesky(d, reversed) == d;
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k < d; k++) product[j * d + k] = reversed[(d - 1 - k) * d + d - 1 - j];
    self->form.triangular = true;
    self->form.tiles = make_tiles(product, d, true, self->kernels->tile_width, arena);
}

static void multiply_runs(cr_predictor *self, cr_arena *arena) {
    const cr_column *columns = self->layout->columns;
    const double *root = self->curve->root;
    size_t p = self->curve->p;
    for (size_t first = 0, end = 0; first < p; first = end) {
        end = first + 1;
        while (end < p && columns[end].segment == columns[first].segment &&
               columns[end].value == columns[first].value)
            end++;
        if (!is_sparse(self->layout, first)) continue;
        double *block = CR_NEW(arena, double, (end - first) * (p - end));
        if (!block) return;
        cr_multiply(end - first, p - end, p, root + first * p, false, root + end * p, true, block);
        for (size_t j = first; j < end; j++) {
            self->sparse.own[j] = cr_dot(p, root + j * p, root + j * p);
            self->sparse.across[j] = block + (j - first) * (p - end);
            self->sparse.run_end[j] = end;
        }
    }
}

static void prepare_covariances(cr_predictor *self, cr_arena *arena) {
    const cr_curve *curve = self->curve;
    size_t p = curve->p, d = self->form.p;
    self->sparse = (covariances){.kernel_root = CR_NEW(arena, double, d *p),
                                 .kernel_own = CR_NEW(arena, double, d),
                                 .with_kernel = CR_NEW(arena, double, p *d),
                                 .own = CR_NEW(arena, double, p),
                                 .across = CR_NEW(arena, const double *, p),
                                 .run_end = CR_NEW(arena, size_t, p)};
    if (arena->failed) return;
    double *rows = self->sparse.kernel_root;
    for (size_t i = 0; i + 1 < d; i++)
        memcpy(rows + i * p, curve->root + self->layout->dense[i] * p, p * sizeof *rows);
    for (size_t j = 0; j < p; j++)
        if (is_sparse(self->layout, j))
            cr_add_multiple(p, -curve->centre[j], curve->root + j * p, rows + (d - 1) * p);
    cr_multiply(p, d, p, curve->root, false, rows, true, self->sparse.with_kernel);
    factor_kernel_part(self, arena);
    multiply_runs(self, arena);
}

static void gather_dense(cr_predictor *self, cr_arena *arena) {
    const cr_layout *layout = self->layout;
    size_t d = layout->n_dense + 1;
    double *centre = CR_NEW(arena, double, d), *slopes = CR_NEW(arena, double, d);
    if (arena->failed) return;
    for (size_t i = 0; i < layout->n_dense; i++) {
        centre[i] = self->curve->centre[layout->dense[i]];
        slopes[i] = self->curve->slopes[layout->dense[i]];
    }
    for (size_t j = 0; j < layout->p; j++)
        if (is_sparse(layout, j)) slopes[d - 1] -= self->curve->centre[j] * self->curve->slopes[j];
    self->form = (cr_quadratic_form){.p = d, .centre = centre, .slopes = slopes};
}

credo_status cr_predictor_create(const cr_curve *curve, const cr_layout *layout, bool scales,
                                 cr_arena *arena, const cr_predictor **out, credo_error *err) {
    cr_predictor *self = CR_NEW(arena, cr_predictor, 1);
    if (!self) return cr_no_memory(err);
    *self =
        (cr_predictor){.curve = curve,
                       .layout = layout,
                       .kernels = CR_PICK(cr_quadratic, cr_isa_in_use()),
                       .form = {curve->p, curve->centre, curve->slopes, NULL, curve->triangular}};
    if (layout->n_dense < layout->p) {
        gather_dense(self, arena);
        if (scales && !arena->failed) prepare_covariances(self, arena);
    } else if (scales) {
        self->form.tiles =
            make_tiles(curve->root, curve->p, curve->triangular, self->kernels->tile_width, arena);
    }
    *out = self;
    return arena->failed ? cr_no_memory(err) : CREDO_OK;
}

enum { ALIGNMENT_DOUBLES = 8, VIEW_DOUBLES = sizeof(cr_view) / sizeof(double) };

size_t cr_predictor_scratch(const cr_predictor *predictor) {
    size_t d = predictor->form.p;
    return ALIGNMENT_DOUBLES + d * (predictor->kernels->panel_rows + VIEW_DOUBLES + 1) +
           predictor->curve->p;
}

/* |root' (x - centre)|^2 as it is written, in O(p) for each of the row's columns. */
static double direct_scale2(const cr_predictor *self, const cr_rows *rows, size_t row,
                            const double *distances, double *sum) {
    size_t p = self->curve->p;
    memset(sum, 0, p * sizeof *sum);
    for (size_t i = 0; i < self->form.p; i++)
        cr_add_multiple(p, distances[i], self->sparse.kernel_root + i * p, sum);
    for (size_t i = 0; i < self->layout->n_sparse; i++) {
        int32_t column = rows->sparse[i].columns[row];
        if (column != CR_GAP)
            cr_add_multiple(p, cr_at(rows->sparse[i].values, row),
                            self->curve->root + (size_t)column * p, sum);
    }
    return cr_dot(p, sum, sum);
}

static double covariance(const covariances *sparse, size_t a, size_t b) {
    size_t low = cr_smaller(a, b), high = cr_larger(a, b);
    return sparse->across[low][high - sparse->run_end[low]];
}

static double with_factors(const cr_predictor *self, const cr_rows *rows, size_t row,
                           const cr_view *views, double total, double *scratch) {
    const covariances *sparse = &self->sparse;
    size_t d = self->form.p;
    double size = 0;
    for (size_t i = 0; i < d; i++) {
        scratch[i] = cr_at(views[i], row) - self->form.centre[i];
        size += scratch[i] * scratch[i] * sparse->kernel_own[i];
    }
    for (size_t i = 0; i < self->layout->n_sparse; i++) {
        if (rows->sparse[i].columns[row] == CR_GAP) continue;
        size_t column = (size_t)rows->sparse[i].columns[row];
        double value = cr_at(rows->sparse[i].values, row),
               own = value * value * sparse->own[column];
        double shared = cr_dot(d, scratch, sparse->with_kernel + column * d);
        for (size_t k = 0; k < i; k++)
            if (rows->sparse[k].columns[row] != CR_GAP)
                shared += cr_at(rows->sparse[k].values, row) *
                          covariance(sparse, column, (size_t)rows->sparse[k].columns[row]);
        total += own + 2 * value * shared;
        size += own;
    }
    if (sparse->trusted && total + self->curve->level_scale2 >= CANCELLED * size) return total;
    return direct_scale2(self, rows, row, scratch, scratch + d);
}

void cr_predictor_run(const cr_predictor *predictor, const cr_rows *rows, double *scratch,
                      double *mean, double *scale2) {
    const cr_curve *curve = predictor->curve;
    const cr_layout *layout = predictor->layout;
    const cr_quadratic_form *form = &predictor->form;
    double *panel = scratch + -((uintptr_t)scratch / sizeof *scratch) % ALIGNMENT_DOUBLES;
    if (layout->n_dense == layout->p) {
        predictor->kernels->evaluate(form, rows->dense, rows->rows, curve->level,
                                     curve->level_scale2, panel, mean, scale2);
        return;
    }
    double *rest = panel + form->p * predictor->kernels->panel_rows;
    cr_view *views = (cr_view *)rest;
    for (size_t i = 0; i < layout->n_dense; i++) views[i] = rows->dense[i];
    views[layout->n_dense] = (cr_view){&ONE, 0};
    predictor->kernels->evaluate(form, views, rows->rows, curve->level, 0, panel, mean, scale2);
    for (size_t i = 0; i < layout->n_sparse; i++) {
        const cr_sparse_entry *entry = &rows->sparse[i];
        for (size_t row = 0; row < rows->rows; row++) {
            int32_t column = entry->columns[row];
            mean[row] += cr_at(entry->values, row) * (column == CR_GAP ? 0 : curve->slopes[column]);
        }
    }
    for (size_t row = 0; scale2 && row < rows->rows; row++)
        scale2[row] = curve->level_scale2 + with_factors(predictor, rows, row, views, scale2[row],
                                                         rest + form->p * VIEW_DOUBLES);
}
