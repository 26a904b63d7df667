/* Where one pass cannot give a statistic's exact distribution, it is bounded on the quiet side. */
#include "infer/diagnostics/symptoms.h"

#include "math/beta.h"
#include "math/matrix.h"
#include "math/special.h"

const double CR_FALSE_ALARM_RATE = 0.002;

/* With enough rows every assumption is seen to be false. These are the sizes that matter. */
static const double LEAST_CURVED_SHARE = 0.02, LEAST_NOISE_RATIO = 1.5, MOST_GEARY_RATIO = 0.765,
                    LEAST_OUTLIER_SHARE = 0.02, LEAST_CORRELATION = 0.15, LEAST_EXCESS_ERROR = 1.15;

static const double LEAST_DF = 3, LEAST_LEVEL_ROWS = 5;

/* Where the noise is high and where it is low are this many sds of its logarithm apart. */
static const double NOISE_SPAN = 3;

typedef struct {
    const cr_subject *subject;
    const cr_residual_tally *tally;
    /* The rows, and the residuals' degrees of freedom, as the number of independent ones that would
     * give as much evidence. */
    double rows, df;
    double fitted_share; /* Of the rows' freedom, what the fit took. */
    double repeats;      /* How many rows count as one of those. */
} evidence;

/* Repeats of a row share its residual, and new rows share the error of the coefficients. */
static evidence weigh(const cr_subject *subject, const cr_residual_tally *tally) {
    const cr_residual_sums *sums = &tally->sums;
    double repeats = fmax(sums->count2 / sums->rows, 1);
    if (!subject->leave_out) repeats *= 1 + sums->leverage * fmin(2 / subject->rank, 1);
    double taken = subject->leave_out ? sums->leverage : 0;
    return (evidence){subject,
                      tally,
                      sums->scored / repeats,
                      sums->rows / repeats - taken,
                      taken * repeats / sums->rows,
                      repeats};
}

/* That one direction, or that two, hold so great a share of the squares in `df` directions. */
static double chance_of_one(double share, double df) {
    return share >= 1 ? 0 : 2 * cr_t_cdf(df - 1, -sqrt(share * (df - 1) / (1 - share)));
}

static double chance_of_two(double share, double df) {
    return share >= 1 ? 0 : exp((df - 2) / 2 * log1p(-share));
}

/* Fits a polynomial from sums of powers. `along` gets the projection on each orthonormal one. */
static void project(size_t terms, const double *powers, const double *products, double *along) {
    double factor[4 * 4] = {0}, floors[4] = {0};
    for (size_t i = 0; i < terms; i++) {
        for (size_t j = 0; j < terms; j++) factor[i * terms + j] = powers[i + j];
        floors[i] = 1e-9 * powers[2 * i];
    }
    cr_cholesky_skipping(terms, factor, floors, 1);
    for (size_t i = 0; i < terms; i++) {
        double rest = products[i], pivot = factor[i * terms + i];
        for (size_t k = 0; k < i; k++) rest -= factor[k * terms + i] * along[k];
        along[i] = pivot > 0 ? rest / pivot : 0;
    }
}

static const cr_term_columns *term_of(const cr_layout *layout, size_t column) {
    const cr_term_columns *term = layout->terms;
    while (column >= term->first + term->count) term++;
    return term;
}

/* With one column, the fitted value tells nothing more. */
static size_t probes_to_try(const cr_subject *subject) {
    return cr_fitted_probe(subject) + (subject->layout->p > 1);
}

/* The probe with the greatest share. A column is a more useful place to name than the fitted
 * value, so it need only come close. */
