/* Rates and A/B tests. */
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/numbers.h"
#include "report/text/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARMS = 100, AT_EACH_END = 10, MOST_GRIDS = 4, MOST_FORECAST_ROWS = 21 };

/* A member of a list, and what it is ranked by. */
typedef struct {
    const json_t *record;
    double score;
    size_t index;
} ranked;

/* One prior, and the arms that are shown under it. */
typedef struct {
    cr_page *page;
    const json_t *prior, *first, *best;
    const ranked *arms;
    size_t shown, total;
    cr_shown level, lower, upper; /* "95%", "lower 95%" and "upper 95%". */
} view;

static int by_score(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    if (a->score != b->score) return a->score > b->score ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static ranked *list_by(const json_t *list, const char *key, cr_arena *arena) {
    ranked *items = CR_NEW(arena, ranked, json_array_size(list));
    for (size_t i = 0; items && i < json_array_size(list); i++) {
        const json_t *record = json_array_get(list, i);
        items[i] = (ranked){record, fmax(cr_json_get(record, key), -INFINITY), i};
    }
    return items;
}

static const char *name_of(const json_t *arm) { return cr_json_get_text(arm, "name"); }

static bool is_family(const json_t *prior, const char *family) {
    return strcmp(cr_json_get_text(prior, "family"), family) == 0;
}

/* With as many digits as the record's own spread deserves. */
static cr_shown estimate(const json_t *record, const char *key) {
    return cr_show_within(cr_json_get(record, key), cr_json_get(record, "sd"));
}

static cr_shown count_of(const json_t *record, const char *key) {
    return cr_show_count(cr_json_get(record, key));
}

/* Under a continuous prior nothing is impossible: a zero has only underflowed. */
static cr_shown small(const view *self, double value, cr_shown shown) {
    return value < 1e-300 && !is_family(self->prior, "grid") ? (cr_shown){"<1e-300"} : shown;
}

static cr_shown chance(const view *self, const json_t *record, const char *key) {
    return small(self, cr_json_get(record, key), cr_show_probability(cr_json_get(record, key)));
}

static cr_shown loss_of(const view *self, const json_t *arm) {
    double loss = cr_json_get(arm, "expected_loss");
    return small(self, loss, cr_show(loss));
}

static cr_shown lift_of(const json_t *arm, const char *key) {
    const json_t *lift = json_object_get(arm, "lift");
    double percent = 100 * cr_json_get(lift, key);
    cr_shown shown = cr_show_within(percent, 100 * cr_json_get(lift, "sd")), plain = shown;
    if (isfinite(percent))
        cr_format(shown.text, sizeof shown.text, "%s%s%%", percent > 0 ? "+" : "", plain.text);
    return shown;
}

static void end_table(cr_page *page) {
    cr_page_end_table(page);
    cr_page_gap(page);
}

static void show_estimates(const view *self) {
    cr_page *page = self->page;
    bool exact = is_family(self->prior, "beta");
    CR_PAGE_HEADER(self->page, exact ? "lrrrrrrl" : "lrrrrrr", "arm", "observed", "MLE", "MAP",
                   "mean", self->lower.text, self->upper.text, "posterior");
    for (size_t i = 0; i < self->shown; i++) {
        const json_t *arm = self->arms[i].record;
        cr_page_cell(page, "%s", name_of(arm));
        cr_page_cell(page, "%s/%s", count_of(arm, "successes").text, count_of(arm, "trials").text);
        const char *const keys[] = {"mle", "map", "mean", "lower", "upper"};
        for (size_t k = 0; k < CR_COUNT(keys); k++)
            cr_page_cell(page, "%s", estimate(arm, keys[k]).text);
        if (exact)
            cr_page_cell(page, "Beta(%.15g, %.15g)", cr_json_get(arm, "alpha"),
                         cr_json_get(arm, "beta"));
    }
    end_table(page);
}

/* Each reason for a missing one is given once. */
static void explain_maps(const view *self) {
    bool any = is_family(self->prior, "pooled");
    if (any) cr_page_line(self->page, "Each MAP is that of the Beta with the arm's mean and sd.");
    for (size_t i = 0; i < self->shown; i++) {
        const char *note = cr_json_get_text(self->arms[i].record, "map_note");
        size_t earlier = 0, later = 0;
        for (size_t j = 0; j < self->shown; j++)
            if (strcmp(note, cr_json_get_text(self->arms[j].record, "map_note")) == 0)
                *(j < i ? &earlier : &later) += j != i;
        if (!*note || earlier) continue;
        cr_page_line(self->page, "The MAP%s%s%s is %s.", self->total > 1 ? " of " : "",
                     self->total > 1 ? name_of(self->arms[i].record) : "",
                     later ? ", and of others like it," : "", note);
        any = true;
    }
    if (any) cr_page_gap(self->page);
}

static void show_grid(const view *self, const json_t *arm) {
    const json_t *grid = json_object_get(arm, "grid");
    if (!grid) return;
    cr_page_table(self->page, "rrrr");
    cr_page_cell(self->page, "rate%s%s", self->total > 1 ? " of " : "",
                 self->total > 1 ? name_of(arm) : "");
    cr_page_cell(self->page, "prior");
    cr_page_cell(self->page, "likelihood");
    cr_page_cell(self->page, "posterior");
    for (size_t k = 0; k < json_array_size(grid); k++) {
        const json_t *row = json_array_get(grid, k);
        double log_likelihood = fmax(cr_json_get(row, "log_likelihood"), -INFINITY);
        cr_page_cell(self->page, "%s", cr_show(cr_json_get(row, "value")).text);
        cr_page_cell(self->page, "%s", cr_show(cr_json_get(row, "prior")).text);
        cr_page_cell(self->page, "%s", cr_show_exp(log_likelihood).text);
        cr_page_cell(self->page, "%s", cr_show(cr_json_get(row, "posterior")).text);
    }
    end_table(self->page);
}

static void show_ranking(const view *self) {
    CR_PAGE_HEADER(self->page, "lrr", "arm", "P(best)", "expected loss");
    for (size_t i = 0; i < self->shown; i++) {
        const json_t *arm = self->arms[i].record;
        cr_page_cell(self->page, "%s", name_of(arm));
        cr_page_cell(self->page, "%s", chance(self, arm, "p_best").text);
        cr_page_cell(self->page, "%s", loss_of(self, arm).text);
    }
    end_table(self->page);
}

static void show_contrasts(const view *self) {
    cr_page *page = self->page;
    cr_page_line(page, "Against %s:", name_of(self->first));
    CR_PAGE_HEADER(self->page, "lrrrrrrr", "arm", "P(higher)", "difference", self->lower.text,
                   self->upper.text, "lift", self->lower.text, self->upper.text);
    for (size_t i = 0; i < self->shown; i++) {
        const json_t *arm = self->arms[i].record, *difference = json_object_get(arm, "difference");
        if (!difference) continue;
        const char *const keys[] = {"mean", "lower", "upper"};
        cr_page_cell(page, "%s", name_of(arm));
        cr_page_cell(page, "%s", chance(self, difference, "p_positive").text);
        for (size_t k = 0; k < CR_COUNT(keys); k++)
            cr_page_cell(page, "%s", estimate(difference, keys[k]).text);
        for (size_t k = 0; k < CR_COUNT(keys); k++)
            cr_page_cell(page, "%s", lift_of(arm, keys[k]).text);
    }
    end_table(page);
}

static void show_forecasts(const view *self) {
    cr_page *page = self->page;
    const json_t *next = json_object_get(self->first, "next");
    if (!next) return;
    cr_page_line(page, "Successes in the next %s:", count_of(next, "trials").text);
    CR_PAGE_HEADER(self->page, "lrrrr", "arm", "mean", "sd", self->lower.text, self->upper.text);
    for (size_t i = 0; i < self->shown; i++) {
        const json_t *forecast = json_object_get(self->arms[i].record, "next");
        cr_page_cell(page, "%s", name_of(self->arms[i].record));
        cr_page_cell(page, "%s", estimate(forecast, "mean").text);
        cr_page_cell(page, "%s", cr_show(cr_json_get(forecast, "sd")).text);
        cr_page_cell(page, "%s", count_of(forecast, "lower").text);
        cr_page_cell(page, "%s", count_of(forecast, "upper").text);
    }
    end_table(page);
    const json_t *probabilities = json_object_get(next, "probabilities");
    if (self->total > 1 || !probabilities || json_array_size(probabilities) > MOST_FORECAST_ROWS)
        return;
    CR_PAGE_HEADER(self->page, "rr", "successes", "probability");
    for (size_t k = 0; k < json_array_size(probabilities); k++) {
        cr_page_cell(page, "%zu", k);
        cr_page_cell(page, "%s", cr_show(cr_json_at(probabilities, k)).text);
    }
    end_table(page);
}

static void show_evidence(const view *self) {
    double differ = cr_json_get(self->prior, "log_bayes_factor_differ");
    double log_evidence = cr_json_get(self->prior, "log_evidence");
    cr_page_line(self->page, "Log evidence: %.4f (probability of the observed sequence: %s)",
                 log_evidence, cr_show_exp(log_evidence).text);
    if (isfinite(differ))
        cr_page_line(self->page,
                     "Bayes factor for different rates against one rate: %s (%s, for %s)",
                     cr_show_exp(differ).text, cr_evidence_wording(differ),
                     differ > 0 ? "different rates" : "one rate");
    else if (self->total > 1)
        cr_page_line(self->page, "No one rate of the grid could have given every arm's data.");
}

static void state_finding(const view *self) {
    const json_t *best = self->best, *new_arm = json_object_get(self->prior, "new_arm");
    if (self->total == 1)
        cr_page_line(self->page,
                     "The rate lies between %s and %s with probability %s%s. The next trial "
                     "succeeds with probability %s.",
                     estimate(best, "lower").text, estimate(best, "upper").text,
                     is_family(self->prior, "grid") ? "at least " : "", self->level.text,
                     estimate(best, "predictive").text);
    else if (isnan(cr_json_get(best, "p_best")))
        cr_page_line(self->page,
                     "%s has the highest mean rate, %s. There are too many arms to give each one's "
                     "probability of being best.",
                     name_of(best), estimate(best, "mean").text);
    else
        cr_page_line(self->page,
                     "%s has the best rate with probability %s. Choosing it is expected to give up "
                     "%s of rate against the true best.",
                     name_of(best), chance(self, best, "p_best").text, loss_of(self, best).text);
    if (new_arm)
        cr_page_line(self->page,
                     "The arms look like draws from Beta(%s, %s). A new arm's rate would be about "
                     "%s, and between %s and %s with probability %s.",
                     cr_show(cr_json_get(self->prior, "alpha")).text,
                     cr_show(cr_json_get(self->prior, "beta")).text, estimate(new_arm, "mean").text,
                     estimate(new_arm, "lower").text, estimate(new_arm, "upper").text,
                     self->level.text);
    cr_page_gap(self->page);
}

static void show_prior(view self, cr_arena *arena) {
    const json_t *list = json_object_get(self.prior, "arms");
    self.first = self.best = json_array_get(list, 0);
    self.shown = self.total = json_array_size(list);
    bool compared = !isnan(cr_json_get(self.first, "p_best"));
    const char *merit = compared ? "p_best" : "mean";
    ranked *arms = list_by(list, "mean", arena);
    if (!arms) return;
    self.arms = arms;
    for (size_t i = 0; i < self.total; i++)
        if (cr_json_get(arms[i].record, merit) > cr_json_get(self.best, merit))
            self.best = arms[i].record;
    state_finding(&self);
    if (self.total > MOST_ARMS) {
        qsort(arms, self.total, sizeof *arms, by_score);
        memmove(arms + AT_EACH_END, arms + self.total - AT_EACH_END, AT_EACH_END * sizeof *arms);
        self.shown = 2 * AT_EACH_END;
        cr_page_line(self.page,
                     "The %d highest and the %d lowest of %s arms (--json has them all):",
                     AT_EACH_END, AT_EACH_END, cr_show_count(self.total).text);
    }
    show_estimates(&self);
    explain_maps(&self);
    for (size_t i = 0; self.total <= MOST_GRIDS && i < self.total; i++)
        show_grid(&self, arms[i].record);
    if (compared) {
        show_ranking(&self);
        show_contrasts(&self);
    }
    show_forecasts(&self);
    show_evidence(&self);
}

static void rank_priors(const view *self, const json_t *priors, cr_arena *arena) {
    cr_page *page = self->page;
    ranked *order = list_by(priors, "log_bayes_factor", arena);
    if (!order) return;
    qsort(order, json_array_size(priors), sizeof *order, by_score);
    const char *best = cr_json_get_text(order[0].record, "prior");
    cr_page_heading(page, "Priors, best first");
    if (isfinite(order[1].score))
        cr_page_line(page, "The data favours %s over the next best by a Bayes factor of %s (%s).",
                     best, cr_show_exp(-order[1].score).text, cr_evidence_wording(order[1].score));
    else
        cr_page_line(page, "Only %s could have given the data.", best);
    cr_page_gap(page);
    CR_PAGE_HEADER(self->page, "lrrr", "prior", "log evidence", "Bayes factor", "probability");
    for (size_t i = 0; i < json_array_size(priors); i++) {
        const json_t *prior = order[i].record;
        cr_page_cell(page, "%s", cr_json_get_text(prior, "prior"));
        cr_page_cell(page, "%s", cr_show_within(cr_json_get(prior, "log_evidence"), 0.001).text);
        cr_page_cell(page, "%s", cr_show_exp(order[i].score).text);
        cr_page_cell(page, "%s", cr_show_probability(cr_json_get(prior, "probability")).text);
    }
    end_table(page);
}

static void show_source(cr_page *page, const json_t *record) {
    if (!json_object_get(record, "formula")) return;
    const char *success = cr_json_get_text(record, "success");
    cr_page_heading(page, "Rates: %s", cr_json_get_text(record, "formula"));
    cr_page_line(page, "Rows: %s counted, %s dropped for gaps%s%s", count_of(record, "rows").text,
                 count_of(record, "rows_dropped").text, *success ? "; a success is: " : "",
                 success);
    cr_page_gap(page);
}

void cr_text_rate(cr_page *page, const json_t *record) {
    const json_t *priors = json_object_get(record, "priors");
    view self = {.page = page, .level = cr_show_percent(cr_json_get(record, "level"))};
    cr_format(self.lower.text, sizeof self.lower.text, "lower %s", self.level.text);
    cr_format(self.upper.text, sizeof self.upper.text, "upper %s", self.level.text);
    cr_arena arena = {0};
    show_source(page, record);
    if (json_array_size(priors) > 1) rank_priors(&self, priors, &arena);
    for (size_t i = 0; i < json_array_size(priors); i++) {
        self.prior = json_array_get(priors, i);
        if (i) cr_page_gap(page);
        cr_page_heading(page, "Prior: %s", cr_json_get_text(self.prior, "prior"));
        if (isnan(cr_json_get(self.prior, "log_evidence")))
            cr_page_line(page, "The data is impossible under this prior.");
        else
            show_prior(self, &arena);
    }
    page->out.failed |= arena.failed;
    cr_arena_free(&arena);
}
