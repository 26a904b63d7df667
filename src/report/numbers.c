#include "report/numbers.h"

#include "base/text.h"

#include <math.h>

#define SHOWN(...) (cr_format(shown.text, sizeof shown.text, __VA_ARGS__), shown)

static cr_shown with_digits(double value, int digits) {
    cr_shown shown;
    if (!isfinite(value)) return SHOWN("-");
    if (value == 0) return SHOWN("0");
    int magnitude = (int)floor(log10(fabs(value)));
    if (magnitude < -4 || magnitude >= (digits > 7 ? digits : 7))
        return SHOWN("%.*e", digits - 1, value);
    return SHOWN("%.*f", magnitude < digits ? digits - 1 - magnitude : 0, value);
}

cr_shown cr_show(double value) { return with_digits(value, 4); }

cr_shown cr_show_within(double value, double uncertainty) {
    if (!(uncertainty > 0) || isinf(uncertainty) || !isfinite(value) || value == 0)
        return cr_show(value);
    double digits = floor(log10(fabs(value))) - floor(log10(uncertainty)) + 2;
    return with_digits(value,
                       (int)fmin(fmax(digits, 4), uncertainty < 1e-13 * fabs(value) ? 10 : 15));
}

cr_shown cr_show_count(double count) {
    cr_shown shown, plain;
    if (!(fabs(count) < 1e18) || (count != rint(count) && fabs(count) < 1000))
        return cr_show(count);
    int length = cr_format(plain.text, sizeof plain.text, "%.0f", count), at = 0;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0) shown.text[at++] = ',';
        shown.text[at++] = plain.text[i];
    }
    shown.text[at] = '\0';
    return shown;
}

cr_shown cr_show_probability(double probability) {
    cr_shown shown;
    if (!isfinite(probability) || probability == 0) return cr_show(probability);
    if (probability > 0.999) return SHOWN(">0.999");
    return probability < 0.001 ? SHOWN("%.1e", probability) : SHOWN("%.3f", probability);
}

cr_shown cr_show_percent(double fraction) {
    cr_shown shown;
    if (!isfinite(fraction)) return cr_show(fraction);
    /* A level is shown as it was typed; a measured share needs no more than a decimal. */
    double percent = 100 * fraction;
    bool typed = fabs(percent * 1e4 - rint(percent * 1e4)) < 1e-6;
    return typed ? SHOWN("%g%%", percent) : SHOWN("%.*g%%", fabs(percent) < 1000 ? 3 : 6, percent);
}

cr_shown cr_show_exp(double log_value) {
    cr_shown shown;
    if (!isfinite(log_value) || fabs(log_value) < 9) return with_digits(exp(log_value), 3);
    double exponent = floor(log_value / M_LN10), leading = exp(log_value - exponent * M_LN10);
    if (leading >= 9.95) {
        leading = 1;
        exponent++;
    }
    return SHOWN("%.1fe%+03.0f", leading, exponent);
}

const char *cr_evidence_wording(double log_bayes_factor) {
    double strength = fabs(log_bayes_factor);
    return strength > log(150)  ? "very strong"
           : strength > log(20) ? "strong"
           : strength > log(3)  ? "positive"
                                : "not worth more than a bare mention";
}
