/* What naive Bayes and discriminant analysis share beyond being classifiers. */
#ifndef CR_MODEL_CLASSIFY_GENERATIVE_H
#define CR_MODEL_CLASSIFY_GENERATIVE_H

#include "infer/classify/wishart.h"
#include "model/classify/classifier.h"

/* A member of cr_family: there is one prior. */
credo_status cr_generative_check_prior(const credo_prior *prior, credo_error *err);

/* cr_list_classes(), after refusing a formula with an offset. */
credo_status cr_generative_classes(const credo_model *model, const cr_group *group, cr_arena *arena,
                                   cr_classes *out, credo_error *err);

/* Adds the prior, the classes, and empty lists of "columns", "levels" and "aliased". */
void cr_generative_describe(const credo_model *model, const cr_group *group, json_t **record);

/* A list with a number for each of the model's classes, all null, and a way to set the group's. */
json_t *cr_by_class(const credo_model *model);
void cr_set_by_class(json_t **list, const cr_classes *classes, size_t k, json_t *value);

/* Appends to one of the record's lists, as cr_json_append() does. */
void cr_add_to_list(json_t **record, const char *key, json_t *item);

/* A class's posterior for one column. */
typedef struct {
    double mean, scatter;
    const cr_wishart *posterior;
} cr_class_column;

/* Adds a numeric column to the record; `of_class` is asked about each of the group's classes. */
void cr_describe_column(const credo_model *model, const cr_group *group, size_t column,
                        const cr_column_prior *prior, size_t index,
                        cr_class_column (*of_class)(const void *fit, size_t index, size_t k),
                        json_t **record);

#endif
