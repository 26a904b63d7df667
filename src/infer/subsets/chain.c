#include "infer/subsets/chain.h"

enum { PARTNERS = 2, MOST_CLIMBS = 50 };

static double likeness(const cr_space *space, const cr_free_term *a, const cr_free_term *b) {
    const cr_selection *selection = &space->selection;
    double most = 0;
    for (size_t i = a->top; i > a->top - a->width; i--)
        for (size_t j = b->top; j > b->top - b->width; j--) {
            cr_dd product = cr_moment(selection->moments, space->columns[i], space->columns[j],
                                      selection->intercept);
            most = fmax(most, fabs(product.hi) / space->lengths[i] / space->lengths[j]);
        }
    return most * most;
}

cr_pairs cr_pairs_create(const cr_space *space, cr_arena *arena) {
    size_t n = space->n_terms, count = n > PARTNERS ? n * PARTNERS : 0;
    cr_pair *pairs = CR_NEW(arena, cr_pair, count);
    for (size_t t = 0; pairs && count && t < n; t++) {
        cr_pair *own = pairs + t * PARTNERS;
        for (int i = 0; i < PARTNERS; i++) own[i].likeness = -1;
        for (size_t other = 0; other < n; other++) {
            if (other == t) continue;
            cr_pair pair = {{t, other}, likeness(space, &space->terms[t], &space->terms[other])};
            for (int i = 0; i < PARTNERS; i++) {
                if (pair.likeness <= own[i].likeness) continue;
                cr_pair displaced = own[i];
                own[i] = pair;
                pair = displaced;
            }
        }
    }
    return (cr_pairs){pairs, count};
}

/* Changes the model but not the basis. */
static void mark(cr_chain *chain, size_t t) {
    const cr_free_term *term = &chain->space->terms[t];
    size_t step = cr_has(chain->model, t) ? (size_t)-1 : 1;
    cr_flip(chain->model, t);
    chain->size += step;
    chain->width += step * term->width;
    for (size_t m = 0; m < term->n_margins; m++) chain->dependants[term->margins[m]] += step;
}

/* Whether the model would be allowed with these terms changed. */
static bool may_change(cr_chain *chain, const size_t *terms, size_t count) {
    for (size_t i = 0; i < count; i++) mark(chain, terms[i]);
    bool allowed = chain->width <= chain->space->room;
    for (size_t i = 0; i < count; i++) {
        const cr_free_term *term = &chain->space->terms[terms[i]];
        if (!cr_has(chain->model, terms[i]))
            allowed &= !chain->dependants[terms[i]];
        else
            for (size_t m = 0; m < term->n_margins; m++)
                allowed &= cr_has(chain->model, term->margins[m]);
    }
    for (size_t i = 0; i < count; i++) mark(chain, terms[i]);
    return allowed;
}

cr_chain cr_chain_create(const cr_space *space, cr_pairs pairs, uint64_t stream, double density,
                         size_t n_best, cr_arena *arena) {
    cr_chain chain = {.space = space,
                      .pairs = pairs,
                      .random = cr_random_stream(space->selection.seed, stream),
                      .model = CR_NEW(arena, uint64_t, space->words),
                      .dependants = CR_NEW(arena, size_t, space->n_terms),
                      .moved = CR_NEW(arena, size_t, space->n_terms),
                      .inclusion = CR_NEW(arena, double, space->n_terms),
                      .best = cr_shortlist_create(n_best, space->words, arena)};
    for (size_t t = 0; !arena->failed && t < space->n_terms; t++)
        if (cr_random_uniform(&chain.random) < density && may_change(&chain, &t, 1))
            mark(&chain, t);
    return chain;
}

static double weigh(cr_chain *chain, double unexplained, size_t rank, size_t size) {
    const cr_space *space = chain->space;
    chain->evaluated++;
    return space->kernels->score(&space->scorer, unexplained, rank).log_bayes_factor +
           space->log_prior[size];
}

static double weigh_basis(cr_chain *chain) {
    return weigh(chain, chain->basis->unexplained, chain->basis->rank, chain->size);
}

static void add_places(cr_subset_basis *basis, size_t top, size_t width) {
    for (size_t j = 0; j < width; j++) cr_subset_basis_add(basis, top - j);
}

/* Terms leave before others enter, so that the basis never holds more than a model may. */
static void change(cr_chain *chain, const size_t *terms, size_t count) {
    for (size_t i = count; i-- > 0;) {
        const cr_free_term *term = &chain->space->terms[terms[i]];
        mark(chain, terms[i]);
        if (!cr_has(chain->model, terms[i]))
            cr_subset_basis_remove(chain->basis, term->top, term->top - term->width);
    }
    for (size_t i = 0; i < count; i++) {
        const cr_free_term *term = &chain->space->terms[terms[i]];
        if (cr_has(chain->model, terms[i])) add_places(chain->basis, term->top, term->width);
    }
}

