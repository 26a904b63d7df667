/* The kernel takes the dense columns. A factor's columns are never expanded: their part of the
 * squared scale is looked up in the covariance, so a row costs the same for any number of levels.
 */
#include "infer/predictor.h"

#include "base/error.h"
#include "base/sizes.h"
#include "kernels/quadratic.h"
#include "math/matrix.h"
#include "summary/pattern.h"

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
    const double **across; /* across[i][j - run_end[i]], for j beyond the run of i; or NULL. */
    size_t *run_end;       /* A run is one value in neighbouring cells, of which a row has one. */
    bool trusted;
} covariances;

struct cr_predictor {
    const cr_curve *curve;
    const cr_layout *layout;
    const cr_quadratic_kernels *kernels;
    cr_quadratic_form form;
    covariances sparse;
    size_t width;         /* Of the root's dense part. */
    double *band_centre;  /* The bands' part of root' centre, */
    double centre_scale2; /* and its square, with that of the level. */
};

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
    size_t d = self->form.p;
    double *product = CR_NEW(arena, double, d *d), *reversed = CR_NEW(arena, double, d *d);
    if (arena->failed) return;
    cr_multiply(d, d, self->width, sparse->kernel_root, false, sparse->kernel_root, true, product);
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

/* A run whose table would be larger than the root goes without. */
static void multiply_runs(cr_predictor *self, cr_arena *arena) {
    const cr_column *columns = self->layout->columns;
    const double *root = self->curve->root;
    size_t p = self->curve->p, width = self->width;
    for (size_t first = 0, end = 0; first < p; first = end) {
        end = first + 1;
        while (end < p && columns[end].segment == columns[first].segment &&
               columns[end].value == columns[first].value)
            end++;
        if (!is_sparse(self->layout, first)) continue;
        for (size_t j = first; j < end; j++)
            self->sparse.own[j] = cr_dot(width, root + j * width, root + j * width);
        if ((end - first) * (p - end) > p * width) continue;
        double *block = CR_NEW(arena, double, (end - first) * (p - end));
        if (!block) return;
        cr_multiply(end - first, p - end, width, root + first * width, false, root + end * width,
                    true, block);
        for (size_t j = first; j < end; j++) {
            self->sparse.across[j] = block + (j - first) * (p - end);
            self->sparse.run_end[j] = end;
        }
    }
}

/* The centre is the kernel's last column. */
static void add_bands(cr_predictor *self) {
    const cr_curve *curve = self->curve;
    for (size_t j = 0, d = self->form.p; j < curve->p; j++) {
        cr_band band = cr_curve_band(curve, j);
        self->sparse.own[j] += cr_curve_band_product(curve, j, j);
        self->sparse.with_kernel[j * d + d - 1] -=
            cr_dot(band.count, curve->root + band.at, self->band_centre + band.first);
    }
}

static void prepare_covariances(cr_predictor *self, cr_arena *arena) {
    const cr_curve *curve = self->curve;
    size_t p = curve->p, d = self->form.p, width = self->width;
    self->sparse = (covariances){.kernel_root = CR_NEW(arena, double, d *width),
                                 .kernel_own = CR_NEW(arena, double, d),
                                 .with_kernel = CR_NEW(arena, double, p *d),
                                 .own = CR_NEW(arena, double, p),
                                 .across = CR_NEW(arena, const double *, p),
                                 .run_end = CR_NEW(arena, size_t, p)};
    self->band_centre = CR_NEW(arena, double, p);
    if (arena->failed) return;
    double *rows = self->sparse.kernel_root;
    for (size_t i = 0; i + 1 < d; i++)
        memcpy(rows + i * width, curve->root + self->layout->dense[i] * width,
               width * sizeof *rows);
    for (size_t j = 0; j < p; j++) {
        if (!is_sparse(self->layout, j)) continue;
        cr_add_multiple(width, -curve->centre[j], curve->root + j * width, rows + (d - 1) * width);
        cr_curve_add_band(curve, j, curve->centre[j], self->band_centre);
    }
    self->centre_scale2 = curve->level_scale2 + cr_dot(p, self->band_centre, self->band_centre);
    cr_multiply(p, d, width, curve->root, false, rows, true, self->sparse.with_kernel);
    factor_kernel_part(self, arena);
    multiply_runs(self, arena);
    if (curve->bands) add_bands(self);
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
                       .form = {curve->p, curve->centre, curve->slopes, NULL, curve->triangular},
                       .width = cr_curve_width(curve)};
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
           cr_larger(predictor->curve->p, predictor->width);
}

/* The dense part of |root' (x - centre)|^2 as it is written. */
static double direct_scale2(const cr_predictor *self, const cr_rows *rows, size_t row,
                            const double *distances, double *sum) {
    size_t width = self->width;
    memset(sum, 0, width * sizeof *sum);
    for (size_t i = 0; i < self->form.p; i++)
        cr_add_multiple(width, distances[i], self->sparse.kernel_root + i * width, sum);
    for (size_t i = 0; i < self->layout->n_sparse; i++) {
        int32_t column = rows->sparse[i].columns[row];
        if (column != CR_GAP)
            cr_add_multiple(width, cr_at(rows->sparse[i].values, row),
                            self->curve->root + (size_t)column * width, sum);
    }
    return cr_dot(width, sum, sum);
}

static double covariance(const cr_predictor *self, size_t a, size_t b) {
    const covariances *sparse = &self->sparse;
    size_t low = cr_smaller(a, b), high = cr_larger(a, b), width = self->width;
    double bands = self->curve->bands ? cr_curve_band_product(self->curve, a, b) : 0;
    if (sparse->across[low]) return bands + sparse->across[low][high - sparse->run_end[low]];
    return bands + cr_dot(width, self->curve->root + a * width, self->curve->root + b * width);
}

/* What the bands add to the square at a row, beyond that of the centre. A row is in one block, and
 * its bands all end where that does. */
static double with_bands(const cr_predictor *self, const cr_rows *rows, size_t row) {
    const cr_curve *curve = self->curve;
    double back[CR_WIDEST_BLOCK], total = 0; /* The row times the bands, from their end. */
    size_t count = 0, end = 0;
    for (size_t i = 0; i < self->layout->n_sparse; i++) {
        int32_t column = rows->sparse[i].columns[row];
        if (column == CR_GAP) continue;
        cr_band band = cr_curve_band(curve, (size_t)column);
        double value = cr_at(rows->sparse[i].values, row);
        if (band.count) end = band.first + band.count;
        for (size_t k = 0; k < band.count; k++)
            back[k] = (k < count ? back[k] : 0) + value * curve->root[band.at + band.count - 1 - k];
        count = cr_larger(count, band.count);
    }
    for (size_t k = 0; k < count; k++)
        total += back[k] * (back[k] - 2 * self->band_centre[end - 1 - k]);
    return total;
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
                          covariance(self, column, (size_t)rows->sparse[k].columns[row]);
        total += own + 2 * value * shared;
        size += own;
    }
    total += self->centre_scale2;
    if (sparse->trusted && total >= CANCELLED * size) return total;
    return self->centre_scale2 + (self->curve->bands ? with_bands(self, rows, row) : 0) +
           direct_scale2(self, rows, row, scratch, scratch + d);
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
        scale2[row] =
            with_factors(predictor, rows, row, views, scale2[row], rest + form->p * VIEW_DOUBLES);
}
