/* The sentences that open a page. They describe, and claim no cause. */
#include "base/error.h"
#include "base/text.h"
#include "report/figures/records.h"
#include "report/html/html.h"
#include "report/kinds.h"
#include "report/numbers.h"

#include <math.h>
#include <string.h>

enum { MOST_EFFECTS_STATED = 3, MOST_NAMED = 6, MOST_COMPARED = 500 };

static const char *name_of(const json_t *record) { return cr_json_get_text(record, "name"); }

static cr_shown rows_of(const json_t *record) { return cr_show_count(cr_json_get(record, "rows")); }

/* Never "0%" or "100%" for what is only nearly so. */
static cr_shown chance(double probability) {
    if (probability > 0.999) return (cr_shown){"over 99.9%"};
    if (probability < 0.001) return (cr_shown){"under 0.1%"};
    double steps = probability > 0.99 || probability < 0.01 ? 1000 : 100;
    return cr_show_percent(rint(probability * steps) / steps);
}

static cr_shown share(double fraction) { return cr_show_percent(rint(fraction * 1000) / 1000); }

/* To the second digit of `width`, as a sentence would give it. */
static cr_shown rounded(double value, double width) {
    double decimals = 1 - floor(log10(width));
    if (!(decimals > -6 && decimals < 7 && fabs(value) < 1e15)) return cr_show_within(value, width);
    double unit = pow(10, -decimals), nearest = rint(value / unit) * unit + 0.0;
    cr_shown shown = cr_show_count(rint(nearest));
    if (decimals > 0) cr_format(shown.text, sizeof shown.text, "%.*f", (int)decimals, nearest);
    return shown;
}

static cr_shown about(double value) { return rounded(value, fabs(value) / 3); }

/* "a, b and c", or "a, b and 7 more". */
static const char *listed(const char *const *names, size_t count, cr_arena *arena) {
    const char *text = "";
    for (size_t i = 0; text && i < count && i < MOST_NAMED; i++)
        text = cr_arena_printf(arena, "%s%s%s", text,
                               !i               ? ""
                               : i + 1 == count ? " and "
                                                : ", ",
                               names[i]);
    if (text && count > MOST_NAMED)
        text = cr_arena_printf(arena, "%s and %zu more", text, count - MOST_NAMED);
    return text ? text : "";
}

static bool is_word_character(char letter) {
    return letter && !strchr(" ()[]:,^*/+-<>=&|!", letter);
}

/* A coefficient can be read by itself if no term of another kind shares its column. */
static bool stands_alone(const json_t *coefficients, const char *name) {
    size_t length = strcspn(name, "[");
    if (strcspn(name, "(:") < length || strstr(name, "]:")) return false;
    for (size_t i = 0; i < json_array_size(coefficients); i++) {
        const char *other = name_of(json_array_get(coefficients, i));
        for (const char *at = other; strpbrk(other, "(:") && *at; at++)
            if (strncmp(at, name, length) == 0 && !is_word_character(at[length]) &&
                (at == other || !is_word_character(at[-1])) && strcmp(other, name) != 0)
                return false;
    }
    return true;
}

static void state_effect(cr_page *page, const json_t *record, const json_t *own, cr_arena *arena) {
    const char *name = name_of(own), *baseline = cr_json_get_text(own, "baseline");
    double mean = cr_json_get(own, "mean"), lower = cr_json_get(own, "lower"),
           upper = cr_json_get(own, "upper");
    double width = upper - lower;
    bool level = *baseline;

    cr_page_line(page, "%s %s%s%s, %s is %s %s (%s interval %s to %s).",
                 level ? "For" : "For each unit more of", name, level ? " against " : "", baseline,
                 cr_outcome_name(record, arena), rounded(fabs(mean), width).text,
                 mean < 0 ? "lower" : "higher", cr_show_percent(cr_json_get(record, "level")).text,
                 rounded(mean < 0 ? -upper : lower, width).text,
                 rounded(mean < 0 ? -lower : upper, width).text);
}

