/* What a model is, without the cost of describing it. */
#ifndef CREDO_ABOUT_H
#define CREDO_ABOUT_H

#include <credo/model.h>

/** Its strings live as long as the model. */
typedef struct {
    const char *formula, *family;
    credo_strings inputs; /* The columns that predictions need. */
    double rows;
    uint64_t rows_dropped;
    bool solved; /* False after `summary_only`. */
} credo_model_info;

CREDO_API credo_model_info credo_model_about(const credo_model *model);

#endif