static void arrive(cr_chain *chain, double log_weight) {
    chain->log_weight = log_weight;
    if (log_weight > cr_shortlist_bar(&chain->best) &&
        !cr_shortlist_find(&chain->best, chain->model))
        cr_shortlist_offer(&chain->best, chain->model, log_weight, log_weight);
}

void cr_chain_resume(cr_chain *chain, cr_subset_basis *basis) {
    const cr_space *space = chain->space;
    chain->basis = basis;
    cr_subset_basis_clear(basis);
    add_places(basis, space->p, space->fixed);
    for (size_t t = 0; t < space->n_terms; t++)
        if (cr_has(chain->model, t)) add_places(basis, space->terms[t].top, space->terms[t].width);
    arrive(chain, weigh_basis(chain));
}

/* Makes the change if it gains more log weight than `bar`. Returns the gain. */
static double try_change(cr_chain *chain, const size_t *terms, size_t count, double bar) {
    if (!may_change(chain, terms, count)) return -INFINITY;
    const cr_free_term *term = &chain->space->terms[terms[0]];
    cr_subset_basis *basis = chain->basis;
    if (count == 1 && term->width == 1) {
        bool in = cr_has(chain->model, terms[0]);
        double unexplained =
            in ? cr_subset_basis_without(basis, term->top) : cr_subset_basis_with(basis, term->top);
        size_t step = in ? (size_t)-1 : 1;
        if (!isnan(unexplained)) {
            double gain = weigh(chain, unexplained, basis->rank + step, chain->size + step) -
                          chain->log_weight;
            if (gain <= bar) return gain;
        }
    }
    change(chain, terms, count);
    double log_weight = weigh_basis(chain), gain = log_weight - chain->log_weight;
    if (gain > bar)
        arrive(chain, log_weight);
    else
        change(chain, terms, count);
    return gain;
}

/* Trying a term costs the square of its width, so a very wide one is tried once in so many sweeps.
 */
static size_t period(const cr_space *space, size_t t) {
    return 1 + space->terms[t].width * space->terms[t].width / (16 * space->p);
}

static void gibbs_step(cr_chain *chain, size_t t, size_t sweep) {
    if (sweep % period(chain->space, t)) {
        chain->inclusion[t] += cr_has(chain->model, t);
        return;
    }
    double uniform = cr_random_uniform(&chain->random), sign = cr_has(chain->model, t) ? 1 : -1;
    double gain = try_change(chain, &t, 1, log(uniform / (1 - uniform)));
    chain->inclusion[t] += 1 / (1 + exp(sign * gain));
}

/* Each proposal is its own reverse, and is as likely to be made from either side. */
static void metropolis_step(cr_chain *chain, const size_t *terms, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (cr_random_uniform(&chain->random) * (double)period(chain->space, terms[i]) > 1) return;
    try_change(chain, terms, count, log(cr_random_uniform(&chain->random)));
}

static void pair_step(cr_chain *chain, const cr_pair *pair) {
    bool swap = cr_has(chain->model, pair->terms[0]) != cr_has(chain->model, pair->terms[1]);
    double chance = (0.02 + pair->likeness) / (swap ? 2 : 32);
    if (cr_random_uniform(&chain->random) < chance) metropolis_step(chain, pair->terms, 2);
}

/* An interaction with some of its margins, which may explain nothing without it. */
static void family_step(cr_chain *chain, size_t t) {
    const cr_free_term *term = &chain->space->terms[t];
    if (!term->n_margins || cr_random_uniform(&chain->random) > 0.25) return;
    size_t count = 0;
    for (size_t m = 0; m < term->n_margins; m++) {
        if (cr_random_uniform(&chain->random) > 0.6) continue;
        if (cr_has(chain->model, term->margins[m]) != cr_has(chain->model, t)) return;
        chain->moved[count++] = term->margins[m];
    }
    chain->moved[count++] = t;
    metropolis_step(chain, chain->moved, count);
}

void cr_chain_sweep(cr_chain *chain, size_t sweep) {
    for (size_t t = 0; t < chain->space->n_terms; t++) gibbs_step(chain, t, sweep);
    for (size_t t = 0; t < chain->space->n_terms; t++) family_step(chain, t);
    for (size_t i = 0; i < chain->pairs.count; i++) pair_step(chain, &chain->pairs.items[i]);
}

void cr_chain_climb(cr_chain *chain, cr_subset_basis *basis) {
    const cr_subset *best = chain->best.items;
    for (size_t i = 0; i < chain->best.count; i++)
        if (chain->best.items[i].key > best->key) best = &chain->best.items[i];
    for (size_t t = 0; t < chain->space->n_terms; t++)
        if (cr_has(chain->model, t) != cr_has(best->model, t)) mark(chain, t);
    cr_chain_resume(chain, basis);
    for (int climb = 0; climb < MOST_CLIMBS; climb++) {
        double before = chain->log_weight;
        for (size_t t = 0; t < chain->space->n_terms; t++) try_change(chain, &t, 1, 0);
        if (chain->log_weight == before) return;
    }
}
