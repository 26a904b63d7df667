#include "report/kinds.h"

#include "base/error.h"

#include <string.h>

static const cr_result_kind KINDS[] = {
    {"linear", "Bayesian linear regression", cr_text_linear, cr_find_linear, cr_draw_regression},
    {"logistic", "Bayesian logistic regression", cr_text_logistic, cr_find_logistic,
     cr_draw_regression},
    {"classifier", "Bayesian classifier", cr_text_classifier, cr_find_classifier,
     cr_draw_classifier},
    {"select", "An average over models", cr_text_select, cr_find_select, cr_draw_select},
    {"compare", "Models by their evidence", cr_text_compare, cr_find_compare, cr_draw_compare},
    {"path", "Coefficients as the penalty falls", cr_text_path, cr_find_path, cr_draw_path},
    {"check", "A check of the model", cr_text_check, cr_find_check, cr_draw_check},
    {"classifier_check", "A check of the classifier", cr_text_classifier_check,
     cr_find_classifier_check, cr_draw_classifier_check},
    {"rate", "Rates", cr_text_rate, cr_find_rate, cr_draw_rate},
};

const cr_result_kind *cr_kind_named(const char *name) {
    for (size_t i = 0; i < CR_COUNT(KINDS); i++)
        if (strcmp(name, KINDS[i].name) == 0) return &KINDS[i];
    return NULL;
}