static void state_coefficients(cr_page *page, const json_t *record, cr_arena *arena) {
    const json_t *list = json_object_get(record, "coefficients");
    cr_ranked *clear = CR_NEW(arena, cr_ranked, json_array_size(list));
    size_t count = 0, slopes = 0, stated = 0;
    for (size_t i = 0; clear && i < json_array_size(list); i++) {
        const json_t *own = json_array_get(list, i);
        double lower = cr_json_get(own, "lower"), upper = cr_json_get(own, "upper");
        if (cr_is_intercept(own) || isnan(lower + upper)) continue;
        slopes++;
        if (lower > 0 || upper < 0)
            clear[count++] = (cr_ranked){i, fabs(lower + upper) / (upper - lower)};
    }
    if (!slopes) return;
    cr_rank(clear, count);
    cr_shown level = cr_show_percent(cr_json_get(record, "level"));
    if (!count)
        cr_page_line(page,
                     "No coefficient is clearly other than zero: every %s interval includes it.",
                     level.text);
    else if (slopes > 1)
        cr_page_line(page,
                     "With the other terms held fixed, %zu of the %zu coefficients %s a %s "
                     "interval clear of zero.",
                     count, slopes, count == 1 ? "has" : "have", level.text);
    cr_buffer_puts(&page->out, "<div class=\"effects\">");
    for (size_t i = 0; i < count && i < MOST_COMPARED && stated < MOST_EFFECTS_STATED; i++) {
        const json_t *own = json_array_get(list, clear[i].index);
        bool in_brackets = strchr(name_of(own), '[');
        if ((in_brackets && !json_object_get(own, "baseline")) || !stands_alone(list, name_of(own)))
            continue;
        state_effect(page, record, own, arena);
        stated++;
    }
    cr_buffer_puts(&page->out, "</div>");
}

static const char *evidence_clause(const json_t *record, cr_arena *arena) {
    double factor = cr_json_get(record, "log_bayes_factor");
    if (!isfinite(factor) || factor == 0) return "";
    if (fabs(factor) <= log(3)) return " The rows cannot tell it from a model with no predictors.";
    const char *clause = cr_arena_printf(
        arena,
        factor > 0 ? " Against a model with no predictors, the evidence for it is %s."
                   : " But the evidence favours a model with no predictors, and is %s.",
        cr_evidence_wording(factor));
    return clause ? clause : "";
}

void cr_find_linear(cr_page *page, const json_t *record, cr_arena *arena) {
    const json_t *list = json_object_get(record, "coefficients"), *first = json_array_get(list, 0);
    const char *outcome = cr_outcome_name(record, arena);
    double lower = cr_json_get(first, "lower"), upper = cr_json_get(first, "upper");
    double noise = cr_json_get(json_object_get(record, "noise_sd"), "mean");
    if (json_array_size(list) == 1 && cr_is_intercept(first))
        cr_page_line(
            page, "From %s rows, the mean of %s lies between %s and %s with probability %s.",
            rows_of(record).text, outcome, rounded(lower, upper - lower).text,
            rounded(upper, upper - lower).text, cr_show_percent(cr_json_get(record, "level")).text);
    else if (isfinite(noise))
        cr_page_line(page, "Fitted to %s rows, the model follows %s to within noise of about %s.%s",
                     rows_of(record).text, outcome, about(noise).text,
                     evidence_clause(record, arena));
    else
        cr_page_line(page, "The rows are too few to tell how noisy %s is.", outcome);
    state_coefficients(page, record, arena);
}

void cr_find_logistic(cr_page *page, const json_t *record, cr_arena *arena) {
    cr_page_line(page, "Fitted to %s rows, the model gives %s.%s", rows_of(record).text,
                 cr_outcome_name(record, arena), evidence_clause(record, arena));
    state_coefficients(page, record, arena);
}

void cr_find_classifier(cr_page *page, const json_t *record, cr_arena *arena) {
    const json_t *classes = json_object_get(record, "classes");
    const char *names[MOST_NAMED];
    for (size_t k = 0; k < MOST_NAMED; k++) names[k] = cr_json_text_at(classes, k);
    cr_page_line(page, "From %s rows, the model describes %zu classes: %s.", rows_of(record).text,
                 json_array_size(classes), listed(names, json_array_size(classes), arena));
}

/* Of the first slope, or failing that the intercept. */
static void state_range(cr_page *page, const json_t *groups) {
    const char *name = NULL;
    const json_t *ends[2] = {0}, *owners[2] = {0};
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i),
                     *list = json_object_get(group, "coefficients");
        const json_t *own = json_array_get(list, json_array_size(list) > 1 &&
                                                     cr_is_intercept(json_array_get(list, 0)));
        double mean = cr_json_get(own, "mean");
        if (isnan(mean) || (name && strcmp(name, name_of(own)) != 0)) continue;
        name = name_of(own);
        if (!(mean >= cr_json_get(ends[0], "mean"))) ends[0] = own, owners[0] = group;
        if (!(mean <= cr_json_get(ends[1], "mean"))) ends[1] = own, owners[1] = group;
    }
    double least = cr_json_get(ends[0], "mean"), most = cr_json_get(ends[1], "mean");
    if (least < most)
        cr_page_line(page, "The coefficient of %s runs from %s for %s to %s for %s.", name,
                     rounded(least, most - least).text, cr_json_get_text(owners[0], "group"),
                     rounded(most, most - least).text, cr_json_get_text(owners[1], "group"));
}

