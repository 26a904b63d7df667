/* Fitting, keeping and using a model. */
#ifndef CREDO_MODEL_H
#define CREDO_MODEL_H

#include <credo/output.h>
#include <credo/result.h>
#include <credo/table.h>

/** Immutable, so threads may share it. Calls that change a model return a new one. */
typedef struct credo_model credo_model;

typedef struct {
    size_t struct_size;
    const char *prior;     /* "ridge", "normal(alpha=2,beta=25)"... */
    credo_strings coef;    /* What is known of single coefficients: "x=normal(2,0.1)". */
    double noise_sd;       /* The noise, if it is known. */
    bool shrink_intercept; /* Make the intercept a weight like the rest. */
    uint64_t seed;         /* For priors that are sampled. */
} credo_prior;

typedef struct {
    size_t struct_size;
    const char *family;       /* "gaussian" (default), "logistic", "naive", "lda" or "qda". */
    const credo_prior *prior; /* NULL: the family's default. */
    const char *weights;      /* The column of relative precisions. */
    const char *counts;       /* The column of repeats. */
    const char *by;           /* Fit a model for each value of this column. */
    const credo_model *like;  /* Take column types, knots, centres and scales from this model. */
    double forget;            /* Each row discounts those before it by this factor, in (0, 1]. */
    bool summary_only;        /* Do not solve: a shard for credo_merge() may be too small to. */
    const credo_run *run;
} credo_fit_options;

/** Reads the table and solves for the posterior. Rows with a gap in a used column are dropped. */
CREDO_API credo_status credo_fit(const char *formula, credo_table *table,
                                 const credo_fit_options *opts, credo_model **out,
                                 credo_error *err);

typedef struct {
    size_t struct_size;
    double forget;     /* As in credo_fit_options; it discounts the model's rows too. */
    bool summary_only; /* As in credo_fit_options. */
    const credo_run *run;
} credo_update_options;

/** The model of `model`'s rows followed by the table's. */
CREDO_API credo_status credo_update(const credo_model *model, credo_table *table,
                                    const credo_update_options *opts, credo_model **out,
                                    credo_error *err);

/** The model of all their rows, under the first one's prior. `opts->forget` must be zero. */
CREDO_API credo_status credo_merge(const credo_model *const *models, size_t count,
                                   const credo_update_options *opts, credo_model **out,
                                   credo_error *err);

/** The same rows under another prior. */
CREDO_API credo_status credo_with_prior(const credo_model *model, const credo_prior *prior,
                                        const credo_run *run, credo_model **out, credo_error *err);

CREDO_API void credo_model_free(credo_model *model);

/** What a model is, without the cost of describing it. The strings live as long as the model. */
typedef struct {
    const char *formula, *family;
    credo_strings inputs; /* The columns that predictions need. */
    double rows;
    uint64_t rows_dropped;
    bool solved; /* False after `summary_only`. */
} credo_model_info;

CREDO_API credo_model_info credo_model_about(const credo_model *model);

/** The model file's bytes; credo_model_save() replaces `path` atomically. */
CREDO_API credo_status credo_model_write(const credo_model *model, credo_writer to,
                                         credo_error *err);
CREDO_API credo_status credo_model_save(const credo_model *model, const char *path,
                                        credo_error *err);

typedef struct {
    size_t struct_size;
    bool summary_only; /* Do not solve: for a model that only feeds update, merge or with_prior. */
    const credo_run *run;
} credo_load_options;

/** CREDO_EDATA if the bytes are damaged, cut short or from a newer release. */
CREDO_API credo_status credo_model_read(const void *bytes, size_t size,
                                        const credo_load_options *opts, credo_model **out,
                                        credo_error *err);
CREDO_API credo_status credo_model_load(const char *path, const credo_load_options *opts,
                                        credo_model **out, credo_error *err);

typedef struct {
    size_t struct_size;
    double level; /* The intervals' probability; 0 means 0.95, here and elsewhere. */
    bool brief;   /* Of a model's groups, only those that text shows. */
    const credo_run *run;
} credo_describe_options;

/** The posterior as a result. */
CREDO_API credo_status credo_describe(const credo_model *model, const credo_describe_options *opts,
                                      credo_result **out, credo_error *err);

/** The coefficient table alone: [group,] name, mean, sd, map, lower, upper, p_positive. */
CREDO_API credo_status credo_coefficients(const credo_model *model,
                                          const credo_describe_options *opts, credo_sink *to,
                                          credo_error *err);

/** Their posterior covariance: name, then a column for each coefficient. Not for groups. */
CREDO_API credo_status credo_covariance(const credo_model *model, credo_sink *to, credo_error *err);

typedef struct {
    size_t struct_size;
    double level;
    const char *interval; /* "observation" (default) or "mean". */
    const char *unseen;   /* What a new level or group gives: "error" (default) or "missing". */
    credo_strings keep;   /* Input columns to copy to the output, first. */
    credo_strings only;   /* Output columns to compute; by default all. */
    bool original_scale;  /* Undo a log or square root of the response: median, lower, upper. */
    const credo_run *run;
} credo_predict_options;

/** One output row for each input row, with gaps where it cannot be computed. */
CREDO_API credo_status credo_predict(const credo_model *model, credo_table *table,
                                     const credo_predict_options *opts, credo_sink *to,
                                     credo_error *err);

typedef struct {
    size_t struct_size;
    uint64_t draws; /* Default 1,000. */
    uint64_t seed;
    bool noise;         /* With a table: add the noise to each value. */
    const char *unseen; /* As in credo_predict_options. */
    credo_strings keep; /* As in credo_predict_options. */
    const credo_run *run;
} credo_sample_options;

/** Without a table, a row for each draw: the coefficients and `noise_sd`. With one, a row for each
 *  of its rows and a column for each draw of the curve: `draw_1`, `draw_2`... */
CREDO_API credo_status credo_sample(const credo_model *model, credo_table *table,
                                    const credo_sample_options *opts, credo_sink *to,
                                    credo_error *err);

typedef struct {
    size_t struct_size;
    double level;
    bool new_rows; /* The model has not seen the table: score it as it is, not leave-one-out. */
    uint64_t top;  /* How many influential rows to list. */
    const char *unseen; /* As in credo_predict_options: "missing" leaves such rows out. */
    const credo_run *run;
} credo_check_options;

/** How well the model predicts the table's rows, and where it does not fit them. */
CREDO_API credo_status credo_check(const credo_model *model, credo_table *table,
                                   const credo_check_options *opts, credo_result **out,
                                   credo_error *err);

/** credo_describe() with figures; with a table (or NULL), also credo_check() and the data. */
CREDO_API credo_status credo_report(const credo_model *model, credo_table *table,
                                    const credo_check_options *opts, credo_result **out,
                                    credo_error *err);

#endif
