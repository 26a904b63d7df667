/* bs(x, df, degree) and ns(x, df): the columns that R's splines package gives, with knots at
 * quantiles. Beyond the data bs() continues its end polynomials, and ns() goes straight on. */
#include "base/sizes.h"
#include "design/function.h"
#include "math/matrix.h"

#include <math.h>
#include <string.h>

enum { DF, DEGREE };
enum { MOST_DF = 500, HIGHEST_DEGREE = 10, CUBIC = 3, MOST_KNOTS = MOST_DF + 2 * HIGHEST_DEGREE };

/* The state is the knots, with each boundary once. Here the boundaries are repeated. */
typedef struct {
    size_t n_spans;
    int degree;
    double knots[MOST_KNOTS];
    double per_width[HIGHEST_DEGREE][MOST_KNOTS]; /* 1 / (knots[i + d + 1] - knots[i]). */
} spline;

static void make_spline(const cr_call *call, int degree, spline *s) {
    size_t repeats = (size_t)degree, count = call->n_state + 2 * repeats;
    s->n_spans = call->n_state - 1;
    s->degree = degree;
    memset(s->knots, 0, sizeof s->knots);
    for (size_t i = 0; i < count; i++) {
        size_t distinct = i < repeats ? 0 : i - repeats;
        s->knots[i] = call->state[cr_smaller(distinct, s->n_spans)];
        for (size_t d = 0; d < repeats && d < i; d++)
            s->per_width[d][i - d - 1] = 1 / (s->knots[i] - s->knots[i - d - 1]);
    }
}

/* The B-splines, or a derivative of them, that are not zero around x (de Boor 1978). Returns the
 * number of the first of these degree + 1. A caller that knows the degree gets unrolled loops. */
static inline __attribute__((always_inline)) size_t b_splines(const spline *s, int degree, double x,
                                                              int derivative, double *out) {
    size_t span = 0;
    for (size_t i = 1; i < s->n_spans; i++) span += s->knots[(size_t)degree + i] <= x;
    out[0] = 1;
    for (int d = 1; d <= degree; d++) {
        bool differentiate = d > degree - derivative;
        double carried = 0;
        for (int j = 0; j < d; j++) {
            size_t left = span + (size_t)(degree + j + 1 - d);
            double share = out[j] * s->per_width[d - 1][left];
            out[j] = carried + share * (differentiate ? -d : s->knots[left + (size_t)d] - x);
            carried = share * (differentiate ? d : x - s->knots[left]);
        }
        out[d] = carried;
    }
    return span;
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
    spline s;
    make_spline(call, (int)call->parameters[DEGREE], &s);
    for (size_t j = 0; j < call->width; j++) memset(out + j * pitch, 0, rows * sizeof *out);
    for (size_t i = 0; i < rows; i++) {
        double local[HIGHEST_DEGREE + 1];
        size_t first = s.degree == CUBIC ? b_splines(&s, CUBIC, x[i], 0, local)
                                         : b_splines(&s, s.degree, x[i], 0, local);
        for (size_t j = first ? 0 : 1; j <= (size_t)s.degree; j++)
            out[(first + j - 1) * pitch + i] = local[j];
    }
}

static const char *prepare_ns(cr_call *call) {
    size_t df = (size_t)call->parameters[DF];
    set_size(call, df, df - 1);
    return NULL;
}

/* Two Householder reflections turn the curvature at the boundaries into the first two coordinates
 * after B-spline 0, which is left out, and the natural splines are the rest. */
typedef struct {
    double left[MOST_KNOTS], right[MOST_KNOTS]; /* The mirrors, by B-spline. */
    double overlap;                             /* Their dot product. */
} mirrors;

enum { LEFT_AXIS = 1, RIGHT_AXIS, FIRST_NATURAL };

/* Turns a vector into the mirror that maps it to an axis, as LINPACK does, ignoring those before.
 */
static void make_mirror(double *vector, size_t axis, size_t size) {
    double length = 0;
    for (size_t j = axis; j < size; j++) length = hypot(length, vector[j]);
    if (vector[axis] < 0) length = -length;
    for (size_t j = 0; j < size; j++) vector[j] = j < axis ? 0 : vector[j] / length;
    vector[axis] += 1;
}

static void make_mirrors(const spline *s, mirrors *m) {
    size_t size = s->n_spans + CUBIC;
    double local[CUBIC + 1];
    *m = (mirrors){0};
    memcpy(m->left + b_splines(s, CUBIC, s->knots[0], 2, local), local, sizeof local);
    memcpy(m->right + b_splines(s, CUBIC, s->knots[size], 2, local), local, sizeof local);
    make_mirror(m->left, LEFT_AXIS, size);
    double along = cr_dot(size, m->left, m->right) / m->left[LEFT_AXIS];
    for (size_t j = 0; j < size; j++) m->right[j] -= along * m->left[j];
    make_mirror(m->right, RIGHT_AXIS, size);
    m->overlap = cr_dot(size, m->left, m->right);
}

/* The cubic B-splines, continued as straight lines beyond the boundaries. */
static inline size_t straightened(const spline *s, double x, double *out) {
    double least = s->knots[0], most = s->knots[s->n_spans + CUBIC], slopes[CUBIC + 1];
    double inside = x < least ? least : x > most ? most : x;
    size_t first = b_splines(s, CUBIC, inside, 0, out);
    if (inside == x) return first;
    b_splines(s, CUBIC, inside, 1, slopes);
    for (size_t j = 0; j <= CUBIC; j++) out[j] += (x - inside) * slopes[j];
    return first;
}

static void evaluate_ns(const cr_call *call, const double *x, size_t rows, double *out,
                        size_t pitch) {
    spline s;
    mirrors m;
    make_spline(call, CUBIC, &s);
    make_mirrors(&s, &m);
    double per_left = 1 / m.left[LEFT_AXIS], per_right = 1 / m.right[RIGHT_AXIS];
    for (size_t i = 0; i < rows; i++) {
        double local[CUBIC + 1];
        size_t first = straightened(&s, x[i], local);
        double left = cr_dot(CUBIC + 1, m.left + first, local) * per_left;
        double right = (cr_dot(CUBIC + 1, m.right + first, local) - left * m.overlap) * per_right;
        for (size_t j = 0; j < call->width; j++) {
            size_t number = FIRST_NATURAL + j, place = number - first;
            double own = local[place % (CUBIC + 1)] * (place <= CUBIC);
            out[j * pitch + i] = own - left * m.left[number] - right * m.right[number];
        }
    }
}

static void span(const cr_call *call, double *low, double *high) {
    *low = call->state[0];
    *high = call->state[call->n_state - 1];
}

const cr_basis cr_bs = {{{"df", 0, 1, MOST_DF, false}, {"degree", CUBIC, 1, HIGHEST_DEGREE, false}},
                        prepare_bs,
                        learn,
                        evaluate_bs,
                        span};
const cr_basis cr_ns = {{{"df", 1, 1, MOST_DF, false}}, prepare_ns, learn, evaluate_ns, span};
