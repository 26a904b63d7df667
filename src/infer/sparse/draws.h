/* What can be said of one unknown from its draws: CR_CHAINS runs of CR_CHAIN_DRAWS, end to end. */
#ifndef CR_INFER_SPARSE_DRAWS_H
#define CR_INFER_SPARSE_DRAWS_H

enum { CR_CHAINS = 4, CR_CHAIN_DRAWS = 2000, CR_DRAWS = CR_CHAINS * CR_CHAIN_DRAWS };

/* Split R-hat and the effective sample size, as in Gelman et al. (2013, section 11.4). */
typedef struct {
    double r_hat, effective_size;
} cr_mixing;

/* Overwrites the draws. If they are all equal, both figures are NaN. */
cr_mixing cr_draws_mixing(double *draws);

double cr_draws_mean(const double *draws);
double cr_draws_share_below(const double *draws, double value);
double cr_draws_quantile(const double *draws, double probability);

#endif
