/* A model is a design, what its family keeps of the rows, and a fit for each group. */
#ifndef CR_MODEL_MODEL_H
#define CR_MODEL_MODEL_H

#include "base/buffer.h"
#include "infer/curve.h"
#include "math/random.h"
#include "model/result.h"
#include "table/sink.h"

#include <credo/model.h>

typedef struct cr_family cr_family;

/* Without --by there is one, with no name. */
typedef struct {
    const char *name;
    int32_t first_part, n_parts; /* Its parts: one, or one for each class that it has. */
    const cr_layout *layout;
    const void *fit;     /* The family's own; NULL if the group could not be fitted. */
    const char *failure; /* Why not. */
} cr_group;

struct credo_model {
    cr_arena arena;
    const cr_family *family;
    cr_design *design; /* Tidy, so group i has code i. */
    void *state;       /* The store's own. */
    credo_prior prior;
    json_t *settings;  /* An object that the family may fill; it is saved and inherited. */
    bool summary_only; /* It is not to be solved, so a store can skip what only solving needs. */
    uint64_t rows_dropped;
    const char *culprits; /* The columns whose gaps dropped them, if known. */
    cr_group *groups;     /* NULL if not solved. */
    size_t n_groups;
};

/* What a family keeps of the rows. */
typedef struct {
    /* Sets model->state to the rows of `previous` (or NULL) followed by the table's. The model's
     * design is a copy of the previous one, so their codes agree. `forget` is 1 for none. */
    credo_status (*learn)(credo_model *model, const credo_model *previous, credo_table *table,
                          double forget, const credo_run *run, cr_scan_totals *totals,
                          credo_error *err);
    /* Adds `from` to `*into`. If that is NULL it makes a renumbered copy, which every store can. */
    credo_status (*merge)(void **into, const cr_design *design, const void *from,
                          const cr_mapping *mapping, credo_error *err);
    cr_occupancy (*occupancy)(const void *state);
    double (*rows)(const void *state, int32_t part); /* Or of CR_ANY_PART. */
    /* As doubles, for the model file. Unpacking trusts nothing. */
    void (*pack)(const void *state, cr_buffer *out);
    credo_status (*unpack)(const cr_design *design, const double *packed, size_t count,
                           void **state, credo_error *err);
    void (*free)(void *state);
} cr_family_store;

extern const cr_family_store cr_summary_store; /* Its state is a cr_summary. */

/* One call's predictions. Output column c of a placed row r goes to cr_output_row(rows, r) of
 * numbers[c] or texts[c], which start as gaps and are NULL for columns that are not wanted. */
typedef struct {
    double *const *numbers;
    cr_text *const *texts;
    bool not_finite; /* Set this if a row held NaN or infinity. */
} cr_outputs;

static inline size_t cr_output_row(const cr_rows *rows, size_t row) {
    return rows->source_rows ? rows->source_rows[row] : row;
}

typedef struct {
    /* Names the output columns, in `arena`, and refuses options that do not apply. */
    credo_status (*fields)(const credo_model *model, const credo_predict_options *opts,
                           cr_arena *arena, const cr_field **fields, size_t *count,
                           credo_error *err);
    /* Readies one group for the `wanted` columns, in `arena`. `*scratch` is the doubles that `run`
     * needs, beyond 2 for each row. */
    credo_status (*prepare)(const credo_model *model, const cr_group *group,
                            const credo_predict_options *opts, const bool *wanted, cr_arena *arena,
                            const void **prepared, size_t *scratch, credo_error *err);
    void (*run)(const void *prepared, const cr_rows *rows, double *scratch, cr_outputs *out);
} cr_prediction;

/* Coefficient 0 is the intercept, and coefficient j + 1 is column j. */
static inline const char *cr_coefficient_name(const cr_layout *layout, size_t coefficient) {
    return coefficient ? layout->names[coefficient - 1] : "(Intercept)";
}

/* One joint draw of a curve; `slopes` is the caller's. */
typedef struct {
    double level; /* f at `centre`. */
    const double *centre;
    double *slopes;
    double noise_sd;    /* NaN if the family has no noise. */
    double mean_weight; /* The precision of a row that has that noise. */
} cr_draw;

