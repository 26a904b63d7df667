/* The least-squares fit of a set of places that changes one at a time, kept as a QR factorisation
 * of the columns of the space's factor. Nothing in it grows with the rows. */
#ifndef CR_INFER_SUBSETS_BASIS_H
#define CR_INFER_SUBSETS_BASIS_H

#include "infer/subsets/space.h"

/* Vectors that have the same inner products as the columns, by place. Threads may share it. */
typedef struct {
    const cr_space *space;
    const cr_basis_kernels *kernels;
    size_t stride;
    double *vectors;
    size_t *lengths; /* The rest of each is zero. */
} cr_vectors;

typedef struct {
    const cr_vectors *all;
    size_t rank, capacity;
    size_t *places; /* The first `rank` have a row of Q each. */
    size_t *idle;   /* Those that are combinations of them. */
    size_t n_idle;
    double *q, *r;  /* R is stored by columns, `capacity` apart. */
    double *fitted; /* The response along each row of Q. */
    double *residual, unexplained;
    double *scratch;
    double work; /* Multiplications so far. */
} cr_subset_basis;

/* Check `arena->failed` after either. */
cr_vectors cr_vectors_create(const cr_space *space, cr_arena *arena);
cr_subset_basis cr_subset_basis_create(const cr_vectors *all, cr_arena *arena);

void cr_subset_basis_clear(cr_subset_basis *basis);
void cr_subset_basis_add(cr_subset_basis *basis, size_t place);
/* Removes the places (below, top]. */
void cr_subset_basis_remove(cr_subset_basis *basis, size_t top, size_t below);

/* 1 - R^2 with one place more or one less, for a fraction of the cost of the change. NaN where
 * that would be inaccurate, or where the rank might not change by one. */
double cr_subset_basis_with(cr_subset_basis *basis, size_t place);
double cr_subset_basis_without(cr_subset_basis *basis, size_t place);

#endif
