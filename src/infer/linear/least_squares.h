/* The least-squares fit, to the accuracy that the moments allow. */
#ifndef CR_INFER_LINEAR_LEAST_SQUARES_H
#define CR_INFER_LINEAR_LEAST_SQUARES_H

#include "infer/curve.h"
#include "summary/moments.h"

typedef struct {
    size_t column;
    double weight;
} cr_alias_term;

/* A new row breaks it if the sum of weight * (x - centre) is larger in size than the tolerance. */
typedef struct {
    size_t n_terms;
    cr_alias_term *terms;
    double tolerance;
} cr_combination;

/* The columns that are exact combinations of earlier ones (and of the intercept, if any). */
typedef struct {
    size_t count;
    size_t *columns;
    cr_combination *combinations;
} cr_aliases;

/* The first `count`, unless the arena fails. */
cr_aliases cr_aliases_copy(const cr_aliases *aliases, size_t count, cr_arena *arena);

/* The sum of its weights times x. */
double cr_combination_at(const cr_combination *combination, const double *x);

typedef struct {
    cr_curve curve;   /* For a noise sd of 1. Aliased columns have zero slopes and rows of root. */
    double intercept; /* level - slopes . centre, without the cancellation. */
    double intercept_scale2; /* Likewise, its variance for a noise sd of 1. */
    cr_aliases aliases;
    size_t rank;      /* Without the intercept. */
    double df;        /* Rows less rank and intercept; may be zero or negative. */
    double residual;  /* Sums of squares: total = residual + explained, each to full precision, */
    double explained; /* about the mean if there is an intercept and about zero if not. */
    double log_determinant; /* Of the scatter of the columns kept. */
} cr_least_squares;

/* The root has bands if the moments have a pattern, and otherwise is triangular. */
credo_status cr_least_squares_solve(const cr_moments *moments, bool intercept, cr_arena *arena,
                                    cr_least_squares *out, credo_error *err);

/* Also fills `factor`, zeroed room for p x (p + 1). Its first `rank` rows become F, where F'F is
 * the scatter of the columns and the response, but for the residual in the last corner. The
 * root is always triangular. */
credo_status cr_least_squares_factor(const cr_moments *moments, bool intercept, cr_arena *arena,
                                     cr_least_squares *out, double *factor, credo_error *err);

/* What standardising divides column j by: its root mean square, about its mean if there is an
 * intercept. Zero if it does not vary by more than its rounding. */
double cr_column_scale(const cr_moments *moments, size_t j, bool intercept);

#endif
