#include "infer/subsets/plan.h"

#include "base/error.h"

#include <stdlib.h>

enum {
    MOST_TERMS = 63,
    MOST_BRANCHES = 1 << 17,
    WIDEST_BUNDLED = 128 /* Beyond it, the factors of a whole bundle would leave the cache. */
};

/* In operations on one lane. Two cores with AVX-512 do MOST_WORK in about half a minute. */
static const double MOST_WORK = 2.7e12, WORK_OF_A_PREFIX = 1e6;
static const double FIXED_SCORE_WORK = 80, TABLED_SCORE_WORK = 200, NODE_WORK = 40;

/* Ways to decide the terms so far. Those with one `blocked` and `room` have the same future. */
typedef struct {
    uint64_t blocked; /* Later terms that lack a margin. */
    size_t room;
    uint64_t chosen; /* One of the ways. */
    double ways;
} branch;

typedef struct {
    branch *items;
    size_t count, capacity;
} frontier;

static bool same_future(const branch *a, const branch *b) {
    return a->blocked == b->blocked && a->room == b->room;
}

static int by_future(const void *left, const void *right) {
    const branch *a = left, *b = right;
    if (a->blocked != b->blocked) return a->blocked < b->blocked ? -1 : 1;
    if (a->room != b->room) return a->room > b->room ? -1 : 1;
    return (a->chosen < b->chosen) - (a->chosen > b->chosen);
}

static bool start(frontier *front, size_t room) {
    if (!CR_RESERVE(front->items, front->capacity, 1)) return false;
    front->items[0] = (branch){.room = room, .ways = 1};
    front->count = 1;
    return true;
}

/* Decides term `t` both ways. */
static bool advance(frontier *front, const cr_tree *tree, size_t t) {
    size_t count = front->count, width = tree->terms[t].width, rest = tree->terms[t].top - width;
    if (!CR_RESERVE(front->items, front->capacity, 2 * count)) return false;
    uint64_t bit = (uint64_t)1 << t, dependants = 0;
    for (size_t later = t; later < tree->n_terms; later++)
        if (tree->terms[later].needs & bit) dependants |= (uint64_t)1 << later;
    for (branch *b = front->items; b < front->items + count; b++) {
        if (!(b->blocked & bit) && width <= b->room)
            front->items[front->count++] =
                (branch){b->blocked, b->room - width, b->chosen | bit, b->ways};
        b->blocked = (b->blocked | dependants) & ~bit;
        if (b->room > rest) b->room = rest;
    }
    return true;
}

static void merge_alike(frontier *front) {
    qsort(front->items, front->count, sizeof(branch), by_future);
    size_t last = 0;
    for (size_t i = 1; i < front->count; i++)
        if (same_future(&front->items[last], &front->items[i]))
            front->items[last].ways += front->items[i].ways;
        else
            front->items[++last] = front->items[i];
    front->count = last + 1;
}

static double work_of_places(size_t top, size_t below) {
    return (pow((double)top + 1, 3) - pow((double)below + 1, 3)) * 2 / 3;
}

static bool count_work(const cr_space *space, frontier *front, cr_plan *plan, double *work) {
    const cr_tree *tree = &plan->tree;
    if (!start(front, space->room)) return false;
    plan->models = 1;
    *work = 0;
    for (size_t t = 0; t < tree->n_terms && *work <= MOST_WORK; t++) {
        size_t top = tree->terms[t].top;
        *work += plan->models * (NODE_WORK + work_of_places(top, top - tree->terms[t].width));
        if (!advance(front, tree, t)) return false;
        merge_alike(front);
        plan->models = 0;
        for (size_t i = 0; i < front->count; i++) plan->models += front->items[i].ways;
        if (front->count > MOST_BRANCHES) *work = INFINITY;
    }
    *work += plan->models * (space->scorer.table ? TABLED_SCORE_WORK : FIXED_SCORE_WORK);
    return true;
}

/* Enough prefixes to share out and to stop between, but few enough that applying them is cheap. */
static bool cut_into_walks(const cr_space *space, double work, frontier *front, cr_arena *arena,
                           cr_plan *plan) {
    cr_tree *tree = &plan->tree;
    double wanted = work / fmax(WORK_OF_A_PREFIX, 32 * work_of_places(space->p, 0));
    wanted = fmax(fmin(wanted, MOST_BRANCHES / 2.0), (double)tree->lanes);
    if (!start(front, space->room)) return false;
    for (; tree->depth < tree->n_terms && (double)front->count < wanted; tree->depth++)
        if (!advance(front, tree, tree->depth)) return false;
    qsort(front->items, front->count, sizeof(branch), by_future);
    plan->prefixes = CR_NEW(arena, uint64_t, front->count);
    plan->walks = CR_NEW(arena, cr_planned_walk, front->count);
    if (arena->failed) return false;
    for (size_t i = 0; i < front->count; i++) {
        const branch *b = &front->items[i];
        if (!i || !same_future(b - 1, b) || plan->walks[plan->n_walks - 1].count == tree->lanes)
            plan->walks[plan->n_walks++] = (cr_planned_walk){i, 0, b->room};
        plan->walks[plan->n_walks - 1].count++;
        plan->prefixes[i] = b->chosen;
    }
    return true;
}

credo_status cr_plan_create(const cr_space *space, cr_arena *arena, cr_plan *out,
                            credo_error *err) {
    *out = (cr_plan){0};
    if (space->n_terms > MOST_TERMS) return CREDO_OK;
    cr_tree_term *terms = CR_NEW(arena, cr_tree_term, space->n_terms);
    if (!terms) return cr_no_memory(err);
    for (size_t t = 0; t < space->n_terms; t++) {
        const cr_free_term *term = &space->terms[t];
        terms[t] = (cr_tree_term){term->top, term->width, 0};
        for (size_t m = 0; m < term->n_margins; m++) cr_flip(&terms[t].needs, term->margins[m]);
    }
    size_t vectors = space->p <= WIDEST_BUNDLED ? CR_BUNDLE : 1;
    out->tree = (cr_tree){.p = space->p,
                          .fixed = space->fixed,
                          .factor = space->factor,
                          .tolerances = space->tolerances,
                          .terms = terms,
                          .n_terms = space->n_terms,
                          .log_prior = space->log_prior,
                          .scorer = &space->scorer,
                          .lanes = vectors * space->kernels->lanes};
    frontier front = {0};
    double work;
    bool allocated = count_work(space, &front, out, &work) &&
                     (work > MOST_WORK || cut_into_walks(space, work, &front, arena, out));
    free(front.items);
    return allocated ? CREDO_OK : cr_no_memory(err);
}
