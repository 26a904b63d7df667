/* The models with the largest keys among those offered, whatever the order of the offers. */
#ifndef CR_INFER_SUBSETS_SHORTLIST_H
#define CR_INFER_SUBSETS_SHORTLIST_H

#include "base/memory.h"

typedef struct {
    uint64_t *model;
    double key;
    double log_weight;  /* Of the prior and the Bayes factor together. */
    double probability; /* Or, in a sample, the share of the posterior that it stands for. */
} cr_subset;

typedef struct {
    cr_subset *items; /* A heap with the least first, until it is sorted. */
    size_t count, capacity, words;
} cr_shortlist;

/* Check `arena->failed` afterwards. */
cr_shortlist cr_shortlist_create(size_t capacity, size_t words, cr_arena *arena);

/* No smaller key can enter. */
double cr_shortlist_bar(const cr_shortlist *list);

/* The item that holds `model`, or NULL. */
cr_subset *cr_shortlist_find(const cr_shortlist *list, const uint64_t *model);

/* For a model that the list does not hold. It is copied. */
void cr_shortlist_offer(cr_shortlist *list, const uint64_t *model, double key, double log_weight);

/* Largest first. It takes no offers after this. */
void cr_shortlist_sort(cr_shortlist *list);

#endif
