/* The models that an average runs over, and what it takes to weigh any one of them. Places and
 * factors are as in kernels/subsets.h. */
#ifndef CR_INFER_SUBSETS_SPACE_H
#define CR_INFER_SUBSETS_SPACE_H

#include "design/layout.h"
#include "kernels/subsets.h"
#include "summary/moments.h"

/* Zellner's prior with a fixed g, or Zellner and Siow's with scale r. */
typedef struct {
    bool fixed;
    double value; /* g, or r. NaN: g is the number of rows, and r is 1. */
} cr_slope_prior;

typedef struct {
    const cr_moments *moments;
    bool intercept;
    const cr_term_columns *terms;
    size_t n_terms;
    const bool *always; /* By term. Their margins are always in too. */
    cr_slope_prior prior;
    bool uniform; /* Over models; else beta-binomial(1, 1). */
    size_t top;   /* How many of the best models to keep. */
    uint64_t seed;
    const credo_run *run;
} cr_selection;

typedef enum { CR_TERM_FREE, CR_TERM_ALWAYS, CR_TERM_CONSTANT } cr_term_role;

/* A term that may be in or out. Its margins are free terms that come before it. */
typedef struct {
    size_t top, width;
    size_t *margins;
    size_t n_margins;
} cr_free_term;

typedef struct {
    cr_selection selection; /* With the prior's value filled in. */
    double df;              /* Rows, less 1 if there is an intercept. */
    cr_term_role *roles;    /* By the selection's terms. */
    size_t *numbers;        /* Likewise: where a free one is in `terms`. */
    cr_free_term *terms;
    size_t n_terms;
    size_t words;      /* In a model: a set of free terms, as bits. */
    double *log_prior; /* By the number of free terms, up to a constant. */

    size_t p, fixed; /* Places, without constant columns. The top `fixed` are always in. */
    size_t room;     /* The most other columns in a model: one degree of freedom must be left. */
    size_t *columns; /* By place, as are the next three. */
    double *lengths;
    double *rounding;   /* The error in the column, at unit length. */
    double *tolerances; /* The pivot that rounding could leave, where the factor has a zero. */
    double *factor;

    cr_scorer scorer;
    const cr_tree_kernels *kernels;
} cr_space;

credo_status cr_space_create(const cr_selection *selection, cr_arena *arena, cr_space *out,
                             credo_error *err);

/* The moments of some places and the response, in `arena`. */
credo_status cr_space_moments(const cr_space *space, const size_t *places, size_t count,
                              cr_arena *arena, cr_moments *out, credo_error *err);

static inline bool cr_has(const uint64_t *model, size_t term) {
    return model[term / 64] >> term % 64 & 1;
}

static inline void cr_flip(uint64_t *model, size_t term) {
    model[term / 64] ^= (uint64_t)1 << term % 64;
}

size_t cr_model_size(const cr_space *space, const uint64_t *model);

/* The model's places, highest first, and how many they are. */
size_t cr_model_places(const cr_space *space, const uint64_t *model, size_t *places);

#endif
