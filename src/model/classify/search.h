/* Newton's method for every curve and group of a logistic model at once, so that they share each
 * pass over the rows. One machine and a cluster both go: create, then pass and step until done,
 * then finish. */
#ifndef CR_MODEL_CLASSIFY_SEARCH_H
#define CR_MODEL_CLASSIFY_SEARCH_H

#include "base/error.h"
#include "infer/classify/newton.h"
#include "model/classify/likelihoods.h"
#include "model/model.h"

/* How a search ended: a cr_outcome, or one of these. Doubles, as the model file holds them. */
enum { CR_ONE_CLASS = CR_STUCK + 1, CR_FAILED_BEFORE };
typedef struct {
    double outcome, culprit;
} cr_verdict;

/* The state of cr_logistic_store. */
typedef struct {
    cr_summary *classes;         /* Of the columns, as lda keeps it. */
    cr_likelihoods *likelihoods; /* About the mode. NULL, as is the rest, in a mere summary. */
    cr_verdict *verdicts;        /* By curve, then group; in the likelihoods' arena. */
    double scale;                /* Of the prior under which the mode was found. */
    double updates;
} cr_logistic_state;

extern const cr_family_store cr_logistic_store;

static inline credo_status cr_refuse_mere_summary(credo_error *err) {
    return cr_fail(err, CREDO_EARG,
                   "the logistic model is only a summary, and its posterior needs the rows again; "
                   "fit them all together");
}

/* One curve of one group. */
typedef struct {
    const cr_layout *layout;
    cr_newton newton; /* It has no point if the search never began. */
    cr_verdict verdict;
} cr_quest;

typedef struct {
    cr_arena arena;
    const credo_model *model; /* Borrowed; tidy, with a summary of all the rows. */
    double scale;
    int workers; /* For each solve. Many quests share the threads out among themselves instead. */
    size_t n_curves, n_groups;
    cr_quest *quests; /* By curve, then group. */
    size_t searching;
} cr_search;

/* The layout and problem of one curve and group; CREDO_ESINGULAR if the group has one class. */
credo_status cr_pose_curve(const credo_model *model, const cr_group *group, size_t curve,
                           double scale, int workers, cr_arena *arena, const cr_layout **layout,
                           cr_logistic_problem *out, credo_error *err);

/* `earlier` is NULL, or has the likelihoods and verdicts of rows that are gone, in the model's
 * numbering. Whether or not this fails, free the arena afterwards. */
credo_status cr_search_create(const credo_model *model, const cr_logistic_state *earlier,
                              int workers, cr_search *out, credo_error *err);

/* Adds the table's rows, at the quests' points, to `total`. */
credo_status cr_search_pass(const cr_search *search, credo_table *table, double forget,
                            const credo_run *run, cr_likelihoods *total, credo_error *err);

/* Moves a new search nearer to its mode by passes that cost less, where there are any such. */
credo_status cr_search_head_start(cr_search *search, credo_table *table, double forget,
                                  const credo_run *run, credo_error *err);

/* `total` must hold each of the model's rows once. */
credo_status cr_search_step(cr_search *search, const cr_likelihoods *total, const credo_run *run,
                            credo_error *err);

/* Gives a mere summary its posterior, and takes `*total`, that of the last step. */
credo_status cr_search_finish(const cr_search *search, cr_likelihoods **total,
                              cr_logistic_state *state, credo_error *err);

#endif
