/* Log Bayes factors under Zellner's priors, against the model with no slopes. `df` is the rows,
 * less 1 if there is an intercept; `k` is the number of slopes; `unexplained` is 1 - R^2. */
#ifndef CR_INFER_LINEAR_BAYES_FACTOR_H
#define CR_INFER_LINEAR_BAYES_FACTOR_H

double cr_g_log_bayes_factor(double g, double df, double k, double unexplained);

/* With g ~ InvGamma(1/2, scale / 2), where scale = rows * R^2 for the prior jzs(R). `explained` is
 * R^2, given apart since either can be tiny. */
double cr_jzs_log_bayes_factor(double scale, double df, double k, double explained,
                               double unexplained);

#endif
