/* A regression as it is to be judged: on its own rows, each left out in turn, or on new ones. */
#ifndef CR_INFER_DIAGNOSTICS_SUBJECT_H
#define CR_INFER_DIAGNOSTICS_SUBJECT_H

#include "infer/linear/posterior.h"
#include "kernels/residuals.h"

/* A quantity that residuals are set against, and what standardises it. The factor is 0 if it does
 * not vary. */
typedef struct {
    double centre, factor;
} cr_residual_probe;

typedef struct {
    const cr_layout *layout;
    const cr_moments *moments;
    const cr_residual_kernels *kernels;
    cr_posterior posterior; /* The one to forecast with. */
    const char *held_fixed; /* What leaving out a row does not change, in words; may be NULL. */
    bool leave_out;
    bool approximate;
    bool exact_fit;
    bool has_density; /* There is noise, and something to estimate it from. */
    double rank;      /* The coefficients that were fitted. */
    cr_downdate downdate;
    /* The layout's dense columns, the fitted value, then the response. */
    cr_residual_probe *probes;
    size_t n_probes;
    double *slope_scales; /* p, when leaving out; they bound the rounding of a leverage. */
    double centre_terms;  /* What the centre of the factors' columns adds to that bound. */
} cr_subject;

static inline size_t cr_fitted_probe(const cr_subject *subject) { return subject->n_probes - 2; }

/* The probabilities of the intervals whose coverage is counted, after the one asked for. */
extern const double CR_CALIBRATION_LEVELS[CR_CHECK_LEVELS - 1];

/* `previous` (or NULL) was made at the same level, and may save finding quantiles again. */
credo_status cr_subject_create(const cr_posterior *posterior, const cr_moments *moments,
                               const cr_layout *layout, bool leave_out, double level,
                               const cr_subject *previous, cr_arena *arena, cr_subject *out,
                               credo_error *err);

/* Fills in a slice of the rows from `first`, whose `rows`, `mean` and `scale2` are set. */
void cr_subject_predict(const cr_subject *subject, const cr_rows *rows, size_t first,
                        cr_check_slice *slice);

#endif
