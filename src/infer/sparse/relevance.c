/* Each step makes the best change to one ratio, which has a closed form (Tipping and Faul 2003;
 * here the noise is integrated out). The rows are kept whitened by the response's covariance under
 * the current ratios, so a step is a stretch along one column. */
#include "infer/sparse/relevance.h"

#include "base/error.h"
#include "base/threads.h"
#include "math/matrix.h"

#include <string.h>

static const double SETTLED = 1e-10;     /* A gain in log evidence that is not worth a step. */
static const double LEAST_NOISE = 1e-26; /* Of the total squares: an exact fit has no peak. */
static const double LEAST_SHARE = 1e-8;  /* A difference below this share of its terms is unsafe. */
static const double PREFERENCE = 1e-6;   /* Of a kept column over its copy, and an earlier one. */
enum { MOST_STEPS_PER_COLUMN = 1000, LEAST_SPARE_ROWS = 4 };

typedef struct {
    const cr_standard *standard;
    size_t p, rank, kept, most_kept;
    double df, residual, noise_variance;
    double price; /* The log odds against keeping a column. */
    double *ratios, *rows, *work;
    double *squares, *products; /* Of each whitened column: with itself, and with the response. */
} search;

typedef struct {
    size_t column;
    double ratio, gain;
} step;

static void measure(search *s) {
    size_t width = s->p + 1;
    double *restrict squares = memset(s->squares, 0, width * sizeof(double));
    double *restrict products = memset(s->products, 0, width * sizeof(double));
    for (const double *row = s->rows; row < s->rows + s->rank * width; row += width) {
        double response = row[s->p];
        for (size_t j = 0; j < width; j++) {
            squares[j] += row[j] * row[j];
            products[j] += row[j] * response;
        }
    }
}

static void set_ratio(search *s, size_t column, double ratio) {
    size_t width = s->p + 1;
    double *end = s->rows + s->rank * width;
    memset(s->work, 0, width * sizeof *s->work);
    for (double *row = s->rows; row < end; row += width)
        cr_add_multiple(width, row[column], row, s->work);
    double growth = (ratio - s->ratios[column]) * s->work[column], kept = 1 / sqrt(1 + growth);
    double factor = (kept - 1) / s->work[column];
    for (double *row = s->rows; row < end; row += width) {
        double own = row[column];
        cr_add_multiple(width, factor * own, s->work, row);
        row[column] = kept * own;
    }
    s->kept += (ratio > 0) - (s->ratios[column] > 0);
    s->ratios[column] = ratio;
}

/* Whitens the rows afresh. */
static void rebuild(search *s) {
    memcpy(s->rows, s->standard->rows, s->rank * (s->p + 1) * sizeof *s->rows);
    s->kept = 0;
    for (size_t j = 0; j < s->p; j++) {
        double ratio = s->ratios[j];
        s->ratios[j] = 0;
        if (ratio > 0) set_ratio(s, j, ratio);
    }
    measure(s);
}

/* The gain in log evidence as the sum of squares goes from `squares` to `squares + change`. */
static double fit_gain(const search *s, double squares, double change) {
    if (s->noise_variance > 0) return -change / s->noise_variance / 2;
    return -s->df / 2 * log1p(fmax(change / squares, LEAST_SHARE - 1));
}

static step step_to(const search *s, size_t j, double ratio) {
    double growth = fmax((ratio - s->ratios[j]) * s->squares[j], LEAST_SHARE - 1);
    double explained = s->products[j] * s->products[j] / s->squares[j];
    double gain = fit_gain(s, s->residual + s->squares[s->p], -explained * growth / (1 + growth));
    return (step){j, ratio,
                  gain - log1p(growth) / 2 - s->price * ((ratio > 0) - (s->ratios[j] > 0))};
}

static step best_step_of(const search *s, size_t j) {
    bool kept = s->ratios[j] > 0;
    if (!(s->squares[j] > 0) || (!kept && s->kept >= s->most_kept)) return (step){0};
    double squares = s->residual + s->squares[s->p], noise = s->noise_variance;
    double explained = s->products[j] * s->products[j] / s->squares[j];
    if (noise == 0) noise = fmax(squares - explained, LEAST_SHARE * squares) / (s->df - 1);
    double ratio = s->ratios[j] + (explained / noise - 1) / s->squares[j];
    if (!kept && ratio <= 0) return (step){0};
    step best = step_to(s, j, fmax(ratio, 0));
    if (!kept) best.gain *= 1 - 2 * PREFERENCE;
    if (!kept || s->price == 0) return best;
    step pruning = step_to(s, j, 0);
    return pruning.gain > best.gain ? pruning : best;
}

/* The evidence may have several peaks. A climb from least squares, where that leaves rows to
 * measure the noise, finds columns that matter only together; otherwise it starts from nothing.
 * With few rows each column has a price, or chance ones would be added until no noise was left. */
static void start(search *s) {
    const cr_standard *standard = s->standard;
    double spare = s->df - (double)s->rank;
    bool from_fit = spare >= fmin(LEAST_SPARE_ROWS, s->df / 2);
    s->price = log(fmax(2 * (double)standard->varying / s->df, 1));
    s->most_kept = from_fit || s->noise_variance > 0 ? s->rank : (size_t)(s->df / 2);
    if (!from_fit) return;
    double noise = s->noise_variance > 0 ? s->noise_variance : s->residual / spare;
    for (size_t j = 0; j < s->p; j++)
        s->ratios[j] = pow(standard->least_squares.curve.slopes[j] * standard->norms[j], 2) / noise;
}

static credo_status climb(search *s, const credo_run *run, credo_error *err) {
    start(s);
    rebuild(s);
    for (size_t steps = 0; steps < MOST_STEPS_PER_COLUMN * s->p; steps++) {
        CR_TRY(cr_progress(run, (credo_progress){"pruning", "steps", (double)steps, 0}, err));
        step best = {.gain = SETTLED};
        for (size_t j = 0; j < s->p; j++) {
            step next = best_step_of(s, j);
            if (next.gain > best.gain * (1 + PREFERENCE)) best = next;
        }
        if (best.gain == SETTLED) break;
        double *ratio = &s->ratios[best.column];
        if ((best.ratio - *ratio) * s->squares[best.column] > LEAST_SHARE - 1) {
            set_ratio(s, best.column, best.ratio);
            measure(s);
        } else { /* So long a fall would cancel: go part of the way. */
            *ratio = fmax(best.ratio, LEAST_SHARE * *ratio);
            rebuild(s);
        }
    }
    return CREDO_OK;
}

credo_status cr_find_relevance(const cr_standard *standard, double noise_sd, const credo_run *run,
                               double *ratios, credo_error *err) {
    size_t p = standard->p;
    memset(ratios, 0, p * sizeof *ratios);
    if (standard->total == 0 || standard->rank == 0 || !(standard->df > 0)) return CREDO_OK;
    cr_arena scratch = {0};
    search s = {.standard = standard,
                .p = p,
                .rank = standard->rank,
                .df = standard->df,
                .residual = fmax(standard->residual, LEAST_NOISE * standard->total),
                .noise_variance = noise_sd * noise_sd,
                .ratios = ratios,
                .rows = CR_NEW(&scratch, double, (p + 1) * standard->rank),
                .work = CR_NEW(&scratch, double, p + 1),
                .squares = CR_NEW(&scratch, double, p + 1),
                .products = CR_NEW(&scratch, double, p + 1)};
    credo_status status = scratch.failed ? cr_no_memory(err) : climb(&s, run, err);
    cr_arena_free(&scratch);
    return status;
}
