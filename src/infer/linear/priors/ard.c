/* A prior variance for each standardised slope, set by the evidence.
 *
 * Taken at their word, the variances make a pruned slope zero for certain, though the rows only
 * failed to show it. So they give the means alone. The spread is the expected squared error of
 * those means under a wider prior. */
#include "infer/linear/student.h"
#include "infer/sparse/relevance.h"

typedef struct {
    cr_posterior student;
    cr_posterior literal; /* With the variances taken at their word. */
    const char *const *names;
    double *prior_sds; /* Of the slopes; 0 where pruned. */
} ard;

static void estimates(const cr_posterior *posterior, double level, cr_estimate *coefficients,
                      cr_estimate *noise_sd) {
    const cr_posterior *student = &((const ard *)posterior->detail)->student;
    student->methods->estimates(student, level, coefficients, noise_sd);
}

static void draw(const cr_posterior *posterior, cr_random *random, double *scratch, double *level,
                 double *slopes, double *noise_sd) {
    const cr_posterior *student = &((const ard *)posterior->detail)->student;
    student->methods->draw(student, random, scratch, level, slopes, noise_sd);
}

static void describe(const cr_posterior *posterior, json_t **record) {
    const ard *self = posterior->detail;
    size_t p = posterior->curve.p;
    json_t *pruned = json_array(), *rows = json_object_get(*record, "coefficients");
    for (size_t j = 0; j < p; j++) {
        json_t *row = json_array_get(rows, json_array_size(rows) - p + j);
        bool gone = self->prior_sds[j] == 0;
        if (gone) cr_json_append(&pruned, json_string(self->names[j]));
        if (json_object_set_new(row, "pruned", json_boolean(gone)) ||
            json_object_set_new(row, "prior_sd", cr_json_number(self->prior_sds[j])))
            cr_json_append(&pruned, NULL);
    }
    cr_json_set(record, "pruned", pruned);
    cr_posterior_describe(posterior, record);
}

static credo_status conditional(cr_posterior *copy, cr_arena *arena, const char **held,
                                credo_error *err) {
    (void)arena, (void)err;
    const cr_posterior *literal = &((const ard *)copy->detail)->literal;
    copy->curve = literal->curve;
    copy->df = literal->df;
    copy->noise_scale2 = literal->noise_scale2;
    *held = "each slope's prior precision, as it was set on all the rows";
    return CREDO_OK;
}

static const cr_posterior_methods METHODS = {
    .estimates = estimates, .draw = draw, .describe = describe, .conditional = conditional};

/* A prior acts as extra rows. A column whose ratio is zero is blanked, and so left out. */
static credo_status penalised_fit(const cr_standard *standard, const double *ratios,
                                  cr_arena *scratch, cr_arena *arena, cr_least_squares *out,
                                  credo_error *err) {
    size_t p = standard->p;
    cr_moments m;
    CR_TRY(cr_moments_copy(standard->moments, true, scratch, &m, err));
    for (size_t j = 0; j < p; j++) {
        double norm = standard->norms[j];
        cr_dd *diagonal = &m.scatter[cr_packed(j, j)];
        if (norm == 0) continue;
        if (ratios[j] > 0) {
            *diagonal = cr_dd_add(*diagonal, cr_dd_of(norm * norm / ratios[j]));
            continue;
        }
        m.mean[j] = cr_dd_of(0);
        for (size_t i = 0; i <= p; i++) m.scatter[cr_packed(i, j)] = cr_dd_of(0);
    }
    return cr_least_squares_solve(&m, standard->intercept, arena, out, err);
}

/* Moves the wide fit onto the sparse one, and adds the distance moved to its spread. */
static void recentre(cr_least_squares *wide, const cr_least_squares *sparse, double noise_sd,
                     double *work) {
    double per_sd = noise_sd > 0 ? 1 / noise_sd : 0;
    for (size_t j = 0; j < wide->curve.p; j++) {
        work[j] = (wide->curve.slopes[j] - sparse->curve.slopes[j]) * per_sd;
        wide->curve.slopes[j] = sparse->curve.slopes[j];
    }
    cr_curve_widen(&wide->curve, work);
    wide->intercept_scale2 += pow((wide->intercept - sparse->intercept) * per_sd, 2);
    wide->intercept = sparse->intercept;
}

