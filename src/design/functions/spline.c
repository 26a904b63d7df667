/* bs(x, df, degree) and ns(x, df): the columns that R's splines package gives, with knots at
 * quantiles. Beyond the data bs() continues its end polynomials, and ns() goes straight on. */
#include "design/function.h"

#include <math.h>
#include <string.h>

enum { DF, DEGREE };
enum { MOST_DF = 500, HIGHEST_DEGREE = 10, CUBIC = 3 };

/* The state is the knots, with each boundary once. */
typedef struct {
    const double *knots;
    ptrdiff_t last;
    int degree;
} spline;

static spline spline_of(const cr_call *call, int degree) {
    return (spline){call->state, (ptrdiff_t)call->n_state - 1, degree};
}

static double knot(const spline *s, ptrdiff_t i) {
    return s->knots[i < 0 ? 0 : i > s->last ? s->last : i];
}

/* The B-splines, or a derivative of them, that are not zero around x (de Boor 1978). Returns the
 * number of the first of these degree + 1. */
static size_t b_splines(const spline *s, double x, int derivative, double *out) {
    ptrdiff_t span = 0;
    for (ptrdiff_t i = 1; i < s->last; i++) span += s->knots[i] <= x;
    out[0] = 1;
    for (int degree = 1; degree <= s->degree; degree++) {
        bool differentiate = degree > s->degree - derivative;
        double carried = 0;
        for (int j = 0; j < degree; j++) {
            double left = knot(s, span + j + 1 - degree), right = knot(s, span + j + 1);
            double share = out[j] / (right - left);
            out[j] = carried + share * (differentiate ? -degree : right - x);
            carried = share * (differentiate ? degree : x - left);
        }
        out[degree] = carried;
    }
    return (size_t)span;
}

/* Ties can put inner knots on a boundary, where they would leave no basis. As R does from 4.3,
 * move them an eighth of the way to the next knot. */
static void move_inside(double *boundary, ptrdiff_t step) {
    ptrdiff_t next = step;
    while (boundary[next] == *boundary) next += step;
    for (ptrdiff_t i = step; i != next; i += step) boundary[i] += (boundary[next] - *boundary) / 8;
}

static bool learn(cr_call *call, const cr_sketch *sketch) {
    size_t last = call->n_state - 1;
    if (sketch->least == sketch->most) return false;
    call->state[0] = sketch->least;
    call->state[last] = sketch->most;
    for (size_t i = 1; i < last; i++)
        call->state[i] = cr_sketch_quantile(sketch, (double)i * (1 / (double)last));
    move_inside(call->state, 1);
    move_inside(call->state + last, -1);
    return true;
}

static void set_size(cr_call *call, size_t width, size_t inner_knots) {
    call->width = width;
    call->needs.quantiles = inner_knots > 0;
    call->n_state = inner_knots + 2;
}

static const char *prepare_bs(cr_call *call) {
    size_t degree = (size_t)call->parameters[DEGREE], df = (size_t)call->parameters[DF];
    if (df && df < degree) return "df must be at least the degree, which is 3 unless it is given";
    set_size(call, df ? df : degree, df ? df - degree : 0);
    return NULL;
}

/* The first B-spline is left out: with it the columns would sum to the intercept. */
static void evaluate_bs(const cr_call *call, const double *x, size_t rows, double *out,
                        size_t pitch) {
    spline s = spline_of(call, (int)call->parameters[DEGREE]);
    for (size_t j = 0; j < call->width; j++) memset(out + j * pitch, 0, rows * sizeof *out);
    for (size_t i = 0; i < rows; i++) {
        double local[HIGHEST_DEGREE + 1];
        size_t first = b_splines(&s, x[i], 0, local);
        for (size_t j = first ? 0 : 1; j <= (size_t)s.degree; j++)
            out[(first + j - 1) * pitch + i] = local[j];
    }
}

static const char *prepare_ns(cr_call *call) {
    size_t df = (size_t)call->parameters[DF];
    set_size(call, df, df - 1);
    return NULL;
}

/* Adds `times` a derivative of the cubic B-splines at x, less the first of them, to `row`. */
static void add_cubics(const spline *s, double x, int derivative, double times, double *row) {
    double local[CUBIC + 1];
    size_t first = b_splines(s, x, derivative, local);
    for (size_t j = first ? 0 : 1; j <= CUBIC; j++) row[first + j - 1] += times * local[j];
}

/* Turns a vector into the Householder mirror that maps it to its first axis, as LINPACK does. */
static void make_mirror(double *vector, size_t size) {
    double length = 0;
    for (size_t j = 0; j < size; j++) length = hypot(length, vector[j]);
    if (vector[0] < 0) length = -length;
    for (size_t j = 0; j < size; j++) vector[j] /= length;
    vector[0] += 1;
}

static void reflect(const double *mirror, double *vector, size_t size) {
    double along = 0;
    for (size_t j = 0; j < size; j++) along += mirror[j] * vector[j];
    along /= mirror[0];
    for (size_t j = 0; j < size; j++) vector[j] -= along * mirror[j];
}

/* Two reflections turn the curvature at the two boundaries into the first two coordinates, and
 * the natural splines are the rest. */
static void evaluate_ns(const cr_call *call, const double *x, size_t rows, double *out,
                        size_t pitch) {
    spline s = spline_of(call, CUBIC);
    size_t size = call->width + 2;
    double least = s.knots[0], most = s.knots[s.last];
    double left[MOST_DF + 2] = {0}, right[MOST_DF + 2] = {0}, row[MOST_DF + 2] = {0};
    add_cubics(&s, least, 2, 1, left);
    add_cubics(&s, most, 2, 1, right);
    make_mirror(left, size);
    reflect(left, right, size);
    make_mirror(right + 1, size - 1);
    for (size_t i = 0; i < rows; i++) {
        double inside = x[i] < least ? least : x[i] > most ? most : x[i];
        memset(row, 0, size * sizeof *row);
        add_cubics(&s, inside, 0, 1, row);
        if (inside != x[i]) add_cubics(&s, inside, 1, x[i] - inside, row);
        reflect(left, row, size);
        reflect(right + 1, row + 1, size - 1);
        for (size_t j = 0; j < call->width; j++) out[j * pitch + i] = row[j + 2];
    }
}

const cr_basis cr_bs = {{{"df", 0, 1, MOST_DF, false}, {"degree", CUBIC, 1, HIGHEST_DEGREE, false}},
                        prepare_bs,
                        learn,
                        evaluate_bs};
const cr_basis cr_ns = {{{"df", 1, 1, MOST_DF, false}}, prepare_ns, learn, evaluate_ns};
