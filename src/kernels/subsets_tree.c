/* Every subset, depth first. Taking the top column in is free, and leaving it out is a positive
 * rank-one update of the factor (Gentleman 1973), so each model is as accurate as by QR. On the way
 * back up, a node turns the moments of the slopes below it into those of its own. Both steps cost
 * O(m^2) with m places left, and half the nodes have m = 1: a constant for each model.
 *
 * Each lane walks the same tree under its own prefix. A bundle of vectors goes together, to hide
 * the latency of divisions and logarithms: number i of vector v is at i * n + v. */
#include "base/hash.h"
#include "kernels/subsets_score.h"

#include <float.h>

#define EACH_VECTOR(v) _Pragma("GCC unroll 4") for (size_t v = 0; (v) < n; (v)++)

typedef struct {
    bits_vec prefixes[CR_BUNDLE], hashes[CR_BUNDLE];
    cr_vec heaviest;
    const cr_tree *tree;
    cr_walk *walk;
    cr_vec *log_prior; /* By the number of terms after the prefix. */
    cr_vec *included;
} walker;

typedef struct {
    size_t term, room;
    uint64_t chosen; /* After the prefix. */
    const cr_vec *factor, *rank;
    cr_vec *sums;  /* To be set. */
    cr_vec *spare; /* The rest of the workspace. */
} node;

/* The factor of the places under `top`, without it in the lanes that `where` marks. `x` is scratch.
 * A place that depends on those above it has a zero pivot and a zero row. */
CR_INLINE void leave_out(const cr_vec *from, cr_vec *to, size_t top, const cr_ivec *where,
                         const double *tolerances, cr_vec *restrict x, size_t n) {
    const cr_vec zero = cr_splat(0), one = cr_splat(1);
    const cr_vec *rest = from + cr_factor_row(top) * n;
    cr_vec weight[CR_BUNDLE], along[CR_BUNDLE], kept[CR_BUNDLE], gained[CR_BUNDLE];
    EACH_VECTOR(v)
    weight[v] = where ? cr_blend(where[v], rest[top * n + v], zero) : rest[top * n + v];
    for (size_t i = top - 1; i > 0; i--, rest = x) {
        size_t row = cr_factor_row(i) * n;
        EACH_VECTOR(v) {
            along[v] = rest[i * n + v];
            cr_vec old = from[row + i * n + v], pull = weight[v] * along[v];
            cr_vec pivot = cr_madd(pull, along[v], old);
            cr_ivec live = pivot > tolerances[i];
            cr_vec inverse = one / cr_blend(live, pivot, one);
            kept[v] = cr_blend(live, old * inverse, one);
            gained[v] = cr_blend(live, pull * inverse, zero);
            weight[v] *= kept[v];
            to[row + i * n + v] = cr_blend(live, pivot, zero);
        }
        for (size_t j = 0; j < i * n; j += n) EACH_VECTOR(v) {
                cr_vec multiplier = from[row + j + v], other = rest[j + v];
                to[row + j + v] = cr_madd(kept[v], multiplier, gained[v] * other);
                x[j + v] = cr_madd(-along[v], multiplier, other);
            }
    }
    EACH_VECTOR(v) to[v] = cr_madd(weight[v] * rest[v], rest[v], from[v]);
}

/* Extends sums over the places under `top` to models that all have it. */
CR_INLINE void add_slope(cr_vec *restrict sums, const cr_vec *factor, size_t top, size_t n) {
    const cr_vec *multipliers = factor + cr_factor_row(top) * n;
    cr_vec *mean = sums + cr_sums_row(top) * n, *scatter = mean + n;
    cr_vec slope[CR_BUNDLE] = {{0}}, dot[CR_BUNDLE];
    for (size_t i = 0; i < top; i++) {
        const cr_vec *its_mean = sums + cr_sums_row(i) * n, *row = its_mean + n;
        EACH_VECTOR(v) {
            slope[v] = cr_madd(-multipliers[i * n + v], its_mean[v], slope[v]);
            dot[v] = -multipliers[i * n + v] * row[i * n + v];
        }
        for (size_t j = 0; j < i * n; j += n) EACH_VECTOR(v) {
                dot[v] = cr_madd(-multipliers[j + v], row[j + v], dot[v]);
                scatter[j + v] = cr_madd(-multipliers[i * n + v], row[j + v], scatter[j + v]);
            }
        EACH_VECTOR(v) scatter[i * n + v] = dot[v];
    }
    EACH_VECTOR(v) {
        cr_vec pivot = multipliers[top * n + v];
        dot[v] = sums[CR_SUM_SPREAD * n + v] / cr_blend(pivot > 0, pivot, cr_splat(INFINITY));
        mean[v] = slope[v];
    }
    for (size_t j = 0; j < top * n; j += n)
        EACH_VECTOR(v) dot[v] = cr_madd(-multipliers[j + v], scatter[j + v], dot[v]);
    EACH_VECTOR(v) scatter[top * n + v] = dot[v];
}