static size_t best_probe(const evidence *e, double (*share_of)(const evidence *, size_t),
                         double *share, cr_symptom *symptom) {
    const cr_layout *layout = e->subject->layout;
    size_t best = 0;
    *share = 0;
    for (size_t k = 0; k < probes_to_try(e->subject); k++) {
        double own = share_of(e, k);
        if (own * (k < layout->n_dense ? 1 : 0.8) > *share) best = k;
        *share = fmax(*share, own);
    }
    if (best < layout->n_dense) {
        symptom->place = layout->names[layout->dense[best]];
        symptom->term = term_of(layout, layout->dense[best]);
    }
    return best;
}

/* The square and cube are cleared only of the probe's own lower powers. Clearing them of the other
 * columns too could only raise the share. */
static double curved_share(const evidence *e, size_t probe) {
    const cr_power_sums *sums = &e->tally->powers[probe];
    double along[4];
    project(4, sums->weight, sums->residual, along);
    return fmin((along[2] * along[2] + along[3] * along[3]) / e->tally->sums.residual2, 1);
}

/* Unequal noise can make chance bends several times larger, since it is often greatest at the
 * edges. */
static cr_symptom curvature(const evidence *e, bool unequal_noise) {
    cr_symptom symptom = {0};
    best_probe(e, curved_share, &symptom.size, &symptom);
    double chance = pow(chance_of_two(symptom.size, e->df), unequal_noise ? 1. / 3 : 1);
    symptom.chance = fmin(chance * fmax((double)probes_to_try(e->subject), 1), 1);
    symptom.found = symptom.size >= LEAST_CURVED_SHARE;
    return symptom;
}

/* A residual's `size` is the root of its magnitude. */
static double mean_size(const evidence *e) {
    return e->tally->powers->size[0] / e->tally->sums.scored;
}

static double size_scatter(const evidence *e) {
    return e->tally->sums.magnitude - mean_size(e) * e->tally->powers->size[0];
}

static double size_share(const evidence *e, size_t probe) {
    double along[3];
    project(3, e->tally->powers[probe].scored, e->tally->powers[probe].size, along);
    return (along[1] * along[1] + along[2] * along[2]) / size_scatter(e);
}

static cr_symptom noise_along_a_column(const evidence *e) {
    cr_symptom symptom = {0};
    double share, along[3];
    const cr_power_sums *sums = &e->tally->powers[best_probe(e, size_share, &share, &symptom)];
    project(3, sums->scored, sums->size, along);
    symptom.falls = along[1] < 0;
    symptom.chance = chance_of_two(share, e->rows - 1);
    symptom.size =
        exp(2 * NOISE_SPAN * sqrt(share * size_scatter(e) / e->tally->sums.scored) / mean_size(e));
    return symptom;
}

/* The name of a place in the tally's `levels`, if it is a level of a factor. */
static const char *level_name(const cr_layout *layout, size_t place, const cr_term_columns **term) {
    bool baseline = place >= layout->p;
    if (!baseline && layout->columns[place].value != 0) return NULL;
    *term =
        baseline ? &layout->terms[layout->sparse_terms[place - layout->p]] : term_of(layout, place);
    return baseline ? (*term)->baseline : layout->names[place];
}

/* Each level against all the other rows. */
static cr_symptom noise_at_a_level(const evidence *e, double *tried) {
    const cr_layout *layout = e->subject->layout;
    cr_symptom symptom = {.is_level = true};
    double rows = e->tally->sums.scored, most = 0;
    for (size_t i = 0; layout->n_sparse && i < layout->p + layout->n_sparse; i++) {
        cr_level_sums own = e->tally->levels[i];
        const cr_term_columns *term;
        if (fmin(own.scored, rows - own.scored) < LEAST_LEVEL_ROWS * e->repeats) continue;
        const char *name = level_name(layout, i, &term);
        if (!name) continue;
        ++*tried;
        double inside = own.size / own.scored,
               outside = (mean_size(e) * rows - own.size) / (rows - own.scored);
        double share = (inside - outside) * (inside - outside) * own.scored *
                       (1 - own.scored / rows) / size_scatter(e);
        double ratio = pow(fmax(inside, outside) / fmin(inside, outside), 2);
        if (share <= most || ratio < LEAST_NOISE_RATIO) continue;
        most = share;
        symptom = (cr_symptom){.size = ratio,
                               .place = name,
                               .term = term,
                               .is_level = true,
                               .falls = inside < outside};
    }
    symptom.chance = chance_of_one(most, e->rows - 1);
    return symptom;
}

