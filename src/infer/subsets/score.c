/* The Zellner-Siow Bayes factor is an integral over g, far too slow to take for each model, but it
 * is smooth in z = -log(1 - R^2), so it is interpolated at Chebyshev points. The integrand has the
 * factor (1 + g)^(-k/2): the factors for ranks k + 2 and k + 4, over that for k, are the posterior
 * means of t = 1 / (1 + g) and of its square. */
#include "infer/subsets/score.h"

#include "base/error.h"
#include "base/threads.h"
#include "infer/linear/bayes_factor.h"

#include <float.h>
#include <string.h>

enum {
    POINTS = CR_SCORE_COEFFICIENTS,
    EXTRA_RANKS = 2 * (CR_SCORE_PARTS - 1),
    FEWEST_BITS = 2,
    MOST_BITS = 7
};

/* Bounds the last Chebyshev coefficient; the error is a tenth of that or less. */
static const double TOLERANCE = 1e-8;

typedef struct {
    const cr_space *space;
    const cr_scorer *scorer;
    double scale;
    size_t ranks;
    double *table;                  /* With room for the extra ranks. */
    bool *rough;                    /* By rank. */
    double cosines[POINTS][POINTS]; /* Chebyshev polynomial i at point j. */
} tabulation;

static double *cell_of(const tabulation *job, size_t rank, size_t cell) {
    return job->table + (rank * job->scorer->cells + cell) * CR_SCORE_PARTS * POINTS;
}

/* The z at which a cell starts. */
static double cell_edge(const cr_scorer *scorer, size_t cell) {
    size_t per_octave = (size_t)1 << scorer->bits;
    double within = 1 + (double)(cell % per_octave) / (double)per_octave;
    return ldexp(scorer->offset * within, (int)(cell >> scorer->bits)) - scorer->offset;
}

/* Writes the coefficients of 1, x, x^2..., and returns the last Chebyshev coefficient. */
static double interpolate(const tabulation *job, const double *values, double *powers) {
    double previous[POINTS] = {0}, chebyshev[POINTS] = {1}, coefficient = 0;
    memset(powers, 0, POINTS * sizeof *powers);
    powers[0] = values[0];
    for (int i = 0; i < POINTS; i++) {
        coefficient = 0;
        for (int j = 0; j < POINTS; j++)
            coefficient += (values[j] - values[0]) * job->cosines[i][j] * (i ? 2 : 1) / POINTS;
        for (int j = POINTS - 1; j >= 0; j--) {
            powers[j] += coefficient * chebyshev[j];
            double next = (j ? (i ? 2 : 1) * chebyshev[j - 1] : 0) - previous[j];
            previous[j] = chebyshev[j];
            chebyshev[j] = next;
        }
    }
    return coefficient;
}

static credo_status tabulate_rank(void *context, int worker, uint64_t rank, credo_error *err) {
    const tabulation *job = context;
    double df = job->scorer->df;
    for (size_t cell = 0; cell < job->scorer->cells; cell++) {
        double low = cell_edge(job->scorer, cell), high = cell_edge(job->scorer, cell + 1);
        double values[POINTS];
        for (int j = 0; j < POINTS; j++) {
            double z = low + (high - low) * (1 + job->cosines[1][j]) / 2;
            values[j] = cr_jzs_log_bayes_factor(job->scale, df, (double)rank, -expm1(-z), exp(-z)) -
                        df / 2 * z;
        }
        double last = interpolate(job, values, cell_of(job, rank, cell));
        job->rough[rank] |= fabs(last) > TOLERANCE + 8 * DBL_EPSILON * df * high;
    }
    credo_progress progress = {"tabulating", "model sizes", (double)rank, (double)job->ranks};
    return worker ? CREDO_OK : cr_progress(job->space->selection.run, progress, err);
}

static void add_ratios(const tabulation *job) {
    for (size_t rank = 0; rank < job->ranks; rank++)
        for (size_t cell = 0; cell < job->scorer->cells; cell++) {
            double *own = cell_of(job, rank, cell);
            for (size_t part = 1; part < CR_SCORE_PARTS; part++)
                for (int j = 0; j < POINTS; j++)
                    own[part * POINTS + j] = cell_of(job, rank + 2 * part, cell)[j] - own[j];
        }
}

/* Halves the cells until every polynomial has settled. */
static credo_status tabulate(const cr_space *space, cr_arena *arena, cr_scorer *scorer,
                             credo_error *err) {
    const cr_selection *selection = &space->selection;
    double r = selection->prior.value;
    tabulation job = {.space = space,
                      .scorer = scorer,
                      .scale = selection->moments->rows * r * r,
                      .ranks = space->fixed + space->room + 1};
    for (int i = 0; i < POINTS; i++)
        for (int j = 0; j < POINTS; j++) job.cosines[i][j] = cos(M_PI * i * (j + 0.5) / POINTS);
    /* With many rows, the factor has a pole at R^2 = -r^2. */
    scorer->offset = ldexp(1, ilogb(fmin(r * r, 1)));
    double highest = -log(scorer->least_unexplained) * (1 + 1e-9) + 1e-9;
    size_t ranks = job.ranks + EXTRA_RANKS;
    for (scorer->bits = FEWEST_BITS;; scorer->bits++) {
        for (scorer->cells = 1; cell_edge(scorer, scorer->cells) <= highest;) scorer->cells++;
        job.table = CR_NEW(arena, double, ranks * scorer->cells * CR_SCORE_PARTS * POINTS);
        job.rough = CR_NEW(arena, bool, ranks);
        if (arena->failed) return cr_no_memory(err);
        cr_pipeline pipeline = {.work = tabulate_rank, .context = &job, .chunks = ranks};
        CR_TRY(cr_pipeline_run(&pipeline, cr_workers(selection->run), err));
        if (scorer->bits == MOST_BITS || !memchr(job.rough, true, ranks)) break;
    }
    add_ratios(&job);
    scorer->table = job.table;
    return CREDO_OK;
}

credo_status cr_scorer_create(const cr_space *space, cr_arena *arena, cr_scorer *out,
                              credo_error *err) {
    cr_slope_prior prior = space->selection.prior;
    *out = (cr_scorer){.df = space->df,
                       .least_unexplained =
                           fmax(fmax(space->factor[0], space->tolerances[0]), DBL_MIN)};
    if (!prior.fixed) return tabulate(space, arena, out, err);
    out->t = 1 / (1 + prior.value);
    out->column_cost = log1p(prior.value) / 2;
    return CREDO_OK;
}