/* Adds the models of `other`, whose slopes above place `below` are zero. Sums about the means do
 * not cancel where a slope is known to many digits. */
CR_INLINE void pool(cr_vec *restrict sums, size_t top, const cr_vec *other, size_t below,
                    cr_vec *restrict gaps, size_t n) {
    cr_vec mine[CR_BUNDLE], theirs[CR_BUNDLE], between[CR_BUNDLE], lever[CR_BUNDLE];
    EACH_VECTOR(v) {
        cr_vec inverse = 1 / (sums[v] + other[v] + DBL_MIN);
        mine[v] = sums[v] * inverse;
        theirs[v] = other[v] * inverse;
        between[v] = sums[v] * theirs[v];
    }
    for (size_t i = 0; i < cr_sums_row(0) * n; i++) sums[i] += other[i];
    for (size_t i = 0; i <= top; i++) {
        size_t mean = cr_sums_row(i) * n, row = mean + n;
        bool shared = i <= below;
        EACH_VECTOR(v) {
            cr_vec own = sums[mean + v], their = shared ? other[mean + v] : cr_splat(0);
            gaps[i * n + v] = own - their;
            lever[v] = between[v] * gaps[i * n + v];
            sums[mean + v] = cr_madd(mine[v], own, theirs[v] * their);
        }
        for (size_t j = 0; j <= i * n; j += n) EACH_VECTOR(v) {
                cr_vec both = shared ? sums[row + j + v] + other[row + j + v] : sums[row + j + v];
                sums[row + j + v] = cr_madd(lever[v], gaps[j + v], both);
            }
    }
}

/* A model's hash is the sum of its prefix's and of the rest's, which leaves any two models
 * independent: all that priority sampling needs. */
static uint64_t hash_of(uint64_t key) { return cr_scramble(key * CR_GOLDEN); }

/* At most 0.06 below the log: the bits of a double are a polygon under its binary logarithm. */
CR_INLINE cr_vec under_logarithm(cr_vec x) {
    cr_vec bits = (cr_vec)((bits_vec)x >> 12 | (bits_vec)cr_splat(0x1p52)) - 0x1p52;
    return cr_madd(bits, cr_splat(M_LN2 * 0x1p-40), cr_splat(-1023.001 * M_LN2));
}

CR_INLINE void offer_models(const walker *w, uint64_t chosen, const cr_vec *log_weight, size_t n) {
    cr_walk *walk = w->walk;
    uint64_t hash = hash_of(~chosen);
    cr_vec uniform[CR_BUNDLE], margin[CR_BUNDLE], widest = cr_splat(-1);
    EACH_VECTOR(v) {
        uniform[v] = (cr_vec)((w->hashes[v] + hash) >> 12 | BITS_OF_ONE) - (1 - 0x1p-53);
        cr_vec bar = walk->priority_bar + under_logarithm(uniform[v]);
        margin[v] = larger(log_weight[v] - bar, log_weight[v] - walk->weight_bar);
        widest = larger(widest, margin[v]);
    }
    if (!cr_any_lane(widest >= 0)) return;
    for (size_t i = 0; i < n * CR_LANES && i < walk->count; i++) {
        size_t v = i / CR_LANES, lane = i % CR_LANES;
        if (margin[v][lane] >= 0)
            walk->offer(walk->context, walk->prefixes[i] | chosen, log_weight[v][lane],
                        log_weight[v][lane] - log(uniform[v][lane]));
    }
}