static cr_symptom unequal_noise(const evidence *e) {
    if (!(size_scatter(e) > 1e-9 * e->tally->sums.magnitude))
        return (cr_symptom){.chance = 1, .size = 1};
    double tried = (double)probes_to_try(e->subject);
    cr_symptom symptom = noise_along_a_column(e), level = noise_at_a_level(e, &tried);
    /* A level is the more useful place to name, and the fitted value may only reflect it. */
    double favour = symptom.size < LEAST_NOISE_RATIO ? 0 : symptom.place ? 1 : 0.8;
    if (level.place && level.chance <= pow(symptom.chance, favour)) symptom = level;
    /* The fit ties residuals together, so that their sizes go together too. */
    symptom.chance = fmin(pow(symptom.chance, 1 - e->fitted_share) * fmax(tried, 1), 1);
    symptom.found = symptom.size >= LEAST_NOISE_RATIO;
    return symptom;
}

/* Of so low a ratio of the mean magnitude to the root mean square (Geary's). Its skew is taken out
 * as Wilson and Hilferty do for a gamma. */
static double chance_of_ratio(const evidence *e, double ratio) {
    double n = fmin(e->df, e->rows), skew = -1.77 / sqrt(n);
    double z = (ratio - sqrt(2 / M_PI) - 0.2 / e->rows) * sqrt(n / (1 - 3 / M_PI));
    return cr_normal_cdf(6 / skew * (cbrt(1 + skew * z / 2) - 1) + skew / 6);
}

/* The share of the residual variance that goes with the most extreme row. */
static double outlier_share(const cr_residual_tally *tally) {
    return tally->most_standardised * tally->most_standardised / tally->sums.residual2;
}

/* The row must be extreme both among the residuals and in its own predictive distribution. */
static double chance_of_outlier(const evidence *e, double share, double t2) {
    const cr_residual_sums *sums = &e->tally->sums;
    const cr_downdate *d = &e->subject->downdate;
    double df = sums->rows - d->left_out * sums->leverage;
    return sums->scored *
           fmax(chance_of_one(share, df), 2 * cr_t_cdf(d->df - d->left_out, -sqrt(t2)));
}

/* The tails as a whole, and the most extreme row, beyond what `noise_ratio` accounts for. */
static cr_symptom heavy_tails(const evidence *e, double noise_ratio) {
    const cr_residual_tally *tally = e->tally;
    double size = tally->sums.magnitude / sqrt(tally->sums.scored * tally->sums.standardised2);
    double ratio = size * exp(pow(log(noise_ratio) / NOISE_SPAN, 2) / 2),
           widest2 = noise_ratio * noise_ratio;
    double share = outlier_share(tally) / widest2;
    double broad = chance_of_ratio(e, ratio),
           lone = chance_of_outlier(e, share, tally->most_t2 / widest2);
    bool outlier = share >= LEAST_OUTLIER_SHARE && (lone < broad || ratio > MOST_GEARY_RATIO);
    return (cr_symptom){.found = outlier || ratio <= MOST_GEARY_RATIO,
                        .chance = fmin(2 * (outlier ? lone : broad), 1),
                        .size = size,
                        .outlier = outlier};
}

/* As in Durbin and Watson's bounds: fitting can shift the correlation by up to a row's worth for
 * each coefficient, and the intercept shifts it down. */
