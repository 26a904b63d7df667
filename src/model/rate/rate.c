#include "model/rate/rate.h"

#include "base/error.h"
#include "base/text.h"
#include "model/result.h"

#include <math.h>
#include <string.h>

static const double MOST_TRIALS = 1e15; /* Sums of counts stay exact, with room for a prior. */
static const char *const DEFAULT_PRIOR = "beta(1,1)";

credo_status cr_check_counts(double successes, double trials, credo_error *err) {
    const char *const nouns[] = {"successes", "trials"};
    const double counts[] = {successes, trials};
    for (int i = 0; i < 2; i++) {
        if (counts[i] < 0)
            return cr_fail(err, CREDO_EDATA, "a count cannot be negative, but there are %.16g %s",
                           counts[i], nouns[i]);
        if (!isfinite(counts[i]) || counts[i] != floor(counts[i]))
            return cr_fail(err, CREDO_EDATA, "counts are whole numbers, but there are %.16g %s",
                           counts[i], nouns[i]);
    }
    if (successes > trials)
        return cr_fail(err, CREDO_EDATA, "there are more successes (%.16g) than trials (%.16g)",
                       successes, trials);
    if (trials > MOST_TRIALS)
        return cr_fail(err, CREDO_EDATA, "%.16g trials are too many; the most is %g", trials,
                       MOST_TRIALS);
    return CREDO_OK;
}

/* A, B, ... Z, AA, AB, ... */
static json_t *default_name(size_t index) {
    char letters[16], *first = letters + sizeof letters;
    for (size_t rest = index + 1; rest; rest = (rest - 1) / 26)
        *--first = (char)('A' + (rest - 1) % 26);
    return json_stringn(first, (size_t)(letters + sizeof letters - first));
}

static credo_status admit_arm(credo_arm arm, size_t index, json_t **names, json_t *seen,
                              credo_error *err) {
    if (arm.name && !cr_is_utf8(arm.name, strlen(arm.name)))
        return cr_fail(err, CREDO_EARG, "the name of arm %zu is not UTF-8", index + 1);
    cr_json_append(names, arm.name ? json_string(arm.name) : default_name(index));
    const char *name = json_string_value(json_array_get(*names, index));
    if (!name) return cr_no_memory(err);
    if (json_object_get(seen, name))
        return cr_fail(err, CREDO_EARG, "two arms are named '%.200s'; give each its own name",
                       name);
    if (json_object_set_new(seen, name, json_null()) != 0) return cr_no_memory(err);
    credo_status status = cr_check_counts(arm.successes, arm.trials, err);
    if (status != CREDO_OK) cr_error_prefix(err, "arm '%.200s': ", name);
    return status;
}

static credo_status admit_arms(const cr_rate_question *question, json_t **names, credo_error *err) {
    if (!question->count)
        return cr_fail(err, CREDO_EARG, "there are no arms; give at least one, such as 6/10");
    json_t *seen = json_object();
    credo_status status = CREDO_OK;
    for (size_t i = 0; i < question->count && status == CREDO_OK; i++)
        status = admit_arm(question->arms[i], i, names, seen, err);
    json_decref(seen);
    return status;
}

static void note_what_is_left_out(json_t **record, const char *prior, size_t arms,
                                  const cr_rate_answer *answer) {
    if (!isfinite(answer->log_occam))
        cr_add_note(record, "the data is impossible under %.200s, so it has no posterior", prior);
    else if (arms > answer->most_compared)
        cr_add_note(record,
                    "with more than %zu arms, %.200s leaves out p_best, the expected loss and the "
                    "comparisons with the first arm",
                    answer->most_compared, prior);
}

/* Each prior's probability, from equal odds, and its Bayes factor against the best. */
static credo_status weigh_priors(const json_t *priors, const double *log_occam, credo_error *err) {
    size_t count = json_array_size(priors);
    double best = -INFINITY, total = 0;
    for (size_t i = 0; i < count; i++) best = fmax(best, log_occam[i]);
    if (!isfinite(best))
        return cr_fail(err, CREDO_ESINGULAR,
                       "the data is impossible at every rate that the prior allows; add a rate "
                       "between 0 and 1 to the grid");
    for (size_t i = 0; i < count; i++) total += exp(log_occam[i] - best);
    for (size_t i = 0; i < count; i++) {
        json_t *prior = json_array_get(priors, i);
        double log_factor = log_occam[i] - best;
        if (json_object_set_new(prior, "probability", cr_json_number(exp(log_factor) / total)) ||
            json_object_set_new(prior, "log_bayes_factor", cr_json_number(log_factor)))
            return cr_no_memory(err);
    }
    return CREDO_OK;
}

static credo_status add_priors(json_t **record, credo_strings priors,
                               const cr_rate_question *question, const json_t *names,
                               credo_error *err) {
    cr_arena arena = {0};
    double *log_occam = CR_NEW(&arena, double, priors.count);
    json_t *list = json_array();
    credo_status status = arena.failed ? cr_no_memory(err) : CREDO_OK;
    for (size_t i = 0; i < priors.count && status == CREDO_OK; i++) {
        cr_rate_answer answer;
        status = cr_rate_solve(priors.items[i], question, &arena, &answer, err);
        if (status != CREDO_OK) break;
        log_occam[i] = answer.log_occam;
        cr_json_append(&list, cr_rate_prior_record(priors.items[i], question, names, &answer));
        note_what_is_left_out(record, priors.items[i], question->count, &answer);
    }
    if (status == CREDO_OK) status = list ? weigh_priors(list, log_occam, err) : cr_no_memory(err);
    cr_json_set(record, "priors", list);
    cr_arena_free(&arena);
    return status;
}

credo_status credo_rate(const credo_arm *arms, size_t count, const credo_rate_options *opts,
                        credo_result **out, credo_error *err) {
    *out = NULL;
    credo_rate_options options = CR_OPTIONS(credo_rate_options, opts);
    CR_TRY(cr_interval_level(&options.level, err));
    if (options.trials || options.counts)
        return cr_fail(err, CREDO_EARG, "%s names a column, so it needs a formula and a table",
                       options.trials ? "--trials" : "--counts");
    if (options.next > (uint64_t)MOST_TRIALS)
        return cr_fail(err, CREDO_EARG, "--next can forecast at most %g trials", MOST_TRIALS);
    if (!options.priors.count) options.priors = (credo_strings){&DEFAULT_PRIOR, 1};
    cr_rate_question question = {arms,         count,           (1 - options.level) / 2,
                                 options.next, options.figures, options.run};
    json_t *names = json_array(), *record = json_pack("{sf}", "level", options.level);
    credo_status status = admit_arms(&question, &names, err);
    if (status == CREDO_OK) status = add_priors(&record, options.priors, &question, names, err);
    json_decref(names);
    if (status == CREDO_OK) return cr_result_create("rate", record, out, err);
    json_decref(record);
    return status;
}