/* The sums of one model in each lane. */
CR_INLINE void weigh(walker *w, const node *at, size_t n) {
    const cr_scorer scorer = *w->tree->scorer;
    const cr_vec *log_prior = w->log_prior + (size_t)__builtin_popcountll(at->chosen) * n;
    cr_vec z[CR_BUNDLE], log_weight[CR_BUNDLE], *restrict sums = at->sums;
    cr_vec heaviest = w->heaviest;
    scores score[CR_BUNDLE];
    EACH_VECTOR(v) z[v] = score_argument(&scorer, at->factor[v]);
    EACH_VECTOR(v) score[v] = score_models(&scorer, z[v], at->rank[v]);
    EACH_VECTOR(v) {
        log_weight[v] = score[v].log_bayes_factor + log_prior[v];
        heaviest = larger(heaviest, log_weight[v]);
        cr_vec weight = cr_exp(log_weight[v] - w->walk->reference);
        cr_vec u = larger(at->factor[v], cr_splat(scorer.least_unexplained));
        cr_vec t = score[v].t, t_squared = score[v].t_squared;
        sums[CR_SUM_WEIGHT * n + v] = weight;
        sums[CR_SUM_NOISE * n + v] = weight * cr_madd(t, 1 - u, u);
        sums[CR_SUM_SPREAD * n + v] =
            weight * (1 / (scorer.df - 2)) * cr_madd(t - t_squared, 1 - u, u * (1 - t));
        sums[cr_sums_row(0) * n + v] = t - 1;
        sums[(cr_sums_row(0) + 1) * n + v] = weight * larger(t_squared - t * t, cr_splat(0));
    }
    w->heaviest = heaviest;
    offer_models(w, at->chosen, log_weight, n);
}

CR_INLINE cr_vec counted(cr_vec rank, const cr_vec *factor, size_t place, size_t v, size_t n) {
    return cr_blend(factor[(cr_factor_row(place) + place) * n + v] > 0, rank + 1, rank);
}

typedef void visitor(walker *w, const node *at);

/* Decides the term at `at`, which has the places (below, top]. */
CR_INLINE void branch(walker *w, const node *at, size_t top, size_t below, visitor *descend,
                      size_t n) {
    const cr_tree *tree = w->tree;
    cr_vec *factor = at->spare, *spare = factor + cr_factor_row(top) * n;
    bool allowed = top - below <= at->room &&
                   !(tree->terms[at->term].needs & ~(w->walk->prefixes[0] | at->chosen));
    node without = {at->term + 1, at->room, at->chosen, factor, at->rank, at->sums, spare};
    if (allowed) {
        cr_vec rank[CR_BUNDLE];
        EACH_VECTOR(v) rank[v] = at->rank[v];
        for (size_t i = top; i > below; i--)
            EACH_VECTOR(v) rank[v] = counted(rank[v], at->factor, i, v, n);
        descend(w, &(node){at->term + 1, at->room - (top - below),
                           at->chosen | (uint64_t)1 << at->term, at->factor, rank, at->sums,
                           at->spare});
        EACH_VECTOR(v) w->included[at->term * n + v] += at->sums[v];
        for (size_t i = below + 1; i <= top; i++) add_slope(at->sums, at->factor, i, n);
        without.sums = spare;
        without.spare += cr_sums_row(below + 1) * n;
    }
    for (size_t i = top; i > below; i--)
        leave_out(i == top ? at->factor : factor, factor, i, NULL, tree->tolerances, spare, n);
    descend(w, &without);
    if (allowed)
        pool(at->sums, top, without.sums, below, without.spare, n);
    else
        for (size_t i = cr_sums_row(below + 1) * n; i < cr_sums_row(top + 1) * n; i++)
            at->sums[i] = cr_splat(0);
}

/* The cases that most nodes fall in are compiled with their sizes known. */
static void visit_leaf(walker *w, const node *at) { weigh(w, at, CR_BUNDLE); }
static void visit_last(walker *w, const node *at) { branch(w, at, 1, 0, visit_leaf, CR_BUNDLE); }

static void visit_bundle(walker *w, const node *at) {
    const cr_tree_term *term = &w->tree->terms[at->term];
    if (at->term == w->tree->n_terms)
        visit_leaf(w, at);
    else if (term->top == 1)
        visit_last(w, at);
    else if (term->top == 2 && term->width == 1)
        branch(w, at, 2, 1, visit_last, CR_BUNDLE);
    else if (term->top == 3 && term->width == 1)
        branch(w, at, 3, 2, visit_bundle, CR_BUNDLE);
    else
        branch(w, at, term->top, term->top - term->width, visit_bundle, CR_BUNDLE);
}

static void visit_vector(walker *w, const node *at) {
    const cr_tree_term *term = &w->tree->terms[at->term];
    if (at->term == w->tree->n_terms)
        weigh(w, at, 1);
    else
        branch(w, at, term->top, term->top - term->width, visit_vector, 1);
}

/* Applies each lane's prefix to the factor, and returns the highest place that is still open. A
 * place that a lane leaves out gets a zero row, so that it has no rank and no slope. */