static cr_symptom serial_correlation(const evidence *e) {
    const cr_residual_sums *sums = &e->tally->sums;
    double level2 = sums->standardised * sums->standardised / sums->scored;
    double ends = e->tally->first + e->tally->last;
    double products =
        sums->neighbours - level2 + (ends * sums->standardised - level2) / sums->scored;
    double r = products / (sums->standardised2 - level2);
    double shift = e->subject->leave_out ? sums->leverage : 1;
    if (r > 0) shift -= e->subject->layout->intercept || !e->subject->leave_out;
    double excess = fmax(fabs(r) - fmax(shift, 0) / (sums->rows - shift), 0);
    return (cr_symptom){.found = excess >= LEAST_CORRELATION,
                        .chance = chance_of_one(excess * excess, e->df + 2),
                        .size = r};
}

/* Errors larger than the model expects. On its own rows that takes a noise that was given. */
static cr_symptom overconfidence(const evidence *e) {
    const cr_residual_sums *sums = &e->tally->sums;
    double ratio = sums->standardised2 / sums->scored, n = fmin(e->df, e->rows);
    double df = e->subject->downdate.df, chance = cr_gamma_survival(n / 2, ratio * n / 2);
    if (isfinite(df)) {
        cr_beta beta;
        cr_beta_init(&beta, n / 2, df / 2);
        chance = exp(cr_beta_tails(&beta, cr_unit_at(log(ratio * n / df))).above);
    }
    return (cr_symptom){
        .found = sqrt(ratio) >= LEAST_EXCESS_ERROR, .chance = chance, .size = sqrt(ratio)};
}

static cr_symptom judged(cr_symptom symptom) {
    symptom.found &= symptom.chance < CR_FALSE_ALARM_RATE;
    return symptom;
}

/* A wild row bends and stretches the residuals too. It is the cause if a cubic does no more than
 * pass through it. */
static void blame_an_outlier(const evidence *e, cr_symptom *symptoms) {
    double share = outlier_share(e->tally), curved = symptoms[CR_CURVATURE].size;
    if (share < 0.25 || fabs(share - curved) > 0.1 * (1 - curved)) return;
    cr_symptom tails = judged(heavy_tails(e, 1));
    if (!tails.found) return;
    symptoms[CR_HEAVY_TAILS] = tails;
    symptoms[CR_CURVATURE].found = symptoms[CR_UNEQUAL_NOISE].found = false;
}

static bool is_only_rounding(const cr_subject *subject, const cr_residual_sums *sums) {
    const cr_moments *m = subject->moments;
    double residual = sqrt(sums->residual2 / sums->rows) * subject->downdate.noise_scale;
    return !(residual > 1e-14 * sqrt(cr_moment(m, m->p, m->p, false).hi / m->rows));
}

void cr_find_symptoms(const cr_subject *subject, const cr_residual_tally *tally,
                      cr_symptom out[CR_SYMPTOM_KINDS]) {
    evidence e = weigh(subject, tally);
    for (size_t kind = 0; kind < CR_SYMPTOM_KINDS; kind++)
        out[kind] = (cr_symptom){.chance = NAN, .size = NAN};
    if (!subject->has_density || cr_has_broken_down(subject, tally) || !(e.df > 0 && e.rows > 0) ||
        is_only_rounding(subject, &tally->sums))
        return;
    out[CR_OVERCONFIDENCE] = judged(overconfidence(&e));
    if (fmin(e.df, e.rows - 1) < LEAST_DF - 1e-6) return;
    cr_symptom noise = out[CR_UNEQUAL_NOISE] = judged(unequal_noise(&e));
    out[CR_CURVATURE] = judged(curvature(&e, noise.found));
    out[CR_HEAVY_TAILS] = judged(heavy_tails(&e, noise.found ? noise.size : 1));
    blame_an_outlier(&e, out);
    /* A table of counts is in no order of time. */
    if (tally->sums.count2 == tally->sums.rows)
        out[CR_SERIAL_CORRELATION] = judged(serial_correlation(&e));
}
