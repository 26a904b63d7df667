/* What classifiers compute for each row. */
#ifndef CR_KERNELS_LOGISTIC_H
#define CR_KERNELS_LOGISTIC_H

#include "base/view.h"
#include "kernels/dispatch.h"

/* Rows whose log odds are curve + offset. `offset` and `mass` may be NULL, for 0 and 1. */
typedef struct {
    size_t rows;
    const double *curve, *offset;
    const double *sign; /* 1 for a success, -1 for a failure. */
    const double *mass; /* How much each row counts. */
    double damping;     /* No row's response is further than 1 / damping from its curve. */
} cr_logistic_rows;

/* A sketch of the log likelihood's derivatives: four sums over the rows for each column d, less its
 * centre. They are those of residual d, weight d, weight curve d and weight d^2. */
enum { CR_GRADIENT, CR_WITH_LEVEL, CR_WITH_CURVE, CR_WITH_ITSELF, CR_SKETCH_SUMS };
typedef struct {
    size_t rows;
    const double *residual, *weight, *curve;
} cr_sketch_rows;

/* Adds a row's value of one column to its sums, which are `stride` apart. */
static inline void cr_sketch_value(const cr_sketch_rows *rows, size_t row, double value,
                                   double *sums, size_t stride) {
    double weighted = rows->weight[row] * value;
    sums[CR_GRADIENT * stride] += rows->residual[row] * value;
    sums[CR_WITH_LEVEL * stride] += weighted;
    sums[CR_WITH_CURVE * stride] += weighted * rows->curve[row];
    sums[CR_WITH_ITSELF * stride] += weighted * value;
}

/* log density = constant - power * log1p(gain * squared distance): a Student t's. */
typedef struct {
    double constant, power, gain;
} cr_t_density;

enum { CR_WIDEST_LOG_ODDS = 6 };

typedef struct {
    /* Near its curve f, a row's log likelihood is c + weight * (response * f - f^2 / 2). Writes
     * the weights and responses, and returns the sum of the c. */
    double (*linearise)(const cr_logistic_rows *rows, double *weight, double *response);
    /* Adds to `sums`, which is CR_SKETCH_SUMS x width. */
    void (*sketch)(const cr_sketch_rows *rows, size_t width, const cr_view *columns,
                   const double *centre, double *sums);
    /* The logistic function, in place. */
    void (*squash)(size_t n, double *values);
    /* Its mean for normal log odds, to 12 digits even in the tail; meaningless for rows whose
     * variance is over CR_WIDEST_LOG_ODDS squared. */
    void (*average)(size_t n, const double *mean, const double *variance, double *out);
    /* Adds the log density at each squared distance to its score; nothing for NaN. */
    void (*add_log_t)(size_t n, const double *distance2, const cr_t_density *density,
                      double *scores);
    /* Turns log scores, `stride` apart from class to class, into probabilities. */
    void (*normalise)(size_t n, size_t classes, size_t stride, double *scores);
    /* The class of each row with the greatest score: the first, if they tie. */
    void (*likeliest)(size_t n, size_t classes, size_t stride, const double *scores, double *out);
} cr_logistic_kernels;

CR_DECLARE_KERNELS(cr_logistic_kernels, cr_logistic);

#endif
