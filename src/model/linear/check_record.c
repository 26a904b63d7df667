/* The result of checking a linear regression. */
#include "math/special.h"
#include "model/linear/check.h"
#include "model/rows.h"

/* A row's error is large beyond this many scales, and its leverage beyond this many averages. */
static const double LARGE_ERROR = 2, HIGH_LEVERAGE = 2;

static json_t *calibration_record(const cr_scores *scores) {
    json_t *levels = json_array();
    for (size_t k = 1; scores->scored > 0 && k < CR_CHECK_LEVELS; k++)
        cr_json_append(&levels, json_pack("{sf sf}", "level", CR_CALIBRATION_LEVELS[k - 1],
                                          "coverage", scores->covered[k] / scores->scored));
    return levels;
}

static json_t *scores_record(const cr_scores *s) {
    double error = s->scored > 1 ? sqrt(s->elpd_scatter * s->scored / (s->scored - 1)) : NAN;
    return json_pack("{so so so so so so}", "rows", cr_json_count(s->rows), "rows_scored",
                     cr_json_count(s->scored), "elpd",
                     cr_json_number(s->scored > 0 ? s->elpd : NAN), "elpd_se",
                     cr_json_number(error), "rmse", cr_json_number(sqrt(s->error2 / s->predicted)),
                     "coverage", cr_json_number(s->covered[0] / s->scored));
}

static json_t *into_json(cr_buffer *buffer) {
    json_t *text = buffer->failed ? NULL : json_string(cr_buffer_text(buffer));
    cr_buffer_free(buffer);
    return text;
}

/* {warnings, diagnostics} */
static json_t *symptoms_record(const cr_design_info *about, const cr_symptom *symptoms) {
    json_t *warnings = json_array(), *diagnostics = json_array();
    for (cr_symptom_kind kind = 0; kind < CR_SYMPTOM_KINDS; kind++) {
        const cr_symptom *own = &symptoms[kind];
        cr_json_append(&diagnostics,
                       json_pack("{ss sb so so ss?}", "name", CR_SYMPTOM_NAMES[kind], "found",
                                 own->found, "p_value", cr_json_number(own->chance), "size",
                                 cr_json_number(own->size), "column",
                                 own->found ? own->place : NULL));
        if (!own->found) continue;
        cr_buffer text = {0};
        cr_buffer_printf(&text, "%s: ", CR_SYMPTOM_NAMES[kind]);
        cr_advise(about, kind, own, &text);
        cr_json_append(&warnings, into_json(&text));
    }
    return json_pack("{so so}", "warnings", warnings, "diagnostics", diagnostics);
}

/* One kind of symptom across the groups. */
typedef struct {
    size_t tested, found;
    cr_symptom clearest;
    const char *group;
} spread;

static void add_to_spread(spread *all, const cr_symptom *own, const char *group) {
    all->tested += !isnan(own->chance);
    if (!own->found) return;
    if (!all->found++ || own->chance < all->clearest.chance) {
        all->clearest = *own;
        all->group = group;
    }
}

/* Among many groups a few will show any symptom by chance. It counts if one shows it too clearly
 * for that, or if too many do. */
static bool is_beyond_chance(const spread *all) {
    double expected = CR_FALSE_ALARM_RATE * (double)all->tested;
    return all->found && (all->clearest.chance * (double)all->tested < CR_FALSE_ALARM_RATE ||
                          cr_gamma_cdf((double)all->found, expected) < CR_FALSE_ALARM_RATE);
}

static json_t *groups_record(const cr_check *check) {
    const cr_design_info *about = cr_design_about(check->model->design);
    json_t *groups = json_array(), *warnings = json_array();
    spread spreads[CR_SYMPTOM_KINDS] = {{0}};
    for (size_t i = 0; i < check->model->n_groups; i++) {
        const cr_group *group = &check->model->groups[i];
        json_t *record = json_pack("{ss}", "group", group->name);
        if (group->fit) {
            cr_scores scores = {0};
            cr_symptom symptoms[CR_SYMPTOM_KINDS];
            cr_scores_add(&scores, &check->subjects[i], &check->tallies[i]);
            cr_find_symptoms(&check->subjects[i], &check->tallies[i], symptoms);
            cr_json_extend(&record, scores_record(&scores));
            cr_json_extend(&record, symptoms_record(about, symptoms));
            for (size_t kind = 0; kind < CR_SYMPTOM_KINDS; kind++)
                add_to_spread(&spreads[kind], &symptoms[kind], group->name);
        } else {
            cr_json_set(&record, "error", json_string(group->failure));
        }
        cr_json_append(&groups, record);
    }
    for (cr_symptom_kind kind = 0; kind < CR_SYMPTOM_KINDS; kind++) {
        const spread *all = &spreads[kind];
        if (!is_beyond_chance(all)) continue;
        cr_buffer text = {0};
        cr_buffer_printf(&text,
                         "%s in %zu of %zu groups, most clearly %s = %s: ", CR_SYMPTOM_NAMES[kind],
                         all->found, all->tested, about->by, all->group);
        cr_advise(about, kind, &all->clearest, &text);
        cr_json_append(&warnings, into_json(&text));
    }
    return json_pack("{so ss so}", "warnings", warnings, "grouped_by", about->by, "groups", groups);
}

