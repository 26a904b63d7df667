#include "math/quadrature.h"

#include "base/error.h"
#include "base/memory.h"
#include "math/matrix.h"

#include <math.h>

/* Clenshaw-Curtis, from the end of a panel to its middle. The rule includes its ends, so a peak
 * lies in a panel that holds the highest node, and that panel is split until the peak shows. */
static const double NODES[] = {1,
                               0.98078528040323045,
                               0.92387953251128676,
                               0.83146961230254524,
                               0.70710678118654752,
                               0.55557023301960222,
                               0.38268343236508977,
                               0.19509032201612827,
                               0};
static const double WEIGHTS[] = {0.0039215686274509804, 0.03736870283720561, 0.075482331543151834,
                                 0.10890555258189093,   0.13895646836823307, 0.1631726642817033,
                                 0.18147378423649336,   0.19251386461292565, 0.19641012582189053};
enum { LAST = CR_PANEL_NODES - 1, MIDDLE = LAST / 2 };

typedef struct {
    const cr_integrand *f;
    double *at_nodes, *values, *errors; /* Logs: a row of f->count for each node or panel. */
    size_t count;
    double low[CR_MOST_PANELS], high[CR_MOST_PANELS];
} panels;

static double node(int k) { return k <= MIDDLE ? -NODES[k] : NODES[LAST - k]; }

double cr_log_total(const double *x, size_t count, size_t stride) {
    double top = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        if (!(x[i * stride] <= top) && !isnan(top)) top = x[i * stride];
    if (!isfinite(top)) return top;
    for (size_t i = 0; i < count; i++) sum += exp(x[i * stride] - top);
    return top + log(sum);
}

/* The error is gauged by the last two Chebyshev coefficients. */
static void sum_panel(const double *logs, size_t stride, double half, double *value,
                      double *error) {
    double top = -INFINITY, sum = 0, even = 0, odd = 0;
    for (int k = 0; k <= LAST; k++) top = logs[k * stride] > top ? logs[k * stride] : top;
    *value = *error = top;
    if (top == -INFINITY) return;
    for (int k = 0; k <= LAST; k++) {
        double drop = logs[k * stride] - top, y = drop < -50 ? 0 : exp(drop);
        double alternating = (k % 2 ? -y : y) * (k % LAST ? 1 : 0.5) / MIDDLE;
        sum += WEIGHTS[k <= MIDDLE ? k : LAST - k] * y;
        even += alternating / 2;
        odd += alternating * node(k);
    }
    *value += log(half * sum);
    *error += log(half * (fabs(even) + fabs(odd)));
}

static bool set_panel(panels *all, size_t index, double low, double high) {
    if (index == CR_MOST_PANELS) return false;
    const cr_integrand *f = all->f;
    double half = (high - low) / 2;
    for (int k = 0; k <= LAST; k++)
        f->logs(low + half + half * node(k), f->context, all->at_nodes + k * f->count);
    for (size_t i = 0, at = index * f->count; i < f->count; i++, at++)
        sum_panel(all->at_nodes + i, f->count, half, &all->values[at], &all->errors[at]);
    all->low[index] = low;
    all->high[index] = high;
    all->count += index == all->count;
    return true;
}

static bool lay_panels(panels *all, double from, double end) {
    double reach = fabs(end - from), step = copysign(1, end - from);
    for (double near = 0, far = 3 * all->f->scale; near < reach;) {
        if (1.5 * far > reach) far = reach;
        double one = from + step * near, other = from + step * far;
        if (!set_panel(all, all->count, fmin(one, other), fmax(one, other))) return false;
        near = far;
        far *= 2.5;
    }
    return true;
}

static bool is_rough(const panels *all, size_t index, const double *totals) {
    const cr_integrand *f = all->f;
    double allowed = log(f->tolerance);
    if (all->high[index] - all->low[index] < f->finest) return false;
    for (size_t i = 0; i < f->count; i++)
        if (all->errors[index * f->count + i] > totals[i] + allowed) return true;
    return false;
}

static bool refine(panels *all, double *totals) {
    for (size_t before = 0; before < all->count;) {
        before = all->count;
        for (size_t i = 0; i < all->f->count; i++)
            totals[i] = cr_log_total(all->values + i, all->count, all->f->count);
        for (size_t index = 0; index < before; index++) {
            if (!is_rough(all, index, totals)) continue;
            double low = all->low[index], high = all->high[index], middle = (low + high) / 2;
            if (!set_panel(all, all->count, middle, high)) return false;
            set_panel(all, index, low, middle);
        }
    }
    return true;
}

void cr_log_integrals(const cr_integrand *integrand, double *scratch, double *out) {
    panels all;
    all.f = integrand;
    all.count = 0;
    all.at_nodes = scratch;
    all.values = scratch + CR_PANEL_NODES * integrand->count;
    all.errors = all.values + CR_MOST_PANELS * integrand->count;
    for (size_t i = 0; i < integrand->count; i++) out[i] = -INFINITY;
    if (integrand->low >= integrand->high) return;
    double from = fmin(integrand->high, fmax(integrand->low, integrand->centre));
    if (lay_panels(&all, from, integrand->low) && lay_panels(&all, from, integrand->high) &&
        refine(&all, out))
        return;
    for (size_t i = 0; i < integrand->count; i++) out[i] = NAN;
}

/* Lanczos's recurrence builds the Jacobi matrix of the points' orthogonal polynomials. Its
 * eigenvalues are the nodes (Golub and Welsch 1969). */
credo_status cr_gauss_rule_for(const double *points, const double *weights, size_t count,
                               size_t wanted, cr_gauss_rule *out, credo_error *err) {
    size_t n = wanted < (count + 1) / 2 ? wanted : (count + 1) / 2;
    double jacobi[CR_MOST_GAUSS_NODES * CR_MOST_GAUSS_NODES] = {0}, total = 0, link = 0;
    cr_arena arena = {0};
    double *now = CR_NEW(&arena, double, count), *before = CR_NEW(&arena, double, count);
    if (arena.failed) {
        cr_arena_free(&arena);
        return cr_no_memory(err);
    }
    for (size_t i = 0; i < count; i++) total += weights[i];
    for (size_t i = 0; i < count; i++) now[i] = sqrt(weights[i] / total);
    for (size_t k = 0; k < n; k++) {
        double *diagonal = &jacobi[k * n + k];
        if (k) diagonal[-1] = jacobi[(k - 1) * n + k] = link;
        for (size_t i = 0; i < count; i++) *diagonal += points[i] * now[i] * now[i];
        for (size_t i = 0; i < count; i++) {
            double next = (points[i] - *diagonal) * now[i] - link * before[i];
            before[i] = now[i];
            now[i] = next;
        }
        link = sqrt(cr_dot(count, now, now));
        for (size_t i = 0; i < count; i++) now[i] /= link;
    }
    cr_arena_free(&arena);
    out->count = n;
    double vectors[CR_MOST_GAUSS_NODES * CR_MOST_GAUSS_NODES];
    CR_TRY(cr_eigen(n, jacobi, out->nodes, vectors, 1, err));
    for (size_t k = 0; k < n; k++) out->weights[k] = vectors[k * n] * vectors[k * n];
    return CREDO_OK;
}