typedef struct {
    double slopes; /* How many the rows determine, in effect. */
    double log_determinant;
} complexity;

static complexity complexity_of(const cr_standard *standard, const double *ratios,
                                const cr_least_squares *fit) {
    complexity out = {0, fit->log_determinant};
    for (size_t j = 0; j < standard->p; j++) {
        if (ratios[j] == 0) continue;
        double variance = ratios[j] / standard->norms[j] / standard->norms[j];
        out.slopes += 1 - cr_curve_slope_scale2(&fit->curve, j) / variance;
        out.log_determinant += log(variance);
    }
    return out;
}

/* What the wide prior adds to each ratio. All the columns together may explain as much again as the
 * noise does, and as far as there are rows to spare, as much again as the fit does. */
static double widening(const cr_standard *standard, const double *ratios) {
    double sum = 0, spare = fmax(1 - (double)standard->rank / standard->df, 0);
    for (size_t j = 0; j < standard->p; j++) sum += ratios[j];
    return (standard->moments->rows + spare * sum) / (double)standard->varying;
}

static credo_status solve_in(cr_regression *regression, cr_arena *scratch, cr_arena *arena,
                             cr_posterior *out, credo_error *err) {
    const cr_moments *moments = regression->moments;
    size_t p = moments->p;
    cr_noise_prior noise = {.sd = regression->prior->noise_sd};
    cr_standard standard;
    CR_TRY(cr_standardise(moments, regression->intercept, scratch, &standard, err));
    if (noise.sd == 0) CR_TRY(cr_require_df(moments, standard.df, err));
    double *ratios = CR_NEW(scratch, double, p), *prior_sds = CR_NEW(arena, double, p);
    ard *self = CR_NEW(arena, ard, 1);
    if (scratch->failed || arena->failed) return cr_no_memory(err);
    CR_TRY(cr_find_relevance(&standard, noise.sd, regression->run, ratios, err));

    cr_least_squares sparse, wide;
    CR_TRY(penalised_fit(&standard, ratios, scratch, arena, &sparse, err));
    CR_TRY(cr_student_posterior(&(cr_student){&sparse, 1, noise, standard.df, sparse.residual},
                                arena, &self->literal, err));
    complexity used = complexity_of(&standard, ratios, &sparse);
    double noise_sd = noise.sd > 0 ? noise.sd : sqrt(sparse.residual / standard.df);
    double df = standard.df - used.slopes, added = widening(&standard, ratios);
    for (size_t j = 0; j < p; j++) {
        if (ratios[j] > 0) /* As the noise vanishes, the first tends to the second. */
            prior_sds[j] = noise_sd > 0 ? noise_sd * sqrt(ratios[j]) / standard.norms[j]
                                        : fabs(sparse.curve.slopes[j]);
        ratios[j] += added;
    }
    CR_TRY(penalised_fit(&standard, ratios, scratch, arena, &wide, err));
    bool exact = noise.sd == 0 && standard.residual == 0 && (double)standard.rank < standard.df;
    if (exact) noise_sd = 0;
    recentre(&wide, &sparse, noise_sd, ratios);
    CR_TRY(cr_student_posterior(&(cr_student){&wide, 1, noise, df, df * noise_sd * noise_sd}, arena,
                                out, err));
    if (noise_sd > 0)
        out->log_evidence = cr_noise_log_evidence(noise, standard.df, sparse.residual) +
                            cr_rows_log_evidence(moments, regression->intercept) -
                            used.log_determinant / 2;
    self->student = *out;
    self->names = regression->names;
    self->prior_sds = prior_sds;
    out->methods = &METHODS;
    out->detail = self;
    return CREDO_OK;
}

static credo_status solve(cr_regression *regression, const double *values, cr_arena *arena,
                          cr_posterior *out, credo_error *err) {
    (void)values;
    cr_arena scratch = {0};
    credo_status status = solve_in(regression, &scratch, arena, out, err);
    cr_arena_free(&scratch);
    return status;
}

const cr_prior_kind cr_ard_prior = {.name = "ard", .takes_noise_sd = true, .solve = solve};