static void find_groups(cr_page *page, const json_t *record) {
    const json_t *groups = json_object_get(record, "groups");
    size_t failed = 0;
    for (size_t i = 0; i < json_array_size(groups); i++)
        failed += json_object_get(json_array_get(groups, i), "error") != NULL;
    cr_page_line(page, "Each of the %s values of %s has a model of its own, from %s rows in all.",
                 cr_show_count((double)json_array_size(groups)).text,
                 cr_json_get_text(record, "by"), rows_of(record).text);
    if (failed)
        cr_page_line(page, "%zu of them could not be fitted; the reasons are below.", failed);
    state_range(page, groups);
}

void cr_find_check(cr_page *page, const json_t *record, cr_arena *arena) {
    (void)arena;
    if (isnan(cr_json_get(record, "coverage"))) return;
    cr_page_line(
        page,
        "In %s predictions of %s rows, the typical error is %s, and the %s intervals hold "
        "%s of the rows.%s",
        cr_json_get_text(record, "scoring"), rows_of(record).text,
        about(cr_json_get(record, "rmse")).text, cr_show_percent(cr_json_get(record, "level")).text,
        share(cr_json_get(record, "coverage")).text,
        json_array_size(json_object_get(record, "warnings")) ? ""
                                                             : " The checks raised no warning.");
}

void cr_find_classifier_check(cr_page *page, const json_t *record, cr_arena *arena) {
    (void)arena;
    cr_page_line(page,
                 "In %s predictions of %s rows, the likeliest class is right %s of the time. "
                 "The log loss is %s, against %s for the classes' frequencies alone.",
                 cr_json_get_text(record, "scoring"), rows_of(record).text,
                 share(cr_json_get(record, "accuracy")).text,
                 about(cr_json_get(record, "log_loss")).text,
                 about(cr_json_get(record, "baseline_log_loss")).text);
}

void cr_find_compare(cr_page *page, const json_t *record, cr_arena *arena) {
    (void)arena;
    const json_t *models = json_object_get(record, "models");
    const json_t *best = json_array_get(models, 0), *second = json_array_get(models, 1);
    if (!second) {
        cr_page_line(page, "There is only one model to weigh: %s.",
                     cr_json_get_text(best, "formula"));
        return;
    }
    double lead = -cr_json_get(second, "log_bayes_factor_vs_best");
    cr_page_line(page,
                 "Of %zu models, the %s rows favour %s. If one of them is right, the probability "
                 "that it is this one is %s.",
                 json_array_size(models), rows_of(record).text, cr_json_get_text(best, "formula"),
                 chance(cr_json_get(best, "probability")).text);
    cr_page_line(page, "It leads the next, %s, by a factor of %s; such evidence is %s.",
                 cr_json_get_text(second, "formula"), cr_show_exp(lead).text,
                 cr_evidence_wording(lead));
}

void cr_find_select(cr_page *page, const json_t *record, cr_arena *arena) {
    static const struct {
        const char *words;
        double above, up_to;
    } VERDICTS[] = {{"Very probably in the model", 0.95, INFINITY},
                    {"More likely in than out", 0.5, 0.95},
                    {"More likely out than in", 0.05, 0.5},
                    {"Very probably out", -INFINITY, 0.05}};
    const json_t *terms = json_object_get(record, "terms");
    const char **names = CR_NEW(arena, const char *, json_array_size(terms));
    cr_page_line(
        page,
        "Of %zu terms, the %s rows support %zu for predicting %s. The best single model has a "
        "probability of %s.",
        json_array_size(terms), rows_of(record).text,
        json_array_size(json_object_get(record, "median_model")), cr_outcome_name(record, arena),
        chance(cr_json_get(json_array_get(json_object_get(record, "models"), 0), "probability"))
            .text);
    for (size_t v = 0; names && v < CR_COUNT(VERDICTS); v++) {
        size_t count = 0;
        for (size_t t = 0; t < json_array_size(terms); t++) {
            double inclusion = cr_json_get(json_array_get(terms, t), "inclusion");
            if (inclusion > VERDICTS[v].above && inclusion <= VERDICTS[v].up_to)
                names[count++] = name_of(json_array_get(terms, t));
        }
        if (count) cr_page_line(page, "%s: %s.", VERDICTS[v].words, listed(names, count, arena));
    }
}

