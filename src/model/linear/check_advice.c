/* A symptom in plain words, with its remedy. Numbers are whole, so the locale has no say. */
#include "model/linear/check.h"

#include <string.h>

const char *const CR_SYMPTOM_NAMES[] = {"curvature", "unequal noise", "heavy tails",
                                        "serial correlation", "overconfidence"};

typedef void advice(const cr_design_info *about, const cr_symptom *symptom, cr_buffer *out);

static bool is_input(const cr_design_info *about, const char *name) {
    for (size_t i = 0; i < about->inputs.count; i++)
        if (strcmp(about->inputs.items[i], name) == 0) return true;
    return false;
}

/* What a formula needs around a column's name. */
static const char *quote_for(const char *name) {
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.0123456789";
    return name[strspn(name, plain)] || (*name >= '0' && *name <= '9') ? "`" : "";
}

static void suggest_log(const cr_design_info *about, cr_buffer *out) {
    const char *quote = quote_for(about->response);
    if (about->response_is_column)
        cr_buffer_printf(out, "fit log(%s%s%s) if it is positive, or ", quote, about->response,
                         quote);
}

static void advise_on_curvature(const cr_design_info *about, const cr_symptom *s, cr_buffer *out) {
    cr_buffer_printf(out,
                     "the residuals bend with %s, which accounts for %.0f%% of their variance; ",
                     s->place ? s->place : "the fitted value", 100 * s->size);
    if (!s->place) {
        suggest_log(about, out);
        cr_buffer_puts(out, "add interactions, as in (a + b)^2");
    } else if (is_input(about, s->place)) {
        const char *quote = quote_for(s->place);
        cr_buffer_printf(out, "try poly(%s%s%s, 3) or ns(%s%s%s, 4) in its place", quote, s->place,
                         quote, quote, s->place, quote);
    } else {
        cr_buffer_printf(out, "give %s more freedom, with a higher degree or a spline such as ns()",
                         s->term->name);
    }
}

static void advise_on_noise(const cr_design_info *about, const cr_symptom *s, cr_buffer *out) {
    const char *place = s->place ? s->place : "the fitted value";
    if (s->is_level)
        cr_buffer_printf(out, "its sd at %s is about %.0f%% of that elsewhere", place,
                         s->falls ? 100 / s->size : 100 * s->size);
    else
        cr_buffer_printf(out, "its sd changes with %s", place);
    cr_buffer_puts(out, ", so intervals are too narrow for some rows and too wide for others; ");
    if (s->is_level && is_input(about, s->term->name) && !about->by)
        cr_buffer_printf(out, "fit each level apart with --by %s, or ", s->term->name);
    else if (!s->is_level && !s->falls)
        suggest_log(about, out);
    cr_buffer_puts(out, about->weights ? "revise --weights, which should go as 1 / variance"
                                       : "give each row's precision (1 / variance) with --weights");
}

static void advise_on_tails(const cr_design_info *about, const cr_symptom *s, cr_buffer *out) {
    cr_buffer_puts(out, s->outlier
                            ? "at least one row is an outlier, far beyond what normal noise gives; "
                            : "large errors are more common than normal noise allows; ");
    cr_buffer_puts(out, "look for mistakes in the rows that --top lists, then ");
    suggest_log(about, out);
    cr_buffer_puts(out, "give such rows less precision with --weights");
}

static void advise_on_order(const cr_design_info *about, const cr_symptom *s, cr_buffer *out) {
    (void)about;
    cr_buffer_printf(out, "each residual is correlated with the one before (%s0.%02.0f), so ",
                     s->size < 0 ? "-" : "", fmin(100 * fabs(s->size), 99));
    cr_buffer_puts(
        out, s->size < 0
                 ? "the rows are not independent; add whatever alternates from row to row, or the "
                   "previous response, as a column"
                 : "the coefficients' intervals are too narrow; unless the rows are just sorted by "
                   "the response, add what neighbours share: a factor, a trend such as ns(time, "
                   "5), a season such as fourier(time, 12, 2), or the previous response");
}

static void advise_on_confidence(const cr_design_info *about, const cr_symptom *s, cr_buffer *out) {
    (void)about;
    cr_buffer_printf(out,
                     "errors are %.0f%% larger than the model expects, so its intervals cover too "
                     "few rows; if the "
                     "noise was given, let it be estimated, and if the data have drifted, use "
                     "credo update --forget",
                     100 * (s->size - 1));
}

void cr_advise(const cr_design_info *about, cr_symptom_kind kind, const cr_symptom *symptom,
               cr_buffer *out) {
    static advice *const ADVICE[] = {advise_on_curvature, advise_on_noise, advise_on_tails,
                                     advise_on_order, advise_on_confidence};
    ADVICE[kind](about, symptom, out);
}
