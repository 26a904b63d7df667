/* Counts the work of visiting every model, and cuts it into walks. */
#ifndef CR_INFER_SUBSETS_PLAN_H
#define CR_INFER_SUBSETS_PLAN_H

#include "infer/subsets/space.h"

typedef struct {
    size_t first, count; /* Of the prefixes. */
    size_t room;
} cr_planned_walk;

typedef struct {
    cr_tree tree;
    double models;
    uint64_t *prefixes;
    cr_planned_walk *walks;
    size_t n_walks; /* 0 if the work is too great. That depends on the space alone. */
} cr_plan;

credo_status cr_plan_create(const cr_space *space, cr_arena *arena, cr_plan *out, credo_error *err);

#endif