static const char *reason(const cr_subject *subject, const cr_ranked_row *row) {
    bool large = fabs(row->t) > LARGE_ERROR;
    bool unusual = row->leverage * subject->moments->rows > HIGH_LEVERAGE * subject->rank;
    if (large) return unusual ? "large error, unusual predictors" : "large error";
    if (unusual) return "unusual predictors";
    return isnan(row->t) ? "noise unknown" : "moderate error";
}

static json_t *influential_record(const cr_check *check) {
    json_t *rows = json_array();
    for (size_t i = 0; i < check->ranking.count; i++) {
        const cr_ranked_row *row = &check->ranking.rows[i];
        const cr_subject *subject = &check->subjects[row->group];
        const char *group = check->model->groups[row->group].name;
        json_t *record = json_pack("{sI}", "row", (json_int_t)row->row + 1);
        if (group) cr_json_set(&record, "group", json_string(group));
        cr_json_extend(&record,
                       json_pack("{so so so so so ss}", "observed", cr_json_number(row->observed),
                                 "predicted", cr_json_number(row->predicted), "t",
                                 cr_json_number(row->t), "leverage", cr_json_number(row->leverage),
                                 "cooks_distance",
                                 cr_json_number(subject->leave_out ? row->influence : NAN),
                                 "reason", reason(subject, row)));
        cr_json_append(&rows, record);
    }
    return rows;
}

/* What the groups have between them. */
typedef struct {
    cr_scores scores;
    const char *held_fixed;
    bool approximate, broken_down, exact_fit, no_freedom;
} overview;

static overview survey(const cr_check *check) {
    overview all = {0};
    for (size_t i = 0; i < check->model->n_groups; i++) {
        const cr_subject *subject = &check->subjects[i];

        if (check->tallies[i].sums.rows == 0) continue;
        cr_scores_add(&all.scores, subject, &check->tallies[i]);
        if (subject->held_fixed) all.held_fixed = subject->held_fixed;
        all.approximate |= subject->approximate;
        all.broken_down |= cr_has_broken_down(subject, &check->tallies[i]);
        all.exact_fit |= subject->exact_fit;
        all.no_freedom |= !subject->has_density && !subject->exact_fit;
    }
    return all;
}

static void add_notes(const cr_check *check, const overview *all, json_t **record) {
    const char *where = check->model->groups[0].name ? "in some groups, " : "";
    if (all->broken_down)
        cr_add_note(record,
                    "%sthere is no score: under this prior leave-one-out is approximate, and needs "
                    "more rows for each column; use --new on held-out rows, or --prior ridge",
                    where);
    else if (all->approximate)
        cr_add_note(record,
                    "the score is approximate: each row is taken out of a t distribution with the "
                    "posterior's mean and covariance; --new on held-out rows is exact");
    if (all->exact_fit)
        cr_add_note(record,
                    "%sthe fit is exact and leaves no noise, so there is no log score or coverage",
                    where);
    if (all->no_freedom)
        cr_add_note(record,
                    "%sleaving out a row leaves nothing to estimate the noise from, so there is no "
                    "log score or coverage",
                    where);
    cr_note_skipped(record, &check->totals);
    if (check->first_unscored && !all->broken_down)
        cr_add_note(
            record,
            "rows that all but decide a coefficient, such as the only row of a level, cannot be "
            "predicted without themselves and are not scored: %.0f here, the first being row %llu",
            ceil(all->scores.rows - all->scores.predicted - 1e-6),
            (unsigned long long)check->first_unscored);
}

json_t *cr_check_record(const cr_check *check) {
    const cr_design_info *about = cr_design_about(check->model->design);
    overview all = survey(check);
    const char *scoring = check->options.new_rows ? "held-out"
                          : all.approximate       ? "approximate leave-one-out"
                                                  : "leave-one-out";
    json_t *record = json_pack("{ss ss ss ss? sf sI}", "formula", about->formulas.items[0],
                               "family", check->model->family->name, "scoring", scoring,
                               "held_fixed", all.held_fixed, "level", check->options.level,
                               "rows_dropped", (json_int_t)check->totals.rows_dropped);
    cr_json_extend(&record, scores_record(&all.scores));
    cr_json_extend(&record, json_pack("{so so s[]}", "calibration", calibration_record(&all.scores),
                                      "influential", influential_record(check), "notes"));
    if (about->by) {
        cr_json_extend(&record, groups_record(check));
    } else {
        cr_symptom symptoms[CR_SYMPTOM_KINDS];
        cr_find_symptoms(check->subjects, check->tallies, symptoms);
        cr_json_extend(&record, symptoms_record(about, symptoms));
    }
    add_notes(check, &all, &record);
    return record;
}
