/* The posterior over models, found by visiting all of them or by a search. */
#ifndef CR_INFER_SUBSETS_FINDINGS_H
#define CR_INFER_SUBSETS_FINDINGS_H

#include "base/buffer.h"
#include "infer/subsets/shortlist.h"
#include "infer/subsets/space.h"

enum { CR_CHAINS = 8, CR_MOST_SAMPLED = 4096 };

/* Chains agree if no inclusion probability has a larger standard error than this. */
#define CR_AGREEMENT 0.01

typedef struct {
    double evaluated;
    double sweeps;       /* Of each chain, after its burn-in; 0 if the findings are exact. */
    double *inclusion;   /* By free term. */
    double *errors;      /* Their Monte Carlo standard errors. */
    cr_shortlist best;   /* Best first. A search may not know their probabilities: NaN. */
    cr_shortlist sample; /* Stands for the whole posterior. */
    double *sums;        /* Over all models, as in kernels/subsets.h; NULL after a search. */
} cr_findings;

/* Exact if a count of the work allows it. */
credo_status cr_find_subsets(const cr_space *space, cr_arena *arena, cr_findings *out,
                             credo_error *err);

/* Its two ways. Enumeration leaves `out->sums` NULL if the work is too great. */
credo_status cr_enumerate_subsets(const cr_space *space, cr_arena *arena, cr_findings *out,
                                  credo_error *err);
credo_status cr_search_subsets(const cr_space *space, cr_arena *arena, cr_findings *out,
                               credo_error *err);

/* How many models a sample may hold, given the mean of their squared numbers of columns. */
size_t cr_sample_size(double mean_square_width);

/* As doubles, for the model file. Unpacking trusts nothing. */
void cr_findings_pack(const cr_space *space, const cr_findings *findings, cr_buffer *out);
credo_status cr_findings_unpack(const cr_space *space, const double *packed, size_t count,
                                cr_arena *arena, cr_findings *out, credo_error *err);

#endif