CR_INLINE size_t apply_prefixes(const walker *w, cr_vec *factor, cr_vec *scratch, size_t n) {
    const cr_tree *tree = w->tree;
    size_t place = tree->p - tree->fixed;
    for (size_t i = 0; i < cr_factor_row(tree->p + 1); i++)
        EACH_VECTOR(v) factor[i * n + v] = cr_splat(tree->factor[i]);
    for (size_t t = 0; t < tree->depth; t++) {
        cr_ivec out[CR_BUNDLE], some = {0};
        EACH_VECTOR(v) some |= out[v] = (cr_ivec)((w->prefixes[v] >> t & 1) - 1);
        for (size_t below = place - tree->terms[t].width; place > below; place--) {
            if (cr_any_lane(some))
                leave_out(factor, factor, place, out, tree->tolerances, scratch, n);
            for (size_t i = cr_factor_row(place); i < cr_factor_row(place + 1); i++)
                EACH_VECTOR(v) factor[i * n + v] = cr_blend(out[v], cr_splat(0), factor[i * n + v]);
        }
    }
    return place;
}

/* Lanes past the last prefix repeat it. */
static void load_prefixes(walker *w, size_t n) {
    const cr_tree *tree = w->tree;
    for (size_t i = 0; i < tree->lanes; i++) {
        uint64_t prefix = w->walk->prefixes[i < w->walk->count ? i : w->walk->count - 1];
        w->prefixes[i / CR_LANES][i % CR_LANES] = prefix;
        w->hashes[i / CR_LANES][i % CR_LANES] = hash_of(prefix);
        const double *log_prior = tree->log_prior + __builtin_popcountll(prefix);
        for (size_t more = 0; more <= tree->n_terms - tree->depth; more++)
            w->log_prior[more * n + i / CR_LANES][i % CR_LANES] = log_prior[more];
    }
}

CR_INLINE void walk_vectors(const cr_tree *tree, cr_walk *walk, visitor *visit, size_t n) {
    walker w = {.tree = tree, .walk = walk, .heaviest = cr_splat(-INFINITY)};
    w.included = (cr_vec *)walk->workspace;
    w.log_prior = w.included + tree->n_terms * n;
    cr_vec *factor = w.log_prior + (tree->n_terms + 1) * n;
    cr_vec *sums = factor + cr_factor_row(tree->p + 1) * n;
    cr_vec *spare = sums + cr_sums_row(tree->p + 1) * n, rank[CR_BUNDLE] = {{0}};
    memset(w.included, 0, tree->n_terms * n * sizeof(cr_vec));
    load_prefixes(&w, n);

    size_t open = apply_prefixes(&w, factor, spare, n);
    for (size_t i = open + 1; i <= tree->p; i++)
        EACH_VECTOR(v) rank[v] = counted(rank[v], factor, i, v, n);
    visit(&w, &(node){tree->depth, walk->room, 0, factor, rank, sums, spare});
    for (size_t i = open + 1; i <= tree->p; i++) add_slope(sums, factor, i, n);

    walk->sums = (const double *)sums;
    walk->included = (const double *)w.included;
    walk->heaviest = -INFINITY;
    for (int lane = 0; lane < CR_LANES; lane++)
        walk->heaviest = fmax(walk->heaviest, w.heaviest[lane]);
}

static void walk_tree(const cr_tree *tree, cr_walk *walk) {
    if (tree->lanes == CR_LANES)
        walk_vectors(tree, walk, visit_vector, 1);
    else
        walk_vectors(tree, walk, visit_bundle, CR_BUNDLE);
}

static size_t workspace(const cr_tree *tree) {
    size_t p = tree->p;
    size_t numbers = 2 * tree->n_terms + 1 + cr_factor_row(p + 1) + cr_sums_row(p + 1) + p + 1;
    for (size_t t = tree->depth; t < tree->n_terms; t++) {
        const cr_tree_term *term = &tree->terms[t];
        numbers += cr_factor_row(term->top) + cr_sums_row(term->top - term->width + 1);
    }
    return numbers * tree->lanes;
}

static cr_score score_one(const cr_scorer *scorer, double unexplained, size_t rank) {
    cr_vec z = score_argument(scorer, cr_splat(unexplained));
    scores all = score_models(scorer, z, cr_splat((double)rank));
    return (cr_score){all.log_bayes_factor[0], all.t[0], all.t_squared[0]};
}

const cr_tree_kernels CR_KERNELS(cr_subsets_tree) = {CR_LANES, workspace, walk_tree, score_one};