/* Members that a family leaves NULL are things that it does not do. */
struct cr_family {
    const char *id;   /* In the model file. */
    const char *name; /* As --family and results give it. */
    const char *kind; /* Of its result. */
    bool classes;     /* The response is a class. */
    bool keeps_gaps;  /* It uses rows with gaps in predictors. */
    const cr_family_store *store;

    credo_status (*check_prior)(const credo_prior *prior, credo_error *err);
    /* Sets group->fit, in `arena`; the layout is set. Groups may be solved on several threads. */
    credo_status (*solve)(const credo_model *model, cr_group *group, const credo_run *run,
                          cr_arena *arena, credo_error *err);
    /* For a fit that is slow to find: keeps it in the model file, to be restored, not solved. */
    void (*pack_fit)(const cr_group *group, cr_buffer *out);
    credo_status (*unpack_fit)(const credo_model *model, cr_group *group, const double *packed,
                               size_t count, cr_arena *arena, credo_error *err);

    /* Adds to a record that has formula, family, rows, rows_dropped and level. */
    credo_status (*describe)(const credo_model *model, const cr_group *group, double level,
                             json_t **record, credo_error *err);
    /* The intercept (whether or not there is one), then each column of the layout. */
    void (*estimates)(const cr_group *group, double level, cr_estimate *out);
    /* `*spread` turns its scales into standard deviations. */
    const cr_curve *(*curve)(const cr_group *group, double *spread);
    const cr_prediction *prediction;
    /* `scratch` holds 2p. */
    void (*draw)(const cr_group *group, cr_random *random, double *scratch, cr_draw *out);
    double (*inverse_link)(double curve); /* From a drawn curve to the mean response. */
    /* The evidence for one of the design's formulas, on the model's rows; NaN if undefined. */
    credo_status (*evidence)(const credo_model *model, size_t formula, const credo_run *run,
                             double *log_evidence, double *log_bayes_factor, credo_error *err);
    credo_status (*check)(const credo_model *model, credo_table *table,
                          const credo_check_options *opts, credo_result **out, credo_error *err);
};

/* By its --family name (NULL is the default), or by its id. */
credo_status cr_family_named(const char *name, const cr_family **out, credo_error *err);
const cr_family *cr_family_with_id(const char *id);

/* A model with no design and no state, that owns copies of `prior` and `settings` (or NULL). */
credo_status cr_model_create(const cr_family *family, const credo_prior *prior,
                             const json_t *settings, credo_model **out, credo_error *err);

/* Returns `status`, after freeing `*model` and setting it to NULL if that is a failure. */
credo_status cr_model_keep_if_ok(credo_model **model, credo_status status);

/* Returns `status`. If that is a lack of memory and the model, which may be NULL, is large, it adds
 * the model's size and the remedy to the message. */
credo_status cr_explain_memory(const credo_model *model, credo_status status, credo_error *err);

/* The first half of credo_fit(): reads the table into an unsolved model, whose design has all the
 * formulas. `settings` is borrowed, and may be NULL. */
credo_status cr_model_learn(const cr_family *family, credo_strings formulas, credo_table *table,
                            const credo_fit_options *opts, json_t *settings, credo_model **out,
                            credo_error *err);
/* The second half. Fails if no group can be fitted. */
credo_status cr_model_solve(credo_model *model, const credo_run *run, credo_error *err);

/* Its steps, in `arena`: the groups without their layouts, and a group's layout for one formula. */
credo_status cr_find_groups(const credo_model *model, cr_arena *arena, cr_group **out,
                            size_t *count, credo_error *err);
credo_status cr_group_layout(const credo_model *model, const cr_group *group, size_t formula,
                             cr_arena *arena, const cr_layout **out, credo_error *err);

/* As cr_model_solve(), from what the family's pack_fit wrote. */
credo_status cr_model_restore(credo_model *model, const double *packed, size_t count,
                              credo_error *err);
void cr_model_pack_fits(const credo_model *model, cr_buffer *out);

bool cr_model_has_rows(const credo_model *model);
/* Refuses a model without rows, naming the gaps that removed them. */
credo_status cr_require_rows(const credo_model *model, credo_error *err);

/* Refuses a model that was made with `summary_only`. */
credo_status cr_require_solved(const credo_model *model, credo_error *err);

/* {formula, family, rows, rows_dropped, notes}: how results about a model's rows begin. */
json_t *cr_model_record(const credo_model *model);

#endif
