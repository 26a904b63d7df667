/* A Markov chain over models: Gibbs steps on each term, and Metropolis steps on sets of terms that
 * single steps would seldom change. */
#ifndef CR_INFER_SUBSETS_CHAIN_H
#define CR_INFER_SUBSETS_CHAIN_H

#include "infer/subsets/basis.h"
#include "infer/subsets/shortlist.h"
#include "math/random.h"

/* Two terms that can stand in for each other, or that may matter only together. */
typedef struct {
    size_t terms[2];
    double likeness; /* The largest squared correlation between their columns. */
} cr_pair;

typedef struct {
    const cr_pair *items;
    size_t count;
} cr_pairs;

typedef struct {
    const cr_space *space;
    cr_pairs pairs;
    cr_random random;
    uint64_t *model;
    size_t size, width; /* Its free terms, and their columns. */
    size_t *dependants; /* By term: how many terms in the model need it. */
    double log_weight;
    cr_subset_basis *basis;
    size_t *moved; /* Scratch. */

    double *inclusion; /* Each sweep adds each term's probability given the others. */
    cr_shortlist best;
    double evaluated;
} cr_chain;

/* Check `arena->failed` after either. A chain starts with about `density` of the terms. */
cr_pairs cr_pairs_create(const cr_space *space, cr_arena *arena);
cr_chain cr_chain_create(const cr_space *space, cr_pairs pairs, uint64_t stream, double density,
                         size_t n_best, cr_arena *arena);

/* Fits the chain's model in `basis`, which it then uses until the next call. */
void cr_chain_resume(cr_chain *chain, cr_subset_basis *basis);
void cr_chain_sweep(cr_chain *chain, size_t sweep); /* Numbered from 0. */
/* Moves uphill from the best model seen until no one term helps, which ends the chain. */
void cr_chain_climb(cr_chain *chain, cr_subset_basis *basis);

#endif
