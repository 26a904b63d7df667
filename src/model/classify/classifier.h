/* What the classifiers share: each scores a slice of rows, and the rest follows from that. */
#ifndef CR_MODEL_CLASSIFY_CLASSIFIER_H
#define CR_MODEL_CLASSIFY_CLASSIFIER_H

#include "kernels/logistic.h"
#include "model/classify/families.h"

enum { CR_SLICE_ROWS = 256 };

/* One group's classes. */
typedef struct {
    size_t count;
    int32_t *codes;  /* Among the model's. */
    double *weights; /* Their rows, with precisions scaled to average 1. */
    double weight, mean_weight;
} cr_classes;

/* At most CR_SLICE_ROWS rows. Class k's number for row r goes in scores[k * CR_SLICE_ROWS + r]. */
typedef struct {
    const cr_logistic_kernels *kernels;
    const cr_rows *rows;
    double *scratch, *scores;
    /* To score each row as if the fit had not seen it: its class, among the group's, and weight. */
    const int32_t *own;
    const double *left_out;
    double
        quantile; /* If not 0, a discriminative scorer adds `lower` and `upper` as two classes. */
    bool order_only; /* Any scores will do that put the classes in the same order. */
} cr_slice;

typedef struct {
    /* Generative scores are log densities of the columns; others are probabilities. */
    bool generative;
    /* `*scratch` is the doubles that `score` needs. */
    credo_status (*prepare)(const cr_group *group, cr_arena *arena, const void **prepared,
                            size_t *scratch, credo_error *err);
    /* A row that holds a gap or an infinity that it cannot use gets NaN. */
    void (*score)(const void *prepared, const cr_slice *slice);
} cr_class_scorer;

/* The first member of every classifier's fit. */
typedef struct {
    const cr_class_scorer *scorer;
    cr_classes classes;
    const double *means; /* Of the layout's columns, over all the classes. */
} cr_classifier;

/* Sets the count and codes of a group's classes, and makes room for their weights. */
credo_status cr_list_classes(const credo_model *model, const cr_group *group, cr_arena *arena,
                             cr_classes *out, credo_error *err);

/* A group's classifier, arranged for rows. It lives in `arena`. */
typedef struct {
    const cr_classifier *fit;
    const cr_logistic_kernels *kernels;
    const void *prepared;
    size_t scratch; /* Doubles, for each caller. */
} cr_judge;

credo_status cr_judge_create(const cr_group *group, cr_arena *arena, cr_judge *out,
                             credo_error *err);

/* Scores the slice of `rows` from `first`, and returns its length. `slice` comes with its `own`,
 * `left_out` and `quantile`; its scores, which are in `scratch`, become probabilities. If `loss` is
 * set, it gets minus the log probability of each row's `own` class, which underflow cannot touch.
 */
size_t cr_judge_slice(const cr_judge *judge, const cr_rows *rows, size_t first, double *scratch,
                      cr_slice *slice, double *loss);

json_t *cr_class_names(const credo_model *model);

/* Members of cr_family. */
extern const cr_prediction cr_classifier_prediction;
credo_status cr_classifier_check(const credo_model *model, credo_table *table,
                                 const credo_check_options *opts, credo_result **out,
                                 credo_error *err);

#endif