void cr_find_path(cr_page *page, const json_t *record, cr_arena *arena) {
    const json_t *points = json_object_get(record, "points"),
                 *steps = json_object_get(record, "steps");
    const json_t *last = json_array_get(points, json_array_size(points) - 1);
    const char *names[MOST_NAMED];
    size_t count = 0;
    for (; count < MOST_NAMED &&
           strcmp(cr_json_get_text(json_array_get(steps, count), "action"), "enter") == 0;
         count++)
        names[count] = cr_json_get_text(json_array_get(steps, count), "term");
    if (count)
        cr_page_line(page, "As the penalty falls, the lasso first takes in %s%s.",
                     listed(names, count, arena), count > 1 ? ", in that order" : "");
    if (isfinite(cr_json_get(last, "r_squared")))
        cr_page_line(page,
                     "At a penalty of %s, the fit explains %s of the variation in %s, over the %s "
                     "rows that it was fitted to.",
                     cr_show(cr_json_get(last, "penalty")).text,
                     share(cr_json_get(last, "r_squared")).text, cr_outcome_name(record, arena),
                     rows_of(record).text);
}

static const json_t *highest(const json_t *list, const char *key) {
    const json_t *best = json_array_get(list, 0);
    for (size_t i = 1; i < json_array_size(list); i++)
        if (fmax(cr_json_get(best, key), -INFINITY) < cr_json_get(json_array_get(list, i), key))
            best = json_array_get(list, i);
    return best;
}

static cr_shown points_of(const json_t *estimate, const char *key) {
    return rounded(100 * cr_json_get(estimate, key), 400 * cr_json_get(estimate, "sd"));
}

void cr_find_rate(cr_page *page, const json_t *record, cr_arena *arena) {
    (void)arena;
    const json_t *priors = json_object_get(record, "priors"),
                 *prior = highest(priors, "probability");
    const json_t *arms = json_object_get(prior, "arms"), *first = json_array_get(arms, 0);
    bool compared = json_array_size(arms) > 1 && !isnan(cr_json_get(first, "p_best"));
    const json_t *best = highest(arms, compared ? "p_best" : "mean");
    const json_t *difference = json_object_get(json_array_get(arms, 1), "difference");
    cr_shown level = cr_show_percent(cr_json_get(record, "level"));
    if (compared)
        cr_page_line(page,
                     "%s is the likeliest to have the highest rate, with a probability of %s.",
                     name_of(best), chance(cr_json_get(best, "p_best")).text);
    cr_page_line(page,
                 "After %s successes in %s trials, the rate%s%s%s is about %s%%, with a %s "
                 "interval from %s%% to %s%%.",
                 cr_show_count(cr_json_get(best, "successes")).text,
                 cr_show_count(cr_json_get(best, "trials")).text,
                 json_array_size(arms) > 1 ? " of " : "",
                 json_array_size(arms) > 1 ? name_of(best) : "",
                 json_array_size(arms) > 1 && !compared ? ", which seems the highest," : "",
                 points_of(best, "mean").text, level.text, points_of(best, "lower").text,
                 points_of(best, "upper").text);
    if (difference && json_array_size(arms) == 2)
        cr_page_line(
            page,
            "The rate of %s minus that of %s is about %s percentage points (%s interval %s to %s).",
            name_of(json_array_get(arms, 1)), name_of(first), points_of(difference, "mean").text,
            level.text, points_of(difference, "lower").text, points_of(difference, "upper").text);
    cr_page_line(page, "The prior is %s%s.", cr_json_get_text(prior, "prior"),
                 json_array_size(priors) > 1 ? ", which foresaw the data best of those compared"
                                             : "");
}

void cr_state_finding(cr_page *page, const char *kind, const json_t *record) {
    if (json_is_string(json_object_get(record, "by"))) {
        find_groups(page, record);
        return;
    }
    cr_arena arena = {0};
    cr_kind_named(kind)->find(page, record, &arena);
    page->out.failed |= arena.failed;
    cr_arena_free(&arena);
}
